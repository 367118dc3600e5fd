//! Keeps each agent's state and hands each event to the rules. It has no clock and does no I/O.

mod calls;
mod faults;
mod inbox;
mod journal;
mod open_calls;
mod results;
mod status;
#[cfg(test)]
mod tests;
mod turns;

use std::collections::HashMap;

use faults::Faults;
use faults::checkpoint;
use journal::Journal;
use open_calls::OpenCalls;
use turns::{CutShort, Ending};

use crate::config::{Config, Mode};
use crate::decision::Outcome;
use crate::facts::Facts;
use crate::protocol::{Action, Event, Seen};
use crate::rules::exit_gate::{ExitGate, Tree};
use crate::rules::probe_breaker::{Breaker, Exemptions};
use crate::rules::wait_budget::WaitBudget;
use crate::rules::wake_ledger::WakeLedger;
use crate::scene::Scene;
use crate::text::{model, one_line, person};

#[derive(Debug)]
struct Agent {
    mode: Mode,
    parent: Option<String>,
    calls: OpenCalls,
    budget: WaitBudget,
    breaker: Breaker,
    gate: ExitGate,
    ledger: WakeLedger,
    ending: Option<Ending>,
    cut_short: Option<CutShort>,
    journal: Journal,
}

impl Agent {
    fn new(mode: Mode) -> Box<Self> {
        Box::new(Self {
            mode,
            parent: None,
            calls: OpenCalls::default(),
            budget: WaitBudget::default(),
            breaker: Breaker::default(),
            gate: ExitGate::default(),
            ledger: WakeLedger::default(),
            ending: None,
            cut_short: None,
            journal: Journal::default(),
        })
    }
}

/// What handling an event for one agent has at hand.
struct Desk<'a> {
    agent: &'a mut Agent,
    scene: &'a Scene<'a>,
    tree: &'a Tree,
    exemptions: &'a Exemptions,
    out: &'a mut Outcome,
}

/// The time and the host of one event.
#[derive(Clone, Copy)]
struct Moment<'a> {
    now: u64,
    facts: &'a dyn Facts,
}

#[derive(Debug)]
pub(crate) struct Guard {
    config: Config,
    exemptions: Exemptions,
    agents: HashMap<String, Box<Agent>>,
    tree: Tree,
    faults: Faults,
}

impl Guard {
    pub(crate) fn new(config: Config) -> Self {
        let exemptions = Exemptions::new(&config);
        Self { config, exemptions, agents: HashMap::new(), tree: Tree::default(), faults: Faults::default() }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// False when no verdict depends on this tool's arguments.
    pub(crate) fn reads_arguments(&self, tool: &str) -> bool {
        tool == "run_code" || self.exemptions.reads_arguments(tool)
    }

    /// `now` is milliseconds on a clock that never goes back. A panic in a rule lets everything go on.
    pub(crate) fn handle(&mut self, now: u64, agent: &str, event: Event, facts: &dyn Facts) -> Outcome {
        let mut out = Outcome::default();
        if let Err(fault) = faults::contain(|| self.dispatch(agent, event, Moment { now, facts }, &mut out)) {
            out = Outcome::default();
            out.actions.extend(self.faults.report(fault));
            self.abandon(agent, &mut out);
        }
        out
    }

    /// Reports a fault that an entry met, once.
    pub(crate) fn report(&mut self, fault: String) -> Option<Action> {
        self.faults.report(fault)
    }

    fn dispatch(&mut self, id: &str, event: Event, at: Moment, out: &mut Outcome) {
        match event {
            Event::Seen(seen) => self.meet(id, &seen, at),
            Event::Call(call) => self.at_desk(id, at, out, |desk| desk.call(call)),
            Event::Result(result) => self.if_known(id, at, out, |desk| desk.result(&result)),
            Event::Inserted { message, idle } => self.at_desk(id, at, out, |desk| desk.inserted(&message, idle)),
            Event::Delivered { source } => self.if_known(id, at, out, |desk| desk.delivered(&source)),
            Event::Claimed { source } => self.if_known(id, at, out, |desk| desk.claimed(&source)),
            Event::TurnOpening { messages } => self.at_desk(id, at, out, |desk| desk.turn_opening(&messages)),
            Event::Stopping { turn } => self.at_desk(id, at, out, |desk| desk.stopping(turn)),
            Event::Timer {} | Event::JobSettled {} => self.if_known(id, at, out, |desk| desk.review()),
            Event::Listed { rows } => self.if_known(id, at, out, |desk| desk.listed(rows)),
            Event::Stopped {} => self.if_known(id, at, out, |desk| desk.release()),
            Event::FoundIdle {} => self.if_known(id, at, out, |desk| desk.found_idle()),
            Event::Idle { turn_end } => {
                self.tree.note_idle(id, at.now);
                self.if_known(id, at, out, |desk| desk.idle(turn_end));
                // A child that is about to be woken only looks parked.
                if !out.actions.iter().any(|action| matches!(action, Action::Wake { .. })) {
                    self.review(self.tree.ancestors(id), at, out);
                }
            }
            Event::ChildStarted { parent: Some(parent) } => self.tree.add(id, &parent, true, at.now),
            Event::ChildStarted { parent: None } => self.tree.add_unplaced(id),
            Event::ChildEnded {} => {
                let waiting = if self.tree.is_unplaced(id) { self.held() } else { self.tree.ancestors(id) };
                self.tree.remove(id);
                self.review(waiting, at, out);
            }
            Event::Gone {} => {
                self.if_known(id, at, out, |desk| desk.release());
                self.agents.remove(id);
                crate::memory::release_slack(&mut self.agents);
                self.tree.note_disposed(id, at.now);
                self.review(self.tree.ancestors(id), at, out);
            }
            Event::Command { input } => self.command(id, input.trim(), at, out),
            Event::Prompt {} => {
                let text = model::policy(&self.config).filter(|_| self.mode_of(id) == Mode::On);
                out.actions.extend(text.map(|text| Action::Section { text }));
            }
        }
    }

    fn mode_of(&self, id: &str) -> Mode {
        self.agents.get(id).map_or(self.config.mode, |agent| agent.mode)
    }

    fn meet(&mut self, id: &str, seen: &Seen, at: Moment) {
        let inherited = seen.parent.as_ref().map_or(self.config.mode, |parent| self.mode_of(parent));
        let mut agent =
            Agent::new(seen.past_commands.iter().rev().find_map(|word| mode_named(word)).unwrap_or(inherited));
        agent.parent.clone_from(&seen.parent);
        agent.ledger.resume(&seen.past_openings);
        self.agents.entry(id.to_owned()).or_insert(agent);
        if let Some(parent) = &seen.parent {
            self.tree.add(id, parent, false, at.now);
        }
    }

    fn at_desk(&mut self, id: &str, at: Moment, out: &mut Outcome, work: impl FnOnce(&mut Desk)) {
        if !self.agents.contains_key(id) {
            let parent = self.tree.ancestors(id).into_iter().next();
            self.meet(id, &Seen { parent, ..Seen::default() }, at);
        }
        self.if_known(id, at, out, work);
    }

    /// An event that trails an agent's disposal must not bring its state back.
    fn if_known(&mut self, id: &str, at: Moment, out: &mut Outcome, work: impl FnOnce(&mut Desk)) {
        let Some(agent) = self.agents.get_mut(id) else { return };
        let has_children = || self.tree.unsettled(id, at.now, at.facts).next().is_some();
        let mut scene = Scene::new(at.now, id, &self.config, at.facts);
        scene.cap = agent.ledger.cap(self.config.wake_ledger && agent.mode != Mode::Off, &scene);
        scene.has_children = &has_children;
        out.enforcing = agent.mode == Mode::On;
        let earlier = out.decisions.len();
        work(&mut Desk { agent, scene: &scene, tree: &self.tree, exemptions: &self.exemptions, out });
        for decision in &out.decisions[earlier..] {
            agent.journal.record(at.now, decision);
        }
    }

    fn held(&self) -> Vec<String> {
        self.agents.iter().filter(|(_, agent)| agent.gate.held_since().is_some()).map(|(id, _)| id.clone()).collect()
    }

    fn review(&mut self, ids: Vec<String>, at: Moment, out: &mut Outcome) {
        for id in ids {
            self.if_known(&id, at, out, |desk| desk.review());
        }
    }

    fn command(&mut self, id: &str, input: &str, at: Moment, out: &mut Outcome) {
        let locale = self.config.locale;
        if input.is_empty() {
            return self.at_desk(id, at, out, |desk| desk.reply_with_status());
        }
        let Some(mode) = mode_named(input) else {
            let text = person::say(locale, "command", "unknown", &[("word", &one_line(input, 40))]);
            return out.actions.push(Action::Reply { ok: false, text });
        };
        let mut family: Vec<String> =
            self.agents.keys().filter(|other| self.descends_from(other, id)).cloned().collect();
        family.push(id.to_owned());
        for member in family {
            self.at_desk(&member, at, out, |desk| desk.set_mode(mode));
        }
        out.actions.push(Action::Reply { ok: true, text: person::name(locale, "command", mode) });
    }

    fn descends_from(&self, id: &str, ancestor: &str) -> bool {
        let parent = |id: &&str| self.agents.get(*id)?.parent.as_deref();
        let mut line = std::iter::successors(parent(&id), parent).take(self.agents.len());
        line.any(|other| other == ancestor) || self.tree.ancestors(id).iter().any(|other| other == ancestor)
    }

    /// After a panic the state may be half changed, and a hold that it was to end may be stuck.
    fn abandon(&mut self, id: &str, out: &mut Outcome) {
        for held in self.held().into_iter().chain([id.to_owned()]) {
            if let Some(agent) = self.agents.get_mut(&held) {
                agent.gate = ExitGate::default();
                agent.breaker = Breaker::default();
                out.actions.push(Action::Release { agent: held, message: None });
            }
        }
    }
}

fn mode_named(word: &str) -> Option<Mode> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}
