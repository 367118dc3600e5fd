//! How an agent's work can resume, on which every piece of advice depends.

use super::advice::Advice;
use super::view::View;
use super::wakes::Cap;
use crate::config::NoticeWakes;
use crate::protocol::{Job, SessionKind};

/// Whether a job's notice wakes the agent once it has ended its turn, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wake {
    Comes,
    Headless,
    Subagent,
    Client,
    Quiet,
    CapSpent,
    Configured,
    Unknown,
}

impl View<'_> {
    pub(crate) fn wake(&self) -> Wake {
        let wakes = &self.state.wakes;
        let cap_spent = match self.cap {
            Cap::Ours => wakes.is_spent(self.config),
            Cap::Hosts => self.session().and_then(|s| s.host_wake_cap).is_some_and(|cap| wakes.in_a_row >= cap),
        };
        let by_session = match self.config.notice_wakes {
            // The host disposes of a subagent when its turn ends, whoever drives the root.
            NoticeWakes::Always if self.is(SessionKind::Subagent) => Wake::Subagent,
            NoticeWakes::Always => Wake::Comes,
            NoticeWakes::Never => Wake::Configured,
            NoticeWakes::Auto => self.session().map_or(Wake::Unknown, |session| match session.kind {
                SessionKind::Headless => Wake::Headless,
                SessionKind::Subagent => Wake::Subagent,
                SessionKind::Client => Wake::Client,
                SessionKind::Interactive if session.quiet => Wake::Quiet,
                SessionKind::Interactive => Wake::Comes,
            }),
        };
        if by_session == Wake::Comes && cap_spent { Wake::CapSpent } else { by_session }
    }

    pub(crate) fn will_wake(&self) -> bool {
        self.wake() == Wake::Comes
    }

    /// Whether the agent may end its turn, and count on this job's notice to resume it.
    pub(crate) fn resumes_after(&self, job: &Job) -> bool {
        job.will_notify() && self.will_wake()
    }

    /// What an agent with nothing left to do but wait should do. `about` is the job that it asked after.
    pub(crate) fn advice(&self, about: Option<&str>) -> Advice {
        let asked = self.jobs().iter().find(|job| Some(job.id.as_str()) == about && !job.is_settled());
        let is_guess = asked.is_none();
        match asked.or_else(|| self.awaited_jobs().last()) {
            Some(job) if self.resumes_after(job) => Advice::EndTurnForJob { job: job.id.clone(), is_guess },
            Some(job) => Advice::WaitLongForJob { job: job.id.clone(), is_guess, ms: self.longest_wait_ms() },
            None if self.has_children() && self.hears_from_subagents() => Advice::EndTurnForSubagents,
            None if self.will_wake() => Advice::WatchInBackground,
            None => Advice::WatchInForeground,
        }
    }

    /// The jobs that would be killed if the agent finished now.
    pub(crate) fn doomed_jobs(&self) -> Vec<&Job> {
        let jobs: Vec<_> = self.awaited_jobs().collect();
        let ends_with_turn = || {
            self.is(SessionKind::Subagent)
                || self.is(SessionKind::Headless) && self.config.notice_wakes != NoticeWakes::Always
        };
        if !jobs.is_empty() && ends_with_turn() { jobs } else { Vec::new() }
    }

    /// Whether ending the turn would lose a job or a subagent, because no gate would hold it.
    pub(crate) fn ending_loses_work(&self) -> bool {
        !self.config.exit_gate
            && (!self.doomed_jobs().is_empty() || self.has_children() && !self.hears_from_subagents())
    }

    /// Without the gate, a headless run or a client has gone by the time a subagent reports.
    fn hears_from_subagents(&self) -> bool {
        self.config.exit_gate || self.is(SessionKind::Interactive)
    }
}
