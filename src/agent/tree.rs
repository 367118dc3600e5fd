//! Which subagents have not settled, and whose they are.
//!
//! A child turns idle, and is disposed, before its parent is told. So a child counts from its
//! start event to its end event, never by its status.

use std::collections::{BTreeSet, HashMap, VecDeque};

use crate::memory::{BoundedMap, release_slack};
use crate::protocol::{Child, Facts};

/// How long an idle child still counts as running when its end event may never come. A child that is ending only
/// has to write its log, which takes far less.
const GRACE_MS: u64 = 3000;
/// The host puts a message in the inbox just before it wakes the agent, so any child looks stuck for a moment.
const WAKING_MS: u64 = 1000;
const MAX_UNPLACED: usize = 4096;
/// How many disposed children may be waiting for their end events at once.
const MAX_LINGERING: usize = 1024;

#[derive(Debug)]
struct Node {
    parent: String,
    /// Its start event was seen, so its end event will come.
    started: bool,
    /// The host has disposed of it.
    gone: bool,
    /// When it last turned idle or was disposed of.
    resting_since: u64,
    doing: SubagentActivity,
}

/// What a subagent is doing, for those who wait for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct SubagentActivity {
    pub since: u64,
    /// The call that it is in, if any.
    pub call: Option<String>,
    /// How long it may stay silent without being stuck, because it is in a wait that ends by itself.
    pub waits_ms: u64,
}

/// Why a descendant still counts as running, so that its ancestors' turns are kept open for it.
#[derive(Clone, Copy)]
pub(crate) enum Unsettled {
    /// It is running, and its end event will come.
    UntilItEnds,
    /// It may have ended without an event, so it counts only until this time.
    Until(u64),
    /// It is idle with an unread message. From this time on it is certain that nothing is waking it.
    Stuck(u64),
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: HashMap<String, Node>,
    children: HashMap<String, BTreeSet<String>>,
    /// Subagents whose parent the host did not name. Only the host's listing can tell whose they are.
    pub unplaced: BoundedMap<(), MAX_UNPLACED>,
    disposed: VecDeque<(u64, String)>,
}

impl Tree {
    /// Adds a live subagent. Without `started`, it may already have settled.
    pub(crate) fn add(&mut self, id: &str, parent: &str, started: bool, now: u64) {
        if let Some(node) = self.nodes.get_mut(id) {
            (node.started, node.gone, node.resting_since) = (started || node.started, false, now);
        } else if id != parent && !self.ancestors(parent).iter().any(|ancestor| ancestor == id) {
            let doing = SubagentActivity { since: now, ..SubagentActivity::default() };
            let node = Node { parent: parent.to_owned(), started, gone: false, resting_since: now, doing };
            self.nodes.insert(id.to_owned(), node);
            self.children.entry(parent.to_owned()).or_default().insert(id.to_owned());
        }
    }

    /// Removes a settled child. Its own children pass to its parent.
    pub(crate) fn remove(&mut self, id: &str) {
        self.unplaced.shift_remove(id);
        let Some(Node { parent, .. }) = self.nodes.remove(id) else { return };
        let orphans = self.children.remove(id).unwrap_or_default();
        for orphan in &orphans {
            self.nodes.entry(orphan.clone()).and_modify(|node| node.parent.clone_from(&parent));
        }
        let siblings = self.children.entry(parent.clone()).or_default();
        siblings.remove(id);
        siblings.extend(orphans);
        if siblings.is_empty() {
            self.children.remove(&parent);
        }
        release_slack(&mut self.nodes);
        release_slack(&mut self.children);
    }

    pub(crate) fn note_doing(&mut self, id: &str, doing: SubagentActivity) {
        if let Some(node) = self.nodes.get_mut(id) {
            node.doing = SubagentActivity { since: doing.since.max(node.doing.since), ..doing };
        }
    }

    /// The descendants that wait for no subagent of their own, with what each is doing.
    pub(crate) fn workers(&self, id: &str) -> impl Iterator<Item = (&str, &SubagentActivity)> {
        let leaves = self.descendants(id).filter(|id| !self.children.contains_key(*id));
        leaves.filter_map(|id| Some((id, &self.nodes.get(id)?.doing)))
    }

    pub(crate) fn note_idle(&mut self, id: &str, now: u64) {
        self.nodes.entry(id.to_owned()).and_modify(|node| node.resting_since = now);
    }

    /// A disposed child's end event normally follows at once. If it does not, the child is dropped after `GRACE_MS`.
    pub(crate) fn note_disposed(&mut self, id: &str, now: u64) {
        if let Some(node) = self.nodes.get_mut(id) {
            (node.gone, node.resting_since) = (true, now);
            self.disposed.push_back((now, id.to_owned()));
        }
        while let Some((since, oldest)) = self.disposed.front() {
            let lingers = self.nodes.get(oldest).is_some_and(|node| node.gone && node.resting_since == *since);
            if lingers && now < since.saturating_add(GRACE_MS) && self.disposed.len() <= MAX_LINGERING {
                break;
            }
            if let Some((_, oldest)) = self.disposed.pop_front().filter(|_| lingers) {
                self.remove(&oldest);
            }
        }
    }

    pub(crate) fn parent(&self, id: &str) -> Option<String> {
        self.nodes.get(id).map(|node| node.parent.clone())
    }

    /// From the parent up to the root.
    pub(crate) fn ancestors(&self, id: &str) -> Vec<String> {
        std::iter::successors(self.parent(id), |id| self.parent(id)).collect()
    }

    /// The agent whose session the person reads.
    pub(crate) fn root(&self, id: &str) -> String {
        self.ancestors(id).pop().unwrap_or_else(|| id.to_owned())
    }

    /// All the subagents below this agent. The iterator is lazy, because most callers need only the first.
    pub(crate) fn descendants(&self, id: &str) -> impl Iterator<Item = &str> {
        let mut levels: Vec<_> = self.children.get(id).map(BTreeSet::iter).into_iter().collect();
        std::iter::from_fn(move || {
            loop {
                let Some(next) = levels.last_mut()?.next() else {
                    levels.pop();
                    continue;
                };
                levels.extend(self.children.get(next).map(BTreeSet::iter));
                return Some(next.as_str());
            }
        })
    }

    /// The descendants that still count as running, each with the reason why.
    pub(crate) fn unsettled<'a>(
        &'a self,
        id: &str,
        now: u64,
        facts: &'a dyn Facts,
    ) -> impl Iterator<Item = (&'a str, Unsettled)> {
        self.descendants(id).filter_map(move |id| {
            let node = self.nodes.get(id)?;
            let grace_ends = node.resting_since.saturating_add(GRACE_MS);
            match if node.gone { None } else { facts.child(id) } {
                // A child that has children of its own is not stuck, because their notices will wake it.
                Some(Child::Stuck) if !self.children.contains_key(id) => {
                    Some((id, Unsettled::Stuck(node.resting_since.saturating_add(WAKING_MS))))
                }
                Some(Child::Running) => Some((id, Unsettled::UntilItEnds)),
                _ if node.started && !node.gone => Some((id, Unsettled::UntilItEnds)),
                _ => (now < grace_ends).then_some((id, Unsettled::Until(grace_ends))),
            }
        })
    }
}
