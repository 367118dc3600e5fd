//! What a replay finds. Each is passed on at once, so that nothing piles up.

use serde::Serialize;

use super::figures::Figures;
use super::timeline::Timeline;
use crate::decision::{Decision, Measure, Reason};
use crate::rules::{foreground, run_code};

pub(crate) enum Found {
    /// The id in a header that can be read. Nothing is found before this.
    Session(String),
    Finding(Finding),
    /// A turn in which the guard would have acted.
    Turn(Box<Turn>),
    Clue(Clue),
}

/// One thing that the guard would have done.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Finding {
    /// The model's own call, also where a program made the call in question.
    call_id: Option<String>,
    rule: &'static str,
    action: Measure,
    reason: Reason,
    turn: u64,
    time: Option<u64>,
    subject: String,
    /// Its turn has had a refusal, after which a guarded model would have acted otherwise.
    after_refusal: bool,
}

impl Finding {
    pub(super) fn new(decision: &Decision, call_id: Option<String>, turn: &Turn, time: Option<u64>) -> Self {
        // A parked notice is held back. Its rule tells it from a held turn.
        let action = if decision.measure == Measure::Park { Measure::Hold } else { decision.measure };
        let after_refusal = turn.decisions.iter().any(|(earlier, _)| refuses(earlier));
        let (rule, reason, subject) = (decision.rule, decision.reason, decision.subject());
        Self { call_id, rule, action, reason, turn: turn.number, time, subject, after_refusal }
    }
}

fn refuses(decision: &Decision) -> bool {
    matches!(decision.measure, Measure::Refuse | Measure::EndTurn)
}

/// The other refusals are of a call that cannot work as it stands.
pub(super) fn cuts_a_loop(decision: &Decision) -> bool {
    refuses(decision) && ![run_code::OUTLASTS_PROGRAM, foreground::WOULD_OVERTAKE].contains(&decision.reason)
}

/// A turn, with the idle time that follows it.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub number: u64,
    /// The live plugin was acting, so its decisions are no forecast.
    pub was_guarded: bool,
    pub figures: Figures,
    pub timeline: Timeline,
    /// The first decision of each measure, with how many of that measure there were.
    pub decisions: Vec<(Decision, u64)>,
}

/// A sign that a setting would suit these sessions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Clue {
    /// The command of a job that the agent would have been told to wait for, and that never ended by itself.
    Endless(String),
    /// A tool whose repeated call would have been refused, and which went on to give a new result.
    RewardsRepeats(String),
}
