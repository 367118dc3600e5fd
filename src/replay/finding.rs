//! One thing that the guard would have done.

use serde::Serialize;

use crate::decision::{Decision, Measure, Reason};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Finding {
    /// The model's own call, also where a program made the call in question.
    pub call_id: Option<String>,
    pub rule: &'static str,
    pub action: Measure,
    pub reason: Reason,
    pub turn: u64,
    pub time: Option<u64>,
    pub subject: String,
    /// Its turn has had a refusal, after which a guarded model would have acted otherwise.
    pub after_refusal: bool,
}

impl Finding {
    pub(super) fn new(decision: &Decision, call_id: Option<String>, turn: u64, time: Option<u64>) -> Self {
        // A parked notice is held back. Its rule tells it from a held turn.
        let action = if decision.measure == Measure::Park { Measure::Hold } else { decision.measure };
        let (reason, subject) = (decision.reason, decision.subject());
        Self { call_id, rule: decision.rule, action, reason, turn, time, subject, after_refusal: false }
    }
}
