//! Finds descendants by polling the host's listing, where lifecycle events are not enough.

use crate::agent::{Tree, View};
use crate::config::OnProbeError;
use crate::protocol::{Feature, Listed};

#[derive(Debug)]
enum NextPoll {
    At(u64),
    Underway,
    /// No subagent needs a listing, or none that does is left.
    Never,
}

/// What the listing has shown during one hold, and when it is next read.
#[derive(Debug)]
pub(super) struct Listing {
    /// The host cannot name the agents from before the plugin loaded, so the listing is all that is known of them.
    /// Otherwise it only shows which of the subagents with an unknown parent belong to this agent.
    trusts_rows: bool,
    rows: Vec<Listed>,
    next: NextPoll,
}

impl Listing {
    pub(super) fn new(view: &View) -> Self {
        let trusts_rows = view.facts.lacks(Feature::LiveAgents);
        let is_needed = (trusts_rows || !view.tree.unplaced.is_empty()) && !view.facts.lacks(Feature::Subagents);
        Self { trusts_rows, rows: Vec::new(), next: if is_needed { NextPoll::At(view.now) } else { NextPoll::Never } }
    }

    pub(super) fn rows(&self) -> &[Listed] {
        &self.rows
    }

    /// Whether the turn must stay open, because the listing has shown a subagent or has yet to be read.
    pub(super) fn holds(&self) -> bool {
        !matches!(self.next, NextPoll::Never)
    }

    pub(super) fn due_at(&self) -> Option<u64> {
        if let NextPoll::At(at) = self.next { Some(at) } else { None }
    }

    pub(super) fn begin_if_due(&mut self, now: u64) -> bool {
        let due = self.due_at().is_some_and(|at| at <= now);
        if due {
            self.next = NextPoll::Underway;
        }
        due
    }

    pub(super) fn update(&mut self, rows: Option<&[Listed]>, view: &View) {
        let again = match rows.map(<[Listed]>::to_vec) {
            Some(mut rows) => {
                rows.retain(|row| view.tree.unplaced.contains_key(&row.id) || (self.trusts_rows && row.running));
                // A subagent's status changes before its notice is sent, so one more poll gives the notice time to arrive.
                let notice_due = self.trusts_rows && !self.rows.is_empty();
                self.rows = rows;
                notice_due || !self.rows.is_empty()
            }
            None => view.config.on_probe_error == OnProbeError::Closed,
        };
        self.next = if again { NextPoll::At(view.now.saturating_add(view.config.poll_ms)) } else { NextPoll::Never };
    }

    /// Drops the subagents whose end has been announced by an event, without waiting for the next poll.
    pub(super) fn drop_ended(&mut self, tree: &Tree) {
        if self.trusts_rows {
            return;
        }
        let had_rows = !self.rows.is_empty();
        self.rows.retain(|row| tree.unplaced.contains_key(&row.id));
        if tree.unplaced.is_empty() || (had_rows && self.rows.is_empty()) {
            self.next = NextPoll::Never;
        }
    }
}
