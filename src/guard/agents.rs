//! Keeps the state of every known agent, and runs code for one of them with any panic contained.

use std::collections::HashMap;

use super::dispatch::{Agent, Dispatch};
use super::faults::{self, Fault, Faults};
use super::records::Publisher;
use crate::agent::{Cap, EventContext, Shared, View};
use crate::config::{Layers, Mode};
use crate::decision::Response;
use crate::locale::Locale;
use crate::protocol::{Action, Child, Event, Facts, Seen};

/// One call from the host: when it came, where questions go, and the response that is being put together.
/// It may concern several agents, as when the end of a subagent releases its parent.
pub(super) struct Exchange<'a> {
    pub now: u64,
    pub facts: &'a dyn Facts,
    pub out: Response,
}

#[derive(Debug, Default)]
pub(super) struct Agents {
    pub shared: Shared,
    /// The config block and the card's values, from which `shared.config` was worked out.
    pub layers: Layers,
    pub by_id: HashMap<String, Box<Agent>>,
    pub faults: Faults,
    publisher: Publisher,
}

impl Agents {
    /// Creates the agent's state, unless it exists. A subagent takes the mode that was chosen for its parent.
    pub(super) fn register(&mut self, id: &str, seen: &Seen, now: u64) {
        let parent = seen.parent.as_ref().and_then(|parent| self.by_id.get(parent));
        let parents_choice = parent.filter(|parent| parent.has_own_mode).map(|parent| parent.state.mode);
        let (chosen, configured) = (seen.chosen_mode().or(parents_choice), self.shared.config.mode);
        self.by_id.entry(id.to_owned()).or_insert_with(|| Agent::new(chosen, configured, seen, now));
        if let Some(parent) = &seen.parent {
            self.shared.tree.add(id, parent, false, now);
        }
    }

    /// A host need not announce an agent with `Seen`, so its first event may be any other.
    pub(super) fn register_if_new(&mut self, id: &str, now: u64) {
        if !self.by_id.contains_key(id) {
            self.register(id, &Seen { parent: self.shared.tree.parent(id), ..Seen::default() }, now);
        }
    }

    /// Handles an event of an idle agent. Its ancestors may be holding their turns for it, so their holds are reviewed.
    pub(super) fn handle_while_idle(&mut self, id: &str, event: Event, cx: &mut Exchange) {
        self.shared.tree.note_idle(id, cx.now);
        let is_message = matches!(event, Event::Inserted { .. });
        self.dispatch(id, cx, |agent| agent.handle(event));
        // A subagent that is about to be woken would be mistaken for a stuck one.
        let is_waking = cx.out.actions.iter().any(|action| matches!(action, Action::Wake { .. }));
        let ancestors = self.shared.tree.ancestors(id);
        let matters_to_ancestors = || !is_message || cx.facts.child(id) == Some(Child::Stuck);
        if !is_waking && !ancestors.is_empty() && matters_to_ancestors() {
            self.review_holds(ancestors, cx);
        }
    }

    /// Does `work` for one agent, if it is known. A panic in it affects no other agent.
    pub(super) fn dispatch(&mut self, id: &str, cx: &mut Exchange, work: impl FnOnce(&mut Dispatch)) {
        if let Err(fault) = self.try_dispatch(id, cx, work) {
            self.recover(id, &fault, cx);
        }
    }

    fn try_dispatch(&mut self, id: &str, cx: &mut Exchange, work: impl FnOnce(&mut Dispatch)) -> Result<(), Fault> {
        let Some(agent) = self.by_id.get_mut(id) else { return Ok(()) };
        let context = EventContext::new(cx.now, id, cx.facts, &self.shared);
        // The agent's part of the response is collected apart, so that none of it reaches the host after a panic.
        let mut own = Response::default();
        faults::contain(|| Dispatch { agent, context: &context, out: &mut own }.run(work))?;
        let view = View::new(&context, &agent.state);
        self.publisher.publish(&view, &mut agent.journal.notifications.raised, &mut own);
        let entries = agent.journal.record(cx.now, &own, agent.state.mode);
        if agent.state.parent.is_some() {
            let activity = view.doing();
            if !entries.is_empty() {
                let name = context.own_name();
                for ancestor in self.shared.tree.ancestors(id) {
                    self.by_id.entry(ancestor).and_modify(|agent| agent.journal.enter(cx.now, &entries, Some(&name)));
                }
            }
            self.shared.tree.note_doing(id, activity);
        }
        cx.out.actions.append(&mut own.actions);
        cx.out.decisions.append(&mut own.decisions);
        cx.out.reports.append(&mut own.reports);
        cx.out.refused_as = cx.out.refused_as.or(own.refused_as);
        Ok(())
    }

    /// Reads one agent's state, if it is known. A panic here is only reported, since nothing was being changed.
    pub(super) fn inspect<T>(
        &mut self,
        id: &str,
        locale: Locale,
        cx: &mut Exchange,
        read: impl FnOnce(&View, &Agent, &Layers) -> T,
    ) -> Option<T> {
        let agent = self.by_id.get(id)?;
        let context = EventContext::new(cx.now, id, cx.facts, &self.shared);
        let mut view = View::new(&context, &agent.state);
        view.locale = locale;
        // In observe mode the rules judge as if the guard's cap on wakes applied, but a status must name the real cap.
        view.cap = if agent.state.mode == Mode::On { view.cap } else { Cap::Hosts };
        let outcome = faults::contain(|| read(&view, agent, &self.layers));
        outcome.map_err(|fault| cx.out.actions.extend(self.faults.report(fault.to_string()))).ok()
    }

    /// Resets an agent after a panic. Any hold is ended, since the event that failed may have been the one to end it.
    pub(super) fn recover(&mut self, id: &str, fault: &Fault, cx: &mut Exchange) {
        cx.out.actions.extend(self.faults.report(fault.to_string()));
        let Some(agent) = self.by_id.get_mut(id) else { return };
        agent.reset(fault.rule);
        agent.state.held_since = None;
        cx.out.actions.push(Action::Release { agent: id.to_owned(), message: None });
        if self.try_dispatch(id, cx, |agent| agent.end_hold()).is_err() {
            self.by_id.entry(id.to_owned()).and_modify(|agent| agent.reset(None));
        }
    }

    /// The ids of the agents whose turns are being kept open.
    pub(super) fn held(&self) -> Vec<String> {
        self.by_id.iter().filter(|(_, agent)| agent.state.held_since.is_some()).map(|(id, _)| id.clone()).collect()
    }

    pub(super) fn review_holds(&mut self, ids: Vec<String>, cx: &mut Exchange) {
        for id in ids {
            self.dispatch(&id, cx, |agent| agent.review_hold());
        }
    }

    pub(super) fn live_descendants(&self, id: &str) -> Vec<String> {
        let mut ids: Vec<_> = self.by_id.keys().filter(|other| self.descends_from(other, id)).cloned().collect();
        ids.sort();
        ids
    }

    /// The tree forgets a subagent when its run ends, while the agent may live on. So its state is consulted too.
    fn descends_from(&self, id: &str, ancestor: &str) -> bool {
        let parent = |id: &&str| self.by_id.get(*id)?.state.parent.as_deref();
        // The bound ends the search even if a host has reported a cycle of parents.
        let mut parents = std::iter::successors(parent(&id), parent).take(self.by_id.len());
        parents.any(|other| other == ancestor) || self.shared.tree.ancestors(id).iter().any(|other| other == ancestor)
    }
}
