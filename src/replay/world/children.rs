//! The session's subagents: each runs from the result that starts it to its settlement notice.

use super::Moment;
use crate::replay::log::{JobOrChild, clip_name};

/// At the limit, a subagent that has settled is forgotten first.
const MAX_CHILDREN: usize = 256;

#[derive(Default)]
struct Child {
    id: String,
    /// What results call it. Host 0.2 gives the model a short name in place of the id.
    handle: Option<String>,
    label: Option<String>,
    is_running: bool,
    /// The number of the record at which it last settled.
    settled_at: u64,
}

#[derive(Default)]
pub(in crate::replay) struct Children {
    known: Vec<Child>,
    /// The children that have started (true) or ended (false) since the guard was last told.
    pub changes: Vec<(String, bool)>,
}

impl Children {
    pub(super) fn is_running(&self, id: &str) -> bool {
        self.known.iter().any(|child| child.id == id && child.is_running)
    }

    pub(in crate::replay) fn running(&self) -> Vec<String> {
        self.known.iter().filter(|child| child.is_running).map(|child| child.id.clone()).collect()
    }

    pub(super) fn label(&self, id: &str) -> Option<String> {
        self.known.iter().find(|child| child.id == id)?.label.clone()
    }

    /// This only notes the child's names. The catalog also lists children that never send a notice, and those must
    /// not count as running.
    pub(in crate::replay) fn note_names(&mut self, entry: &JobOrChild) {
        let index = self.find_or_add(&entry.id);
        self.known[index].handle = entry.name.as_ref().map(|name| name.to_name());
        self.known[index].label = entry.label.as_ref().map(|label| label.to_name());
    }

    pub(super) fn start(&mut self, handle: &str, label: Option<&str>, called: Moment) {
        let has_only_this_label =
            |child: &Child| child.handle.is_none() && label.is_some() && child.label.as_deref() == label;
        // A grandchild's handle is a path, of which its catalog entry has only the last name.
        let by_last_name = || self.find(handle.rsplit_once('/')?.1);
        let known =
            self.find(handle).or_else(by_last_name).or_else(|| self.known.iter().rposition(has_only_this_label));
        let index = known.unwrap_or_else(|| self.find_or_add(handle));
        let child = &mut self.known[index];
        child.handle = Some(clip_name(handle).to_owned());
        child.label = child.label.take().or(label.map(str::to_owned));
        self.run(index, called);
    }

    /// A message makes a child run again. A message to a parent or a sibling finds no child, and is ignored.
    pub(super) fn message(&mut self, handle: &str, called: Moment) {
        if let Some(index) = self.find(handle) {
            self.run(index, called);
        }
    }

    pub(super) fn settle(&mut self, id: &str, now: Moment) {
        let index = self.find_or_add(id);
        self.known[index].settled_at = now.record;
        self.end(index);
    }

    pub(in crate::replay) fn end_all(&mut self) {
        (0..self.known.len()).for_each(|index| self.end(index));
    }

    /// A quick child's notice is logged before the result of the call that started it, and then it stays settled.
    fn run(&mut self, index: usize, called: Moment) {
        let child = &mut self.known[index];
        if !child.is_running && child.settled_at < called.record {
            child.is_running = true;
            self.changes.push((child.id.clone(), true));
        }
    }

    fn end(&mut self, index: usize) {
        let child = &mut self.known[index];
        if std::mem::take(&mut child.is_running) {
            self.changes.push((child.id.clone(), false));
        }
    }

    fn find(&self, handle: &str) -> Option<usize> {
        let handle = clip_name(handle);
        self.known.iter().rposition(|child| child.id == handle || child.handle.as_deref() == Some(handle))
    }

    fn find_or_add(&mut self, id: &str) -> usize {
        self.find(id).unwrap_or_else(|| {
            if self.known.len() == MAX_CHILDREN {
                let oldest = self.known.iter().position(|child| !child.is_running).unwrap_or(0);
                self.end(oldest);
                self.known.remove(oldest);
            }
            self.known.push(Child { id: clip_name(id).to_owned(), ..Child::default() });
            self.known.len() - 1
        })
    }
}
