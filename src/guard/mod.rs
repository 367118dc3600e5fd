//! Routes each event to the agents that it concerns. It has no clock and does no I/O.

mod agents;
mod command;
mod dispatch;
mod escalate;
mod faults;
mod holds;
mod journal;
mod records;
mod run_report;
mod status;
mod status_texts;
mod strip;
#[cfg(test)]
mod tests;
mod texts;

use agents::{Agents, Moment};
use run_report::RunReport;
pub(crate) use status_texts::DESCRIPTION;

use crate::agent::History;
use crate::config::{Config, Layers};
use crate::decision::Response;
use crate::protocol::{Action, Event, Facts};
use crate::rules::RULES;

#[derive(Debug, Default)]
pub(crate) struct Guard {
    agents: Agents,
    /// What the config was worked out from.
    layers: Layers,
    /// Some client has asked for a strip, of any session.
    has_strip: bool,
    run: RunReport,
}

impl Guard {
    pub(crate) fn new(config: Config) -> Self {
        let mut guard = Self::default();
        guard.set_config(config);
        guard
    }

    pub(crate) fn with_layers(layers: Layers) -> Self {
        let config = layers.in_effect().0;
        Self { layers, ..Self::new(config) }
    }

    fn set_config(&mut self, config: Config) {
        let shared = &mut self.agents.shared;
        shared.guarantees =
            RULES.iter().filter(|kind| (kind.is_on)(&config)).filter_map(|kind| kind.guarantees).collect();
        shared.config = config;
    }

    /// Applies a save from the card without a reload, so that every wait and hold goes on.
    fn apply_layers(&mut self, at: Moment, out: &mut Response) {
        self.set_config(self.layers.in_effect().0);
        let configured = self.config().mode;
        for id in Vec::from_iter(self.agents.by_id.keys().cloned()) {
            self.agents.dispatch(&id, at, out, |dispatch| {
                if !dispatch.agent.has_own_mode {
                    dispatch.set_mode(configured);
                }
            });
        }
    }

    pub(crate) fn layers(&self) -> &Layers {
        &self.layers
    }

    pub(crate) fn config(&self) -> &Config {
        &self.agents.shared.config
    }

    /// What the guard has seen of an agent's calls and their results.
    pub(crate) fn history(&self, agent: &str) -> Option<&History> {
        Some(&self.agents.by_id.get(agent)?.state.history)
    }

    /// `now` is milliseconds on a clock that never goes back. A panic lets the agent concerned go on.
    pub(crate) fn handle(&mut self, now: u64, agent: &str, event: Event, facts: &dyn Facts) -> Response {
        let (at, mut out) = (Moment { now, facts }, Response::default());
        if let Err(fault) = faults::contain(|| self.route(agent, event, at, &mut out)) {
            self.agents.recover(agent, &fault, at, &mut out);
        }
        self.run.add(out.reports.drain(..));
        out.actions
            .retain(|action| action.needs().is_none_or(|ability| self.agents.shared.abilities.contains(&ability)));
        strip::leave_out_notes(&self.agents, self.has_strip, &mut out.actions);
        out
    }

    /// Reports a fault that an entry met, once.
    pub(crate) fn warn_once(&mut self, fault: String) -> Option<Action> {
        self.agents.faults.report(fault)
    }

    fn route(&mut self, id: &str, event: Event, at: Moment, out: &mut Response) {
        let agents = &mut self.agents;
        match event {
            Event::Host { can } => agents.shared.abilities = can,
            Event::Seen(seen) => agents.meet(id, &seen, at),
            // This may be the message that a resting child gets stuck with.
            Event::Inserted { idle: true, .. } => {
                agents.meet_if_new(id, at);
                agents.rest(id, event, at, out);
            }
            Event::Call(_)
            | Event::Inserted { .. }
            | Event::TurnOpening { .. }
            | Event::Stopping { .. }
            | Event::Prompt {} => {
                agents.meet_if_new(id, at);
                agents.dispatch(id, at, out, |agent| agent.handle(event));
            }
            Event::Idle { .. } => {
                agents.rest(id, event, at, out);
                self.run.at_idle(agents, id, at, out);
            }
            Event::ChildStarted { parent: Some(parent) } => agents.shared.tree.add(id, &parent, true, at.now),
            Event::ChildStarted { parent: None } => _ = agents.shared.tree.unplaced.put(id, ()),
            Event::ChildEnded {} => {
                let waiting = if agents.shared.tree.unplaced.contains_key(id) {
                    agents.held()
                } else {
                    agents.shared.tree.ancestors(id)
                };
                agents.shared.tree.remove(id);
                agents.review(waiting, at, out);
            }
            Event::Gone {} => {
                agents.dispatch(id, at, out, |agent| agent.dispose());
                agents.by_id.remove(id);
                self.run.agent_gone(id);
                crate::memory::release_slack(&mut agents.by_id);
                agents.shared.tree.note_disposed(id, at.now);
                agents.review(agents.shared.tree.ancestors(id), at, out);
            }
            Event::Command { input } => command::answer(agents, &self.layers, id, input.trim(), at, out),
            Event::Glance {} => {
                self.has_strip = true;
                strip::draw(agents, &self.layers, id, at, out);
            }
            Event::StopJob { job } => strip::stop_job(agents, id, job, at, out),
            Event::CardValues { saved, earlier } => {
                (self.layers.card, self.layers.earlier_card) = (saved, earlier);
                self.apply_layers(at, out);
            }
            // An event that trails an agent's disposal must not bring its state back.
            event => agents.dispatch(id, at, out, |agent| agent.handle(event)),
        }
    }
}
