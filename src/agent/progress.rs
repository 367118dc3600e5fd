//! A rough test of whether a look showed something new, which needs no rule to be on.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::memory::push_bounded;

const KEPT_LOOKS: usize = 32;
/// A log has its news at its end.
const HASHED_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(super) struct RecentLooks(VecDeque<u64>);

impl RecentLooks {
    pub(super) fn is_new(&mut self, target: u64, result: &str) -> bool {
        let mut hasher = DefaultHasher::new();
        (target, result.len(), &result.as_bytes()[result.len().saturating_sub(HASHED_BYTES)..]).hash(&mut hasher);
        let is_new = !self.0.contains(&hasher.finish());
        if is_new {
            push_bounded(&mut self.0, hasher.finish(), KEPT_LOOKS);
        }
        is_new
    }
}
