//! Adds up what a session spent, turn by turn.

use serde::Serialize;

use super::timeline::{Stretch, Timeline};
use super::{Finding, Found};
use crate::decision::{Decision, Measure};
use crate::rules::{exit_gate, run_code, wake_ledger};

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Figures {
    pub turns: u64,
    pub tool_calls: u64,
    pub tokens: u64,
    pub blocked_wait_ms: u64,
    /// The part of that time which lies in calls that the guard would have refused.
    pub refused_wait_ms: u64,
    /// Looks, no-ops and waits that the guard would have refused.
    pub loop_calls: u64,
    /// The tokens of the model requests that made them.
    pub loop_tokens: u64,
    pub turns_with_children_running: u64,
    pub notices_that_woke_no_one: u64,
}

impl Figures {
    pub(crate) fn add(&mut self, other: &Self) {
        for (sum, part) in [
            (&mut self.turns, other.turns),
            (&mut self.tool_calls, other.tool_calls),
            (&mut self.tokens, other.tokens),
            (&mut self.blocked_wait_ms, other.blocked_wait_ms),
            (&mut self.refused_wait_ms, other.refused_wait_ms),
            (&mut self.loop_calls, other.loop_calls),
            (&mut self.loop_tokens, other.loop_tokens),
            (&mut self.turns_with_children_running, other.turns_with_children_running),
            (&mut self.notices_that_woke_no_one, other.notices_that_woke_no_one),
        ] {
            *sum = sum.saturating_add(part);
        }
    }
}

/// A turn, with the idle time that follows it.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub number: u64,
    pub figures: Figures,
    pub timeline: Timeline,
    /// The first decision of each measure, with how many of that measure there were.
    pub decisions: Vec<(Decision, u64)>,
}

#[derive(Default)]
pub(super) struct Tally {
    /// Of the turns that are closed.
    pub figures: Figures,
    turn: Turn,
    /// Those of the latest request, until a loop is charged with them.
    request_tokens: u64,
    /// What the last record led to.
    pub found: Vec<Found>,
}

impl Tally {
    pub(super) fn turn_number(&self) -> u64 {
        self.turn.number
    }

    pub(super) fn open_turn(&mut self, number: Option<u64>) {
        let next = self.turn.number.saturating_add(1);
        self.close_turn();
        self.turn.number = number.unwrap_or(next);
        self.turn.figures.turns = 1;
    }

    pub(super) fn close_turn(&mut self) {
        self.figures.add(&self.turn.figures);
        let turn = std::mem::take(&mut self.turn);
        if !turn.decisions.is_empty() {
            self.found.push(Found::Turn(Box::new(turn)));
        }
    }

    pub(super) fn request(&mut self, tokens: u64) {
        self.request_tokens = tokens;
        self.turn.figures.add(&Figures { tokens, ..Figures::default() });
    }

    pub(super) fn call(&mut self) {
        self.turn.figures.tool_calls += 1;
    }

    pub(super) fn blocked(&mut self, ms: u64) {
        self.turn.figures.add(&Figures { blocked_wait_ms: ms, ..Figures::default() });
    }

    pub(super) fn call_ended(&mut self, call: Stretch) {
        if call.refused {
            let (refused_wait_ms, loop_tokens) = (call.waited_ms, std::mem::take(&mut self.request_tokens));
            self.turn.figures.add(&Figures { loop_calls: 1, loop_tokens, refused_wait_ms, ..Figures::default() });
        }
        self.turn.timeline.push(call);
    }

    /// Says whether the decision refuses a look, a no-op or a wait.
    pub(super) fn decided(&mut self, decision: Decision, call_id: Option<String>, time: Option<u64>) -> bool {
        let turn = &mut self.turn;
        let after_refusal = turn.decisions.iter().any(|(earlier, _)| refuses(earlier));
        let finding = Finding { after_refusal, ..Finding::new(&decision, call_id, turn.number, time) };
        self.found.push(Found::Finding(finding));
        match decision.reason {
            exit_gate::DESCENDANTS_RUNNING => turn.figures.turns_with_children_running += 1,
            wake_ledger::NOTICE_STRANDED => turn.figures.notices_that_woke_no_one += 1,
            _ => {}
        }
        let cuts_a_loop = refuses(&decision) && decision.reason != run_code::OUTLASTS_PROGRAM;
        match turn.decisions.iter_mut().find(|(first, _)| first.measure == decision.measure) {
            Some((_, count)) => *count += 1,
            None => turn.decisions.push((decision, 1)),
        }
        cuts_a_loop
    }
}

fn refuses(decision: &Decision) -> bool {
    matches!(decision.measure, Measure::Refuse | Measure::EndTurn)
}
