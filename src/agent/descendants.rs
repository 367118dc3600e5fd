//! The subagents below an agent that have not yet reported their end.
//!
//! Most are known from the host's events. On host 0.1 a background fork shows up as a job instead, and any other
//! subagent is found only in the host's listing.

use std::collections::HashSet;

use super::event_context::Guarantee;
use super::tree::{SubagentActivity, Unsettled};
use super::view::View;
use crate::decision::subject;
use crate::dialect::{LONG_SLEEP_MS, ToolCall};
use crate::protocol::{Job, Listed, Message};
use crate::text::one_line;

const NAME_CHARS: usize = 60;

impl View<'_> {
    fn children(&self) -> impl Iterator<Item = (&str, Unsettled)> {
        self.tree.unsettled(self.agent, self.now, self.facts)
    }

    /// The subagents that the host runs as background jobs. The job covers more time than the subagent's events do: it
    /// exists before the start event, and sends its notice after the end event.
    fn forks(&self) -> impl Iterator<Item = &Job> {
        self.jobs().iter().filter(|job| job.is_fork() && job.is_running())
    }

    pub(crate) fn has_children(&self) -> bool {
        // A stuck child never ends unless the exit gate ends it, so without the gate nothing should wait for it.
        self.children()
            .any(|(_, unsettled)| self.counts_on(Guarantee::Holds) || !matches!(unsettled, Unsettled::Stuck(_)))
    }

    /// Whether the agent has anything to wait for: a subagent, or a job that is expected to end.
    pub(crate) fn has_work_running(&self) -> bool {
        self.has_children() || self.awaited_jobs().next().is_some()
    }

    /// Whether a subagent runs other than the one that sent this notice. A subagent's notice comes just before the
    /// event of its end, so that one still counts as running.
    pub(crate) fn has_children_besides(&self, notice: &Message) -> bool {
        !self.descendant_names(&[], notice.sender.as_deref()).is_empty()
    }

    /// The id of any one unsettled descendant, and why it counts. Stuck children in `given_up` are passed over.
    pub(crate) fn first_descendant(&self, given_up: &[String]) -> Option<(&str, Unsettled)> {
        let counts =
            |(id, why): &(&str, _)| !matches!(why, Unsettled::Stuck(_)) || given_up.iter().all(|other| other != id);
        self.children().find(counts).or_else(|| self.forks().next().map(|job| (&*job.id, Unsettled::UntilItEnds)))
    }

    pub(crate) fn first_descendant_label(&self, listed: &[Listed]) -> Option<String> {
        let label = (self.children().next())
            .map(|(id, _)| self.facts.label(id).unwrap_or_else(|| id.to_owned()))
            .or_else(|| self.forks().next().map(|job| job.label.clone()))
            .or_else(|| listed.first().map(|row| row.label.clone().unwrap_or_else(|| row.id.clone())));
        label.map(|label| one_line(&label, NAME_CHARS))
    }

    /// The names of all unsettled descendants, each once, leaving out the one with the id `except`.
    pub(crate) fn descendant_names(&self, listed: &[Listed], except: Option<&str>) -> Vec<String> {
        let known = self.children().map(|(id, _)| (id, self.facts.label(id)));
        let mut seen: HashSet<&str> = except.into_iter().collect();
        let mut children: Vec<_> = known.chain(listed.iter().map(|row| (row.id.as_str(), row.label.clone()))).collect();
        children.retain(|(id, _)| seen.insert(id));
        let mut names = Vec::new();
        for job in self.forks() {
            // A fork is both a job and a subagent, and must be named only once. Only its label links the two.
            if let Some(twin) = children.iter().position(|(_, label)| label.as_ref().is_none_or(|l| *l == job.label)) {
                children.remove(twin);
            }
            names.push(name(&job.id, Some(&job.label)));
        }
        names.extend(children.iter().map(|(id, label)| name(id, label.as_deref())));
        names
    }

    /// What this agent is doing, for the ancestors that wait for it.
    pub(crate) fn doing(&self) -> SubagentActivity {
        let open = self.state.calls.iter().next();
        // This is how long it may stay silent before its ancestors suspect that it is stuck.
        let waits_ms = match open.map(|open| &open.call) {
            _ if self.state.held_since.is_some() => u64::MAX,
            // The guard may lengthen a wait or a long sleep, up to the host's longest wait.
            Some(call) if call.can_be_ended() || call.sleep_ms() >= LONG_SLEEP_MS => self.longest_wait_ms(),
            call => call.map_or(0, ToolCall::sleep_ms),
        };
        let call = open.map(|open| subject(&open.call.tool, open.call.source()));
        SubagentActivity { since: self.state.active_at, call, waits_ms }
    }

    /// A subagent's label and id, for a message.
    pub(crate) fn name_of(&self, agent: &str) -> String {
        name(agent, self.facts.label(agent).as_deref())
    }
}

fn name(id: &str, label: Option<&str>) -> String {
    let id = one_line(id, NAME_CHARS);
    match label.map(|label| one_line(label, NAME_CHARS)).filter(|label| !label.is_empty()) {
        Some(label) => format!("{label} ({id})"),
        None => id,
    }
}
