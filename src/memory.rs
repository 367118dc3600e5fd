//! Collections with a bound on their size, so that an agent's state cannot grow for as long as the agent lives.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Far more than a host lets one agent run at once.
pub(crate) const MAX_JOBS: usize = 64;

/// Adds an item, and drops the oldest if the queue is full.
pub(crate) fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, max: usize) {
    if queue.len() == max {
        queue.pop_front();
    }
    queue.push_back(item);
}

/// Frees the memory of a map that once held far more entries than it does now.
pub(crate) fn release_slack<V>(map: &mut HashMap<String, V>) {
    if map.capacity() > 64 && map.len() < map.capacity() / 8 {
        map.shrink_to(map.len() * 2);
    }
}

/// A map of at most `MAX` calls, jobs or the like, oldest first. A host may never report the end of one, so adding to
/// a full map drops its oldest entry. Add only with the methods here: those of the inner map ignore the bound.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BoundedMap<T = (), const MAX: usize = 128, K: Hash + Eq = String>(IndexMap<K, T>);

impl<T, const MAX: usize, K: Hash + Eq> BoundedMap<T, MAX, K> {
    /// Makes this the newest entry, and gives the value that it replaces.
    pub(crate) fn put(&mut self, key: impl Into<K>, value: T) -> Option<T> {
        let key = key.into();
        let replaced = self.0.shift_remove(&key);
        self.get_or_put(key, || value);
        replaced
    }

    pub(crate) fn get_or_put(&mut self, key: impl Into<K>, value: impl FnOnce() -> T) -> &mut T {
        let key = key.into();
        if self.0.len() == MAX && !self.0.contains_key(&key) {
            self.0.shift_remove_index(0);
        }
        let entry = self.0.entry(key);
        let index = entry.index();
        entry.or_insert_with(value);
        // Removals leave tombstones, which can make a hash table grow although it holds no more entries.
        self.0.shrink_to(MAX);
        &mut self.0[index]
    }
}

impl<T, const MAX: usize, K: Hash + Eq> Default for BoundedMap<T, MAX, K> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T, const MAX: usize, K: Hash + Eq> Deref for BoundedMap<T, MAX, K> {
    type Target = IndexMap<K, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const MAX: usize, K: Hash + Eq> DerefMut for BoundedMap<T, MAX, K> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
