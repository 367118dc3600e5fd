//! Remembers a delay that a server asked for. A sleep of that length does not count as idling, and the retry
//! that follows it does not count as polling.

use crate::classify::{self, BackOff};

/// A server that asks this often in a row is being polled after all.
const MAX_IN_A_ROW: u32 = 12;
/// A sleep of up to twice the delay, plus this much, still counts as the delay.
const MARGIN_MS: u64 = 10_000;
/// A model may think for a long time before it begins its sleep. So a server's request stays valid for this long
/// after its delay would have ended.
const THINKING_MS: u64 = 120_000;

#[derive(Debug, Default)]
pub(crate) struct RetryDelay {
    /// What the last result asked for, and when it came.
    asked: Option<BackOff>,
    at: u64,
    /// How much of the delay has been slept.
    pub(super) slept_ms: u64,
    in_a_row: u32,
}

impl RetryDelay {
    pub(super) fn read(&mut self, result: &str, now: u64) {
        let asked = classify::back_off(result);
        let in_a_row = if asked.is_some() { self.in_a_row.saturating_add(1) } else { 0 };
        *self = Self { asked: asked.filter(|_| in_a_row <= MAX_IN_A_ROW), at: now, slept_ms: 0, in_a_row };
    }

    /// Whether this sleep is the delay, allowing for a model that rounds up.
    pub(crate) fn covers(&self, sleep_ms: u64, now: u64) -> bool {
        let within = |ms: u64| self.slept_ms < ms.max(1) && sleep_ms <= ms.saturating_mul(2).saturating_add(MARGIN_MS);
        let is_current =
            |asked: &BackOff| now.saturating_sub(self.at) <= asked.ms.unwrap_or(0).saturating_add(THINKING_MS);
        sleep_ms > 0 && self.asked.filter(is_current).is_some_and(|asked| asked.ms.map_or(self.slept_ms == 0, within))
    }

    /// Whether a retry that first sleeps `sleep_ms` has waited as long as it was asked to.
    pub(crate) fn is_honoured(&self, sleep_ms: u64, now: u64) -> bool {
        let slept = self.slept_ms.saturating_add(sleep_ms);
        let waited = slept.max(now.saturating_sub(self.at).saturating_add(sleep_ms));
        self.asked.is_some_and(|asked| asked.ms.map_or(slept > 0, |ms| waited >= ms))
    }
}
