//! What a turn is waiting for: children from events, forks from jobs, the rest from a listing.

use std::collections::HashSet;

use super::tree::{Tree, Unsettled};
use crate::config::OnProbeError;
use crate::facts::Job;
use crate::protocol::Listed;
use crate::scene::Scene;
use crate::text::one_line;

const NAME_CHARS: usize = 60;

/// A background fork is a job before its start event, and sends its notice after its end event.
fn forks<'a>(scene: &'a Scene) -> impl Iterator<Item = &'a Job> {
    scene.jobs().iter().filter(|job| job.kind == "subagent" && job.is_running())
}

pub(super) fn first(tree: &Tree, scene: &Scene) -> Option<Unsettled> {
    let child = tree.unsettled(scene.agent, scene.now, scene.facts).next().map(|(_, unsettled)| unsettled);
    child.or_else(|| forks(scene).next().map(|_| Unsettled::UntilItEnds))
}

pub(super) fn first_label(tree: &Tree, listed: &[Listed], scene: &Scene) -> Option<String> {
    let child = tree.unsettled(scene.agent, scene.now, scene.facts).next();
    let label = child
        .map(|(id, _)| scene.facts.label(id).unwrap_or_else(|| id.to_owned()))
        .or_else(|| forks(scene).next().map(|job| job.label.clone()))
        .or_else(|| listed.first().map(|row| row.label.clone().unwrap_or_else(|| row.id.clone())));
    label.map(|label| one_line(&label, NAME_CHARS))
}

/// Everything unsettled but `except`, each once.
pub(crate) fn names(tree: &Tree, listed: &[Listed], except: Option<&str>, scene: &Scene) -> Vec<String> {
    let known = tree.unsettled(scene.agent, scene.now, scene.facts).map(|(id, _)| (id, scene.facts.label(id)));
    let mut seen: HashSet<&str> = except.into_iter().collect();
    let mut children: Vec<_> = known.chain(listed.iter().map(|row| (row.id.as_str(), row.label.clone()))).collect();
    children.retain(|(id, _)| seen.insert(id));
    let mut names = Vec::new();
    for job in forks(scene) {
        // The host links a fork's job to its agent by nothing but the label.
        if let Some(twin) = children.iter().position(|(_, label)| label.as_ref().is_none_or(|l| *l == job.label)) {
            children.remove(twin);
        }
        names.push(name(&job.id, Some(&job.label)));
    }
    names.extend(children.iter().map(|(id, label)| name(id, label.as_deref())));
    names
}

fn name(id: &str, label: Option<&str>) -> String {
    let id = one_line(id, NAME_CHARS);
    match label.map(|label| one_line(label, NAME_CHARS)).filter(|label| !label.is_empty()) {
        Some(label) => format!("{label} ({id})"),
        None => id,
    }
}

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

    pub(super) fn update(&mut self, rows: Option<Vec<Listed>>, tree: &Tree, scene: &Scene) {
        let again = match rows {
            Some(mut rows) => {
                rows.retain(|row| tree.is_unplaced(&row.id) || (self.blind && row.running));
                // A status changes before the notice is sent, so one more round lets it land.
                let notice_due = self.blind && !self.rows.is_empty();
                self.rows = rows;
                notice_due || !self.rows.is_empty()
            }
            None => scene.config.on_probe_error == OnProbeError::Closed,
        };
        self.next = if again { Next::At(scene.now.saturating_add(scene.config.poll_ms)) } else { Next::Never };
    }

    /// An end event is quicker than the next poll.
    pub(super) fn drop_ended(&mut self, tree: &Tree) {
        if self.blind {
            return;
        }
        let had_rows = !self.rows.is_empty();
        self.rows.retain(|row| tree.is_unplaced(&row.id));
        if !tree.has_unplaced() || (had_rows && self.rows.is_empty()) {
            self.next = Next::Never;
        }
    }
}
