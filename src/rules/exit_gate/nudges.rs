//! When a held agent is asked to look at its subagents. Each nudge costs a model request.

use crate::agent::{Doing, View};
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

/// The subagent that will be the first to have finished no call for too long, and when that will be.
pub(super) fn first_stuck<'a>(view: &'a View) -> Option<(u64, &'a str, &'a Doing)> {
    let patience_ms = view.config.first_wait_ms;
    let stuck_at = |doing: &Doing| {
        // The host's default timeout for a command is as long as the default patience, and must come first.
        let slack_ms = if doing.call.is_some() { patience_ms / 20 } else { 0 };
        [doing.waits_ms, patience_ms, slack_ms].into_iter().fold(doing.since, u64::saturating_add)
    };
    view.tree.workers(view.agent).map(|(id, doing)| (stuck_at(doing), id, doing)).min_by_key(|(at, ..)| *at)
}
