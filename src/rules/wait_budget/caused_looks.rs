//! Looks at a job that the agent would not be making but for the guard.
//!
//! On the bare host it would be asleep, or still blocked in the command that was moved. A model that polls or
//! waits in short steps would pay many requests for that difference, so each such look lasts until there is news.
//! A first look after a move lasts only until the command would have timed out, because it may be a server.

use crate::agent::{OpenCall, View};
use crate::classify::ProbeKind;
use crate::dialect::Kind;
use crate::memory::Latest;
use crate::protocol::{Job, Origin};

/// Enough to find out how a job is doing, and then to give it a moment.
const QUICK_CALLS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct CausedLooks {
    /// The jobs whose output it has just had, at a time when only the guard has kept it awake.
    awaited: Latest,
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
        if !was_advised || self.has_ignored_advice {
            self.awaited.put(job, ());
        }
    }

    pub(super) fn note_move(&mut self) {
        self.quick_calls = 0;
    }

    pub(super) fn news_heard(&mut self, origin: Origin, view: &View) {
        if origin == Origin::Person {
            (self.quick_calls, self.advised_for) = (QUICK_CALLS, None);
            self.awaited.clear();
        } else if let Some((job, 1..)) = view.moved_for_person() {
            // News that it would have slept through, but for the move, is a wake of the guard's making too.
            self.awaited.put(&job.id, ());
        }
    }

    pub(super) fn note_advice(&mut self, job: &str) {
        self.advised_for = Some(job.to_owned());
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.has_ignored_advice |= open.job.as_ref().is_some_and(|job| self.advised_for.as_ref() == Some(&job.id));
    }

    /// After a move, a second look with no work in between shows that the agent is only waiting.
    pub(super) fn call_ended(&mut self, open: &OpenCall, view: &View) {
        self.quick_calls = self.quick_calls.saturating_sub(1);
        let is_work = open.call.is_work() && !matches!(open.call.kind, Kind::Bookkeeping);
        if is_work || open.call.look().is_some_and(|look| look.kind == ProbeKind::Content) {
            self.quick_calls = 0;
            self.has_ignored_advice &= !is_work;
            self.awaited.clear();
        } else if let Some(job) = open.job.as_ref().filter(|_| view.moved_for_person().is_some()) {
            self.awaited.put(&job.id, ());
        }
    }

    pub(super) fn turn_closes(&mut self, is_stopped: bool) {
        (self.quick_calls, self.advised_for) = (0, None);
        self.has_ignored_advice |= is_stopped;
        self.awaited.clear();
    }

    /// How long this look may last, if the guard has caused it.
    pub(super) fn lasts_ms(&self, open: &OpenCall, job: &Job, view: &View) -> Option<u64> {
        let may_last = self.quick_calls == 0 && view.is_awaited(job) && open.program.is_none() && !open.was_objected_to;
        let left_ms = || view.moved_for_person().map(|(_, ms)| ms).filter(|ms| *ms > 0);
        let ms = if self.awaited.contains_key(&job.id) { u64::MAX } else { left_ms()? };
        may_last.then(|| ms.min(view.longest_wait_ms()))
    }
}
