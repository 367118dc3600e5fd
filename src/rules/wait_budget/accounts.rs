//! How long the agent has waited on each job.

use crate::agent::View;
use crate::memory::Latest;
use crate::protocol::Job;

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Accounts {
    spent_ms: Latest<u64>,
    /// The jobs for which the agent has been told to end its turn. If it waits on one all the same, telling it
    /// again would only cost another request.
    pub advised: Latest,
}

impl Accounts {
    pub(super) fn left_ms(&self, job: &Job, view: &View) -> u64 {
        let config = view.config;
        let left = config.total_budget_ms.saturating_sub(self.spent_ms.get(&job.id).copied().unwrap_or(0));
        // A wait this short would cost a model request and show nothing.
        let sliver = (config.total_budget_ms / 10).min(1000);
        if left < sliver || is_too_old(job, view) { 0 } else { left }
    }

    /// Charges `ms`, in place of what was charged in advance for the same wait.
    pub(super) fn charge(&mut self, job: &str, in_advance_ms: u64, ms: u64) {
        let spent = self.spent_ms.get_or_put(job, || 0);
        *spent = spent.saturating_sub(in_advance_ms).saturating_add(ms);
    }

    pub(super) fn was_advised(&self, job: &str) -> bool {
        self.advised.contains_key(job)
    }
}

pub(super) fn is_too_old(job: &Job, view: &View) -> bool {
    view.less_approvals(job.age_ms) > view.config.young_ms
}
