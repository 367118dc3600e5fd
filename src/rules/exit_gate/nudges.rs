//! Times the nudges, which ask an agent whose turn is held to check on its subagents. Each costs a model request.

use crate::agent::{SubagentActivity, View};
use crate::config::Config;
use crate::rules::contract::CloseCause;

/// The longest gap, in multiples of `firstWaitMs`.
const MAX_FACTOR: u64 = 10;

/// How long the subagents may be silent before the next nudge. It doubles with each nudge that changed nothing.
pub(super) fn gap_ms(cause: CloseCause, fruitless_nudges: u32, config: &Config) -> u64 {
    let factor = match cause {
        // The agent has just been told to stop looking, so it is not soon asked to look again.
        CloseCause::Advised | CloseCause::Forced => MAX_FACTOR,
        _ if config.nudge_backoff => 2_u64.saturating_pow(fruitless_nudges).min(MAX_FACTOR),
        _ => 1,
    };
    config.first_wait_ms.saturating_mul(factor)
}

/// A subagent counts as stuck once it has finished no call for `firstWaitMs`, beyond any wait that it is in. This gives
/// the earliest time at which one will, with that subagent's id and what it is doing.
pub(super) fn first_stuck<'a>(view: &'a View) -> Option<(u64, &'a str, &'a SubagentActivity)> {
    let patience_ms = view.config.first_wait_ms;
    let stuck_at = |doing: &SubagentActivity| {
        // The host's default timeout for a command equals the default `firstWaitMs`. A little slack lets that timeout
        // come first, which makes the nudge needless.
        let slack_ms = if doing.call.is_some() { patience_ms / 20 } else { 0 };
        [doing.waits_ms, patience_ms, slack_ms].into_iter().fold(doing.since, u64::saturating_add)
    };
    view.tree.workers(view.agent).map(|(id, doing)| (stuck_at(doing), id, doing)).min_by_key(|(at, ..)| *at)
}
