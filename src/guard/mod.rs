//! Routes each event to the agents that it concerns. It has no clock and does no I/O.

mod agents;
mod command;
mod dispatch;
mod escalate;
mod faults;
mod holds;
mod journal;
mod notifications;
mod records;
mod run_report;
mod status;
mod status_texts;
mod strip;
#[cfg(test)]
mod tests;
mod texts;

use agents::{Agents, Exchange};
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
    /// Some client has asked for the strip of some session, which shows that this host's web client has one.
    has_strip: bool,
    run_report: RunReport,
}

impl Guard {
    pub(crate) fn new(config: Config) -> Self {
        let mut guard = Self::default();
        guard.set_config(config);
        guard
    }

    pub(crate) fn with_layers(layers: Layers) -> Self {
        let mut guard = Self::new(layers.in_effect().0);
        guard.agents.layers = layers;
        guard
    }

    fn set_config(&mut self, config: Config) {
        let shared = &mut self.agents.shared;
        shared.guarantees =
            RULES.iter().filter(|kind| (kind.is_on)(&config)).filter_map(|kind| kind.guarantees).collect();
        shared.config = config;
    }

    pub(crate) fn layers(&self) -> &Layers {
        &self.agents.layers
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
        let mut cx = Exchange { now, facts, out: Response::default() };
        if let Err(fault) = faults::contain(|| self.route(agent, event, &mut cx)) {
            self.agents.recover(agent, &fault, &mut cx);
        }
        let mut out = cx.out;
        self.run_report.add(out.reports.drain(..));
        let abilities = &self.agents.shared.abilities;
        out.actions.retain(|action| action.needs().is_none_or(|ability| abilities.contains(&ability)));
        strip::leave_out_notes(&self.agents, self.has_strip, &mut out.actions);
        out
    }

    /// Gives the warning about a fault outside the core, such as an unreadable event, unless it has been given before.
    pub(crate) fn warn_once(&mut self, fault: String) -> Option<Action> {
        self.agents.faults.report(fault)
    }

    fn route(&mut self, id: &str, event: Event, cx: &mut Exchange) {
        let agents = &mut self.agents;
        // Only these events create an agent's state. Others may come after its disposal, and must not bring it back.
        if let Event::Call(_)
        | Event::Inserted { .. }
        | Event::TurnOpening { .. }
        | Event::Stopping { .. }
        | Event::Prompt {}
        | Event::Command { .. } = event
        {
            agents.register_if_new(id, cx.now);
        }
        match event {
            Event::Host { can } => agents.shared.abilities = can,
            Event::Seen(seen) => agents.register(id, &seen, cx.now),
            // An idle subagent may get stuck with this message unread, which its ancestors need to know.
            Event::Inserted { idle: true, .. } => agents.handle_while_idle(id, event, cx),
            Event::Idle { .. } => {
                agents.handle_while_idle(id, event, cx);
                self.run_report.at_idle(agents, id, cx);
            }
            Event::ChildStarted { parent: Some(parent) } => agents.shared.tree.add(id, &parent, true, cx.now),
            Event::ChildStarted { parent: None } => _ = agents.shared.tree.unplaced.put(id, ()),
            Event::ChildEnded {} => {
                // If the subagent's parent is not known, any held turn may have been waiting for it.
                let has_unknown_parent = agents.shared.tree.unplaced.contains_key(id);
                let waiting = if has_unknown_parent { agents.held() } else { agents.shared.tree.ancestors(id) };
                agents.shared.tree.remove(id);
                agents.review_holds(waiting, cx);
            }
            Event::Gone {} => {
                agents.dispatch(id, cx, |agent| agent.dispose());
                agents.by_id.remove(id);
                self.run_report.agent_gone(id);
                crate::memory::release_slack(&mut agents.by_id);
                agents.shared.tree.note_disposed(id, cx.now);
                agents.review_holds(agents.shared.tree.ancestors(id), cx);
            }
            Event::Command { input } => command::answer(agents, id, input.trim(), cx),
            Event::Glance {} => {
                self.has_strip = true;
                strip::draw(agents, id, cx);
            }
            Event::StopJob { job } => strip::stop_job(agents, id, job, cx),
            // The card's values take effect without a reload, so that every wait and hold goes on.
            Event::CardValues { saved, earlier } => {
                (agents.layers.card, agents.layers.earlier_card) = (saved, earlier);
                self.set_config(self.layers().in_effect().0);
                for id in Vec::from_iter(self.agents.by_id.keys().cloned()) {
                    self.agents.dispatch(&id, cx, |agent| agent.follow_configured_mode());
                }
            }
            event => agents.dispatch(id, cx, |agent| agent.handle(event)),
        }
    }
}
