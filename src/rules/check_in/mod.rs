//! Wakes an agent that has ended its turn for a job, if the job still runs.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   refused: end the turn
//! "It is still running."                                          and it hangs, so no notice comes
//! ```
//!
//! The refused wait would have returned and let the model notice. Each check-in costs a request, so they
//! thin out, and one is put off while its job keeps printing. An agent that ended its turn unprompted gets
//! only one. Under a goal they go on, because nothing else would end the hold of a job that hangs.

mod texts;

use serde::{Deserialize, Serialize};

use super::contract::{Kept, Proposal, Rest, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Backing, View};
use crate::decision::{Measure, Promise};
use crate::memory::Latest;
use crate::protocol::{Child, Event, Origin};
use crate::text::seconds;

pub(super) const RULE: RuleKind = RuleKind {
    name: "check-in",
    title: texts::TITLE,
    is_on: |config| config.check_in,
    backs: Some(Backing::CheckIns),
    new: || Box::<CheckIns>::default(),
};

const MAX_CHECK_INS: usize = 3;
const GROWTH: u64 = 4;
/// These two are multiples of `checkInMs`. By default they are five minutes and half an hour.
const UNPROMPTED_GAP: u64 = 5;
const LONGEST_GAP: u64 = 30;
/// A refused wait of a few milliseconds must not use up all three at once.
const SHORTEST_WAIT_MS: u64 = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Owed {
    /// The guard told the agent to end its turn for this job, or held the turn for it.
    is_promised: bool,
    sent: usize,
    gap_ms: u64,
    /// `None` after the last one, and after Stop.
    due: Option<u64>,
    /// When the next check-in was set, and how much the job had printed when that was last looked at.
    set_at: u64,
    printed: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct CheckIns {
    /// By the id of the job.
    check_ins: Latest<Owed>,
    /// When it was told, in this turn, to start a job and end the turn for it.
    told_to_start_at: Option<u64>,
}

impl Rule for CheckIns {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Promised(promise) if view.can_check_in() => match &promise.job {
                Some(job) => self.owe(job, promise, view),
                None => _ = self.told_to_start_at.get_or_insert(view.now),
            },
            RuleEvent::Idle(Rest::Cancelled) => {
                self.told_to_start_at = None;
                self.check_ins.values_mut().for_each(|owed| owed.due = None);
            }
            RuleEvent::Host(Event::Inserted { message, .. }) if message.origin() == Origin::Job => {
                self.drop_ended(view)
            }
            RuleEvent::Idle(_) | RuleEvent::Host(Event::FoundIdle {}) if view.can_check_in() => {
                self.drop_ended(view);
                if let Some(then) = self.told_to_start_at.take() {
                    for job in view.awaited_jobs().filter(|job| job.age_ms <= view.since(then)) {
                        self.owe(&job.id, &Promise::about(&job.id), view);
                    }
                }
                for job in view.awaited_jobs().filter(|_| view.will_wake()) {
                    let owed = self.check_ins.get_or_put(&job.id, Owed::default);
                    if owed.sent == 0 && owed.due.is_none() {
                        owed.is_promised = false;
                        owed.set(view.config.check_in_ms.saturating_mul(UNPROMPTED_GAP), &job.id, view);
                    }
                }
            }
            RuleEvent::Alarm => self.check_in(view, out),
            _ => {}
        }
    }

    fn next_alarm(&self) -> Option<u64> {
        self.check_ins.values().filter_map(|owed| owed.due).min()
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(self)
    }

    fn status(&self, view: &View) -> Status {
        let line = |(job, owed): (&String, &Owed)| {
            let left = seconds(owed.due.filter(|_| view.running_job(job).is_some())?.saturating_sub(view.now));
            Some(view.say(texts::DUE, &[("id", job), ("seconds", &left)]))
        };
        Status { lines: self.check_ins.iter().filter_map(line).collect(), ..Status::default() }
    }
}

impl CheckIns {
    fn owe(&mut self, job: &str, promise: &Promise, view: &View) {
        let check_in_ms = view.config.check_in_ms;
        let first_ms = promise.wait_ms.map_or(check_in_ms, |ms| ms.max(SHORTEST_WAIT_MS.min(check_in_ms)));
        let owed = self.check_ins.get_or_put(job, Owed::default);
        if !std::mem::replace(&mut owed.is_promised, true) {
            (owed.sent, owed.due) = (0, None);
        }
        let is_sooner = owed.due.is_none_or(|due| promise.wait_ms.is_some() && view.now.saturating_add(first_ms) < due);
        if owed.sent == 0 && is_sooner {
            owed.set(first_ms, job, view);
        } else if owed.due.is_none() {
            owed.set_next(job, view);
        }
    }

    fn drop_ended(&mut self, view: &View) {
        self.check_ins.retain(|job, _| view.running_job(job).is_some());
    }

    fn check_in(&mut self, view: &View, out: &mut Vec<Proposal>) {
        self.drop_ended(view);
        let is_busy = view.state.held_since.is_none() && view.facts.child(view.agent) == Some(Child::Running);
        let check_in_ms = view.config.check_in_ms;
        for (id, owed) in self.check_ins.iter_mut().filter(|(_, owed)| owed.due.is_some_and(|due| due <= view.now)) {
            let Some(job) = view.running_job(id) else { continue };
            // A job can also hang while it prints, so that puts a check-in off only for so long.
            let has_printed = std::mem::replace(&mut owed.printed, job.printed) < job.printed;
            let is_getting_on = has_printed && view.since(owed.set_at) < check_in_ms.saturating_mul(LONGEST_GAP);
            // An agent that is awake needs no waking, and may yet go to sleep.
            if is_busy || is_getting_on {
                owed.due =
                    Some(view.now.saturating_add(if is_busy { owed.gap_ms.min(check_in_ms) } else { check_in_ms }));
                continue;
            }
            owed.sent += 1;
            owed.set_next(id, view);
            out.push(Proposal::Record(Measure::Wake, texts::STILL_RUNNING, job.id.clone()));
            out.push(Proposal::Wake { job: job.id.clone(), text: texts::check_in(job, owed.due.map(|_| owed.gap_ms)) });
        }
    }
}

impl Owed {
    fn set(&mut self, gap_ms: u64, job: &str, view: &View) {
        (self.gap_ms, self.set_at, self.due) = (gap_ms, view.now, Some(view.now.saturating_add(gap_ms)));
        self.printed = view.running_job(job).and_then(|job| job.printed);
    }

    fn set_next(&mut self, job: &str, view: &View) {
        // After a short refused wait, all three would otherwise come before anyone could tell that the job hangs.
        let grown_ms = self.gap_ms.max(view.config.check_in_ms).saturating_mul(GROWTH);
        if self.is_promised && view.has_goal() {
            self.set(grown_ms.min(view.config.check_in_ms.saturating_mul(LONGEST_GAP)), job, view);
        } else if self.is_promised && self.sent < MAX_CHECK_INS {
            self.set(grown_ms, job, view);
        } else {
            self.due = None;
        }
    }
}
