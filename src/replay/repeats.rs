//! Notices a recorded model repeating itself.

use crate::classify;
use crate::memory::Latest;

const REMEMBERED_CALLS: usize = 32;

/// Calls and results are kept as hashes.
#[derive(Default)]
pub(super) struct Repeats {
    /// The latest calls, each with whether it has been made since the last call that was altogether new.
    calls: Latest<bool, REMEMBERED_CALLS, u64>,
    /// The latest calls of unknown tools, each with its result and whether the guard would have refused it.
    results: Latest<(u64, bool), REMEMBERED_CALLS, u64>,
}

impl Repeats {
    /// Whether this call has been made before, with nothing new in between.
    pub(super) fn is_repeat(&mut self, call: u64) -> bool {
        if !self.calls.contains_key(&call) {
            self.calls.values_mut().for_each(|is_current| *is_current = false);
        }
        self.calls.put(call, true) == Some(true)
    }

    /// Whether a repeated call has given a new result, although the guard would have refused it or the one before.
    pub(super) fn has_paid(&mut self, call: u64, result: &str, is_refused: bool) -> bool {
        let result = classify::fingerprint(result);
        let earlier = self.results.put(call, (result, is_refused));
        earlier.is_some_and(|(old_result, was_refused)| old_result != result && (is_refused || was_refused))
    }
}
