//! Looks after the steps that follow an answer, where only the last message of a turn is passed on.
//!
//! The bare host would have ended with that answer. So a step that the gate brings must not fail the run, and
//! an answer that such a step replaces must still reach its reader. No word of either message is weighed.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::texts;
use crate::agent::View;
use crate::decision::{ReportList, Reported};
use crate::protocol::{Ability, Action, Origin};
use crate::rules::contract::Proposal;

const MAX_ANSWERS: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct LateSteps {
    /// The messages that would have ended the turn, oldest first.
    answers: Vec<String>,
    /// The gate has kept the turn from closing, so the run would be over by now on the bare host.
    is_extended: bool,
    /// The next request is the reminder of a job, to which only a call is a reply.
    needs_call: bool,
    /// The next request would only bring the notice of a job that the model has given up.
    is_needless: bool,
}

impl LateSteps {
    /// The latest message was meant to end the turn, and another may follow it.
    pub(super) fn note_answer(&mut self, view: &View) {
        let answer = view.passes_on_last_message().then(|| view.facts.answer(view.agent)).flatten();
        if let Some(answer) = answer.filter(|text| !text.trim().is_empty() && !self.answers.contains(text)) {
            // The first stays, because it is what the bare host would have given.
            if self.answers.len() == MAX_ANSWERS {
                self.answers.remove(1);
            }
            self.answers.push(answer);
        }
    }

    /// The gate keeps the turn from closing after an answer.
    pub(super) fn extend(&mut self, view: &View) -> Option<Proposal> {
        self.note_answer(view);
        self.is_extended = view.passes_on_last_message();
        self.screen_next_request(view)
    }

    pub(super) fn expect_call(&mut self) {
        self.needs_call = true;
    }

    /// The model has let the reminder pass, and the job may have ended while it did.
    pub(super) fn reminder_dropped(&mut self, view: &View) {
        self.is_needless = !view.inbox().is_empty();
    }

    /// The model's reply to news stands, even if a reminder comes in the same request.
    pub(super) fn news_delivered(&mut self, origin: Origin, view: &View) -> Option<Proposal> {
        self.needs_call = false;
        self.is_needless &= origin == Origin::Job;
        if self.is_needless {
            return self.screen_next_request(view);
        }
        // News that came while the model was writing its answer brings a step with no attempt to close.
        view.passes_on_last_message().then(|| view.facts.answered_turn(view.agent))??;
        self.note_answer(view);
        self.screen_next_request(view)
    }

    fn screen_next_request(&self, view: &View) -> Option<Proposal> {
        let intercept = || Proposal::Act(Action::Intercept { agent: view.agent.to_owned() });
        (self.is_extended && view.can(Ability::Screen)).then(intercept)
    }

    pub(super) fn request(&mut self) -> Option<Proposal> {
        if std::mem::take(&mut self.is_needless) {
            return Some(Proposal::Act(Action::Answer { text: String::new() }));
        }
        self.is_extended.then(|| Proposal::Act(Action::Screen { needs_call: std::mem::take(&mut self.needs_call) }))
    }

    /// The agent is idle, so its last message is known.
    pub(super) fn pass_on(self, view: &View) -> impl Iterator<Item = Proposal> {
        let last = (!self.answers.is_empty()).then(|| view.facts.answer(view.agent)).flatten();
        self.answers.into_iter().filter(move |answer| Some(answer) != last.as_ref()).map(Proposal::PassOn)
    }
}

/// The answer that stands was given without the news, and its reader must know that.
pub(super) fn request_failed(view: &View) -> Vec<Proposal> {
    let line = view.say(texts::REQUEST_FAILED, &[]);
    let entry = Reported { list: ReportList::FailedRequests, json: json!({"agent": view.agent}), line };
    let tell = |agent| Action::Inject { agent, message: texts::request_failed(&view.name_of(view.agent)) };
    [Proposal::Report(entry)].into_iter().chain(view.tree.parent(view.agent).map(tell).map(Proposal::Act)).collect()
}
