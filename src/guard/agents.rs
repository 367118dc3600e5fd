//! Keeps the state of every known agent, and runs code for one of them with any panic contained.

use std::collections::HashMap;

use super::dispatch::{Agent, Dispatch};
use super::faults::{self, Fault, Faults};
use super::records::Records;
use crate::agent::{Cap, EventContext, Shared, View};
use crate::config::Mode;
use crate::decision::Response;
use crate::locale::Locale;
use crate::protocol::{Action, Child, Event, Facts, Seen};

/// The time and the host of one event.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub now: u64,
    pub facts: &'a dyn Facts,
}

#[derive(Debug, Default)]
pub(super) struct Agents {
    pub shared: Shared,
    pub by_id: HashMap<String, Box<Agent>>,
    pub faults: Faults,
    pub records: Records,
}

impl Agents {
    /// Handles an event of an idle agent. Its ancestors may be holding their turns for it, so they look again.
    pub(super) fn rest(&mut self, id: &str, event: Event, at: Moment, out: &mut Response) {
        self.shared.tree.note_idle(id, at.now);
        let is_message = matches!(event, Event::Inserted { .. });
        self.dispatch(id, at, out, |agent| agent.handle(event));
        // A subagent that is about to be woken would be mistaken for a stuck one.
        let is_waking = out.actions.iter().any(|action| matches!(action, Action::Wake { .. }));
        let ancestors = self.shared.tree.ancestors(id);
        let matters_to_ancestors = || !is_message || at.facts.child(id) == Some(Child::Stuck);
        if !is_waking && !ancestors.is_empty() && matters_to_ancestors() {
            self.review(ancestors, at, out);
        }
    }

    /// Creates the agent's state, unless it exists. A subagent takes the mode that was chosen for its parent.
    pub(super) fn meet(&mut self, id: &str, seen: &Seen, at: Moment) {
        let parent = seen.parent.as_ref().and_then(|parent| self.by_id.get(parent));
        let parents_choice = parent.filter(|parent| parent.has_own_mode).map(|parent| parent.state.mode);
        let chosen = seen.chosen_mode().or(parents_choice);
        self.by_id.entry(id.to_owned()).or_insert_with(|| {
            let mut agent = Agent::new(chosen.unwrap_or(self.shared.config.mode), seen, at.now);
            agent.has_own_mode = chosen.is_some();
            agent
        });
        if let Some(parent) = &seen.parent {
            self.shared.tree.add(id, parent, false, at.now);
        }
    }

    pub(super) fn meet_if_new(&mut self, id: &str, at: Moment) {
        if !self.by_id.contains_key(id) {
            let parent = self.shared.tree.parent(id);
            self.meet(id, &Seen { parent, ..Seen::default() }, at);
        }
    }

    /// Does `work` for one agent, if it is known. A panic in it affects no other agent.
    pub(super) fn dispatch(&mut self, id: &str, at: Moment, out: &mut Response, work: impl FnOnce(&mut Dispatch)) {
        if let Err(fault) = self.try_dispatch(id, at, out, work) {
            self.recover(id, &fault, at, out);
        }
    }

    fn try_dispatch(
        &mut self,
        id: &str,
        at: Moment,
        out: &mut Response,
        work: impl FnOnce(&mut Dispatch),
    ) -> Result<(), Fault> {
        let Some(agent) = self.by_id.get_mut(id) else { return Ok(()) };
        let context = EventContext::new(at.now, id, at.facts, &self.shared);
        let mut own = Response::default();
        faults::contain(|| Dispatch { agent, context: &context, out: &mut own }.run(work))?;
        self.records.publish(&View::new(&context, &agent.state), &mut agent.journal.notifications.raised, &mut own);
        let entries = agent.journal.record(at.now, &own, agent.state.mode);
        let doing = agent.state.parent.is_some().then(|| View::new(&context, &agent.state).doing());
        if !entries.is_empty() && agent.state.parent.is_some() {
            let name = context.own_name();
            for ancestor in self.shared.tree.ancestors(id) {
                self.by_id.entry(ancestor).and_modify(|agent| agent.journal.enter(at.now, &entries, Some(&name)));
            }
        }
        if let Some(doing) = doing {
            self.shared.tree.note_doing(id, doing);
        }
        out.actions.append(&mut own.actions);
        out.decisions.append(&mut own.decisions);
        out.reports.append(&mut own.reports);
        out.refuses_a_loop |= own.refuses_a_loop;
        Ok(())
    }

    /// Reads one agent's state, if it is known. A panic here is only reported, since nothing was being changed.
    pub(super) fn inspect<T>(
        &mut self,
        id: &str,
        locale: Locale,
        at: Moment,
        out: &mut Response,
        read: impl FnOnce(&View, &Agent) -> T,
    ) -> Option<T> {
        let agent = self.by_id.get(id)?;
        let context = EventContext::new(at.now, id, at.facts, &self.shared);
        // In observe mode the rules judge as if the guard's cap on wakes applied, but a status must name the real cap.
        let mut view = View::new(&context, &agent.state);
        view.locale = locale;
        view.cap = if agent.state.mode == Mode::On { view.cap } else { Cap::Hosts };
        faults::contain(|| read(&view, agent))
            .map_err(|fault| out.actions.extend(self.faults.report(fault.to_string())))
            .ok()
    }

    /// Resets an agent after a panic. Any hold is ended, since the event that failed may have been the one to end it.
    pub(super) fn recover(&mut self, id: &str, fault: &Fault, at: Moment, out: &mut Response) {
        out.actions.extend(self.faults.report(fault.to_string()));
        let Some(agent) = self.by_id.get_mut(id) else { return };
        agent.reset(fault.rule);
        agent.state.held_since = None;
        out.actions.push(Action::Release { agent: id.to_owned(), message: None });
        if self.try_dispatch(id, at, out, |agent| agent.end_hold()).is_err() {
            self.by_id.entry(id.to_owned()).and_modify(|agent| agent.reset(None));
        }
    }

    pub(super) fn held(&self) -> Vec<String> {
        self.by_id.iter().filter(|(_, agent)| agent.state.held_since.is_some()).map(|(id, _)| id.clone()).collect()
    }

    pub(super) fn review(&mut self, ids: Vec<String>, at: Moment, out: &mut Response) {
        for id in ids {
            self.dispatch(&id, at, out, |agent| agent.review());
        }
    }

    pub(super) fn live_descendants(&self, id: &str) -> Vec<String> {
        let mut ids: Vec<_> = self.by_id.keys().filter(|other| self.descends_from(other, id)).cloned().collect();
        ids.sort();
        ids
    }

    fn descends_from(&self, id: &str, ancestor: &str) -> bool {
        let parent = |id: &&str| self.by_id.get(*id)?.state.parent.as_deref();
        let mut line = std::iter::successors(parent(&id), parent).take(self.by_id.len());
        line.any(|other| other == ancestor) || self.shared.tree.ancestors(id).iter().any(|other| other == ancestor)
    }
}
