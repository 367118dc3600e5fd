//! What a host tells the guard.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::action::Ability;
use super::message::Message;
use crate::config::Mode;

/// Something that happened to one agent.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Event {
    /// What the host can do beyond the basic actions. It holds for every agent, so any id will do.
    Host { can: Vec<Ability> },
    /// The agent exists. A root agent without a past need not be announced.
    Seen(Seen),
    /// The model is about to call a tool, directly or from a program.
    Call(Call),
    /// A call that the guard asked to watch has ended.
    Result(CallResult),
    /// The results of these calls have left the model's context, by pruning or by a summary.
    Compacted { calls: Vec<String> },
    /// A message entered the inbox of an agent that was `idle`, or was not.
    Inserted {
        message: Message,
        #[serde(default)]
        idle: bool,
    },
    /// A message from this source reached the model.
    Delivered { source: String },
    /// The agent took a message from this source out of its inbox.
    Claimed { source: String },
    /// A turn is about to make its first request with these messages; the last one opened it.
    TurnOpening { messages: Vec<Message> },
    /// The agent is about to make a request with these new messages.
    Step { messages: Vec<Message> },
    /// The result of a `Read`, as the model would have been shown it.
    JobRead { job: String, text: String },
    /// The host has denied a call that the guard asked it to make, with `Read` or `Repeat`.
    OwnCallFailed {},
    /// This call's `Wait` has blocked until its `pause_after_ms`, and the host is able to read the job later.
    Pausable { call: String },
    /// The tool of a `Repeatable` call has given this result. The call ends with it, unless the answer is `Repeat`.
    Looked(CallResult),
    /// The request that `Intercept` asked about is about to be made.
    Request {},
    /// A request under `Screen` was dropped, because it `failed` or because its reply called no tool.
    Dropped { failed: bool },
    /// The turn with this number is about to close. The answer may be `Hold` or `Release`.
    Stopping { turn: u64 },
    /// The timer of a `Hold` has run out, or the agent's goal has changed.
    Timer {},
    /// The time that an `Alarm` named has come.
    Alarm {},
    /// The answer to `List`: `None` when no listing could be read.
    Listed { rows: Option<Vec<Listed>> },
    /// The person stopped a held turn.
    Stopped {},
    /// The person has been asked to approve one of the agent's calls, or, without `pending`, has decided.
    Approval { pending: bool },
    /// The host's timeout is about to kill this `Movable` call, unless the answer is `Move`.
    TimedOut { call: String },
    /// A `Move` has made this job.
    Moved { job: String },
    /// One of the agent's jobs has printed this text. Only needed for `wakeOnOutput`.
    Output {
        job: String,
        #[serde(default)]
        stream: String,
        text: String,
    },
    /// One of the agent's jobs has settled.
    JobSettled {},
    /// The agent has no turn open, and this is how its last one ended. Stop counts as such an end even when
    /// no turn was open.
    Idle {
        #[serde(default)]
        #[cfg_attr(test, ts(type = "string"))]
        turn_end: TurnEnd,
    },
    /// When the plugin loaded, the agent was idle after a turn that ran to its end.
    FoundIdle {},
    /// The agent's session was closed, and has been opened again with no turn since. `past` is its log from the
    /// last time that it was open, oldest first.
    Resumed { past: Vec<Past> },
    /// The agent is a subagent whose run has started, under this parent if that is known.
    ChildStarted { parent: Option<String> },
    /// The agent is a subagent whose run has settled, and its parent has been told.
    ChildEnded {},
    /// The plugin is about to unload, and may be loaded again.
    Unloading {},
    /// The plugin is about to unload, and no reload is under way. `Unloading` follows.
    Leaving {},
    /// What an earlier load asked the host to `Keep`, on the same clock.
    Kept { state: String },
    /// The agent has been disposed.
    Gone {},
    /// The person typed `/wait-guard` and this.
    Command { input: String },
    /// A client wants a `Strip` of the agent. It may be sent at any rate. Its only effect is that `Show` is left
    /// out for a session whose strip the person uses.
    Glance {},
    /// The person pressed the Stop button of this job in the strip. The guard answers with `Reply`.
    StopJob { job: String },
    /// The settings card has saved these values, which take the place of those in the config block. `earlier` has
    /// the ones that release 0.3.0 saved elsewhere. It holds for every agent, so any id will do.
    CardValues {
        #[cfg_attr(test, ts(type = "object"))]
        saved: Map<String, Value>,
        #[cfg_attr(test, ts(type = "object"))]
        earlier: Map<String, Value>,
    },
    /// The host is assembling the system prompt of an agent.
    Prompt {},
}

/// How an agent's last turn ended.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, PartialEq, Eq)]
#[serde(from = "String", rename_all = "camelCase")]
#[non_exhaustive]
pub enum TurnEnd {
    /// It ran to its end.
    Completed,
    /// It met an error, or the limit on tokens.
    #[serde(rename = "error")]
    Failed,
    /// Someone meant it to end, or the host gave a reason that is not known here.
    #[default]
    Stopped,
}

impl From<String> for TurnEnd {
    fn from(reason: String) -> Self {
        match &*reason {
            "completed" => Self::Completed,
            "error" | "max-tokens" => Self::Failed,
            _ => Self::Stopped,
        }
    }
}

/// An agent, and what its session's log says of the time before the plugin was loaded.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Seen {
    /// Set for a subagent only.
    pub parent: Option<String>,
    /// What followed `/wait-guard` earlier in this session, oldest first. It is enough for a host without branches.
    #[cfg_attr(test, ts(as = "Option<Vec<String>>"))]
    pub past_commands: Vec<String>,
    /// Every earlier use of `/wait-guard` or of the strip's mode switch, in any order.
    pub mode_changes: Vec<ModeChange>,
    /// When the session was created, on the clock of `mode_changes`.
    pub created_at: u64,
    /// For each turn since the person last wrote, the sources of the messages that it began with.
    pub past_openings: Vec<Vec<String>>,
}

impl Seen {
    /// The mode that the person last chose for this session, if they have chosen one.
    ///
    /// A branch takes the mode that its source had when it was made. A subagent takes nothing from its parent's
    /// past, because it follows the mode that its parent has now.
    pub(crate) fn chosen_mode(&self) -> Option<Mode> {
        let is_subagent = self.parent.is_some();
        let applies = |change: &&ModeChange| !change.is_inherited || (!is_subagent && change.time <= self.created_at);
        let mut changes: Vec<_> = self.mode_changes.iter().filter(applies).collect();
        changes.sort_by_key(|change| (!change.is_inherited, change.time));
        let inputs = self.past_commands.iter().chain(changes.iter().map(|change| &change.input));
        inputs.rev().find_map(|input| Mode::named(input))
    }
}

/// One use of `/wait-guard`, or of the strip's mode switch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ModeChange {
    /// What followed the command. Anything but a mode is ignored.
    pub input: String,
    /// In milliseconds since the epoch.
    pub time: u64,
    /// It was made in the session that this one was branched from or started by.
    pub is_inherited: bool,
}

/// An entry of a session's log: a result, a message, a note to the person, or a change of the goal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Past {
    /// The call that it is the result of, if it is a result.
    pub call: Option<Call>,
    /// Who it comes from, if it is a message.
    pub message: Option<Message>,
    /// It is the text of a `Show`.
    pub is_shown: Option<bool>,
    /// The goal's new phase, such as `active` or `paused`, if it is a change of the goal.
    pub goal_phase: Option<String>,
    /// Its text. A long one may be cut to its start and its end.
    pub text: String,
}

/// A tool call.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Call {
    /// Unique among the agent's calls.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// Raw, so that arguments too deep to parse spoil only their own call.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub arguments: Option<Box<RawValue>>,
    /// The id of the `run_code` call that made this one.
    pub program: Option<String>,
    /// Equal for the calls of one model request.
    pub step: Option<u64>,
    /// The model made other calls in the same request, before or after this one.
    pub has_siblings: Option<bool>,
}

impl Call {
    /// A call that the model makes directly.
    pub fn new(id: impl Into<String>, tool: impl Into<String>, arguments: &impl Serialize) -> Self {
        let arguments = serde_json::value::to_raw_value(arguments).ok();
        Self { id: id.into(), tool: tool.into(), arguments, ..Self::default() }
    }
}

/// How a call ended.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CallResult {
    /// The call's id.
    pub id: String,
    /// What the model is given.
    pub text: String,
    /// The host counts it as an error.
    pub is_error: bool,
    /// `text` is only the start of the result.
    pub clipped: bool,
    /// How long a wait really blocked, if that is less than the time since the call was made.
    pub waited_ms: Option<u64>,
}

impl CallResult {
    /// A whole result that is no error.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), text: text.into(), ..Self::default() }
    }
}

/// A row of the host's listing of descendants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[non_exhaustive]
pub struct Listed {
    /// The subagent's id.
    pub id: String,
    /// Its name.
    pub label: Option<String>,
    /// It has a turn open.
    #[serde(default)]
    pub running: bool,
}
