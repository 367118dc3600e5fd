//! Finds descendants by polling the host's listing, where lifecycle events are not enough.

use crate::agent::{Tree, View};
use crate::config::OnProbeError;
use crate::protocol::Listed;

#[derive(Debug)]
enum Next {
    At(u64),
    Underway,
    Never,
}

/// The polled listing of one hold.
#[derive(Debug)]
pub(super) struct Listing {
    /// There are no events to trust, so a row's own status decides.
    blind: bool,
    rows: Vec<Listed>,
    next: Next,
}

impl Listing {
    pub(super) fn new(blind: bool, now: u64) -> Self {
        Self { blind, rows: Vec::new(), next: Next::At(now) }
    }

    pub(super) fn rows(&self) -> &[Listed] {
        &self.rows
    }

    pub(super) fn holds(&self) -> bool {
        !matches!(self.next, Next::Never)
    }

    pub(super) fn due_at(&self) -> Option<u64> {
        if let Next::At(at) = self.next { Some(at) } else { None }
    }

    pub(super) fn begin_if_due(&mut self, now: u64) -> bool {
        let due = self.due_at().is_some_and(|at| at <= now);
        if due {
            self.next = Next::Underway;
        }
        due
    }

    pub(super) fn update(&mut self, rows: Option<Vec<Listed>>, view: &View) {
        let again = match rows {
            Some(mut rows) => {
                rows.retain(|row| view.tree.unplaced.contains_key(&row.id) || (self.blind && row.running));
                // A status changes before the notice is sent, so one more round lets it land.
                let notice_due = self.blind && !self.rows.is_empty();
                self.rows = rows;
                notice_due || !self.rows.is_empty()
            }
            None => view.config.on_probe_error == OnProbeError::Closed,
        };
        self.next = if again { Next::At(view.now.saturating_add(view.config.poll_ms)) } else { Next::Never };
    }

    /// An end event is quicker than the next poll.
    pub(super) fn drop_ended(&mut self, tree: &Tree) {
        if self.blind {
            return;
        }
        let had_rows = !self.rows.is_empty();
        self.rows.retain(|row| tree.unplaced.contains_key(&row.id));
        if tree.unplaced.is_empty() || (had_rows && self.rows.is_empty()) {
            self.next = Next::Never;
        }
    }
}
