//! What the replay of one session finds.

use std::collections::BTreeSet;

use serde::Serialize;

use super::figures::Figures;
use super::presence::{Presence, PresenceChange};
use super::timeline::Timeline;
use crate::config::file::Remark;
use crate::decision::{Decision, Measure, Reason};
use crate::protocol::SessionKind;

/// How many of the worst turns a report shows.
pub(crate) const WORST_TURNS: usize = 5;
/// Turns are ranked by how much of a person's time they cost. A needless request counts as this much time.
const REQUEST_COST_MS: u64 = 5_000;
/// A subagent or a finished job that the agent left unattended counts as this much time.
const STALL_COST_MS: u64 = 60_000;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub id: String,
    pub title: Option<String>,
    pub cwd: Option<String>,
    /// The times of the first and the last event that were counted, in epoch milliseconds.
    pub period: Option<(u64, u64)>,
    pub format: u64,
    /// The kind of session that the rules took it for.
    pub kind: SessionKind,
    /// False when its events have no times, so that every duration is 0.
    pub timed: bool,
    /// Some of its turns were recorded with the plugin acting.
    pub guarded: bool,
    #[serde(flatten)]
    pub figures: Figures,
    pub with_guard: Figures,
    pub without_guard: Figures,
    pub findings: Vec<Finding>,
    /// The worst of the turns in which the guard acted, or would have.
    #[serde(skip)]
    pub worst: Vec<Turn>,
    /// The tools whose repeated call would have been refused, and which went on to give a new result.
    #[serde(skip)]
    pub tools_worth_repeating: BTreeSet<String>,
    /// When the live plugin began and ceased to act, which holds for the session's subagents too.
    #[serde(skip)]
    pub presence_changes: Vec<PresenceChange>,
    /// What was left out of the log.
    #[serde(skip)]
    pub warnings: Vec<Remark>,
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
    /// An earlier call of its turn would have been refused. A real model might have changed course then, so this
    /// finding is less certain.
    after_refusal: bool,
}

impl Finding {
    pub(super) fn new(decision: &Decision, call_id: Option<String>, turn: &Turn, time: Option<u64>) -> Self {
        let after_refusal =
            turn.decisions.iter().any(|(earlier, _)| matches!(earlier.measure, Measure::Refuse | Measure::EndTurn));
        let (rule, action, reason) = (decision.rule, decision.measure.in_reports(), decision.reason);
        Self { call_id, rule, action, reason, turn: turn.number, time, subject: decision.subject(), after_refusal }
    }
}

/// A turn, with the idle time that follows it.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub number: u64,
    /// In epoch milliseconds.
    pub began_at: Option<u64>,
    pub guard: Presence,
    pub figures: Figures,
    pub timeline: Timeline,
    /// What the guard would have done: the first decision of each measure and reason, and how many there were.
    pub decisions: Vec<(Decision, u64)>,
}

impl Turn {
    pub(crate) fn cost(&self) -> u64 {
        let Figures { blocked_wait_ms, freed_ms, held_ms, loop_requests, .. } = self.figures;
        let stalls = self.figures.turns_with_children_running + self.figures.notices_that_woke_no_one;
        let waited_ms = blocked_wait_ms.max(freed_ms).max(held_ms);
        waited_ms.saturating_add(loop_requests * REQUEST_COST_MS + stalls * STALL_COST_MS)
    }
}
