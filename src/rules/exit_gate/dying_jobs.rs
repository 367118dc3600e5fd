//! Keeps a headless run or a subagent from killing a job by ending its turn to wait for it.
//!
//! The turn is held first, which costs nothing. A reminder comes only if the job outlasts that,
//! because the reply to it takes the place of whatever the agent had answered.

use super::{answers, texts};
use crate::agent::View;
use crate::protocol::{Action, Job, Notice};

pub(super) enum Next {
    HoldUntil(u64),
    Remind(Notice),
    LetGo,
}

/// For one turn.
#[derive(Debug, Default)]
pub(super) struct DyingJobs {
    reminded_of: Vec<String>,
    /// The longest answer that would have ended the turn, but for the gate.
    answer: String,
}

impl DyingJobs {
    /// The turn is about to be held for jobs.
    pub(super) fn note_answer(&mut self, view: &View) {
        let answer = view.facts.answer(view.agent).unwrap_or_default();
        if answer.trim().len() > self.answer.len() {
            answer.trim().clone_into(&mut self.answer);
        }
    }

    /// `since` is when the hold for these jobs began.
    pub(super) fn next(&mut self, doomed: &[&Job], since: u64, view: &View) -> Next {
        let is_reminded = doomed.iter().all(|job| self.reminded_of.contains(&job.id));
        let until = since.saturating_add(if is_reminded { view.longest_wait_ms() } else { view.config.first_wait_ms });
        if view.now < until {
            Next::HoldUntil(until)
        } else if is_reminded {
            Next::LetGo
        } else {
            self.reminded_of = doomed.iter().map(|job| job.id.clone()).collect();
            Next::Remind(texts::jobs_would_die(doomed, view.means()))
        }
    }

    /// Whether the agent was reminded of these jobs, and has said that it is done with them.
    pub(super) fn are_given_up(&self, doomed: &[&Job], view: &View) -> bool {
        doomed.iter().all(|job| self.reminded_of.contains(&job.id))
            && view.facts.answer(view.agent).is_some_and(|reply| answers::gives_up_jobs(&reply, &self.answer))
    }

    /// The turn closes. Passes the earlier answer on if the model did not give it again.
    pub(super) fn rescue_answer(&mut self, view: &View) -> Option<Action> {
        let earlier = Some(std::mem::take(&mut self.answer)).filter(|answer| !answer.is_empty())?;
        if !answers::is_displaced(&earlier, view.facts.answer(view.agent)?.trim(), !self.reminded_of.is_empty()) {
            return None;
        }
        Some(match view.tree.ancestors(view.agent).into_iter().next() {
            Some(agent) => {
                Action::Inject { agent, message: texts::earlier_answer(&view.name_of(view.agent), &earlier) }
            }
            None => Action::Warn { text: view.say(texts::EARLIER_ANSWER, &[("answer", &texts::printable(&earlier))]) },
        })
    }
}
