//! Whether an agent that ends its turn will be woken again, and what it should be advised as a result.

use super::advice::{Advice, WaitLimits};
use super::event_context::Guarantee;
use super::jobs::CallSubject;
use super::view::View;
use super::wakes::Cap;
use crate::config::NoticeWakes;
use crate::protocol::{Job, SessionKind};

/// A sixtieth of a program's deadline is kept free for what it does before and after a wait.
const PROGRAM_MARGIN_DIVISOR: u64 = 60;

/// Whether a job's notice wakes the agent once it has ended its turn, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resumption {
    /// The notice wakes the agent. Every other variant is a reason why it does not.
    OnNotice,
    /// The process exits when the turn ends.
    Headless,
    /// The host disposes of a subagent when its turn ends.
    Subagent,
    /// An editor or a program drives the session, and takes the end of the turn for the end of the task.
    Client,
    /// The host is set to deliver notices without waking the agent.
    Quiet,
    /// Notices have woken the agent as many times in a row as is allowed.
    CapSpent,
    /// A goal starts its next round at once, and the exit gate is not there to hold it back.
    Goal,
    /// The settings say `noticeWakes: never`.
    Configured,
    Unknown,
}

impl View<'_> {
    pub(crate) fn resumption(&self) -> Resumption {
        let (used, cap) = self.wakes_and_cap();
        match self.resumption_by_session() {
            Resumption::OnNotice if cap.is_some_and(|cap| used >= cap) => Resumption::CapSpent,
            Resumption::OnNotice if !self.counts_on(Guarantee::Holds) && self.has_goal() => Resumption::Goal,
            other => other,
        }
    }

    /// How many wakes have been used, and the cap on them if there is one. The cap is the guard's or the host's.
    pub(crate) fn wakes_and_cap(&self) -> (u32, Option<u32>) {
        let wakes = &self.state.wakes;
        match (self.cap, self.config.max_consecutive_wakes) {
            (Cap::Hosts, _) => (wakes.in_a_row, self.session().and_then(|session| session.host_wake_cap)),
            (Cap::Ours, Some(cap)) => (wakes.spent, Some(cap)),
            (Cap::Ours, None) => (wakes.in_a_row, None),
        }
    }

    fn resumption_by_session(&self) -> Resumption {
        match self.config.notice_wakes {
            // The host disposes of a subagent when its turn ends, whoever drives the root.
            NoticeWakes::Always if self.is(SessionKind::Subagent) => Resumption::Subagent,
            NoticeWakes::Always => Resumption::OnNotice,
            NoticeWakes::Never => Resumption::Configured,
            NoticeWakes::Auto => self.session().map_or(Resumption::Unknown, |session| match session.kind {
                SessionKind::Headless => Resumption::Headless,
                SessionKind::Subagent => Resumption::Subagent,
                SessionKind::Client => Resumption::Client,
                SessionKind::Interactive if session.quiet => Resumption::Quiet,
                SessionKind::Interactive => Resumption::OnNotice,
            }),
        }
    }

    pub(crate) fn will_wake(&self) -> bool {
        self.resumption() == Resumption::OnNotice
    }

    /// Whether the agent may end its turn, and count on this job's notice to resume it.
    pub(crate) fn resumes_after(&self, job: &Job) -> bool {
        self.is_awaited(job) && self.will_wake()
    }

    /// What an agent in a loop should do instead. `call` is the text of the call that it keeps making.
    pub(crate) fn advice(&self, call: &str) -> Advice {
        let limits = self.wait_limits();
        let (job, is_guess) = match self.subject_of(call) {
            CallSubject::Job(job) => (Some(job), false),
            CallSubject::Service => return Advice::StopWaitingForService { limits },
            CallSubject::Detached => (None, false),
            CallSubject::Unknown => (self.awaited_jobs().last(), true),
        };
        match job.filter(|_| self.has_job_tools()) {
            Some(job) if self.resumes_after(job) => Advice::EndTurnForJob { job: job.id.clone(), is_guess, limits },
            Some(job) => Advice::WaitForJob { job: job.id.clone(), is_guess, limits },
            None if is_guess && self.has_children() && self.hears_from_subagents() => Advice::EndTurnForSubagents,
            None if self.will_wake() && self.has_job_tools() => Advice::WatchInBackground,
            None => Advice::WatchInForeground { limits },
        }
    }

    pub(crate) fn has_job_tools(&self) -> bool {
        self.session().is_none_or(|session| !session.no_job_tools)
    }

    pub(crate) fn wait_limits(&self) -> WaitLimits {
        let takes_timeout = self.session().is_none_or(|session| !session.fixed_command_timeout);
        let mut limits = WaitLimits {
            has_check_ins: self.counts_on(Guarantee::CheckIns),
            longest_wait_ms: self.longest_wait_ms(),
            program_timeout_ms: None,
            command_timeout_ms: takes_timeout.then(|| self.longest_command_ms()),
        };
        if self.state.activity.uses_programs {
            let program = self.host_program_limits();
            let within = |deadline_ms: u64| deadline_ms - deadline_ms / PROGRAM_MARGIN_DIVISOR;
            let (by_default_ms, at_most_ms) =
                (within(program.deadline_ms), within(program.max_ms.unwrap_or(program.deadline_ms)));
            limits.longest_wait_ms = limits.longest_wait_ms.min(at_most_ms);
            limits.program_timeout_ms = program.max_ms.filter(|_| limits.longest_wait_ms > by_default_ms);
            limits.command_timeout_ms = limits.command_timeout_ms.map(|ms| ms.min(by_default_ms));
        }
        limits
    }

    /// Whether only the turn's last message reaches whoever gave the task, as in a subagent or a headless run.
    pub(crate) fn passes_on_last_message(&self) -> bool {
        self.is(SessionKind::Subagent) || self.is(SessionKind::Headless)
    }

    /// The jobs whose results would be lost if the agent finished now.
    pub(crate) fn jobs_lost_at_turn_end(&self) -> Vec<&Job> {
        let jobs: Vec<_> = self.awaited_jobs().collect();
        let ends_with_turn = || {
            let process_exits = self.is(SessionKind::Headless) && self.config.notice_wakes != NoticeWakes::Always;
            process_exits || self.is(SessionKind::Subagent)
        };
        if !jobs.is_empty() && ends_with_turn() { jobs } else { Vec::new() }
    }

    /// Whether ending the turn would lose a job or a subagent, because the exit gate is off.
    pub(crate) fn ending_loses_work(&self) -> bool {
        let loses_subagent = || self.has_children() && !self.hears_from_subagents();
        !self.counts_on(Guarantee::Holds) && (!self.jobs_lost_at_turn_end().is_empty() || loses_subagent())
    }

    /// Whether a subagent's result will reach this agent after its turn has ended. Unless the exit gate keeps the turn
    /// open, a headless run or a client's session is over by then.
    fn hears_from_subagents(&self) -> bool {
        self.counts_on(Guarantee::Holds) || self.is(SessionKind::Interactive)
    }
}
