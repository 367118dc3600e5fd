//! The answers to the guard's questions.

use serde::{Deserialize, Serialize};

/// A background job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Job {
    /// The id that the model knows it by.
    pub id: String,
    /// Such as `bash` or `subagent`.
    pub kind: String,
    /// Its command, or its description.
    pub label: String,
    /// `running`, `stopping`, or any other word once it has settled.
    pub status: String,
    /// How it ended, such as `exit code: 1`.
    pub detail: Option<String>,
    /// The time since it started.
    pub age_ms: u64,
    /// It will settle without a notice: it has no owner, or counts as reported already.
    pub silent: bool,
    /// How much it has printed in all.
    pub printed: Option<u64>,
    /// How long it ran, once it has settled.
    pub ran_ms: Option<u64>,
}

impl Job {
    /// A job that has been running for this long.
    pub fn running(id: impl Into<String>, age_ms: u64) -> Self {
        Self { id: id.into(), status: "running".into(), age_ms, ..Self::default() }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.status == "running"
    }

    pub(crate) fn is_settled(&self) -> bool {
        !self.is_running() && self.status != "stopping"
    }

    pub(crate) fn has_failed(&self) -> bool {
        let has_succeeded = self.status == "completed" && self.detail.as_ref().is_none_or(|how| how == "exit code: 0");
        self.is_settled() && !has_succeeded
    }

    /// By how much the guard may put off a look at this job. A delay matters less the longer a job has already run.
    pub(crate) fn tolerable_delay_ms(&self) -> u64 {
        self.age_ms / 4
    }

    pub(crate) fn will_notify(&self) -> bool {
        self.is_running() && !self.silent
    }

    /// Whether it is a subagent that runs in the background.
    pub(crate) fn is_fork(&self) -> bool {
        self.kind == "subagent"
    }
}

/// An agent's session. The default is an interactive one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Session {
    /// Who drives it.
    pub kind: SessionKind,
    /// The host parks job notices instead of waking their owner.
    pub quiet: bool,
    /// The host's own cap on consecutive wakes.
    pub host_wake_cap: Option<u32>,
    /// That cap was set by a person, and is not the host's default.
    pub host_wake_cap_chosen: bool,
    /// How long a wait lasts that names no time.
    pub host_default_wait_ms: Option<u64>,
    /// The longest wait that the host allows.
    pub host_max_wait_ms: Option<u64>,
    /// The longest that the host lets a command run.
    pub host_max_command_ms: Option<u64>,
    /// The agent can neither start a background job nor read one.
    pub no_job_tools: bool,
    /// The agent cannot start a subagent.
    pub cannot_delegate: bool,
    /// Its shell tool takes no `timeoutMs`.
    pub fixed_command_timeout: bool,
    /// The goal has used all its rounds, so none follows this turn.
    pub last_goal_round: bool,
}

/// Who drives a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SessionKind {
    /// A person.
    #[default]
    Interactive,
    /// No one: the process exits at the first idle.
    Headless,
    /// Another agent.
    Subagent,
    /// ACP or SDK: the client's prompt returns at the first idle.
    Client,
}

/// What a live agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Child {
    /// It has a turn open.
    Running,
    /// It has none.
    Idle,
    /// Idle with a pending message. It settles once that is read, or dropped by `EndChild`.
    Stuck,
}

/// Where the config block comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Settings {
    /// The path of the file that a person edits.
    pub file: Option<String>,
    /// Why a later block failed to load, if the host went back to this one.
    pub rejected: Option<String>,
    /// The path of the file in which release 0.3.0 saved the values of the settings card.
    pub card_file: Option<String>,
}

/// How long a program may run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProgramLimits {
    /// The deadline of a call that names none.
    pub deadline_ms: u64,
    /// The most that a call's own `timeoutMs` can raise it to, where it can.
    pub max_ms: Option<u64>,
}

/// What the host's own parser says of a program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[non_exhaustive]
pub struct Compiled {
    /// `None` if it parses.
    pub error: Option<CompileError>,
}

/// Where a program stops parsing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CompileError {
    /// The parser's message.
    pub message: String,
    /// From 1.
    pub line: Option<usize>,
    /// From 0, in UTF-16 units unless `counts_cells`.
    pub column: Option<usize>,
    /// The column counts a terminal's cells, as a rendered caret does.
    #[serde(default)]
    pub counts_cells: bool,
}

/// A part of the host that a rule needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Feature {
    /// Background jobs.
    Jobs,
    /// `run_code`.
    Programs,
    /// Subagents.
    Subagents,
    /// A registry of live agents, without which children from before the load are unknown.
    LiveAgents,
    /// A way to see a job's output without consuming it.
    OutputPeek,
}
