//! What the rules may ask the host. Most calls need no facts, so they are asked for, not sent.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::protocol::Message;

/// `None` always means that the host cannot tell.
pub(crate) trait Facts {
    fn job(&self, agent: &str, id: &str) -> Option<Job>;
    fn jobs(&self, agent: &str) -> Option<Vec<Job>>;
    fn session(&self, agent: &str) -> Option<Session>;
    fn inbox(&self, agent: &str) -> Option<Vec<Message>>;
    fn child(&self, agent: &str) -> Option<Child>;
    fn label(&self, agent: &str) -> Option<String>;
    fn program_limits(&self) -> Option<ProgramLimits>;
    fn compile(&self, code: &str) -> Option<Compiled>;
    /// The features that this host lacks.
    fn missing(&self) -> Option<Vec<Feature>>;

    fn lacks(&self, feature: Feature) -> bool {
        self.missing().is_some_and(|missing| missing.contains(&feature))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Job {
    pub id: String,
    pub kind: String,
    pub label: String,
    pub status: String,
    pub age_ms: u64,
    /// It will settle without a notice: it has no owner, or counts as reported already.
    pub silent: bool,
    /// How much it has printed in all.
    pub printed: Option<u64>,
}

impl Job {
    pub(crate) fn is_running(&self) -> bool {
        self.status == "running"
    }

    pub(crate) fn is_settled(&self) -> bool {
        !self.is_running() && self.status != "stopping"
    }

    pub(crate) fn will_notify(&self) -> bool {
        self.is_running() && !self.silent
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Session {
    pub kind: SessionKind,
    /// The host parks job notices instead of waking their owner.
    pub quiet: bool,
    /// The host's own cap on consecutive wakes.
    pub host_wake_cap: Option<u32>,
    /// Someone chose that cap: it is not the host's default.
    pub host_wake_cap_chosen: bool,
    pub host_default_wait_ms: Option<u64>,
    pub host_max_wait_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SessionKind {
    #[default]
    Interactive,
    Headless,
    Subagent,
    /// ACP or SDK: the client's prompt returns at the first idle.
    Client,
}

/// What a subagent that has not settled is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Child {
    Running,
    Idle,
    /// Idle with a parked message, on a host where such a child never settles.
    Parked,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProgramLimits {
    pub deadline_ms: u64,
    /// The most that a call's own `timeoutMs` can raise it to, where it can.
    pub max_ms: Option<u64>,
}

/// What the host's own parser says of a program.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Compiled {
    pub error: Option<CompileError>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CompileError {
    pub message: String,
    /// From 1.
    pub line: Option<usize>,
    /// From 0, in UTF-16 units unless `counts_cells`.
    pub column: Option<usize>,
    /// The column counts a terminal's cells, as a rendered caret does.
    #[serde(default)]
    pub counts_cells: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Feature {
    Jobs,
    Programs,
    Subagents,
    /// A registry of live agents, without which children from before the load are unknown.
    LiveAgents,
}

#[derive(Serialize)]
struct Question<'a> {
    ask: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    about: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
}

/// Facts from a host that answers a JSON question with JSON, or with `null`.
pub(crate) struct JsonFacts<'a>(pub &'a dyn Fn(&str) -> String);

impl JsonFacts<'_> {
    fn ask<T: DeserializeOwned>(&self, ask: &'static str, about: Option<&str>, id: Option<&str>) -> Option<T> {
        let answer = self.0(&serde_json::to_string(&Question { ask, about, id }).ok()?);
        tracing::debug!(ask, answer);
        serde_json::from_str(&answer).ok().flatten()
    }
}

impl Facts for JsonFacts<'_> {
    fn job(&self, agent: &str, id: &str) -> Option<Job> {
        self.ask("job", Some(agent), Some(id))
    }

    fn jobs(&self, agent: &str) -> Option<Vec<Job>> {
        self.ask("jobs", Some(agent), None)
    }

    fn session(&self, agent: &str) -> Option<Session> {
        self.ask("session", Some(agent), None)
    }

    fn inbox(&self, agent: &str) -> Option<Vec<Message>> {
        self.ask("inbox", Some(agent), None)
    }

    fn child(&self, agent: &str) -> Option<Child> {
        self.ask("child", Some(agent), None)
    }

    fn label(&self, agent: &str) -> Option<String> {
        self.ask("label", Some(agent), None)
    }

    fn program_limits(&self) -> Option<ProgramLimits> {
        self.ask("programLimits", None, None)
    }

    fn compile(&self, code: &str) -> Option<Compiled> {
        self.ask("compile", Some(code), None)
    }

    fn missing(&self) -> Option<Vec<Feature>> {
        self.ask("missing", None, None)
    }
}
