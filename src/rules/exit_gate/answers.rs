//! Remembers the answers of a headless run or a subagent, whose reader gets only its last message.
//!
//! A step that follows an answer may end in a message that replaces it, such as "Noted." The earlier answer must
//! still reach its reader. This does not depend on the wording of either message.

use serde::{Deserialize, Serialize};

use crate::agent::View;
use crate::rules::contract::Proposal;

const MAX_ANSWERS: usize = 32;

/// The messages that would have ended the turn, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Answers(Vec<String>);

impl Answers {
    /// The latest message was meant to end the turn, and another may follow it.
    pub(super) fn note(&mut self, view: &View) {
        let answer = view.passes_on_last_message().then(|| view.facts.answer(view.agent)).flatten();
        if let Some(answer) = answer.filter(|text| !text.trim().is_empty() && !self.0.contains(text)) {
            // The first stays, because it is what the bare host would have given.
            if self.0.len() == MAX_ANSWERS {
                self.0.remove(1);
            }
            self.0.push(answer);
        }
    }

    /// News that comes while the model is writing its answer brings another step, with no attempt to close the turn.
    pub(super) fn news_delivered(&mut self, view: &View) {
        if view.passes_on_last_message() && view.facts.answered_turn(view.agent).is_some() {
            self.note(view);
        }
    }

    /// Passes on each answer but the agent's last message, which is known now that it is idle.
    pub(super) fn pass_on(self, view: &View) -> impl Iterator<Item = Proposal> {
        let last = (!self.0.is_empty()).then(|| view.facts.answer(view.agent)).flatten();
        self.0.into_iter().filter(move |answer| Some(answer) != last.as_ref()).map(Proposal::PassOn)
    }
}
