//! Looks at a job that the agent would not be making but for the guard.
//!
//! On the bare host it would be asleep, or still blocked in the command that was moved. A model that polls or
//! waits in short steps would pay many requests for that difference, so each such look lasts until the job ends.

use crate::agent::{OpenCall, View};
use crate::memory::Latest;
use crate::protocol::Job;

/// Enough to find out how a job is doing, and then to give it a moment.
const QUICK_CALLS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct CausedLooks {
    /// The jobs for which the guard has just woken it, and given it the output.
    woken_for: Vec<String>,
    /// The jobs that the guard made of its commands, so that the person would be heard.
    moved: Latest,
    /// How many more calls are left alone, because the person's message has just reached it and needs an answer.
    quick_calls: u32,
    /// The job for which it has been told, in this turn, to end the turn.
    advised_for: Option<String>,
    /// It looked at that job all the same, or its turn had to be stopped, and it has done no work since.
    has_ignored_advice: bool,
}

impl CausedLooks {
    /// A model that was told to end its turn, and did, may want a quick look when it is woken.
    pub(super) fn note_wake(&mut self, job: &str, was_advised: bool) {
        self.woken_for.extend((!was_advised || self.has_ignored_advice).then(|| job.to_owned()));
    }

    pub(super) fn note_move(&mut self, job: &str) {
        self.quick_calls = 0;
        self.moved.put(job, ());
    }

    pub(super) fn person_heard(&mut self) {
        (self.quick_calls, self.advised_for) = (QUICK_CALLS, None);
        self.woken_for.clear();
    }

    pub(super) fn note_advice(&mut self, job: &str) {
        self.advised_for = Some(job.to_owned());
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.has_ignored_advice |= open.job.as_ref().is_some_and(|job| self.advised_for.as_ref() == Some(&job.id));
    }

    pub(super) fn call_ended(&mut self) {
        self.quick_calls = self.quick_calls.saturating_sub(1);
    }

    pub(super) fn turn_closes(&mut self, is_stopped: bool) {
        (self.quick_calls, self.advised_for) = (0, None);
        self.has_ignored_advice |= is_stopped;
        self.woken_for.clear();
    }

    pub(super) fn worked(&mut self) {
        self.has_ignored_advice = false;
        self.woken_for.clear();
    }

    pub(super) fn includes(&self, open: &OpenCall, job: &Job, view: &View) -> bool {
        let is_caused = self.woken_for.contains(&job.id) || self.moved.contains_key(&job.id);
        is_caused && self.quick_calls == 0 && view.is_awaited(job) && open.program.is_none() && !open.was_objected_to
    }
}
