//! Keeps each agent's state and routes each event to the agents that it concerns. It has no clock
//! and does no I/O.

mod command;
mod dispatch;
mod escalate;
mod faults;
mod journal;
mod run_report;
mod status;
mod status_texts;
#[cfg(test)]
mod tests;
mod texts;

use std::collections::HashMap;

use command::mode_named;
use dispatch::{Agent, Dispatch};
use faults::Faults;
use run_report::RunReport;
pub(crate) use status_texts::DESCRIPTION;

use crate::agent::{Surroundings, Tree};
use crate::config::{Config, Problem};
use crate::decision::Outcome;
use crate::protocol::{Ability, Action, Child, Event, Facts, Seen};

/// The time and the host of one event.
#[derive(Clone, Copy)]
struct Moment<'a> {
    now: u64,
    facts: &'a dyn Facts,
}

#[derive(Debug)]
pub(crate) struct Guard {
    config: Config,
    /// Those of the config, for the status.
    problems: Vec<Problem>,
    abilities: Vec<Ability>,
    agents: HashMap<String, Box<Agent>>,
    tree: Tree,
    faults: Faults,
    run: RunReport,
}

impl Guard {
    pub(crate) fn new(config: Config) -> Self {
        Self {
            config,
            problems: Vec::new(),
            run: RunReport::default(),
            abilities: Vec::new(),
            agents: HashMap::new(),
            tree: Tree::default(),
            faults: Faults::default(),
        }
    }

    pub(crate) fn with_problems(self, problems: Vec<Problem>) -> Self {
        Self { problems, ..self }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// `now` is milliseconds on a clock that never goes back. A panic lets the agent concerned go on.
    pub(crate) fn handle(&mut self, now: u64, agent: &str, event: Event, facts: &dyn Facts) -> Outcome {
        let (at, mut out) = (Moment { now, facts }, Outcome::default());
        if let Err(fault) = faults::contain(|| self.route(agent, event, at, &mut out)) {
            self.recover(agent, &fault, at, &mut out);
        }
        out.actions.retain(|action| action.needs().is_none_or(|ability| self.abilities.contains(&ability)));
        out
    }

    /// Reports a fault that an entry met, once.
    pub(crate) fn report(&mut self, fault: String) -> Option<Action> {
        self.faults.report(fault)
    }

    fn route(&mut self, id: &str, event: Event, at: Moment, out: &mut Outcome) {
        match event {
            Event::Host { can } => self.abilities = can,
            Event::Seen(seen) => self.meet(id, &seen, at),
            // This may be the message that a resting child gets stuck with.
            Event::Inserted { idle: true, .. } => {
                self.meet_if_new(id, at);
                self.rest(id, event, at, out);
            }
            Event::Call(_)
            | Event::Inserted { .. }
            | Event::TurnOpening { .. }
            | Event::Stopping { .. }
            | Event::Prompt {} => {
                self.meet_if_new(id, at);
                self.dispatch(id, at, out, |agent| agent.handle(event));
            }
            Event::Idle { .. } => {
                self.rest(id, event, at, out);
                self.report_at_idle(id, at, out);
            }
            Event::ChildStarted { parent: Some(parent) } => self.tree.add(id, &parent, true, at.now),
            Event::ChildStarted { parent: None } => self.tree.add_unplaced(id),
            Event::ChildEnded {} => {
                let waiting = if self.tree.is_unplaced(id) { self.held() } else { self.tree.ancestors(id) };
                self.tree.remove(id);
                self.review(waiting, at, out);
            }
            Event::Gone {} => {
                self.dispatch(id, at, out, |agent| agent.leave());
                self.agents.remove(id);
                self.run.agent_gone(id);
                crate::memory::release_slack(&mut self.agents);
                self.tree.note_disposed(id, at.now);
                self.review(self.tree.ancestors(id), at, out);
            }
            Event::Command { input } => self.command(id, input.trim(), at, out),
            // An event that trails an agent's disposal must not bring its state back.
            event => self.dispatch(id, at, out, |agent| agent.handle(event)),
        }
    }

    /// For an event of an idle agent, which those who wait for it must hear of.
    fn rest(&mut self, id: &str, event: Event, at: Moment, out: &mut Outcome) {
        self.tree.note_idle(id, at.now);
        let is_insertion = matches!(event, Event::Inserted { .. });
        self.dispatch(id, at, out, |agent| agent.handle(event));
        // A child that is about to be woken only looks parked.
        let is_waking = out.actions.iter().any(|action| matches!(action, Action::Wake { .. }));
        let ancestors = self.tree.ancestors(id);
        if !is_waking && !ancestors.is_empty() && (!is_insertion || at.facts.child(id) == Some(Child::Stuck)) {
            self.review(ancestors, at, out);
        }
    }

    fn meet(&mut self, id: &str, seen: &Seen, at: Moment) {
        let parent = seen.parent.as_ref().and_then(|parent| self.agents.get(parent));
        let inherited = parent.map_or(self.config.mode, |parent| parent.state.mode);
        let mode = seen.past_commands.iter().rev().find_map(|word| mode_named(word)).unwrap_or(inherited);
        self.agents.entry(id.to_owned()).or_insert_with(|| Agent::new(mode, seen));
        if let Some(parent) = &seen.parent {
            self.tree.add(id, parent, false, at.now);
        }
    }

    fn meet_if_new(&mut self, id: &str, at: Moment) {
        if !self.agents.contains_key(id) {
            let parent = self.tree.ancestors(id).into_iter().next();
            self.meet(id, &Seen { parent, ..Seen::default() }, at);
        }
    }

    /// Does `work` for one agent, if it is known. A panic there touches no other.
    fn dispatch(&mut self, id: &str, at: Moment, out: &mut Outcome, work: impl FnOnce(&mut Dispatch)) {
        if let Err(fault) = self.try_dispatch(id, at, out, work) {
            self.recover(id, &fault, at, out);
        }
    }

    fn try_dispatch(
        &mut self,
        id: &str,
        at: Moment,
        out: &mut Outcome,
        work: impl FnOnce(&mut Dispatch),
    ) -> Result<(), faults::Fault> {
        let Some(agent) = self.agents.get_mut(id) else { return Ok(()) };
        let around = Surroundings::new(at.now, id, &self.config, at.facts, &self.tree, &self.abilities);
        let mut own = Outcome::default();
        faults::contain(|| Dispatch { agent, around: &around, out: &mut own }.run(work))?;
        let entries = agent.journal.record(at.now, &own.decisions);
        if !entries.is_empty() && agent.state.parent.is_some() {
            let name = around.own_name();
            for ancestor in self.tree.ancestors(id) {
                self.agents.entry(ancestor).and_modify(|agent| agent.journal.enter(at.now, &entries, Some(&name)));
            }
        }
        if out.actions.is_empty() && out.decisions.is_empty() {
            *out = own;
        } else {
            out.actions.append(&mut own.actions);
            out.decisions.append(&mut own.decisions);
        }
        Ok(())
    }

    /// The event may have been the one to end the agent's hold, which must not stay stuck.
    fn recover(&mut self, id: &str, fault: &faults::Fault, at: Moment, out: &mut Outcome) {
        out.actions.extend(self.faults.report(fault.to_string()));
        let Some(agent) = self.agents.get_mut(id) else { return };
        agent.reset(fault.rule);
        agent.state.held_since = None;
        out.actions.push(Action::Release { agent: id.to_owned(), message: None });
        if self.try_dispatch(id, at, out, |agent| agent.end_hold()).is_err() {
            self.agents.entry(id.to_owned()).and_modify(|agent| agent.reset(None));
        }
    }

    fn held(&self) -> Vec<String> {
        self.agents.iter().filter(|(_, agent)| agent.state.held_since.is_some()).map(|(id, _)| id.clone()).collect()
    }

    fn review(&mut self, ids: Vec<String>, at: Moment, out: &mut Outcome) {
        for id in ids {
            self.dispatch(&id, at, out, |agent| agent.review());
        }
    }
}
