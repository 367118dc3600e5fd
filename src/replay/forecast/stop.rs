//! A stretch in which the guarded agent would have stopped, and the recorded one went on.

use super::request::{Awaits, Refusal, Request};

pub(super) struct Stop {
    pub awaits: Awaits,
    pub is_of_a_wait: bool,
    /// The log has a reply that stands for the one with which the guarded agent ends its turn.
    has_replied: bool,
    was_forced: bool,
}

impl Stop {
    pub(super) fn at(refusal: &Refusal) -> Self {
        Self {
            awaits: refusal.awaits.clone(),
            is_of_a_wait: refusal.is_of_a_wait,
            has_replied: false,
            was_forced: false,
        }
    }

    /// The agent has ended its turn by itself, and the gate keeps the next from starting.
    pub(super) fn held_for(job: String) -> Self {
        Self { awaits: Awaits::Job(job), is_of_a_wait: false, has_replied: true, was_forced: false }
    }

    /// A loop lasts for as long as it is refused. A refusal that awaits something takes its place.
    pub(super) fn is_over_at(&self, request: &Request) -> bool {
        self.awaits == Awaits::Nothing && request.refusal.as_ref().is_none_or(|next| next.awaits != Awaits::Nothing)
    }

    /// The change in requests for one that is recorded meanwhile and, unless it is needed anyway, when it began.
    pub(super) fn pass(&mut self, request: &Request) -> (i64, Option<u64>) {
        let is_its_reply = request.calls == 0 && !std::mem::replace(&mut self.has_replied, true);
        // Work is put off, not saved.
        if is_its_reply || request.has_work {
            return (0, None);
        }
        let is_forced = request.ends_turn && !std::mem::replace(&mut self.was_forced, true);
        (i64::from(is_forced) - 1, Some(request.time.start))
    }

    /// Whether the guarded agent would have ended its turn to wait, which the recorded one never did.
    pub(super) fn lacks_a_reply(&self) -> bool {
        self.awaits != Awaits::Nothing && !self.has_replied
    }
}
