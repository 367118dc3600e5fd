//! Sleeps that are part of real work: a back-off, and the wait for a server to start.

/// A pause this long beside the last one is a doubling, allowing for `16, 30, 60`.
const DOUBLING_PERCENT: u64 = 185;
/// How much an agent may sleep while a server starts, or between tries before that makes a cycle.
const GRACE_MS: u64 = 30_000;
/// A start takes that long at most, with the model's own time between checks.
const START_UP_MS: u64 = 2 * GRACE_MS;
const SHORT_SLEEP_MS: u64 = 10_000;

#[derive(Debug, Default)]
pub(super) struct Pauses {
    /// All that the agent's calls have said they would sleep.
    pub slept_ms: u64,
    slept_by_progress_ms: u64,
    /// When a server began to start, and how much had been slept by then.
    start: Option<(u64, u64)>,
}

impl Pauses {
    pub(super) fn note_progress(&mut self) {
        self.slept_by_progress_ms = self.slept_ms;
    }

    pub(super) fn note_start(&mut self, now: u64) {
        self.start = Some((now, self.slept_ms));
    }

    /// Whether a check after this pause is one of a server that is still starting.
    pub(super) fn awaits_start(&self, pause_ms: u64, now: u64) -> bool {
        let is_starting =
            |(at, slept_ms)| now.saturating_sub(at) <= START_UP_MS && self.slept_ms - slept_ms <= GRACE_MS;
        (1..=SHORT_SLEEP_MS).contains(&pause_ms) && self.start.is_some_and(is_starting)
    }

    pub(super) fn has_barely_slept(&self) -> bool {
        self.slept_ms - self.slept_by_progress_ms <= GRACE_MS
    }
}

/// The sleep before one run of a call.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pause {
    pub ms: u64,
    /// How many pauses in a row have doubled. One that happens to, among others that wander, starts again.
    pub doublings: u32,
    may_grow: bool,
}

impl Pause {
    pub(super) fn then(self, ms: u64) -> Self {
        let doubles = ms > self.ms && ms.saturating_mul(100) >= self.ms.saturating_mul(DOUBLING_PERCENT);
        let doublings = if doubles && self.may_grow { self.doublings.saturating_add(1) } else { 0 };
        Self { ms, doublings, may_grow: doubles }
    }
}
