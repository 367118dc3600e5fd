//! How often job notices have woken the agent since the person last wrote.

use std::collections::HashSet;

use super::event_context::EventContext;
use crate::config::Config;
use crate::protocol::{Job, Origin};

/// Which limit on consecutive wakes applies: the guard's `maxConsecutiveWakes`, or the host's own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cap {
    Ours,
    Hosts,
}

#[derive(Debug, Default)]
pub(crate) struct WakeCount {
    /// The wakes that count against the guard's `maxConsecutiveWakes`.
    pub spent: u32,
    /// The wakes that count against the host's own cap.
    pub in_a_row: u32,
    /// Under `onlySelfExcitedWakes`, a wake counts only once its turn starts a new job. These are the jobs that
    /// existed when the turn began.
    jobs_at_wake: Option<HashSet<String>>,
}

impl WakeCount {
    /// Picks up the count from a session's past, so that a reload does not refill the cap.
    pub(super) fn resumed(past_openings: &[Vec<String>]) -> Self {
        let wakes = past_openings.iter().filter(|sources| is_job_wake(sources.iter().map(|s| Origin::of(s))));
        let count = wakes.count() as u32;
        Self { spent: count, in_a_row: count, jobs_at_wake: None }
    }

    pub(crate) fn is_spent(&self, config: &Config) -> bool {
        config.max_consecutive_wakes.is_some_and(|cap| self.spent >= cap)
    }

    pub(super) fn reaches_our_cap_first(&self, context: &EventContext) -> bool {
        let left_under_hosts = || Some(context.session()?.host_wake_cap?.saturating_sub(self.in_a_row));
        let left_under_ours = context.config.max_consecutive_wakes.map(|cap| cap.saturating_sub(self.spent));
        left_under_ours.is_some_and(|ours| left_under_hosts().is_none_or(|hosts| ours <= hosts))
    }

    /// Counts a wake that did not come from a job's notice, such as one for a line of output.
    pub(crate) fn spend(&mut self) {
        self.spent = self.spent.saturating_add(1);
        self.in_a_row = self.in_a_row.saturating_add(1);
    }

    /// A turn opens. `jobs` is given if job notices woke the agent for it.
    pub(super) fn turn_opened(&mut self, jobs: Option<&[Job]>, config: &Config) {
        self.jobs_at_wake = None;
        match jobs {
            Some(jobs) if config.only_self_excited_wakes => {
                self.jobs_at_wake = Some(jobs.iter().map(|job| job.id.clone()).collect());
            }
            Some(_) => self.spent = self.spent.saturating_add(1),
            None => {}
        }
    }

    /// Counts the latest wake if its turn has started a new job, whose notice will wake the agent again.
    pub(super) fn count_if_self_excited<'a>(&mut self, jobs: impl FnOnce() -> &'a [Job]) {
        if self.jobs_at_wake.take_if(|known| jobs().iter().any(|job| !known.contains(&job.id))).is_some() {
            self.spent = self.spent.saturating_add(1);
        }
    }
}

/// Whether job notices, and no other news, are what a turn begins with.
pub(crate) fn is_job_wake(origins: impl Iterator<Item = Origin>) -> bool {
    let mut news = origins.filter(|origin| origin.is_news()).peekable();
    news.peek().is_some() && news.all(|origin| origin == Origin::Job)
}
