//! A headless run and a subagent give their reader only their last message. An earlier answer that it has
//! replaced is passed on beside it: whole, labelled, and never joined to it.

use serde_json::json;

use super::view::View;
use crate::decision::{ReportList, Reported};
use crate::protocol::{Ability, Action, Notice};
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, printable};

const EARLIER_ANSWER: Sentence =
    sentence("Before its last message, the agent had said:\n{answer}", "在最后一条消息之前，代理曾说过：\n{answer}");

pub(crate) enum PassedOn {
    Act(Action),
    Report(Reported),
}

impl View<'_> {
    /// `None` where a person reads every message anyway.
    pub(crate) fn passed_on(&self, answer: &str) -> Option<PassedOn> {
        if !self.passes_on_last_message() {
            return None;
        }
        let line = self.say(EARLIER_ANSWER, &[("answer", &printable(answer))]);
        Some(match self.tree.parent(self.agent) {
            Some(agent) => {
                let name = self.name_of(self.agent);
                let text = format!("{TAG} Before its closing message, subagent {name} had said:\n{answer}");
                PassedOn::Act(Action::Inject { agent, message: Notice::new(text) })
            }
            None if self.can(Ability::Report) => {
                let json = json!({"agent": self.agent, "text": answer});
                PassedOn::Report(Reported { list: ReportList::EarlierAnswers, json, line })
            }
            None => PassedOn::Act(Action::Warn { text: format!("{TAG} {line}") }),
        })
    }
}
