//! The time that an agent has spent waiting for a person's approval, which counts toward nothing.

#[derive(Debug, Default)]
pub(crate) struct Approvals {
    pending: u32,
    /// When `spent_ms` was last brought up to date.
    counted_at: u64,
    spent_ms: u64,
}

impl Approvals {
    pub(crate) fn are_pending(&self) -> bool {
        self.pending > 0
    }

    /// Requests that overlap count once.
    pub(crate) fn spent_ms(&self, now: u64) -> u64 {
        self.spent_ms.saturating_add(if self.are_pending() { now.saturating_sub(self.counted_at) } else { 0 })
    }

    /// A request has been made, or has been decided.
    pub(crate) fn note(&mut self, is_pending: bool, now: u64) {
        let pending = if is_pending { self.pending.saturating_add(1) } else { self.pending.saturating_sub(1) };
        *self = Self { pending, counted_at: now, spent_ms: self.spent_ms(now) };
    }

    /// None outlasts its turn.
    pub(super) fn clear(&mut self) {
        self.pending = 0;
    }
}
