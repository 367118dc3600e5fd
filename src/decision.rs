//! What the guard decided, for the status and for replay.

use serde::{Deserialize, Serialize};

use crate::locale::Translated;
use crate::protocol::Action;
use crate::sentence::{Sentence, sentence};
use crate::text::one_line;

/// A kind of thing that the guard does. The status lists its totals in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Measure {
    /// A call is denied.
    Refuse,
    /// A wait gets less time than the model asked for.
    Shorten,
    /// The model is given advice.
    Hint,
    /// A turn is stopped, because the model ignored refusals.
    EndTurn,
    /// A turn is kept open.
    Hold,
    /// An agent is made to go on.
    Wake,
    /// A job's notice is kept for the person's next message.
    Park,
    /// A wait gets more time than the model asked for.
    Lengthen,
    /// A running call becomes a job.
    Move,
    /// The guard runs a status query again for the model.
    Repeat,
    /// A goal is paused.
    Pause,
    /// A turn is ended at a wait, and continued when the wait is over.
    PauseTurn,
}

impl Measure {
    /// The measure as the decision log and replay's JSON name it. They have no word for a parked notice, and call it
    /// `hold`. A reader tells it from a held turn by the name of its rule.
    pub(crate) fn in_reports(self) -> Self {
        if self == Self::Park { Self::Hold } else { self }
    }
}

/// Why a rule acted. Each rule has its own, as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub(crate) struct Reason {
    /// Its name in JSON, which never changes.
    pub id: &'static str,
    #[serde(skip)]
    pub words: Sentence,
    /// The measure that raises an alert when it is taken for this reason, and that alert.
    #[serde(skip)]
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

/// One measure that a rule took, or in observe mode would have taken.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    /// The rule's name.
    pub rule: &'static str,
    pub measure: Measure,
    pub reason: Reason,
    /// Empty when it concerns no call.
    pub tool: String,
    /// What it was about, such as a command or the id of a job.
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
    /// Set if the event's call was refused, or in observe mode would have been.
    pub refused_as: Option<RefusedAs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RefusedAs {
    Loop,
    /// The call cannot work as it is written, or not at this time.
    Unworkable,
}
