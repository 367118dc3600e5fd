//! The state of the host, rebuilt from the log, from which the rules' questions are answered.

mod children;
mod jobs;
mod kind;

use children::Children;
use jobs::Jobs;
use kind::KindEvidence;

use super::log::{self, Header, JobOrChild};
use crate::config::Config;
use crate::dialect::Kind;
use crate::dialect::results::{self, Started};
use crate::protocol::{Child, Facts, Job, Message, Origin, ProgramLimits, Session, SessionKind};

/// A log does not hold the host's settings, so replay takes these defaults of the host's.
const WAKE_CAP_OF_0_1: u32 = 3;
const LONGEST_PROGRAM_MS: u64 = 600_000;
/// Hosts 0.1.x write the formats before this.
const FIRST_FORMAT_OF_0_2: u64 = 4;

/// The id by which the guard knows the session's agent. No id in a log is empty, so no subagent can share it.
pub(super) const AGENT: &str = "";

/// A place in a log: its time on the session's clock, and the number of its record. The number is needed to put
/// events in order, because times may be equal or missing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub ms: u64,
    pub record: u64,
}

/// How far the guarded agent has got in its turn. The variants are in the order in which a turn passes them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Idle,
    /// Its calls have returned, and its next step is about to begin.
    StepDue,
    Requesting,
    Calling,
    /// The model has replied without a call.
    Replied,
    /// The guard has been told that the turn would close.
    Closing,
    /// The guard is keeping the turn open.
    Held,
}

#[derive(Default)]
pub(super) struct World {
    pub format: u64,
    pub now: Moment,
    pub jobs: Jobs,
    pub children: Children,
    /// The inbox and the phase are those of the guarded agent, not of the recorded one.
    pub inbox: Vec<Message>,
    pub phase: Phase,
    pub kind_evidence: KindEvidence,
    pub has_goal: bool,
    program_limits: ProgramLimits,
}

impl World {
    pub(super) fn new(header: &Header, config: &Config) -> Self {
        let is_deadline_set = config.program_deadline_ms != Config::default().program_deadline_ms;
        let is_host_0_2 = header.version >= FIRST_FORMAT_OF_0_2;
        let deadline_ms =
            if !is_host_0_2 && !is_deadline_set { LONGEST_PROGRAM_MS } else { config.program_deadline_ms };
        Self {
            format: header.version,
            jobs: Jobs { counts_output: is_host_0_2, ..Jobs::default() },
            kind_evidence: KindEvidence::new(header),
            program_limits: ProgramLimits { deadline_ms, max_ms: is_host_0_2.then_some(LONGEST_PROGRAM_MS) },
            ..Self::default()
        }
    }

    pub(super) fn kind(&self) -> SessionKind {
        self.kind_evidence.kind()
    }

    pub(super) fn is_resting(&self) -> bool {
        matches!(self.phase, Phase::Idle | Phase::Held)
    }

    pub(super) fn has_queued_turn(&self) -> bool {
        self.inbox.iter().any(|message| message.next_turn)
    }

    pub(super) fn has_message_from_person(&self) -> bool {
        self.inbox.iter().any(|message| message.origin() == Origin::Person)
    }

    pub(super) fn has_notice_of(&self, job: &str) -> bool {
        self.inbox.iter().any(|message| results::noticed_job(&message.text) == Some(job))
    }

    /// The person has taken a message back, which is assumed to be the latest in its queue.
    pub(super) fn withdraw_message(&mut self, next_turn: bool) {
        let is_in_that_queue = |message: &Message| message.next_turn == next_turn && message.origin() == Origin::Person;
        if let Some(index) = self.inbox.iter().rposition(is_in_that_queue) {
            self.inbox.remove(index);
        }
    }

    pub(super) fn job_started(&mut self, event: &JobOrChild) {
        let label = event.label.as_deref().unwrap_or_default();
        self.jobs.start(&event.id, event.kind.as_deref(), label, self.now, self.now);
    }

    pub(super) fn job_settled(&mut self, id: &str) {
        self.jobs.set_status(id, "completed", self.now);
    }

    pub(super) fn message_arrived(&mut self, logged: &log::Message, message: &Message) {
        match (message.origin(), &message.sender) {
            (Origin::Person, _) => self.kind_evidence.note_prompt(logged),
            (Origin::Settlement, Some(child)) => self.children.settle(child, self.now),
            (Origin::Job, _) => {
                if let Some(id) = results::noticed_job(&message.text) {
                    self.job_settled(id);
                }
            }
            _ => {}
        }
    }

    /// Follows the jobs and subagents that the result of a successful call tells of.
    pub(super) fn call_ended(&mut self, tool: &str, kind: &Kind, began: Moment, result: &str) {
        match kind {
            Kind::JobRead { job } | Kind::JobWait { job, .. } => self.jobs.read(job, result, began, self.now),
            Kind::JobList => self.jobs.list(result, began),
            Kind::JobKill { job } => self.jobs.set_status(job, "killed", self.now),
            Kind::Command(command) => match results::moved_to_job(result) {
                Some(id) => self.jobs.start(id, None, &command.line, began, began),
                None if command.in_background => self.note_start(began, Some(&command.line), result),
                None => {}
            },
            Kind::Delegation { description, .. } => {
                self.note_start(began, description.as_deref().map(log::clip_name), result)
            }
            _ if Kind::relays_text(tool) => {}
            _ => self.note_start(began, None, result),
        }
    }

    pub(super) fn restart(&mut self) {
        // After a restart, a goal starts no round until someone resumes it.
        self.has_goal = false;
        self.jobs.known.clear();
        self.children.end_all();
    }

    fn note_start(&mut self, began: Moment, label: Option<&str>, result: &str) {
        let job_label = label.unwrap_or_default();
        match results::started(result) {
            Some(Started::Job(id)) => self.jobs.start(id, None, job_label, began, self.now),
            Some(Started::Fork(id)) => self.jobs.start(id, Some("subagent"), job_label, began, self.now),
            Some(Started::Subagent(handle)) => self.children.start(handle, label, began),
            Some(Started::Messaged(handle)) => self.children.message(handle, began),
            None => {}
        }
    }
}

impl Facts for World {
    fn job(&self, _agent: &str, id: &str) -> Option<Job> {
        self.jobs.get(id, self.now.ms)
    }

    fn jobs(&self, _agent: &str) -> Option<Vec<Job>> {
        Some(self.jobs.all(self.now.ms))
    }

    fn session(&self, _agent: &str) -> Option<Session> {
        let host_wake_cap = (self.format < FIRST_FORMAT_OF_0_2).then_some(WAKE_CAP_OF_0_1);
        Some(Session { kind: self.kind_evidence.kind(), host_wake_cap, ..Session::default() })
    }

    fn inbox(&self, _agent: &str) -> Option<Vec<Message>> {
        Some(self.inbox.clone())
    }

    fn child(&self, agent: &str) -> Option<Child> {
        match agent {
            AGENT if self.phase == Phase::Idle => Some(Child::Idle),
            _ => (agent == AGENT || self.children.is_running(agent)).then_some(Child::Running),
        }
    }

    fn label(&self, agent: &str) -> Option<String> {
        self.children.label(agent)
    }

    fn goal(&self, _agent: &str) -> Option<bool> {
        Some(self.has_goal)
    }

    fn program_limits(&self) -> Option<ProgramLimits> {
        Some(self.program_limits)
    }
}
