//! Lets an action through to the host, unless the guard only observes.

use crate::agent::{View, WHOLE_ANSWER};
use crate::config::Mode;
use crate::decision::{Decision, Measure, Reason, ReportList, Reported, Response};
use crate::guard::texts;
use crate::protocol::{Ability, Action, Notice};
use crate::rules::RuleId;
use crate::rules::contract::Note;
use crate::text::{TAG, printable};

/// Collects the actions, decisions and reports of one event, for one agent.
pub(crate) struct Effects<'a> {
    pub view: View<'a>,
    pub out: &'a mut Response,
}

impl Effects<'_> {
    pub(crate) fn is_enforcing(&self) -> bool {
        self.view.state.mode == Mode::On
    }

    /// Adds an action, unless the guard only observes. If the host cannot carry it out, `Guard::handle` drops it.
    pub(crate) fn act(&mut self, action: Action) {
        if self.is_enforcing() {
            self.out.actions.push(action);
        }
    }

    /// Adds to the report of a headless run, if this is one.
    pub(crate) fn report(&mut self, entry: Reported) {
        if self.is_enforcing() && self.view.is_reported_at_exit() {
            self.out.reports.push(entry);
        }
    }

    /// A headless run and a subagent give their reader only their last message. If that message has replaced an earlier
    /// answer, this sends the earlier one too: to the parent, or in the run report. It is sent whole and by itself.
    pub(crate) fn pass_on(&mut self, answer: &str) {
        let view = self.view;
        let line = view.say(texts::EARLIER_ANSWER, &[("answer", &printable(answer))]);
        match view.tree.parent(view.agent) {
            _ if !view.passes_on_last_message() || answer.trim().is_empty() => {}
            Some(agent) => {
                self.act(Action::Inject { agent, message: texts::earlier_answer(&view.name_of(view.agent), answer) })
            }
            None if view.can(Ability::Report) => {
                let json = serde_json::json!({"agent": view.agent, "text": answer});
                self.report(Reported { list: ReportList::EarlierAnswers, json, line });
            }
            None => self.act(Action::Warn { text: format!("{TAG} {line}") }),
        }
    }

    /// Gives the agent a message, whether its turn is held or over. A host takes one such message at a time,
    /// so those that several rules give for one event are sent as one.
    pub(crate) fn wake(&mut self, texts: &[String]) {
        let agent = self.view.agent.to_owned();
        let whole_answer = self.view.passes_on_last_message().then_some(WHOLE_ANSWER);
        let message = Notice::new(texts.iter().map(String::as_str).chain(whole_answer).collect::<Vec<_>>().join("\n"));
        match self.view.state.held_since {
            Some(_) => self.release_with(message),
            None => self.act(Action::FollowUp { agent, message }),
        }
    }

    pub(crate) fn record(&mut self, rule: RuleId, measure: Measure, reason: Reason, tool: &str, target: &str) {
        let (tool, target, enforced) = (tool.to_owned(), target.to_owned(), self.is_enforcing());
        let rule = rule.name();
        tracing::debug!(rule, ?measure, reason = reason.id, tool, on = target, enforced);
        self.out.decisions.push(Decision { rule, measure, reason, tool, target, enforced });
    }

    /// Records the decision to give the model this hint or refusal.
    pub(super) fn record_note(&mut self, RuleNote { rule, note }: &RuleNote, measure: Measure, tool: &str) {
        self.record(*rule, measure, note.reason, tool, &note.target);
    }

    /// Asks the host to send `Request` before the agent's next model request.
    pub(super) fn intercept(&mut self) {
        self.act(Action::Intercept { agent: self.view.agent.to_owned() });
    }

    pub(crate) fn has_released(&self) -> bool {
        self.out.actions.iter().any(|action| matches!(action, Action::Release { .. }))
    }

    pub(super) fn has_released_with_message(&self) -> bool {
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
pub(crate) struct RuleNote {
    pub rule: RuleId,
    pub note: Note,
}
