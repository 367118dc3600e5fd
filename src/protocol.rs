//! Events in, actions out. `docs/embedding.md` gives the JSON form of each.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Something that happened to one agent.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    /// The agent exists. A root agent without a past need not be announced.
    Seen(Seen),
    /// The model is about to call a tool, directly or from a program.
    Call(Call),
    /// A call that the guard asked to watch has ended.
    Result(CallResult),
    /// A message entered the agent's inbox.
    Inserted {
        message: Message,
        #[serde(default)]
        idle: bool,
    },
    /// A message reached the model.
    Delivered { source: String },
    /// The agent took a message out of its inbox.
    Claimed { source: String },
    /// A turn is about to make its first request with these messages; the last one opened it.
    TurnOpening { messages: Vec<Message> },
    /// The agent's turn would close now.
    Stopping { turn: u64 },
    /// The time that a `Hold` named has come.
    Timer {},
    /// The answer to `List`: `None` when no listing could be read.
    Listed { rows: Option<Vec<Listed>> },
    /// The person stopped a held turn.
    Stopped {},
    /// One of the agent's jobs has settled.
    JobSettled {},
    /// The agent has no turn open.
    Idle {
        #[serde(default)]
        turn_end: TurnEnd,
    },
    /// When the plugin loaded, the agent was idle after a turn that ran to its end.
    FoundIdle {},
    /// The agent is a subagent whose run has started.
    ChildStarted { parent: Option<String> },
    /// The agent is a subagent whose run has settled, and its parent has been told.
    ChildEnded {},
    /// The agent has been disposed.
    Gone {},
    /// The person typed `/wait-guard` and this.
    Command { input: String },
    /// The host is assembling the system prompt of an agent that can delegate.
    Prompt {},
}

/// How an agent's last turn ended.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(from = "String")]
pub(crate) enum TurnEnd {
    Completed,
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

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Seen {
    /// Set for a subagent only.
    pub parent: Option<String>,
    /// What followed `/wait-guard` earlier in this session, oldest first.
    pub past_commands: Vec<String>,
    /// For each turn since the person last wrote, the sources of the messages that it began with.
    pub past_openings: Vec<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Call {
    pub id: String,
    pub tool: String,
    /// Raw, so that arguments too deep to parse spoil only their own call.
    pub arguments: Option<Box<RawValue>>,
    /// The id of the `run_code` call that made this one.
    pub program: Option<String>,
    /// Equal for the calls of one model request.
    pub step: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CallResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
    /// `text` is only the start of the result.
    pub clipped: bool,
    /// How long a wait really took, where that is less than the time since its call.
    pub waited_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Message {
    pub id: String,
    /// The source's kind, or the plugin's name where the kind is `plugin`.
    pub source: String,
    /// It waits for a turn of its own, not for the next step.
    pub next_turn: bool,
    /// The subagent that it comes from.
    pub sender: Option<String>,
    pub summary: Option<String>,
}

impl Message {
    pub(crate) fn origin(&self) -> Origin {
        Origin::of(&self.source)
    }
}

/// Who a message comes from, whichever word the host uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Person,
    Agent,
    Settlement,
    Job,
    Plugin,
}

impl Origin {
    pub(crate) fn of(source: &str) -> Self {
        match source {
            "user" => Self::Person,
            "agent-message" | "subagent-report" | "coordinator" => Self::Agent,
            "subagent-settled" => Self::Settlement,
            "tool-jobs" => Self::Job,
            _ => Self::Plugin,
        }
    }

    /// Plugins add reminders and context at any step; everything else brings news.
    pub(crate) fn is_news(self) -> bool {
        self != Self::Plugin
    }
}

/// A row of the host's listing of descendants.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Listed {
    pub id: String,
    pub label: Option<String>,
    #[serde(default)]
    pub running: bool,
}

/// What the host is to do. Without an `agent`, it concerns the event's own call or agent.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Action {
    /// Send the call's result, with at most this much of its text.
    Watch { max_chars: usize },
    /// Deny the call.
    Refuse { text: String },
    /// Give the call this text as a successful result, and conclude the turn with it.
    EndTurn { text: String },
    /// Stop the program that made this call.
    CutProgram,
    /// Cancel the turn and keep the inbox.
    CancelTurn,
    /// Wait on the job for at most this long, in a way that `EndWaits` can interrupt.
    Wait { ms: u64 },
    /// End the agent's waits now, with their normal results.
    EndWaits,
    /// Add this text to the result.
    Hint { text: String },
    /// Keep the turn open until `Release`, and send `Timer` after `timer_ms`.
    Hold { agent: String, timer_ms: Option<u64> },
    /// List the held agent's descendants and send `Listed`.
    List { agent: String },
    /// Let the turn go on, with this message in its next step.
    Release { agent: String, message: Option<Notice> },
    /// Queue this pending message as a turn, which wakes the agent.
    Wake { message: String },
    /// Put the opening messages back in the inbox and make no request.
    Park,
    /// Show this to the person in that agent's session, without a model request.
    Show { agent: String, text: String },
    /// Answer the command.
    Reply { ok: bool, text: String },
    /// Put this in the system prompt.
    Section { text: String },
    /// Print this line on stderr, unless it has been printed before.
    Warn { text: String },
}

/// A message for the model.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Notice {
    pub text: String,
    pub summary: String,
}
