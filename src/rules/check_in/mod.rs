//! Wakes an agent that was told to end its turn for a job, if the job still runs.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   refused: end the turn
//! "It is still running."                                          and it hangs, so no notice comes
//! ```
//!
//! The refused wait would have returned and let the model notice. Each check-in costs a request,
//! so they thin out.

mod texts;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::contract::{Proposal, Rest, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Backing, View};
use crate::config::Config;
use crate::decision::{Measure, Promise};
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::{Child, Origin};
use crate::text::seconds;

pub(super) const RULE: RuleKind = RuleKind {
    name: "check-in",
    title: texts::TITLE,
    is_on: |config| config.check_in,
    new: || Box::<CheckIns>::default(),
};

const MAX_CHECK_INS: usize = 3;
const GROWTH: u64 = 4;
/// A refused wait of a few milliseconds must not use up all three at once.
const SHORTEST_WAIT_MS: u64 = 1000;

/// The time from a promise to its first check-in, and from each to the next.
pub(crate) fn gaps(promise: &Promise, config: &Config) -> impl Iterator<Item = u64> + use<> {
    let first = promise.wait_ms.map_or(config.check_in_ms, |ms| ms.max(SHORTEST_WAIT_MS.min(config.check_in_ms)));
    std::iter::successors(Some(first), |gap| Some(gap.saturating_mul(GROWTH))).take(MAX_CHECK_INS)
}

#[derive(Debug, Serialize, Deserialize)]
struct Owed {
    job: String,
    sent: usize,
    gap_ms: u64,
    /// `None` after the last one, and after Stop.
    due: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CheckIns {
    check_ins: VecDeque<Owed>,
    /// When it was told, in this turn, to start a job and end the turn for it.
    told_to_start_at: Option<u64>,
}

impl Rule for CheckIns {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        match *event {
            RuleEvent::Promised(promise) if view.can_check_in() => match &promise.job {
                Some(job) => self.owe(job, promise, view),
                None => _ = self.told_to_start_at.get_or_insert(view.now),
            },
            RuleEvent::Idle(Rest::Cancelled) => {
                self.told_to_start_at = None;
                self.check_ins.iter_mut().for_each(|owed| owed.due = None);
            }
            RuleEvent::Inserted { message, .. } if message.origin() == Origin::Job => self.drop_ended(view),
            RuleEvent::Idle(_) => {
                self.drop_ended(view);
                if let Some(then) = self.told_to_start_at.take() {
                    for job in view.awaited_jobs().filter(|job| job.age_ms <= view.since(then)) {
                        self.owe(&job.id, &Promise::about(&job.id), view);
                    }
                }
            }
            RuleEvent::Alarm => return self.check_in(view),
            _ => {}
        }
        Vec::new()
    }

    fn next_alarm(&self) -> Option<u64> {
        self.check_ins.iter().filter_map(|owed| owed.due).min()
    }

    fn backs(&self) -> Option<Backing> {
        Some(Backing::CheckIns)
    }

    fn keep(&self) -> Option<Value> {
        (!self.check_ins.is_empty()).then(|| json!(self))
    }

    fn restore(&mut self, kept: Value) {
        *self = serde_json::from_value(kept).unwrap_or_default();
    }

    fn status(&self, view: &View) -> Status {
        let line = |owed: &Owed| {
            let left = seconds(owed.due.filter(|_| view.running_job(&owed.job).is_some())?.saturating_sub(view.now));
            Some(view.say(texts::DUE, &[("id", &owed.job), ("seconds", &left)]))
        };
        Status { lines: self.check_ins.iter().filter_map(line).collect(), ..Status::default() }
    }
}

impl CheckIns {
    fn owe(&mut self, job: &str, promise: &Promise, view: &View) {
        let first_ms = gaps(promise, view.config).next().unwrap_or_default();
        let owed = match self.check_ins.iter().position(|owed| owed.job == job) {
            Some(index) => &mut self.check_ins[index],
            None => push_bounded(
                &mut self.check_ins,
                Owed { job: job.to_owned(), sent: 0, gap_ms: first_ms, due: None },
                MAX_JOBS,
            ),
        };
        let is_sooner = owed.due.is_none_or(|due| promise.wait_ms.is_some() && view.now.saturating_add(first_ms) < due);
        if owed.sent == 0 && is_sooner {
            (owed.gap_ms, owed.due) = (first_ms, None);
        }
        if owed.sent < MAX_CHECK_INS {
            owed.due.get_or_insert(view.now.saturating_add(owed.gap_ms));
        }
    }

    fn drop_ended(&mut self, view: &View) {
        self.check_ins.retain(|owed| view.running_job(&owed.job).is_some());
    }

    fn check_in(&mut self, view: &View) -> Vec<Proposal> {
        self.drop_ended(view);
        let is_busy = view.state.held_since.is_none() && view.facts.child(view.agent) == Some(Child::Running);
        let (mut proposals, mut jobs) = (Vec::new(), Vec::new());
        for owed in self.check_ins.iter_mut().filter(|owed| owed.due.is_some_and(|due| due <= view.now)) {
            // An agent that is awake needs no waking, and may yet go to sleep.
            if is_busy {
                owed.due = Some(view.now.saturating_add(owed.gap_ms.min(view.config.check_in_ms)));
                continue;
            }
            owed.sent += 1;
            owed.gap_ms = owed.gap_ms.saturating_mul(GROWTH);
            let next_ms = (owed.sent < MAX_CHECK_INS).then_some(owed.gap_ms);
            owed.due = next_ms.map(|ms| view.now.saturating_add(ms));
            jobs.extend(view.running_job(&owed.job).map(|job| (job, next_ms)));
            proposals.push(Proposal::Record(Measure::Wake, texts::STILL_RUNNING, owed.job.clone()));
        }
        if !jobs.is_empty() {
            proposals.push(Proposal::Wake(texts::check_in(&jobs)));
        }
        proposals
    }
}
