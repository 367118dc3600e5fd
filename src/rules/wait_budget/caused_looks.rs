//! Looks at a job that the agent would not be making but for the guard.
//!
//! On the bare host it would be asleep, or still blocked in the command that was moved. A model that polls or
//! waits in short steps would pay many requests for that difference, so each such look lasts until the job ends.

use std::collections::VecDeque;

use crate::agent::{OpenCall, View};
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::Job;

#[derive(Debug, Default)]
pub(super) struct CausedLooks {
    /// The jobs for which the guard woke it unprompted, and gave it the output. Its next work ends that.
    woken_for: Vec<String>,
    /// The jobs that the guard made of its commands, so that the person would be heard.
    moved: VecDeque<String>,
    /// The person's message has just reached it, and it may need a quick look to answer that.
    pub is_answering: bool,
}

impl CausedLooks {
    pub(super) fn note_wake(&mut self, job: &str) {
        self.woken_for.push(job.to_owned());
    }

    pub(super) fn note_move(&mut self, job: &str) {
        self.is_answering = false;
        push_bounded(&mut self.moved, job.to_owned(), MAX_JOBS);
    }

    pub(super) fn moved_on(&mut self) {
        self.woken_for.clear();
    }

    pub(super) fn includes(&self, open: &OpenCall, job: &Job, view: &View) -> bool {
        let is_caused = self.woken_for.contains(&job.id) || self.moved.contains(&job.id);
        is_caused && !self.is_answering && view.is_awaited(job) && open.program.is_none() && !open.was_objected_to
    }
}
