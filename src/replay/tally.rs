//! Adds up what a session spent, turn by turn.

use super::figures::{Deeds, Figures};
use super::found::{Finding, Found, Turn};
use super::timeline::{Span, Stretch};
use crate::decision::Decision;
use crate::rules::{exit_gate, wake_ledger};

#[derive(Default)]
pub(super) struct Tally {
    /// Of the turns that are closed.
    pub figures: Figures,
    turn: Turn,
    /// On the session's clock.
    turn_began_ms: u64,
    /// The present moment in epoch milliseconds, once the log has given a time.
    pub time: Option<u64>,
    /// The tokens of the latest request, until a loop is charged with it.
    request_tokens: Option<u64>,
    /// Whether the latest request has only waited on jobs or looked at them, once it has made a call.
    only_waits: Option<bool>,
    /// What the forecast adds now follows from a refused wait.
    pub blames_waits: bool,
    /// The live plugin has shown itself since the session was last loaded.
    pub is_guarded: bool,
    pub was_guarded: bool,
    /// What the last record led to.
    pub found: Vec<Found>,
}

impl Tally {
    pub(super) fn open_turn(&mut self, number: Option<u64>, now_ms: u64) {
        let next = self.turn.number.saturating_add(1);
        self.close_turn();
        (self.turn.number, self.turn_began_ms) = (number.unwrap_or(next), now_ms);
        self.turn.figures.turns = 1;
        self.set_guarded(self.is_guarded);
    }

    pub(super) fn close_turn(&mut self) {
        self.close_request();
        let mut turn = std::mem::take(&mut self.turn);
        if turn.was_guarded {
            // What the guard changed is in the log already.
            turn.figures = Figures { net_requests: 0, net_requests_of_waits: 0, freed_ms: 0, ..turn.figures };
        }
        self.figures.add(turn.figures);
        if !turn.decisions.is_empty() {
            self.found.push(Found::Turn(Box::new(turn)));
        }
    }

    /// Drops all that has been counted. A turn that is open goes on.
    pub(super) fn start_over(&mut self, is_turn_open: bool, now_ms: u64) {
        let figures = Figures { turns: is_turn_open.into(), ..Figures::default() };
        self.turn = Turn { number: self.turn.number, figures, ..Turn::default() };
        (self.figures, self.was_guarded, self.turn_began_ms) = (Figures::default(), false, now_ms);
        (self.request_tokens, self.only_waits) = (None, None);
        self.set_guarded(self.is_guarded && is_turn_open);
    }

    pub(super) fn set_guarded(&mut self, is_guarded: bool) {
        self.is_guarded = is_guarded;
        self.turn.was_guarded |= is_guarded;
        self.was_guarded |= is_guarded;
    }

    pub(super) fn add(&mut self, figures: Figures) {
        self.turn.figures.add(figures);
    }

    pub(super) fn guard_did(&mut self, guard_did: Deeds) {
        if guard_did != Deeds::default() {
            self.set_guarded(true);
            // One turn may be stopped at several calls of a step.
            let stopped_turns = guard_did.stopped_turns.saturating_sub(self.turn.figures.guard_did.stopped_turns);
            self.add(Figures { guard_did: Deeds { stopped_turns, ..guard_did }, ..Figures::default() });
        }
    }

    pub(super) fn request(&mut self, tokens: u64) {
        self.close_request();
        self.request_tokens = Some(tokens);
        self.add(Figures { requests: 1, tokens, ..Figures::default() });
    }

    fn close_request(&mut self) {
        self.turn.figures.wait_requests += u64::from(self.only_waits.take() == Some(true));
    }

    /// The guarded run makes this many more requests than the recorded one.
    pub(super) fn forecast(&mut self, net_requests: i64) {
        let net_requests_of_waits = if self.blames_waits { net_requests } else { 0 };
        self.add(Figures { net_requests, net_requests_of_waits, ..Figures::default() });
    }

    /// Its span is on the session's clock.
    pub(super) fn call_ended(&mut self, mut call: Stretch, is_about_jobs: bool) {
        *self.only_waits.get_or_insert(true) &= is_about_jobs && !call.refused;
        if call.refused {
            let tokens = self.request_tokens.take();
            let (loop_requests, loop_tokens) = (tokens.is_some().into(), tokens.unwrap_or_default());
            let refused_wait_ms = call.waited_ms;
            self.add(Figures { loop_calls: 1, loop_requests, loop_tokens, refused_wait_ms, ..Figures::default() });
        }
        for Span { time, .. } in &mut call.spans {
            *time = time.start.saturating_sub(self.turn_began_ms)..time.end.saturating_sub(self.turn_began_ms);
        }
        self.turn.timeline.push(call);
    }

    pub(super) fn decided(&mut self, decision: Decision, call_id: Option<String>) {
        let turn = &mut self.turn;
        self.found.push(Found::Finding(Finding::new(&decision, call_id, turn, self.time)));
        match decision.reason {
            exit_gate::DESCENDANTS_RUNNING => turn.figures.turns_with_children_running += 1,
            wake_ledger::NOTICE_STRANDED => turn.figures.notices_that_woke_no_one += 1,
            _ => {}
        }
        match turn
            .decisions
            .iter_mut()
            .find(|(first, _)| (first.measure, first.reason) == (decision.measure, decision.reason))
        {
            Some((_, count)) => *count += 1,
            None => turn.decisions.push((decision, 1)),
        }
    }
}
