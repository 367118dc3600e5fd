//! How long the agent has waited on each job.

use std::collections::VecDeque;

use crate::agent::View;
use crate::memory::push_bounded;
use crate::protocol::Job;

/// Far more than the young jobs that a host lets one agent run.
const MAX_ACCOUNTS: usize = 128;

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Accounts {
    spent_ms: VecDeque<(String, u64)>,
    /// The jobs for which the agent has been told to end its turn. If it waits on one all the same, telling it
    /// again would only cost another request.
    advised: VecDeque<String>,
}

impl Accounts {
    pub(super) fn left_ms(&self, job: &Job, view: &View) -> u64 {
        let config = view.config;
        let spent = self.spent_ms.iter().find(|(id, _)| *id == job.id).map_or(0, |(_, spent)| *spent);
        let left = config.total_budget_ms.saturating_sub(spent);
        // A wait this short would cost a model request and show nothing.
        let sliver = (config.total_budget_ms / 10).min(1000);
        if left < sliver || is_too_old(job, view) { 0 } else { left }
    }

    /// Charges `ms`, in place of what was charged in advance for the same wait.
    pub(super) fn charge(&mut self, job: &str, in_advance_ms: u64, ms: u64) {
        let spent = match self.spent_ms.iter().position(|(id, _)| id == job) {
            Some(index) => &mut self.spent_ms[index].1,
            None => &mut push_bounded(&mut self.spent_ms, (job.to_owned(), 0), MAX_ACCOUNTS).1,
        };
        *spent = spent.saturating_sub(in_advance_ms).saturating_add(ms);
    }

    pub(super) fn was_advised(&self, job: &str) -> bool {
        self.advised.iter().any(|id| id == job)
    }

    pub(super) fn note_advice(&mut self, job: &str) {
        if !self.was_advised(job) {
            push_bounded(&mut self.advised, job.to_owned(), MAX_ACCOUNTS);
        }
    }
}

pub(super) fn is_too_old(job: &Job, view: &View) -> bool {
    view.less_approvals(job.age_ms) > view.config.young_ms
}
