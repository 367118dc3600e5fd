//! The time, the settings and the host's answers during one event. The host is asked for each fact once at most.

use std::cell::OnceCell;

use super::tree::Tree;
use crate::config::Config;
use crate::protocol::{Ability, Facts, Job, Message, Session, SessionKind};

/// Something that a rule ensures while it is on. Other rules may rely on it without knowing which rule that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guarantee {
    /// A turn is kept open for subagents, for jobs that would die with it, and for a goal's job.
    Holds,
    /// Every job's notice wakes its agent, whatever cap the host has.
    Wakes,
    /// An agent is woken for a job that does not end.
    CheckIns,
    /// An agent that is woken about a job that it waited for is given its output.
    Outputs,
}

/// What is the same for every agent of one guard.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub config: Config,
    pub abilities: Vec<Ability>,
    pub guarantees: Vec<Guarantee>,
    pub tree: Tree,
}

pub(crate) struct EventContext<'a> {
    pub now: u64,
    /// The agent's id.
    pub agent: &'a str,
    pub config: &'a Config,
    pub facts: &'a dyn Facts,
    pub tree: &'a Tree,
    abilities: &'a [Ability],
    guarantees: &'a [Guarantee],
    session: OnceCell<Option<Session>>,
    jobs: OnceCell<Vec<Job>>,
    inbox: OnceCell<Option<Vec<Message>>>,
    goal: OnceCell<bool>,
}

impl<'a> EventContext<'a> {
    pub(crate) fn new(now: u64, agent: &'a str, facts: &'a dyn Facts, shared: &'a Shared) -> Self {
        let Shared { config, abilities, guarantees, tree } = shared;
        let (session, jobs, inbox, goal) = Default::default();
        Self { now, agent, config, facts, tree, abilities, guarantees, session, jobs, inbox, goal }
    }

    pub(crate) fn since(&self, then: u64) -> u64 {
        self.now.saturating_sub(then)
    }

    /// Whether the host has said that it carries out this action.
    pub(crate) fn can(&self, ability: Ability) -> bool {
        self.abilities.contains(&ability)
    }

    /// Whether the rule that gives this guarantee is on.
    pub(crate) fn counts_on(&self, guarantee: Guarantee) -> bool {
        self.guarantees.contains(&guarantee)
    }

    /// The name by which a person knows this subagent: its label, or else its id.
    pub(crate) fn own_name(&self) -> String {
        crate::text::one_line(self.facts.label(self.agent).as_deref().unwrap_or(self.agent), 60)
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.get_or_init(|| self.facts.session(self.agent)).as_ref()
    }

    pub(crate) fn is(&self, kind: SessionKind) -> bool {
        self.session().is_some_and(|session| session.kind == kind)
    }

    /// Whether the agent is part of a headless run. No one watches such a run, so what the guard did is reported when
    /// the process exits.
    pub(crate) fn is_reported_at_exit(&self) -> bool {
        let root = || self.facts.session(&self.tree.root(self.agent));
        self.can(Ability::Report) && root().is_some_and(|root| root.kind == SessionKind::Headless)
    }

    pub(crate) fn jobs(&self) -> &[Job] {
        self.jobs.get_or_init(|| self.facts.jobs(self.agent).unwrap_or_default())
    }

    /// Whether the agent has an active goal, so that going idle starts another round at once.
    pub(crate) fn has_goal(&self) -> bool {
        *self.goal.get_or_init(|| self.facts.goal(self.agent) == Some(true))
    }

    /// The agent's pending messages, or `None` if the host does not show them.
    pub(crate) fn known_inbox(&self) -> Option<&[Message]> {
        self.inbox.get_or_init(|| self.facts.inbox(self.agent)).as_deref()
    }

    pub(crate) fn inbox(&self) -> &[Message] {
        self.known_inbox().unwrap_or_default()
    }
}
