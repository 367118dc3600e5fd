//! A message in an agent's inbox, and who it comes from.

use serde::{Deserialize, Serialize};

/// A message in an agent's inbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Message {
    /// Unique in its session.
    pub id: String,
    /// The source's kind, or the plugin's name where the kind is `plugin`.
    pub source: String,
    /// It waits for a turn of its own, not for the next step.
    pub next_turn: bool,
    /// The subagent that it comes from.
    pub sender: Option<String>,
    /// What a client shows of it.
    pub summary: Option<String>,
    /// The start of its text.
    pub text: String,
}

impl Message {
    /// A message for the next step.
    pub fn new(id: impl Into<String>, source: impl Into<String>) -> Self {
        Self { id: id.into(), source: source.into(), ..Self::default() }
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin::of(&self.source)
    }

    /// The subagent whose end this message reports, if it reports one.
    pub(crate) fn settled_subagent(&self) -> Option<&str> {
        self.sender.as_deref().filter(|_| self.origin() == Origin::Settlement)
    }
}

/// Who a message comes from, whichever word the host uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Person,
    /// A parent, a subagent or a teammate.
    Agent,
    /// The host's notice that a subagent has ended.
    Settlement,
    /// The host's notice that a job has ended.
    Job,
    /// A new round of an active goal.
    Goal,
    /// This plugin.
    Guard,
    Plugin,
}

impl Origin {
    /// A typed message, a late answer to a question, and a message from an outside chat.
    pub(crate) const PERSON_SOURCES: [&str; 3] = ["user", "user-question-reply", "im"];

    pub(crate) fn of(source: &str) -> Self {
        match source {
            _ if Self::PERSON_SOURCES.contains(&source) => Self::Person,
            "agent-message" | "subagent-report" | "coordinator" => Self::Agent,
            "subagent-settled" => Self::Settlement,
            "tool-jobs" => Self::Job,
            "goal" => Self::Goal,
            "wait-guard" => Self::Guard,
            _ => Self::Plugin,
        }
    }

    /// Whether such a message may change what the agent should do. Plugins add reminders and context at any step,
    /// and a goal's round only restates the task, so those are no news.
    pub(crate) fn is_news(self) -> bool {
        matches!(self, Self::Person | Self::Agent | Self::Settlement | Self::Job)
    }
}
