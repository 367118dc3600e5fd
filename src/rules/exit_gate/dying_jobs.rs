//! Limits how long a stopped turn is held for jobs that would be killed with their agent.
//!
//! The jobs of a headless run or a subagent die when its turn ends, so the gate reminds it once of each. It keeps a job
//! by waiting for it with a call. If it polls the job instead until the guard stops its turn, it plainly meant to wait,
//! so the turn is held for the job. Check-ins then let it look again, as its polls would have.

use serde::{Deserialize, Serialize};

use crate::agent::View;
use crate::protocol::Job;

/// How long a stopped turn is held for jobs that print nothing, and for jobs that keep printing. Both are multiples of
/// the host's longest wait, so by default they are half an hour and two hours.
const SILENT_WAITS: u64 = 3;
const MAX_WAITS: u64 = 12;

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
