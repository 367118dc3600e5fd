//! The time that an agent has spent waiting for a person's approval, which counts toward nothing.

use std::collections::VecDeque;
use std::ops::Range;

use crate::memory::push_bounded;

/// More than a person decides during one call, or in the youth of one job.
const KEPT_WAITS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Approvals {
    pending: u32,
    /// Requests that overlap make one wait. The last has no end while any is pending.
    waits: VecDeque<Range<u64>>,
}

impl Approvals {
    pub(crate) fn are_pending(&self) -> bool {
        self.pending > 0
    }

    /// How much of the last `ms` went on them.
    pub(super) fn share_of(&self, ms: u64, now: u64) -> u64 {
        let from = now.saturating_sub(ms);
        self.waits.iter().map(|wait| wait.end.min(now).saturating_sub(wait.start.max(from))).sum()
    }

    /// A request has been made, or has been decided.
    pub(crate) fn note(&mut self, is_pending: bool, now: u64) {
        match (is_pending, self.pending) {
            (true, 0) => push_bounded(&mut self.waits, now..u64::MAX, KEPT_WAITS),
            (false, 1) => self.waits.back_mut().into_iter().for_each(|wait| wait.end = now),
            _ => {}
        }
        self.pending = if is_pending { self.pending.saturating_add(1) } else { self.pending.saturating_sub(1) };
    }

    /// None outlasts its turn. One whose end was never reported has no known length.
    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.pending) > 0 {
            self.waits.pop_back();
        }
    }
}
