//! Keeps a headless run or a subagent from killing a job by ending its turn to wait for it.
//!
//! An agent that has only waited since it turned to the job is held first, which costs nothing. One that has
//! worked since, or whose job outlasts the hold, is reminded once. It keeps the job by waiting with a call.

use crate::agent::View;
use crate::protocol::Job;

/// How many of the host's longest waits a stopped turn is held for, while its jobs keep printing.
const MAX_WAITS: u64 = 12;

pub(super) enum Next {
    HoldUntil(u64),
    Remind,
    LetGo,
}

/// For one turn.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct DyingJobs {
    reminded_of: Vec<String>,
    /// The further waits that the jobs have earned, and how much they had printed at the start of the latest.
    further_waits: u64,
    printed: u64,
}

impl DyingJobs {
    /// `since` is when the hold for these jobs began. An agent whose turn the guard `stopped` meant to go on
    /// waiting with calls, so it has already done what the reminder asks.
    pub(super) fn next(&mut self, doomed: &[&Job], since: u64, stopped: bool, view: &View) -> Next {
        let is_reminded = doomed.iter().all(|job| self.reminded_of.contains(&job.id));
        let hold_ms = if stopped && is_reminded {
            self.stopped_hold_ms(doomed, since, view)
        } else if stopped || doomed.iter().any(|job| view.is_waiting_for(job)) {
            view.config.first_wait_ms
        } else {
            0
        };
        if view.since(since) < hold_ms {
            Next::HoldUntil(since.saturating_add(hold_ms))
        } else if is_reminded {
            Next::LetGo
        } else {
            self.reminded_of = doomed.iter().map(|job| job.id.clone()).collect();
            Next::Remind
        }
    }

    fn stopped_hold_ms(&mut self, doomed: &[&Job], since: u64, view: &View) -> u64 {
        let printed = doomed.iter().filter_map(|job| job.printed).fold(0, u64::saturating_add);
        let waits_ms = |further: u64| view.longest_wait_ms().saturating_mul(further + 1);
        if view.now == since {
            (self.further_waits, self.printed) = (0, printed);
        } else if view.since(since) >= waits_ms(self.further_waits) && printed > self.printed {
            (self.further_waits, self.printed) = ((self.further_waits + 1).min(MAX_WAITS - 1), printed);
        }
        waits_ms(self.further_waits)
    }
}
