//! What the guard decided, for the status and for replay.

use serde::{Deserialize, Serialize, Serializer};

use crate::locale::Translated;
use crate::protocol::Action;
use crate::sentence::{Sentence, sentence};
use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Measure {
    Refuse,
    Shorten,
    Hint,
    EndTurn,
    Hold,
    Wake,
    Park,
    Lengthen,
    Move,
    Repeat,
    /// A goal is paused.
    Pause,
    PauseTurn,
}

impl Measure {
    /// Its name in JSON that others read, where a parked notice counts as held. Its rule tells it from a held turn.
    pub(crate) fn in_reports(self) -> Self {
        if self == Self::Park { Self::Hold } else { self }
    }
}

/// Why a rule acted. Each rule has its own, as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reason {
    /// Its name in JSON, which never changes.
    pub id: &'static str,
    pub words: Sentence,
    /// The measure that raises an alert when it is taken for this reason, and that alert.
    pub alert: Option<(Measure, Alert)>,
}

impl Reason {
    pub(crate) const fn alerts_on(self, measure: Measure, alert: Alert) -> Self {
        Self { alert: Some((measure, alert)), ..self }
    }
}

/// Why a session needs the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Alert {
    TurnStopped,
    GoalPaused,
    JobStalled,
    SubagentStalled,
    WakeParked,
}

pub(crate) const fn reason(id: &'static str, en: &'static str, zh: &'static str) -> Reason {
    Reason { id, words: sentence(en, zh), alert: None }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    /// The rule's name.
    pub rule: &'static str,
    pub measure: Measure,
    pub reason: Reason,
    /// Empty when it concerns no call.
    pub tool: String,
    pub target: String,
    /// False in observe mode, where it is only recorded.
    pub enforced: bool,
}

impl Decision {
    pub(crate) fn subject(&self) -> String {
        subject(&self.tool, &self.target)
    }
}

/// A tool and its target, on one line.
pub(crate) fn subject(tool: &str, target: &str) -> String {
    one_line(&format!("{} {target}", if target.starts_with(tool) { "" } else { tool }), 100)
}

/// The lists of a headless run's report, in the order in which they are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ReportList {
    StoppedTurns,
    RefusedLoops,
    FailedRequests,
    EarlierAnswers,
    AbandonedJobs,
}

/// Something that the caller of a headless run is told at its end, as JSON or as a line for a person.
#[derive(Clone, Debug)]
pub(crate) struct Reported {
    pub list: ReportList,
    pub json: serde_json::Value,
    pub line: String,
}

/// Everything that one event led to.
#[derive(Debug, Default)]
pub(crate) struct Response {
    pub actions: Vec<Action>,
    pub decisions: Vec<Decision>,
    pub reports: Vec<Reported>,
    /// The alerts about a stopped turn, each with its text. Other alerts follow from the decisions.
    pub alerts: Vec<(Alert, Translated)>,
    /// The event's call was refused, or in observe mode would have been.
    pub refuses_call: bool,
    /// That refusal was of a loop, and not of a call that cannot work as it is written.
    pub refuses_a_loop: bool,
}
