//! Looks at a job that the agent would not be making but for the guard.
//!
//! On the bare host it would be asleep, or still blocked in the command that was moved. A model that polls or
//! waits in short steps would pay many requests for that difference, so each such look lasts until the job ends.

use std::collections::VecDeque;

use crate::agent::{OpenCall, View};
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::Job;

/// Enough to read a job, and then to give it a moment.
const QUICK_LOOKS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct CausedLooks {
    /// The jobs for which the guard has just woken it, and given it the output.
    woken_for: Vec<String>,
    /// The jobs that the guard made of its commands, so that the person would be heard.
    moved: VecDeque<String>,
    /// The looks that are left alone, because the person's message has just reached it and needs an answer.
    quick_looks: u32,
    /// The guard had to stop its turn, and it has done no work since.
    was_stopped: bool,
}

impl CausedLooks {
    /// A model that was told to end its turn, and did, may want a quick look when it is woken.
    pub(super) fn note_wake(&mut self, job: &str, was_advised: bool) {
        self.woken_for.extend((!was_advised || self.was_stopped).then(|| job.to_owned()));
    }

    pub(super) fn note_move(&mut self, job: &str) {
        self.quick_looks = 0;
        push_bounded(&mut self.moved, job.to_owned(), MAX_JOBS);
    }

    pub(super) fn person_heard(&mut self) {
        (self.quick_looks, self.was_stopped) = (QUICK_LOOKS, false);
        self.woken_for.clear();
    }

    pub(super) fn look_ended(&mut self) {
        self.quick_looks = self.quick_looks.saturating_sub(1);
    }

    pub(super) fn turn_closes(&mut self, is_stopped: bool) {
        (self.quick_looks, self.was_stopped) = (0, self.was_stopped || is_stopped);
        self.woken_for.clear();
    }

    pub(super) fn worked(&mut self) {
        self.was_stopped = false;
        self.woken_for.clear();
    }

    pub(super) fn includes(&self, open: &OpenCall, job: &Job, view: &View) -> bool {
        let is_caused = self.woken_for.contains(&job.id) || self.moved.contains(&job.id);
        is_caused && self.quick_looks == 0 && view.is_awaited(job) && open.program.is_none() && !open.was_objected_to
    }
}
