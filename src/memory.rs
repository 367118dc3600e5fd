//! Keeps state small: bounded while an agent lives, and given back once a crowd of them has gone.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Far more than a host lets one agent run at once.
pub(crate) const MAX_JOBS: usize = 64;

/// The oldest item gives way.
pub(crate) fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, max: usize) {
    if queue.len() == max {
        queue.pop_front();
    }
    queue.push_back(item);
}

pub(crate) fn release_slack<V>(map: &mut HashMap<String, V>) {
    if map.capacity() > 64 && map.len() < map.capacity() / 8 {
        map.shrink_to(map.len() * 2);
    }
}

/// A value for each of the latest calls, jobs or the like, oldest first. A host may never report the end of one,
/// so the oldest gives way. Add to it only with the methods here, which see to that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Latest<T = (), const MAX: usize = 128, K: Hash + Eq = String>(IndexMap<K, T>);

impl<T, const MAX: usize, K: Hash + Eq> Latest<T, MAX, K> {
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
        // Removals leave marks in a hash table, which now and then doubles to make room for them.
        self.0.shrink_to(MAX);
        &mut self.0[index]
    }
}

impl<T, const MAX: usize, K: Hash + Eq> Default for Latest<T, MAX, K> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T, const MAX: usize, K: Hash + Eq> Deref for Latest<T, MAX, K> {
    type Target = IndexMap<K, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const MAX: usize, K: Hash + Eq> DerefMut for Latest<T, MAX, K> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
