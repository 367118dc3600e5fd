//! Keeps a headless run or a subagent from killing a job by ending its turn to wait for it.
//!
//! The agent is reminded at once, and once for each job. It keeps the job by waiting with a call. If it loops on the
//! job instead, so that the guard stops its turn, it did mean to wait, and the turn is held in place of the loop.

use serde::{Deserialize, Serialize};

use crate::agent::View;
use crate::protocol::Job;

/// How many of the host's longest waits a stopped turn is held for, while its jobs keep printing.
const MAX_WAITS: u32 = 12;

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

/// The hold of a stopped turn for its jobs. It lasts one of the host's longest waits, and another each time that
/// the jobs have printed more.
#[derive(Debug, Default)]
pub(super) struct JobHold {
    pub waits: u32,
    until: u64,
    /// How much the jobs had printed when the present wait began.
    printed: Option<u64>,
}

impl JobHold {
    /// When the present wait ends. `None` once the hold is over.
    pub(super) fn renew(&mut self, jobs: &[&Job], view: &View) -> Option<u64> {
        let printed = Some(jobs.iter().filter_map(|job| job.printed).fold(0, u64::saturating_add));
        if view.now >= self.until && printed > self.printed && self.waits < MAX_WAITS {
            *self = Self { waits: self.waits + 1, until: view.now.saturating_add(view.longest_wait_ms()), printed };
        }
        (view.now < self.until).then_some(self.until)
    }
}
