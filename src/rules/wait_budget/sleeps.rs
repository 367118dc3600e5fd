//! A long sleep beside the agent's own work is a wait under another name, and ends when that work does.

use std::collections::VecDeque;

use super::growth::room_in_program_ms;
use super::insistence::Insistence;
use super::texts;
use crate::agent::{Concern, OpenCall, View};
use crate::classify::{Effect, program};
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Kind, program_traits, results, without_leading_sleep};
use crate::memory::push_bounded;
use crate::protocol::{Ability, Action, CallResult, Job, Message, Origin};
use crate::rules::contract::{Note, Proposal};
use crate::text::one_line;

/// Cutting a shorter one could cost a request, and would save little.
const LONG_SLEEP_MS: u64 = 10_000;
const MAX_FINISHED: usize = 8;

/// The job that a long sleep is for, and how long the sleep is.
pub(super) fn disguised_wait<'a>(open: &OpenCall, view: &'a View) -> Option<(&'a Job, u64)> {
    let (sleep_ms, program) = match (&open.call.kind, &open.call.effect) {
        (Kind::Program { code, .. }, Effect::Work) if !open.call.is_exempt => {
            (program::opening_sleep(code)?, Some(code))
        }
        _ => (open.call.sleep_ms(), None),
    };
    if sleep_ms <= view.config.per_call_max_ms || view.state.pause.covers(sleep_ms, view.now) {
        return None;
    }
    let job = match view.concern(open.call.source()) {
        Concern::Job(job) => job,
        Concern::Unknown => view.awaited_jobs().last()?,
        Concern::Service | Concern::Detached => return None,
    };
    // A program's own form of `sleep 115; tail build.log`.
    let only_looks =
        program.map(|code| program_traits(code)).is_none_or(|traits| !traits.opaque && traits.actions.is_empty());
    only_looks.then_some((job, sleep_ms))
}

#[derive(Debug, Default)]
pub(super) struct Sleeps {
    /// The ids and names of the work that has ended since the agent last worked, and that it has not read.
    finished: VecDeque<(String, String)>,
    sleep: Option<Sleep>,
}

/// One that the guard makes in the command's place.
#[derive(Debug)]
struct Sleep {
    call: String,
    asked_ms: u64,
    /// The job that its command is about.
    job: Option<String>,
    /// Why and when it was ended.
    cut: Option<(Reason, u64)>,
}

impl Sleeps {
    pub(super) fn take_over(&mut self, open: &OpenCall, insistence: &Insistence, view: &View) -> Option<Action> {
        let (Kind::Command(command), asked_ms) = (&open.call.kind, open.call.sleep_ms()) else { return None };
        let is_long = asked_ms >= LONG_SLEEP_MS || asked_ms > view.config.per_call_max_ms;
        if !is_long || open.is_asked_pause || open.was_objected_to || !view.can(Ability::Sleep) {
            return None;
        }
        let (_, without_sleep) =
            without_leading_sleep(open.call.kind.whole_command()?).filter(|(ms, _)| *ms == asked_ms)?;
        let job = match view.concern(&command.line) {
            Concern::Job(job) => Some(job.id.clone()),
            Concern::Unknown => None,
            Concern::Service | Concern::Detached => return None,
        };
        let is_pointless = !still_runs(job.as_deref(), None, view);
        let limit_ms = command.timeout_ms.unwrap_or(u64::MAX).min(room_in_program_ms(open, view));
        // The guard's sleep has no timeout, so it must be one that the host would have let run.
        let is_left_alone = match is_pointless {
            true => self.finished.is_empty(),
            false => asked_ms > limit_ms.min(view.longest_wait_ms()),
        };
        if is_left_alone {
            return None;
        }
        let has_steered = view.inbox().iter().any(|message| message.origin() == Origin::Person && !message.next_turn);
        let reason = is_pointless.then_some(texts::WORK_FINISHED).or(has_steered.then_some(texts::PERSON_WROTE));
        // It would only sleep again, and the job's end or a message still cuts this short.
        let insists = view.jobs().iter().any(|other| Some(&other.id) == job.as_ref() && insistence.insists_on(other));
        let ms = if insists { limit_ms.min(view.longest_wait_ms()) } else { asked_ms };
        self.sleep = Some(Sleep { call: open.id.clone(), asked_ms, job, cut: reason.map(|reason| (reason, view.now)) });
        Some(Action::Sleep { ms: if reason.is_some() { 0 } else { ms }, command: without_sleep })
    }

    /// Says whether the sleep is to end now.
    pub(super) fn hear(&mut self, message: &Message, view: &View) -> bool {
        let finished = match (message.origin(), &message.sender) {
            (Origin::Person, _) => {
                self.finished.clear();
                return self.cut(texts::PERSON_WROTE, view);
            }
            (Origin::Settlement, Some(child)) => Some((child.clone(), format!("subagent {}", view.name_of(child)))),
            (Origin::Job, _) => last_to_settle(view)
                .map(|job| (job.id.clone(), format!("job {} ({})", job.id, one_line(&job.label, 60)))),
            _ => None,
        };
        let Some(finished) = finished else { return false };
        self.finished.retain(|(id, _)| *id != finished.0);
        push_bounded(&mut self.finished, finished, MAX_FINISHED);
        let is_pointless = |sleep: &Sleep| !still_runs(sleep.job.as_deref(), message.sender.as_deref(), view);
        self.sleep.as_ref().is_some_and(is_pointless) && self.cut(texts::WORK_FINISHED, view)
    }

    fn cut(&mut self, reason: Reason, view: &View) -> bool {
        self.sleep.as_mut().map(|sleep| sleep.cut.get_or_insert((reason, view.now))).is_some()
    }

    pub(super) fn job_read(&mut self, job: &str, result: &CallResult) {
        if !self.finished.is_empty() && results::is_settled(&result.text) {
            self.finished.retain(|(id, _)| id != job);
        }
    }

    /// Each piece of finished work cuts one sleep, so a model that wants its pause gets it by asking again.
    pub(super) fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Vec<Proposal> {
        let sleep = self.sleep.take_if(|sleep| sleep.call == open.id).filter(|_| !result.is_error);
        let Some(Sleep { asked_ms, cut: Some((reason, at)), .. }) = sleep else { return Vec::new() };
        let slept_ms = view.ran_ms(open).saturating_sub(view.since(at));
        if slept_ms >= asked_ms {
            return Vec::new();
        }
        let (text, promise) = if reason == texts::WORK_FINISHED {
            let names: Vec<_> = self.finished.drain(..).map(|(_, name)| name).collect();
            (texts::slept_for_finished_work(slept_ms, &names), None)
        } else {
            let is_queued = view.is_person_queued();
            let job = view.awaited_jobs().last().filter(|job| is_queued && view.resumes_after(job));
            (texts::slept_until_message(slept_ms, is_queued), job.map(|job| Promise::about(&job.id)))
        };
        let subject = one_line(open.call.source(), 80);
        vec![
            Proposal::Retime(Measure::Shorten, reason, subject.clone(), slept_ms),
            Proposal::Hint(Note { promise, ..Note::new(reason, subject, text) }),
        ]
    }
}

/// Whether that job runs, or without one, any work that will end. A child's notice comes before its end.
fn still_runs(job: Option<&str>, settled_child: Option<&str>, view: &View) -> bool {
    match job {
        Some(id) => view.awaited_jobs().any(|job| job.id == id),
        None => view.awaited_jobs().next().is_some() || !view.descendant_names(&[], settled_child).is_empty(),
    }
}

/// The job that a notice is about, which the host's message does not name.
fn last_to_settle<'a>(view: &'a View) -> Option<&'a Job> {
    let settled = view.jobs().iter().rev().filter(|job| job.is_settled());
    settled.min_by_key(|job| job.age_ms.saturating_sub(job.ran_ms.unwrap_or(0)))
}
