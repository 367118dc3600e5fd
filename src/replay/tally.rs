//! Adds up what a session spent, turn by turn.

use std::cmp::Reverse;
use std::ops::Range;

use super::figures::{Deeds, Figures};
use super::found::{Finding, Session, Turn, WORST_TURNS};
use super::timeline::{Activity, Mark, Span, Stretch};
use crate::decision::Decision;
use crate::protocol::Origin;
use crate::rules::{exit_gate, wake_ledger};

/// Far more than a real session has. The figures count the rest too.
const MAX_FINDINGS: usize = 20_000;
/// A call that returns sooner has not waited, and a turn that closes sooner after its reply was not held.
const NOTICEABLE_MS: u64 = 1000;

/// What a call is for. A request counts as the last of these that one of its calls has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Wait,
    Repeat,
    Work,
    Loop,
}

#[derive(Default)]
pub(super) struct Tally {
    /// All but the turn at hand.
    pub session: Session,
    turn: Turn,
    /// When that turn began, on the session's clock.
    turn_began_ms: u64,
    /// That turn is a round of a goal, and has had no work, wait or news so far.
    is_idle_round: bool,
    /// The present moment in epoch milliseconds, once the log has given a time.
    pub time: Option<u64>,
    request_tokens: u64,
    request_purpose: Option<Purpose>,
    /// What the guard's part of the system prompt adds to every request.
    pub section_tokens: Option<u64>,
    /// What the forecast adds now follows from a refused wait.
    pub blames_waits: bool,
    /// The live plugin has shown itself since the session was last loaded.
    pub is_guarded: bool,
}

impl Tally {
    pub(super) fn open_turn(&mut self, number: Option<u64>, now_ms: u64) {
        let next = self.turn.number.saturating_add(1);
        self.close_turn();
        (self.turn.number, self.turn_began_ms) = (number.unwrap_or(next), now_ms);
        (self.turn.figures.turns, self.turn.began_at) = (1, self.time);
        self.set_guarded(self.is_guarded);
    }

    pub(super) fn close_turn(&mut self) {
        self.close_request();
        let mut turn = std::mem::take(&mut self.turn);
        let figures = &mut turn.figures;
        if std::mem::take(&mut self.is_idle_round) {
            let (loop_requests, loop_tokens) = (figures.requests, figures.tokens);
            *figures = Figures { idle_rounds: 1, loop_requests, loop_tokens, wait_requests: 0, ..*figures };
        }
        if turn.was_guarded {
            // What the guard changed is in the log already.
            *figures = Figures { net_requests: 0, net_tokens: 0, net_requests_of_waits: 0, freed_ms: 0, ..*figures };
        }
        let session = &mut self.session;
        session.figures.add(*figures);
        if turn.was_guarded { &mut session.with_guard } else { &mut session.without_guard }.add(*figures);
        if !turn.decisions.is_empty() || turn.figures.guard_did != Deeds::default() {
            session.worst.push(turn);
            session.worst.sort_by_key(|turn| Reverse(turn.cost()));
            session.worst.truncate(WORST_TURNS);
        }
    }

    /// Drops all that has been counted. A turn that is open goes on.
    pub(super) fn start_over(&mut self, is_turn_open: bool, now_ms: u64) {
        let figures = Figures { turns: is_turn_open.into(), ..Figures::default() };
        self.turn = Turn { number: self.turn.number, began_at: self.time, figures, ..Turn::default() };
        (self.session, self.request_purpose, self.turn_began_ms) = (Session::default(), None, now_ms);
        self.set_guarded(self.is_guarded && is_turn_open);
    }

    pub(super) fn set_guarded(&mut self, is_guarded: bool) {
        self.is_guarded = is_guarded;
        self.turn.was_guarded |= is_guarded;
        self.session.guarded |= is_guarded;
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

    pub(super) fn delivered(&mut self, origin: Origin) {
        self.is_idle_round = (self.is_idle_round || origin == Origin::Goal) && !origin.is_news();
    }

    pub(super) fn request(&mut self, tokens: u64) {
        self.close_request();
        self.request_tokens = tokens;
        let net_tokens = self.section_tokens.unwrap_or_default() as i64;
        self.add(Figures { requests: 1, tokens, net_tokens, ..Figures::default() });
    }

    fn close_request(&mut self) {
        match self.request_purpose.take() {
            Some(Purpose::Wait) => self.turn.figures.wait_requests += 1,
            Some(Purpose::Loop) => {
                self.add(Figures { loop_requests: 1, loop_tokens: self.request_tokens, ..Figures::default() })
            }
            _ => {}
        }
    }

    /// The guarded run makes this many more requests than the recorded one, each as large as the latest.
    pub(super) fn forecast(&mut self, net_requests: i64) {
        let size = self.request_tokens.saturating_add(self.section_tokens.unwrap_or_default());
        let net_tokens = net_requests.saturating_mul(size.try_into().unwrap_or(i64::MAX));
        let net_requests_of_waits = if self.blames_waits { net_requests } else { 0 };
        self.add(Figures { net_requests, net_tokens, net_requests_of_waits, ..Figures::default() });
    }

    /// The turn stayed open for this time on the session's clock, although the model had ended it.
    pub(super) fn held(&mut self, time: Range<u64>) {
        let held_ms = time.end - time.start.max(self.turn_began_ms);
        if self.is_guarded && held_ms >= NOTICEABLE_MS {
            self.add(Figures { held_ms, ..Figures::default() });
            let span = Span { time, activity: Activity::Held, mark: Some(Mark::Held) };
            self.draw(Stretch { waited_ms: held_ms, ..Stretch::new("reply".to_owned(), span) });
        }
    }

    pub(super) fn call_ended(&mut self, call: Stretch, purpose: Purpose, is_refused: bool) {
        let blocked = purpose == Purpose::Wait && call.spans.iter().any(|span| span.length_ms() >= NOTICEABLE_MS);
        self.add(Figures { refused_wait_ms: if is_refused { call.waited_ms } else { 0 }, ..Figures::default() });
        self.request_purpose = self.request_purpose.max(Some(purpose));
        self.is_idle_round &= purpose != Purpose::Work && !blocked;
        self.turn.figures.loop_calls += u64::from(purpose == Purpose::Loop);
        self.draw(call);
    }

    /// Its span is on the session's clock.
    fn draw(&mut self, mut call: Stretch) {
        for Span { time, .. } in &mut call.spans {
            *time = time.start.saturating_sub(self.turn_began_ms)..time.end.saturating_sub(self.turn_began_ms);
        }
        self.turn.timeline.push(call);
    }

    pub(super) fn decided(&mut self, decision: Decision, call_id: Option<String>) {
        let turn = &mut self.turn;
        if self.session.findings.len() < MAX_FINDINGS {
            self.session.findings.push(Finding::new(&decision, call_id, turn, self.time));
        }
        match decision.reason {
            exit_gate::DESCENDANTS_RUNNING => turn.figures.turns_with_children_running = 1,
            wake_ledger::NOTICE_STRANDED => turn.figures.notices_that_woke_no_one += 1,
            _ => {}
        }
        let is_alike = |first: &Decision| (first.measure, first.reason) == (decision.measure, decision.reason);
        match turn.decisions.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, count)) => *count += 1,
            None => turn.decisions.push((decision, 1)),
        }
    }
}
