//! Keeps state small: bounded while an agent lives, and given back once a crowd of them has gone.

use std::collections::{HashMap, VecDeque};

/// Far more than a host lets one agent run at once.
pub(crate) const MAX_JOBS: usize = 64;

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

/// Something for each of an agent's calls. A host may never report a result, so the oldest gives way.
#[derive(Debug)]
pub(crate) struct ByCall<T, const MAX: usize = 128>(VecDeque<(String, T)>);

impl<T, const MAX: usize> Default for ByCall<T, MAX> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const MAX: usize> ByCall<T, MAX> {
    pub(crate) fn put(&mut self, id: &str, item: T) -> &mut T {
        &mut push_bounded(&mut self.0, (id.to_owned(), item), MAX).1
    }

    pub(crate) fn get(&self, id: &str) -> Option<&T> {
        self.0.iter().find(|(other, _)| other == id).map(|(_, item)| item)
    }

    pub(crate) fn get_mut(&mut self, id: &str) -> Option<&mut T> {
        self.0.iter_mut().find(|(other, _)| other == id).map(|(_, item)| item)
    }

    pub(crate) fn get_or_default(&mut self, id: &str) -> &mut T
    where
        T: Default,
    {
        match self.0.iter().position(|(other, _)| other == id) {
            Some(index) => &mut self.0[index].1,
            None => self.put(id, T::default()),
        }
    }

    pub(crate) fn take(&mut self, id: &str) -> Option<T> {
        self.0.remove(self.0.iter().position(|(other, _)| other == id)?).map(|(_, item)| item)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
