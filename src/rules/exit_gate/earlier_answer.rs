//! Keeps the answer that a hold or a late message put off, where only the last message of a turn is passed on.
//!
//! Either brings another step, and the model may reply to it with a few words.

use serde::{Deserialize, Serialize};

use super::{answers, texts};
use crate::agent::View;
use crate::protocol::{Ability, Action, Notice};

/// For one turn.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct EarlierAnswer {
    /// Of the messages that would have ended the turn, the longest report, or else the longest remark.
    text: String,
    /// News or a look has come since, which may have changed the answer.
    pub has_learned: bool,
    /// What the guard is about to answer in the model's place.
    #[serde(skip)]
    restored: Option<String>,
    /// The answer has been put back, so the turn is not to be held again.
    #[serde(skip)]
    pub is_restored: bool,
}

impl EarlierAnswer {
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// The latest message will not end the turn after all.
    pub(super) fn keep(&mut self, view: &View) {
        let answer = view.passes_on_last_message().then(|| view.facts.answer(view.agent)).flatten().unwrap_or_default();
        let worth = |text: &str| (answers::is_report(text), text.len());
        if worth(answer.trim()) > worth(&self.text) {
            self.has_learned = false;
            answer.trim().clone_into(&mut self.text);
        }
    }

    /// The turn may close. If the model did not give its answer again, this sees to it, and may give
    /// a message for one more step, whose request the guard answers itself.
    pub(super) fn rescue(&mut self, may_step: bool, view: &View) -> Option<(Action, Option<Notice>)> {
        let earlier = Some(std::mem::take(&mut self.text)).filter(|answer| !answer.is_empty())?;
        let last = view
            .facts
            .answer(view.agent)
            .filter(|last| answers::is_displaced(&earlier, last.trim(), self.has_learned))?;
        if may_step && view.can(Ability::Intercept) {
            self.restored = Some(format!("{earlier}\n\n{last}").trim().to_owned());
            let intercept = Action::Intercept { agent: view.agent.to_owned(), without_tools: false };
            return Some((intercept, Some(texts::answer_restored())));
        }
        let pass_on = match view.tree.parent(view.agent) {
            Some(agent) => {
                Action::Inject { agent, message: texts::earlier_answer(&view.name_of(view.agent), &earlier) }
            }
            None => Action::Warn { text: view.say(texts::EARLIER_ANSWER, &[("answer", &texts::printable(&earlier))]) },
        };
        Some((pass_on, None))
    }

    /// The request of that step has come.
    pub(super) fn answer(&mut self) -> Option<Action> {
        let text = self.restored.take()?;
        self.is_restored = true;
        Some(Action::Answer { text })
    }

    /// The model must read it after all.
    pub(super) fn news_came(&mut self) {
        (self.is_restored, self.has_learned) = (false, true);
        if let Some(text) = self.restored.take() {
            self.text = text;
        }
    }
}
