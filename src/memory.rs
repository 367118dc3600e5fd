//! Keeps state small: bounded while an agent lives, and given back once a crowd of them has gone.

use std::collections::{HashMap, VecDeque};

/// The oldest item gives way.
pub(crate) fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, max: usize) -> &mut T {
    if queue.len() == max {
        queue.pop_front();
    }
    queue.push_back_mut(item)
}

pub(crate) fn release_slack<V>(map: &mut HashMap<String, V>) {
    if map.capacity() > 64 && map.len() < map.capacity() / 8 {
        map.shrink_to(map.len() * 2);
    }
}
