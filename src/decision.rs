//! What the rules decided, for the status and for replay.

use serde::Serialize;

use crate::protocol::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    WaitBudget,
    ProbeBreaker,
    RunCode,
    ExitGate,
    WakeLedger,
}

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    WaitTooLong,
    JobTooOld,
    BudgetSpent,
    PersonWaiting,
    DisguisedWait,
    OverBudget,
    Unchanged,
    NoOp,
    Polling,
    BusyLoop,
    StatusRun,
    ShortWaits,
    OutlastsProgram,
    SlowProgram,
    ProgramDeadline,
    ParseFailure,
    DescendantsRunning,
    Silence,
    OnlyProgress,
    JobWouldDie,
    NoticeStranded,
    CapSpent,
}

impl Reason {
    pub(crate) fn rule(self) -> Rule {
        use Reason::*;
        match self {
            WaitTooLong | JobTooOld | BudgetSpent | PersonWaiting | DisguisedWait | OverBudget => Rule::WaitBudget,
            Unchanged | NoOp | Polling | BusyLoop | StatusRun | ShortWaits => Rule::ProbeBreaker,
            OutlastsProgram | SlowProgram | ProgramDeadline | ParseFailure => Rule::RunCode,
            DescendantsRunning | Silence | OnlyProgress | JobWouldDie => Rule::ExitGate,
            NoticeStranded | CapSpent => Rule::WakeLedger,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub measure: Measure,
    pub reason: Reason,
    /// Empty when it concerns no call.
    pub tool: String,
    pub target: String,
    /// False in observe mode, where it is only recorded.
    pub enforced: bool,
}

impl Decision {
    /// The tool and its target, on one line.
    pub(crate) fn subject(&self) -> String {
        let repeats_tool = self.target.starts_with(&self.tool);
        crate::text::one_line(&format!("{} {}", if repeats_tool { "" } else { &self.tool }, self.target), 100)
    }
}

/// A rule's objection to a call, or its remark on a result.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub reason: Reason,
    pub target: String,
    pub text: String,
}

/// Everything that one event led to.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub actions: Vec<Action>,
    pub decisions: Vec<Decision>,
    /// Whether decisions about the agent at hand are carried out.
    pub enforcing: bool,
}

impl Outcome {
    pub(crate) fn record(&mut self, measure: Measure, reason: Reason, tool: &str, target: &str) {
        tracing::debug!(?measure, ?reason, tool, on = target, enforced = self.enforcing);
        let (tool, target) = (tool.to_owned(), target.to_owned());
        self.decisions.push(Decision { measure, reason, tool, target, enforced: self.enforcing });
    }

    /// Adds an action that observe mode leaves out.
    pub(crate) fn enforce(&mut self, action: Action) {
        if self.enforcing {
            self.actions.push(action);
        }
    }
}
