//! A rough test of whether a look showed something new, which needs no rule to be on.

use std::collections::VecDeque;

use crate::classify::text::hash;
use crate::memory::push_bounded;

const KEPT_LOOKS: usize = 32;
/// A log has its news at its end.
const HASHED_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(super) struct RecentLooks(VecDeque<u64>);

impl RecentLooks {
    pub(super) fn is_new(&mut self, target: u64, result: &str) -> bool {
        let look = hash((target, result.len(), &result.as_bytes()[result.len().saturating_sub(HASHED_BYTES)..]));
        let is_new = !self.0.contains(&look);
        if is_new {
            push_bounded(&mut self.0, look, KEPT_LOOKS);
        }
        is_new
    }
}
