//! The time that an agent has spent waiting for a person's approval. It is left out of every budget and age.

use std::collections::VecDeque;
use std::ops::Range;

use crate::memory::push_bounded;

/// Only recent approvals matter: those during one call, or while a job is young enough to block on. No person gives
/// this many in that time.
const KEPT_WAITS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Approvals {
    pending: u32,
    /// Approvals that overlap make one range. The last range is open-ended while any is pending.
    waits: VecDeque<Range<u64>>,
}

impl Approvals {
    pub(crate) fn are_pending(&self) -> bool {
        self.pending > 0
    }

    /// How much of the last `ms` was spent waiting for approvals.
    pub(super) fn share_of(&self, ms: u64, now: u64) -> u64 {
        let from = now.saturating_sub(ms);
        self.waits.iter().map(|wait| wait.end.min(now).saturating_sub(wait.start.max(from))).sum()
    }

    /// Notes that an approval has been asked for, or that one has been decided.
    pub(crate) fn note(&mut self, is_pending: bool, now: u64) {
        match (is_pending, self.pending) {
            (true, 0) => push_bounded(&mut self.waits, now..u64::MAX, KEPT_WAITS),
            (false, 1) => self.waits.back_mut().into_iter().for_each(|wait| wait.end = now),
            _ => {}
        }
        self.pending = if is_pending { self.pending.saturating_add(1) } else { self.pending.saturating_sub(1) };
    }

    /// No approval outlasts its turn. If the end of one was never reported, its length is unknown and it is dropped.
    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.pending) > 0 {
            self.waits.pop_back();
        }
    }
}
