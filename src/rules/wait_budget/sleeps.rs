//! A long sleep beside the agent's own work is a wait under another name, and ends when that work does.

use super::accounts::Accounts;
use super::growth::room_in_program_ms;
use super::interruptions::{Interruptions, has_unread_news};
use super::texts;
use crate::agent::{Concern, OpenCall, View};
use crate::classify::text::is_log;
use crate::classify::{Effect, Probe, ProbeKind, program};
use crate::config::LongWaits;
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Kind, LONG_SLEEP_MS, program_traits, results, without_sleep};
use crate::memory::Latest;
use crate::protocol::{Ability, Action, CallResult, Job, Message, Origin};
use crate::rules::contract::{Note, Proposal};
use crate::text::one_line;

const MAX_FINISHED: usize = 8;

/// How long a call sleeps, if that is over `least_ms`, it only looks besides, and no server asked for the pause.
fn idle_ms(open: &OpenCall, least_ms: u64, view: &View) -> Option<u64> {
    let (sleep_ms, program) = match (&open.call.kind, &open.call.effect) {
        (Kind::Program { code, .. }, Effect::Work) if !open.call.is_exempt => {
            (program::opening_sleep(code)?, Some(code))
        }
        _ => (open.call.sleep_ms(), None),
    };
    if sleep_ms <= least_ms || open.is_asked_pause || view.state.pause.covers(sleep_ms, view.now) {
        return None;
    }
    // A program's own form of `sleep 115; tail build.log`.
    let only_looks =
        program.map(|code| program_traits(code)).is_none_or(|traits| !traits.opaque && traits.actions.is_empty());
    only_looks.then_some(sleep_ms)
}

/// The job that a long sleep is for, and how long the sleep is.
pub(super) fn disguised_wait<'a>(open: &OpenCall, view: &'a View) -> Option<(&'a Job, u64)> {
    let sleep_ms = idle_ms(open, view.config.per_call_max_ms, view)?;
    match view.concern(open.call.source()) {
        Concern::Job(job) => Some((job, sleep_ms)),
        Concern::Unknown if open.call.look().is_some_and(is_about_something_else) => None,
        Concern::Unknown => Some((view.awaited_jobs().last()?, sleep_ms)),
        Concern::Service | Concern::Detached => None,
    }
}

/// A look at a file or a log may be about a job that does not name it. One at a service or a process is not.
fn is_about_something_else(look: &Probe) -> bool {
    look.kind == ProbeKind::Status && !look.label.split_whitespace().any(is_log)
}

#[derive(Debug, Default)]
pub(super) struct Sleeps {
    /// The ids and names of the work that has ended since the agent last worked, and that it has not read.
    finished: Latest<String, MAX_FINISHED>,
    sleep: Option<Sleep>,
    /// The job that the last sleep was for, and the length of that sleep, if the job outlasted it.
    outlasted: Option<(String, u64)>,
    /// The last sleep was ended early, so the next would end sooner than the model meant it to.
    was_cut: bool,
}

/// One that the guard makes in the call's place.
#[derive(Debug)]
struct Sleep {
    call: String,
    began: u64,
    asked_ms: u64,
    granted_ms: u64,
    /// The job that its call is about.
    job: Option<String>,
    cut: Option<Cut>,
}

#[derive(Debug)]
struct Cut {
    reason: Reason,
    at: u64,
    finished: Vec<String>,
}

impl Sleeps {
    pub(super) fn take_over(
        &mut self,
        open: &OpenCall,
        accounts: &Accounts,
        interruptions: &mut Interruptions,
        view: &View,
    ) -> Option<Action> {
        if open.was_objected_to || self.sleep.is_some() || !view.can(Ability::Sleep) {
            return None;
        }
        let asked_ms = idle_ms(open, view.config.per_call_max_ms.min(LONG_SLEEP_MS - 1), view)?;
        let job = match view.concern(open.call.source()) {
            Concern::Job(job) => Some(job.id.clone()),
            Concern::Unknown => None,
            Concern::Service | Concern::Detached => return None,
        };
        let is_pointless = !still_runs(job.as_deref(), None, view);
        let is_left_alone =
            if is_pointless { self.finished.is_empty() } else { asked_ms > longest_sleep_ms(open, view) };
        if is_left_alone {
            return None;
        }
        let arguments = without_sleep(&open.call.kind, asked_ms)?;
        // It would only sleep again, and the job's end or a message still cuts this short.
        let last_ms = self.outlasted.as_ref().filter(|(id, _)| Some(id) == job.as_ref()).map(|(_, ms)| *ms);
        let is_follow_up = last_ms.is_some() || self.was_cut && job.is_some();
        let wanted_ms = match last_ms {
            _ if has_unread_news(view) => asked_ms,
            _ if job.as_ref().is_some_and(|job| accounts.was_advised(job)) => u64::MAX,
            _ if view.config.long_waits == LongWaits::Hold && is_follow_up => u64::MAX,
            Some(ms) => ms.saturating_mul(2),
            None => asked_ms,
        };
        let ms = wanted_ms.min(longest_sleep_ms(open, view)).max(asked_ms);
        interruptions.wait_begins(&open.id, view.now.saturating_add(asked_ms), ms > asked_ms);
        self.sleep = Some(Sleep { call: open.id.clone(), began: view.now, asked_ms, granted_ms: ms, job, cut: None });
        let has_written = interruptions.use_pending(view);
        let reason = is_pointless.then_some(texts::WORK_FINISHED).or(has_written.then_some(texts::PERSON_WROTE));
        let is_skipped = reason.is_some_and(|reason| self.cut(reason, view));
        Some(Action::Sleep { ms: if is_skipped { 0 } else { ms }, arguments })
    }

    /// Says whether the sleep is to end now.
    pub(super) fn hear(&mut self, message: &Message, view: &View) -> bool {
        let finished = match (message.origin(), &message.sender) {
            (Origin::Person, _) => {
                self.finished.clear();
                return self.cut(texts::PERSON_WROTE, view);
            }
            (Origin::Settlement, Some(child)) => Some((child.clone(), format!("subagent {}", view.name_of(child)))),
            (Origin::Job, _) => noticed_job(message, view)
                .map(|job| (job.id.clone(), format!("job {} ({})", job.id, one_line(&job.label, 60)))),
            _ => None,
        };
        let Some((id, name)) = finished else { return false };
        self.finished.put(id, name);
        let is_pointless = |sleep: &Sleep| !still_runs(sleep.job.as_deref(), message.sender.as_deref(), view);
        self.sleep.as_ref().is_some_and(is_pointless) && self.cut(texts::WORK_FINISHED, view)
    }

    /// Other news has ended the time that was added.
    pub(super) fn take_back_added_time(&mut self, view: &View) {
        if let Some(sleep) = self.sleep.as_mut().filter(|sleep| sleep.cut.is_none()) {
            sleep.granted_ms = sleep.granted_ms.min(view.since(sleep.began));
        }
    }

    /// Each piece of finished work cuts one sleep, so a model that wants its pause gets it by asking again.
    fn cut(&mut self, reason: Reason, view: &View) -> bool {
        let Some(sleep) = self.sleep.as_mut().filter(|sleep| sleep.cut.is_none()) else { return false };
        let finished = self.finished.drain(..).map(|(_, name)| name).collect();
        sleep.cut = Some(Cut { reason, at: view.now, finished });
        true
    }

    pub(super) fn job_read(&mut self, job: &str, result: &str) {
        if results::is_settled(result) {
            self.finished.shift_remove(job);
        }
    }

    pub(super) fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View, out: &mut Vec<Proposal>) {
        let sleep = self.sleep.take_if(|sleep| sleep.call == open.id).filter(|_| !result.is_error);
        let Some(Sleep { asked_ms, granted_ms, job, cut, .. }) = sleep else { return };
        self.was_cut = cut.as_ref().is_some_and(|cut| cut.reason == texts::WORK_FINISHED);
        self.outlasted = job.filter(|_| cut.is_none()).map(|job| (job, granted_ms));
        let slept_ms = cut.as_ref().map_or(granted_ms, |cut| view.ran_ms(open).saturating_sub(view.since(cut.at)));
        let subject = one_line(open.call.source(), 80);
        let lengthened = (granted_ms.min(slept_ms) > asked_ms)
            .then(|| Proposal::Record(Measure::Lengthen, texts::REPEATED_WAIT, subject.clone()));
        let Some(Cut { reason, finished, .. }) = cut.filter(|_| slept_ms < granted_ms) else {
            return out.extend(lengthened);
        };
        let (text, promise) = if reason == texts::WORK_FINISHED {
            (texts::slept_for_finished_work(slept_ms, &finished), None)
        } else {
            let is_queued = view.is_person_queued();
            let job = view.awaited_jobs().last().filter(|job| is_queued && view.resumes_after(job));
            (texts::slept_until_message(slept_ms, is_queued), job.map(|job| Promise::about(&job.id)))
        };
        out.push(lengthened.unwrap_or_else(|| Proposal::Record(Measure::Shorten, reason, subject.clone())));
        out.push(Proposal::Hint(Note { promise, ..Note::new(reason, subject, text) }));
    }
}

/// The guard's sleep has no timeout, so it must be one that the call's own limits would have let run.
fn longest_sleep_ms(open: &OpenCall, view: &View) -> u64 {
    let own_ms = match &open.call.kind {
        Kind::Command(command) => command.timeout_ms.unwrap_or(u64::MAX),
        _ => view.program_limits(open).deadline_ms,
    };
    own_ms.min(room_in_program_ms(open, view)).min(view.longest_wait_ms())
}

/// Whether that job runs, or without one, any work that will end. A child's notice comes before its end.
fn still_runs(job: Option<&str>, settled_child: Option<&str>, view: &View) -> bool {
    match job {
        Some(id) => view.awaited_jobs().any(|job| job.id == id),
        None => view.awaited_jobs().next().is_some() || !view.descendant_names(&[], settled_child).is_empty(),
    }
}

/// Where a host leaves out the notice's text, it is taken to be about the job that settled last.
fn noticed_job<'a>(notice: &Message, view: &'a View) -> Option<&'a Job> {
    let named = results::noticed_job(&notice.text);
    let settled = view.jobs().iter().rev().filter(|job| job.is_settled() && named.is_none_or(|id| id == job.id));
    settled.min_by_key(|job| job.age_ms.saturating_sub(job.ran_ms.unwrap_or(0)))
}
