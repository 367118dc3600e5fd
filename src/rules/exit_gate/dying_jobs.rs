//! Keeps a headless run or a subagent from killing a job by ending its turn to wait for it.
//!
//! The agent is reminded at once, and once for each job. It keeps the job by waiting with a call. If it loops on the
//! job instead, so that the guard stops its turn, it did mean to wait, and the turn is held in place of the loop.
//! Check-ins then let it look again, as its polls would have.

use serde::{Deserialize, Serialize};

use crate::agent::View;
use crate::protocol::Job;

/// How long a stopped turn is held for jobs that print nothing, and for jobs that keep printing. Both are multiples of
/// the host's longest wait, so by default they are half an hour and two hours.
const SILENT_WAITS: u64 = 3;
const MAX_WAITS: u64 = 12;

/// The jobs that the agent has been reminded of in this turn.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reminded(Vec<String>);

impl Reminded {
    /// Gives the ids of these jobs if the agent has yet to be reminded of any of them, and notes that it now is.
    pub(super) fn due(&mut self, jobs: &[&Job]) -> Option<Vec<String>> {
        jobs.iter().any(|job| !self.0.contains(&job.id)).then(|| {
            self.0 = jobs.iter().map(|job| job.id.clone()).collect();
            self.0.clone()
        })
    }
}

/// Bounds the time for which a turn is held for its jobs, over all its holds since the agent last worked or had news.
/// Without a bound, a run that loops on a job that hangs would never end.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct JobHold {
    since: u64,
    /// How much the jobs have printed in all, and when that was first seen.
    printed: u64,
    silent_since: u64,
}

impl JobHold {
    pub(super) fn new(now: u64) -> Self {
        Self { since: now, printed: 0, silent_since: now }
    }

    /// When the hold ends unless the jobs print more. `None` if that time has come.
    pub(super) fn until(&mut self, jobs: &[&Job], view: &View) -> Option<u64> {
        let printed = jobs.iter().filter_map(|job| job.printed).fold(0, u64::saturating_add);
        if printed > self.printed {
            (self.printed, self.silent_since) = (printed, view.now);
        }
        let after = |start: u64, waits| start.saturating_add(view.longest_wait_ms().saturating_mul(waits));
        Some(after(self.silent_since, SILENT_WAITS).min(after(self.since, MAX_WAITS))).filter(|at| view.now < *at)
    }
}
