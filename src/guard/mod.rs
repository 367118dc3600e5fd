//! Routes each event to the agents that it concerns. It has no clock and does no I/O.

mod agents;
mod command;
mod dispatch;
mod escalate;
mod faults;
mod journal;
mod records;
mod run_report;
mod status;
mod status_texts;
#[cfg(test)]
mod tests;
mod texts;

use agents::{Agents, Moment};
use run_report::RunReport;
pub(crate) use status_texts::DESCRIPTION;

use crate::config::{Config, Problem};
use crate::decision::Response;
use crate::protocol::{Action, Event, Facts};
use crate::rules::RULES;

#[derive(Debug)]
pub(crate) struct Guard {
    agents: Agents,
    /// Those of the config, for the status.
    problems: Vec<Problem>,
    run: RunReport,
}

impl Guard {
    pub(crate) fn new(config: Config) -> Self {
        let rules = RULES.iter().filter(|kind| (kind.is_on)(&config));
        let backings = rules.filter_map(|kind| (kind.new)().backs()).collect();
        Self {
            agents: Agents { config, backings, ..Agents::default() },
            problems: Vec::new(),
            run: RunReport::default(),
        }
    }

    pub(crate) fn with_problems(self, problems: Vec<Problem>) -> Self {
        Self { problems, ..self }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.agents.config
    }

    /// `now` is milliseconds on a clock that never goes back. A panic lets the agent concerned go on.
    pub(crate) fn handle(&mut self, now: u64, agent: &str, event: Event, facts: &dyn Facts) -> Response {
        let (at, mut out) = (Moment { now, facts }, Response::default());
        if let Err(fault) = faults::contain(|| self.route(agent, event, at, &mut out)) {
            self.agents.recover(agent, &fault, at, &mut out);
        }
        self.run.add(out.reports.drain(..));
        out.actions.retain(|action| action.needs().is_none_or(|ability| self.agents.abilities.contains(&ability)));
        out
    }

    /// Reports a fault that an entry met, once.
    pub(crate) fn warn_once(&mut self, fault: String) -> Option<Action> {
        self.agents.faults.report(fault)
    }

    fn route(&mut self, id: &str, event: Event, at: Moment, out: &mut Response) {
        let agents = &mut self.agents;
        match event {
            Event::Host { can } => agents.abilities = can,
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
            Event::ChildStarted { parent: Some(parent) } => agents.tree.add(id, &parent, true, at.now),
            Event::ChildStarted { parent: None } => agents.tree.add_unplaced(id),
            Event::ChildEnded {} => {
                let waiting = if agents.tree.is_unplaced(id) { agents.held() } else { agents.tree.ancestors(id) };
                agents.tree.remove(id);
                agents.review(waiting, at, out);
            }
            Event::Gone {} => {
                agents.dispatch(id, at, out, |agent| agent.leave());
                agents.by_id.remove(id);
                self.run.agent_gone(id);
                crate::memory::release_slack(&mut agents.by_id);
                agents.tree.note_disposed(id, at.now);
                agents.review(agents.tree.ancestors(id), at, out);
            }
            Event::Command { input } => command::answer(agents, &self.problems, id, input.trim(), at, out),
            Event::Glance {} => {
                let strip = command::strip(agents, &self.problems, id, at, out);
                out.actions.extend(strip);
            }
            // An event that trails an agent's disposal must not bring its state back.
            event => agents.dispatch(id, at, out, |agent| agent.handle(event)),
        }
    }
}
