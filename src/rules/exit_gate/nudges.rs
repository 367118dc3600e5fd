//! When a held agent is asked to look at its subagents. Each nudge costs a model request.

use crate::config::Config;

/// The longest gap, in multiples of `firstWaitMs`.
const MAX_FACTOR: u64 = 10;

/// The silence before a nudge, after this many that changed nothing.
pub(super) fn gap_ms(fruitless_nudges: u32, config: &Config) -> u64 {
    let factor = if config.nudge_backoff { 2_u64.saturating_pow(fruitless_nudges).min(MAX_FACTOR) } else { 1 };
    config.first_wait_ms.saturating_mul(factor)
}

/// For an agent that was told to stop looking.
pub(super) fn longest_gap_ms(config: &Config) -> u64 {
    config.first_wait_ms.saturating_mul(MAX_FACTOR)
}
