//! Lets an action through to the host, unless the guard only observes.

use crate::agent::View;
use crate::config::Mode;
use crate::decision::{Decision, Measure, Reason, Response};
use crate::protocol::{Action, Notice};
use crate::rules::contract::Note;

/// Where the effects of one event go.
pub(in crate::guard) struct Effects<'a> {
    pub view: View<'a>,
    pub out: &'a mut Response,
}

impl Effects<'_> {
    pub(super) fn is_enforcing(&self) -> bool {
        self.view.state.mode == Mode::On
    }

    /// Adds an action, unless the guard only observes or the host cannot carry it out.
    pub(in crate::guard) fn act(&mut self, action: Action) {
        if self.is_enforcing() && action.needs().is_none_or(|ability| self.view.can(ability)) {
            self.out.actions.push(action);
        }
    }

    pub(in crate::guard) fn record(
        &mut self,
        rule: &'static str,
        measure: Measure,
        reason: Reason,
        tool: &str,
        target: &str,
    ) -> &mut Decision {
        let (tool, target, enforced) = (tool.to_owned(), target.to_owned(), self.is_enforcing());
        tracing::debug!(rule, ?measure, reason = reason.id, tool, on = target, enforced);
        self.out.decisions.push_mut(Decision {
            rule,
            measure,
            reason,
            tool,
            target,
            promise: None,
            ms: None,
            closing_answer: false,
            pauses_goal: false,
            enforced,
        })
    }

    /// Observe mode judges as if the guard were in charge of wakes, but a status tells what is so.
    pub(in crate::guard) fn true_view(&self) -> View<'_> {
        if self.is_enforcing() { self.view } else { self.view.under_hosts_cap() }
    }

    /// The time of the alarm that the host is to have set.
    pub(in crate::guard) fn alarm(&self, wanted: Option<u64>) -> Option<u64> {
        wanted.filter(|_| self.is_enforcing())
    }

    pub(super) fn note(&mut self, said: &Said, measure: Measure, tool: &str) -> &mut Decision {
        let decision = self.record(said.rule, measure, said.note.reason, tool, &said.note.target);
        decision.promise.clone_from(&said.note.promise);
        decision
    }

    pub(super) fn intercept(&mut self, without_tools: bool) {
        self.act(Action::Intercept { agent: self.view.agent.to_owned(), without_tools });
    }

    /// Whether the turn has been given a message to go on with.
    pub(super) fn sends_on(&self) -> bool {
        self.out.actions.iter().any(|action| matches!(action, Action::Release { message: Some(_), .. }))
    }

    /// A host heeds only the first release, so this takes the place of any other.
    pub(super) fn release_with(&mut self, message: Notice) {
        self.out.actions.retain(|action| !matches!(action, Action::Release { .. }));
        self.act(Action::Release { agent: self.view.agent.to_owned(), message: Some(message) });
    }
}

/// A note, and the rule that it comes from.
#[derive(Clone, Debug)]
pub(in crate::guard) struct Said {
    pub rule: &'static str,
    pub note: Note,
}
