//! One agent at one moment: the facts that more than one rule needs, each worked out once.

use std::cell::OnceCell;

use crate::config::{Config, NoticeWakes};
use crate::facts::{Facts, Job, Session, SessionKind};

/// What both host generations allow one `job_output` wait, unless they say otherwise.
const HOST_MAX_WAIT_MS: u64 = 600_000;

/// Whether a job's notice wakes the agent once it has ended its turn, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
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

/// Whose cap on wakes applies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cap {
    Ours { spent: bool },
    Hosts { wakes: u32 },
}

/// What an agent with nothing left to do but wait should do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Advice {
    /// `is_guess` says that the agent did not name the job, which may be a server.
    EndTurnForJob {
        job: String,
        is_guess: bool,
    },
    WaitLongForJob {
        job: String,
        is_guess: bool,
        ms: u64,
    },
    EndTurnForSubagents,
    /// Nothing that the host tracks is running, but a background job could do the watching.
    WatchInBackground,
    WatchInForeground,
}

pub(crate) struct Scene<'a> {
    pub now: u64,
    pub agent: &'a str,
    pub config: &'a Config,
    pub facts: &'a dyn Facts,
    pub cap: Cap,
    /// Whether a descendant is unsettled.
    pub has_children: &'a dyn Fn() -> bool,
    session: OnceCell<Option<Session>>,
    jobs: OnceCell<Vec<Job>>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(now: u64, agent: &'a str, config: &'a Config, facts: &'a dyn Facts) -> Self {
        let cap = Cap::Ours { spent: false };
        Self {
            now,
            agent,
            config,
            facts,
            cap,
            has_children: &|| false,
            session: OnceCell::new(),
            jobs: OnceCell::new(),
        }
    }

    pub(crate) fn since(&self, then: u64) -> u64 {
        self.now.saturating_sub(then)
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.get_or_init(|| self.facts.session(self.agent)).as_ref()
    }

    pub(crate) fn is(&self, kind: SessionKind) -> bool {
        self.session().is_some_and(|session| session.kind == kind)
    }

    pub(crate) fn jobs(&self) -> &[Job] {
        self.jobs.get_or_init(|| self.facts.jobs(self.agent).unwrap_or_default())
    }

    /// The agent's own jobs that are still to send a notice.
    pub(crate) fn awaited_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs().iter().filter(|job| job.will_notify())
    }

    pub(crate) fn wake(&self) -> Wake {
        let cap_spent = match self.cap {
            Cap::Ours { spent } => spent,
            Cap::Hosts { wakes } => self.session().and_then(|s| s.host_wake_cap).is_some_and(|cap| wakes >= cap),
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

    /// The jobs that would be killed if the agent finished now.
    pub(crate) fn doomed_jobs(&self) -> Vec<&Job> {
        let jobs: Vec<_> = self.awaited_jobs().collect();
        let ends_with_turn = || {
            self.is(SessionKind::Subagent)
                || self.is(SessionKind::Headless) && self.config.notice_wakes != NoticeWakes::Always
        };
        if !jobs.is_empty() && ends_with_turn() { jobs } else { Vec::new() }
    }

    pub(crate) fn longest_wait_ms(&self) -> u64 {
        self.session().and_then(|session| session.host_max_wait_ms).unwrap_or(HOST_MAX_WAIT_MS)
    }

    /// `about` is the job that the agent was asking after, if any.
    pub(crate) fn advice(&self, about: Option<&str>) -> Advice {
        let asked = self.jobs().iter().find(|job| Some(job.id.as_str()) == about && !job.is_settled());
        let is_guess = asked.is_none();
        match asked.or_else(|| self.awaited_jobs().last()) {
            Some(job) if job.will_notify() && self.will_wake() => {
                Advice::EndTurnForJob { job: job.id.clone(), is_guess }
            }
            Some(job) => Advice::WaitLongForJob { job: job.id.clone(), is_guess, ms: self.longest_wait_ms() },
            None if (self.has_children)() && self.hears_from_subagents() => Advice::EndTurnForSubagents,
            None if self.will_wake() => Advice::WatchInBackground,
            None => Advice::WatchInForeground,
        }
    }

    /// Whether ending the turn would lose a job or a subagent, because no gate would hold it.
    pub(crate) fn ending_loses_work(&self) -> bool {
        !self.config.exit_gate
            && (!self.doomed_jobs().is_empty() || (self.has_children)() && !self.hears_from_subagents())
    }

    /// Without the gate, a headless run or a client has gone by the time a subagent reports.
    fn hears_from_subagents(&self) -> bool {
        self.config.exit_gate || self.is(SessionKind::Interactive)
    }
}
