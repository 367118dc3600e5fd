//! Keeps a headless run or a subagent from killing a job by ending its turn to wait for it.
//!
//! The turn is held first, which costs nothing. A reminder comes only if the job outlasts that,
//! because the reply to it takes the place of whatever the agent had answered.

use super::{answers, texts};
use crate::agent::View;
use crate::protocol::{Job, Notice};

/// How many of the host's longest waits a stopped turn is held for, while its jobs keep printing.
const MAX_WAITS: u64 = 12;

pub(super) enum Next {
    HoldUntil(u64),
    Remind(Notice),
    LetGo,
}

/// For one turn.
#[derive(Debug, Default)]
pub(super) struct DyingJobs {
    reminded_of: Vec<String>,
    /// The further waits that the jobs have earned, and how much they had printed at the start of the latest.
    further_waits: u64,
    printed: u64,
}

impl DyingJobs {
    /// `since` is when the hold for these jobs began. An agent that `was_stopped` meant to go on waiting.
    pub(super) fn next(&mut self, doomed: &[&Job], since: u64, was_stopped: bool, view: &View) -> Next {
        let is_reminded = doomed.iter().all(|job| self.reminded_of.contains(&job.id));
        let printed = doomed.iter().filter_map(|job| job.printed).fold(0, u64::saturating_add);
        let end_of_waits = |further: u64| since.saturating_add(view.longest_wait_ms().saturating_mul(further + 1));
        if view.now == since {
            (self.further_waits, self.printed) = (0, printed);
        } else if was_stopped && view.now >= end_of_waits(self.further_waits) && printed > self.printed {
            (self.further_waits, self.printed) = ((self.further_waits + 1).min(MAX_WAITS - 1), printed);
        }
        let until = if is_reminded {
            end_of_waits(self.further_waits)
        } else {
            since.saturating_add(view.config.first_wait_ms)
        };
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
    pub(super) fn are_given_up(&self, doomed: &[&Job], earlier_answer: &str, view: &View) -> bool {
        doomed.iter().all(|job| self.reminded_of.contains(&job.id))
            && view.facts.answer(view.agent).is_some_and(|reply| answers::gives_up_jobs(&reply, earlier_answer))
    }
}
