//! A model that sends a refused wait again unchanged has not read the refusal, and will not read the next.
//!
//! Each costs a request that the bare host would not, so its turn is ended for it at once. When it is
//! woken and waits on that job again, it is left to wait.

use std::collections::VecDeque;

use super::texts;
use crate::agent::{OpenCall, View};
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::{Ability, Job};
use crate::rules::contract::Objection;

#[derive(Debug, PartialEq)]
struct RefusedWait {
    job: String,
    wait_ms: Option<u64>,
    tool: String,
}

#[derive(Debug, Default)]
pub(super) struct Insistence {
    /// Since the last progress.
    last: Option<RefusedWait>,
    /// The jobs whose waits are left alone, each up to an age.
    jobs: VecDeque<(String, u64)>,
}

impl Insistence {
    pub(super) fn weigh(&mut self, mut objection: Objection, open: &OpenCall, view: &View) -> Option<Objection> {
        let wait_ms = objection.note.promise.as_ref().and_then(|promise| promise.wait_ms);
        let wait = RefusedWait { job: objection.note.target.clone(), wait_ms, tool: open.call.tool.clone() };
        // Where no check-in can follow, an early end might be the last that is heard of a job that hangs.
        if self.last.as_ref() == Some(&wait) && view.can(Ability::FollowUp) {
            // It named no time, and the guard has cut its waits already, which cost it a request too.
            if wait_ms.is_none() && objection.note.reason == texts::BUDGET_SPENT {
                push_bounded(&mut self.jobs, (wait.job, view.config.young_ms), MAX_JOBS);
                return None;
            }
            objection.patience = 1;
        }
        self.last = Some(wait);
        Some(objection)
    }

    pub(super) fn moved_on(&mut self) {
        self.last = None;
    }

    pub(super) fn turn_was_ended(&mut self, view: &View) {
        if let Some(wait) = self.last.take().filter(|_| view.can(Ability::FollowUp)) {
            push_bounded(&mut self.jobs, (wait.job, u64::MAX), MAX_JOBS);
        }
    }

    pub(super) fn insists_on(&self, job: &Job) -> bool {
        self.jobs.iter().any(|(id, up_to_ms)| *id == job.id && job.age_ms <= *up_to_ms)
    }
}
