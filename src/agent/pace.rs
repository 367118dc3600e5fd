//! How long the agent has slept or blocked since it last made the same call.

use super::jobs::CallSubject;
use super::open_calls::OpenCall;
use super::view::View;
use crate::classify::program;
use crate::config::Config;
use crate::dialect::{Kind, ToolCall};
use crate::memory::BoundedMap;

const KEPT_CALLS: usize = 32;

/// The delays since the last run of a call. For a first run, they are those just before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pace {
    /// The time that other calls slept or blocked.
    pub between_ms: u64,
    /// The part of that time that they are known to have slept.
    pub slept_ms: u64,
    /// How long the call itself sleeps, and how long it blocked when it last ran.
    pub own_ms: u64,
}

impl Pace {
    pub(crate) fn is_slow(self, config: &Config) -> bool {
        self.between_ms.saturating_add(self.own_ms) >= config.paced_poll_ms
    }
}

impl View<'_> {
    /// Whether a call is a slow poll of something outside the host. That is a wait and not a loop,
    /// because no notice will ever tell the agent of the change.
    pub(crate) fn is_paced(&self, open: &OpenCall) -> bool {
        open.pace.is_slow(self.config) && self.is_about_something_outside(open)
    }

    /// Whether a call concerns none of the agent's own jobs and subagents.
    pub(crate) fn is_about_something_outside(&self, open: &OpenCall) -> bool {
        let text = open.call.look().map_or(open.call.source(), |probe| &probe.label);
        !open.call.is_about_own_work() && !matches!(self.subject_of(text), CallSubject::Job(_) | CallSubject::Service)
    }
}

#[derive(Debug, Default)]
pub(super) struct Paces {
    /// For each recent call: the delays since it ended, and how long it blocked beyond its own sleep.
    calls: BoundedMap<Pace, KEPT_CALLS, u64>,
    /// The delay that the last call made, which is the pace of a call that is made for the first time.
    last_delay: Pace,
}

impl Paces {
    pub(super) fn of(&self, call: &ToolCall) -> Pace {
        let last = key(call).and_then(|key| self.calls.get(&key).copied());
        let mut pace = last.unwrap_or(self.last_delay);
        // The time between two starts of a job goes into waiting for that job.
        if matches!(&call.kind, Kind::Command(command) if command.in_background) {
            pace.between_ms = 0;
        }
        Pace { own_ms: pace.own_ms.saturating_add(call.certain_sleep_ms()), ..pace }
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, ran_ms: u64) {
        let call = &open.call;
        // A slow test suite is work that takes time, and no delay.
        let (sleep_ms, only_waits) = match &call.kind {
            Kind::Program { code, .. } => (program::opening_sleep(code).unwrap_or(0), program::sets_timer(code)),
            _ => (call.certain_sleep_ms(), !call.is_work() || call.identity.as_ref().is_some_and(|it| it.may_block)),
        };
        let delayed_ms = if only_waits { ran_ms.max(sleep_ms) } else { sleep_ms };
        self.last_delay = Pace { between_ms: delayed_ms, slept_ms: sleep_ms, own_ms: 0 };
        for pace in self.calls.values_mut() {
            pace.between_ms = pace.between_ms.saturating_add(delayed_ms);
            pace.slept_ms = pace.slept_ms.saturating_add(sleep_ms);
        }
        if let Some(key) = key(call) {
            self.calls.put(key, Pace { own_ms: delayed_ms.saturating_sub(call.certain_sleep_ms()), ..Pace::default() });
        }
    }
}

/// Equal for the same call, and for looks at the same target however they are worded.
fn key(call: &ToolCall) -> Option<u64> {
    call.look().map(|probe| probe.target).or(call.identity.as_ref().map(|identity| identity.key))
}
