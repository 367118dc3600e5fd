//! Notices a recorded model repeating itself.

use std::collections::VecDeque;

use crate::classify;
use crate::memory::push_bounded;

const REMEMBERED_CALLS: usize = 32;

/// Calls and results are kept as hashes.
#[derive(Default)]
pub(super) struct Repeats {
    /// The latest calls, each with whether it has been made since the last call that was altogether new.
    calls: VecDeque<(u64, bool)>,
    /// The latest calls of unknown tools, each with its result and whether the guard would have refused it.
    results: VecDeque<(u64, u64, bool)>,
}

impl Repeats {
    /// Whether this call has been made before, with nothing new in between.
    pub(super) fn is_repeat(&mut self, call: u64) -> bool {
        if let Some((_, is_current)) = self.calls.iter_mut().find(|(other, _)| *other == call) {
            return std::mem::replace(is_current, true);
        }
        self.calls.iter_mut().for_each(|(_, is_current)| *is_current = false);
        push_bounded(&mut self.calls, (call, true), REMEMBERED_CALLS);
        false
    }

    /// Whether a repeated call has given a new result, although the guard would have refused it or the one before.
    pub(super) fn has_paid(&mut self, call: u64, result: &str, is_refused: bool) -> bool {
        let result = classify::fingerprint(result);
        let earlier = self.results.iter().rfind(|(other, ..)| *other == call).copied();
        push_bounded(&mut self.results, (call, result, is_refused), REMEMBERED_CALLS);
        earlier.is_some_and(|(_, old_result, was_refused)| old_result != result && (is_refused || was_refused))
    }
}
