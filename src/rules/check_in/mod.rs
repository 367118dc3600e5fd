//! Wakes an agent that has ended its turn while a job runs, so that it notices if the job hangs. This is a check-in.
//! A job for which the model has set a deadline, with the timeout of a wait, needs none.
//!
//! ```text
//! bash "make", in the background
//! "It is building."                  and the build hangs, so no notice ever comes
//! ```
//!
//! Each check-in costs a request. An agent that ended its turn by itself gets one, which asks it to wait with a
//! timeout if it still needs the job. An agent that the guard kept from polling, or whose goal it holds, would have
//! gone on looking, so those get a check-in each time.

mod texts;

use super::contract::{CloseCause, IdleCause, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{CheckIn, Guarantee, View};
use crate::decision::Measure;
use crate::protocol::{Event, Job};
use crate::text::{seconds, short_command};

pub(super) const RULE: RuleKind = RuleKind {
    name: "check-in",
    title: texts::TITLE,
    is_on: |config| config.check_in,
    guarantees: Some(Guarantee::CheckIns),
    new: || Box::new(CheckIns),
};

/// While a goal's turn is kept open for a job, the time between check-ins grows by this factor.
const GOAL_GROWTH: u64 = 4;
/// The time until the one check-in of an agent that ended its turn by itself, as a multiple of `checkInMs`. By default
/// that is five minutes.
const UNPROMPTED_GAP: u64 = 5;
/// The longest time between two check-ins, as a multiple of `checkInMs`. By default that is half an hour.
const LONGEST_GAP: u64 = 30;

/// All that it remembers is in the agent's records of jobs.
#[derive(Debug)]
struct CheckIns;

impl Rule for CheckIns {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            _ if !view.can_check_in() => {}
            RuleEvent::Closing { cause, .. } => schedule(view, out, |job, last| after_closing(job, last, cause, view)),
            RuleEvent::Idle(IdleCause::Cancelled) => {}
            RuleEvent::Idle(_) | RuleEvent::Host(Event::FoundIdle {}) => schedule(view, out, |job, last| {
                let gap_ms = view.config.check_in_ms.saturating_mul(UNPROMPTED_GAP);
                (last.sent == 0 && last.due_at.is_none() && view.will_wake())
                    .then(|| deferrable(job, last, gap_ms, view))
            }),
            RuleEvent::Alarm => check_in(view, out),
            _ => {}
        }
    }

    fn next_alarm(&self, view: &View) -> Option<u64> {
        view.timers().filter_map(|(_, job)| job.check_in.due_at).min()
    }

    fn status(&self, view: &View) -> Status {
        let records = || view.state.waits.jobs.iter().filter_map(|(id, record)| Some((view.running_job(id)?, record)));
        let lines = records().filter_map(|(job, record)| {
            let left = seconds(record.check_in.due_at?.saturating_sub(view.now));
            Some(view.say(texts::DUE, &[("id", &job.id), ("seconds", &left)]))
        });
        let woken_for = records().rfind(|(_, record)| record.was_woken_for).map(|(job, _)| job);
        let headline = woken_for.map(|job| {
            view.say(texts::WOKEN, &[("label", &short_command(&job.label)), ("seconds", &seconds(job.age_ms))])
        });
        Status { headline, job: woken_for.map(|job| job.id.clone()), lines: lines.collect(), ..Status::default() }
    }
}

/// Sets the check-in of each job that has no deadline, where `next` gives one.
fn schedule(view: &View, out: &mut Vec<Proposal>, next: impl Fn(&Job, CheckIn) -> Option<CheckIn>) {
    for job in view.awaited_jobs() {
        let record = view.job_record(&job.id);
        if record.is_none_or(|record| record.deadline.is_none()) {
            let check_in = next(job, record.map(|record| record.check_in).unwrap_or_default());
            out.extend(check_in.map(|check_in| Proposal::update_job(&job.id, move |job| job.check_in = check_in)));
        }
    }
}

/// The job's next check-in when the turn is about to close, or `None` to leave it as it is.
fn after_closing(job: &Job, last: CheckIn, cause: CloseCause, view: &View) -> Option<CheckIn> {
    let first_ms = view.config.check_in_ms;
    // A hint may have told the agent to end its turn before any call was refused.
    let was_polling = cause != CloseCause::Unprompted || view.state.activity.is_polling;
    let is_held_for_goal = || view.has_goal() && view.jobs_lost_at_turn_end().is_empty();
    let is_held_for_job = || cause == CloseCause::Forced && !view.jobs_lost_at_turn_end().is_empty();
    let can_be_woken = || view.will_wake() || is_held_for_goal() || is_held_for_job();
    if was_polling && view.is_waiting_for(job) && can_be_woken() {
        // The polls would have shown a hang, so the gap is no longer than a repeated wait may be.
        let gap_ms = first_ms.max(job.tolerable_delay_ms());
        Some(CheckIn { due_at: Some(view.now.saturating_add(gap_ms)), deferrable_until: 0, ..last })
    } else if let Some(due_at) = last.due_at {
        // It may have come due while the agent was awake, and must not follow its answer at once.
        (due_at <= view.now).then(|| CheckIn { due_at: Some(view.now.saturating_add(first_ms)), ..last })
    } else if is_held_for_goal() && view.is_waiting_for(job) {
        let factor = GOAL_GROWTH.saturating_pow(last.sent).min(LONGEST_GAP);
        Some(deferrable(job, last, first_ms.saturating_mul(factor), view))
    } else {
        None
    }
}

/// A check-in that is put off while the job keeps printing, since output suggests progress. A job can also hang while
/// it prints, so there is a limit to that.
fn deferrable(job: &Job, last: CheckIn, gap_ms: u64, view: &View) -> CheckIn {
    let deferrable_until = view.now.saturating_add(view.config.check_in_ms.saturating_mul(LONGEST_GAP));
    CheckIn { due_at: Some(view.now.saturating_add(gap_ms)), deferrable_until, printed: job.printed, ..last }
}

fn check_in(view: &View, out: &mut Vec<Proposal>) {
    for (id, record) in view.timers().filter(|(_, record)| record.check_in.due_at.is_some_and(|at| at <= view.now)) {
        let (last, Some(job)) = (record.check_in, view.running_job(id)) else { continue };
        let next = if job.printed > last.printed && view.now < last.deferrable_until {
            CheckIn { due_at: Some(view.now.saturating_add(view.config.check_in_ms)), printed: job.printed, ..last }
        } else {
            out.push(Proposal::Record(Measure::Wake, texts::STILL_RUNNING, job.id.clone()));
            out.push(Proposal::WakeForJob { job: job.id.clone(), text: texts::check_in(job, view.wait_limits()) });
            CheckIn { sent: last.sent.saturating_add(1), due_at: None, ..last }
        };
        out.push(Proposal::update_job(id, move |job| job.check_in = next));
    }
}
