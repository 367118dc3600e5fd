//! A call that the guarded agent is in. It ends when the recorded call does, unless the guard changes its length.

use crate::protocol::{Action, CallResult};

/// A recorded wait returns a moment after its timeout. The guarded wait runs this much over its own timeout, so that
/// it still gets the recorded result.
const RESULT_GRACE_MS: u64 = 1000;

/// What becomes of a recorded call in the guarded run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::replay) enum CallOutcome {
    #[default]
    Made,
    RefusedAsLoop,
    /// It is a long wait inside a program, where the turn cannot pause, or it cannot work as it is written.
    RefusedOtherwise,
    /// The guarded model never makes it, because its loop has been stopped.
    SkippedAfterStop,
    /// The guarded model never makes it, because the guard is waiting in its place or has given it the result already.
    SkippedAsNeedless,
}

/// How far the guard has got with repeating a call.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Polling {
    #[default]
    No,
    /// The guard wants to see the call's result before the call ends.
    Watched,
    /// The guard is repeating it. The next recorded call with this hash of its input gives the next result.
    Repeating(u64),
}

/// Its times are in milliseconds on the session's clock.
#[derive(Default)]
pub(super) struct RunningCall {
    /// The id by which the guard knows it.
    pub key: String,
    /// The log's id of the model's own call, which for a nested call is its program.
    pub logged_id: String,
    /// The key of the program that made it.
    pub program: Option<String>,
    /// The start of its command or its arguments.
    pub input: String,
    /// The job that it reads, or that it has become.
    pub job: Option<String>,
    /// The recorded result, once the log has got that far.
    pub result: Option<CallResult>,
    pub polling: Polling,
    /// How much of its result the guard wants to see.
    pub max_chars: usize,
    /// The guard wants to be asked before the host's timeout kills it.
    pub asks_at_timeout: bool,
    /// The guard makes it wait or sleep until this time, even if the recorded call returned sooner.
    pub waits_until: u64,
    /// It returns at this time, even if the recorded call has not.
    pub cut_at: Option<u64>,
    /// When the guard is to be offered a pause of the turn.
    pub pause_at: Option<u64>,
}

impl RunningCall {
    /// Applies one of the actions with which the guard has let the call through.
    pub(super) fn apply(&mut self, action: &Action, now: u64) {
        match *action {
            Action::Watch { max_chars, .. } => self.max_chars = max_chars,
            Action::Repeatable => self.polling = Polling::Watched,
            Action::Movable { asks_at_timeout, .. } => self.asks_at_timeout = asks_at_timeout,
            Action::Sleep { ms, .. } => self.waits_until = now.saturating_add(ms),
            Action::Wait { ms, pause_after_ms, .. } => {
                self.waits_until = now.saturating_add(ms);
                self.cut_at = Some(self.waits_until.saturating_add(if ms > 0 { RESULT_GRACE_MS } else { 0 }));
                self.pause_at = pause_after_ms.map(|ms| now.saturating_add(ms));
            }
            _ => {}
        }
    }

    /// Ends whatever waiting the guard does for it. A command that is running goes on.
    pub(super) fn interrupt(&mut self, now: u64) {
        self.waits_until = self.waits_until.min(now);
        (self.cut_at, self.pause_at) = (self.cut_at.map(|_| now), self.pause_at.map(|_| now));
        if self.polling != Polling::Watched {
            self.polling = Polling::No;
        }
    }

    /// When it returns if nothing else happens. `None` if it has to wait for the log.
    pub(super) fn returns_at(&self) -> Option<u64> {
        match (self.polling, &self.result) {
            (Polling::Repeating(_), _) => None,
            (_, Some(_)) => Some(self.waits_until),
            (_, None) => self.cut_at,
        }
    }
}
