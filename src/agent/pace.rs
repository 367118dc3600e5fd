//! How long the agent has slept or blocked since it last made the same call.

use std::collections::VecDeque;

use super::open_calls::OpenCall;
use crate::config::Config;
use crate::dialect::ToolCall;
use crate::memory::push_bounded;

const KEPT_CALLS: usize = 32;

/// The pauses since the last run of a call. A call that has not run before has only its own sleep.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    /// The time spent in other calls that only sleep or look.
    pub between_ms: u64,
    /// How long the call itself sleeps, or blocked when it last ran.
    pub own_ms: u64,
}

impl Pace {
    pub(crate) fn is_slow(self, config: &Config) -> bool {
        self.between_ms.saturating_add(self.own_ms) >= config.paced_poll_ms
    }
}

#[derive(Debug, Default)]
pub(super) struct Paces(VecDeque<(u64, Pace)>);

impl Paces {
    pub(super) fn of(&self, call: &ToolCall) -> Pace {
        let Some(identity) = &call.identity else { return Pace::default() };
        let last = self.0.iter().find(|(key, _)| *key == identity.key).map(|(_, pace)| *pace).unwrap_or_default();
        Pace { own_ms: last.own_ms.max(identity.sleep_ms), ..last }
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, ran_ms: u64) {
        let Some(identity) = &open.call.identity else { return };
        self.0.retain(|(key, _)| *key != identity.key);
        if !open.call.is_work() && !open.made_calls {
            let paused_ms = ran_ms.max(open.call.sleep_ms());
            self.0.iter_mut().for_each(|(_, pace)| pace.between_ms = pace.between_ms.saturating_add(paused_ms));
        }
        push_bounded(&mut self.0, (identity.key, Pace { between_ms: 0, own_ms: ran_ms }), KEPT_CALLS);
    }
}
