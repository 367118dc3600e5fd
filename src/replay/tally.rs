//! Adds up what a session spent, turn by turn.

use std::cmp::Reverse;
use std::ops::Range;

use super::figures::{Figures, Interventions};
use super::presence::{Evidence, Presence};
use super::session_report::{Finding, Session, Turn, WORST_TURNS};
use super::timeline::{Activity, CallGroup, Mark, Span};
use crate::config::file::Remark;
use crate::decision::Decision;
use crate::protocol::Origin;
use crate::rules::{exit_gate, wake_ledger};
use crate::sentence::{Sentence, sentence};

/// Far more than a real session has.
const MAX_FINDINGS: usize = 20_000;
const FINDINGS_CUT_SHORT: Sentence = sentence(
    "the list of findings stops at {listed}, and leaves out {left} more; the figures count them all",
    "发现列表只列出前 {listed} 条，另有 {left} 条未列出；各项数字仍包含全部发现",
);
/// A call that returns sooner has not waited, and a turn that closes sooner after its reply was not held.
const NOTICEABLE_MS: u64 = 1000;

/// What a call is for. A request with several calls counts as whichever of their purposes comes last in this list.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Wait,
    /// It brings nothing new, and the guard lets it run.
    Repeat,
    #[default]
    Work,
    Loop,
}

#[derive(Default)]
pub(super) struct Tally {
    /// The totals of the turns that have been closed.
    pub session: Session,
    pub evidence: Evidence,
    /// The present moment in epoch milliseconds, once the log has given a time.
    pub time: Option<u64>,
    /// What the guard's section of the system prompt would add to every request.
    pub section_tokens: Option<u64>,
    turn: Turn,
    /// When the current turn began, on the session's clock.
    turn_began_ms: u64,
    /// The current turn is a round of a goal, and has had no work, wait or news so far.
    pub is_idle_round: bool,
    request_tokens: u64,
    request_purpose: Option<Purpose>,
    unlisted_findings: u64,
}

impl Tally {
    /// Whether the live plugin is acting at this point of the log.
    pub(super) fn is_guarded(&self) -> bool {
        self.evidence.presence == Presence::On
    }

    pub(super) fn open_turn(&mut self, number: Option<u64>, now_ms: u64) {
        let number = number.unwrap_or(self.turn.number.saturating_add(1));
        self.close_turn();
        self.begin_counting(number, 1, now_ms);
    }

    /// Drops all that has been counted. A turn that is open goes on.
    pub(super) fn start_over(&mut self, is_turn_open: bool, now_ms: u64) {
        (self.session, self.request_purpose, self.unlisted_findings) = Default::default();
        self.begin_counting(self.turn.number, is_turn_open.into(), now_ms);
    }

    fn begin_counting(&mut self, number: u64, turns: u64, now_ms: u64) {
        let figures = Figures { turns, ..Figures::default() };
        self.turn = Turn { number, began_at: self.time, guard: self.evidence.presence, figures, ..Turn::default() };
        self.turn_began_ms = now_ms;
    }

    fn close_turn(&mut self) {
        self.close_request();
        let mut turn = std::mem::take(&mut self.turn);
        let (figures, session) = (&mut turn.figures, &mut self.session);
        if std::mem::take(&mut self.is_idle_round) {
            let (loop_requests, loop_tokens) = (figures.requests, figures.tokens);
            *figures = Figures { idle_rounds: 1, loop_requests, loop_tokens, wait_requests: 0, ..*figures };
        }
        if turn.guard == Presence::On {
            // The log shows what the guard really did, so the forecast for this turn is dropped.
            (figures.net_requests, figures.net_tokens, figures.freed_ms) = (0, 0, 0);
            (figures.turns_with_children_running, figures.notices_that_woke_no_one) = (0, 0);
            turn.decisions.clear();
            session.with_guard.add(*figures);
            session.guarded |= figures.turns + figures.requests > 0;
        } else {
            figures.turns_without_evidence = if turn.guard == Presence::Unknown { figures.turns } else { 0 };
            session.without_guard.add(*figures);
        }
        session.figures.add(*figures);
        if !turn.decisions.is_empty() || !turn.figures.guard_did.is_empty() {
            session.worst.push(turn);
            session.worst.sort_by_key(|turn| Reverse(turn.cost()));
            session.worst.truncate(WORST_TURNS);
        }
    }

    pub(super) fn finish(mut self) -> Session {
        self.close_turn();
        let cut_short = Remark::new(FINDINGS_CUT_SHORT).with("listed", MAX_FINDINGS);
        let warning = (self.unlisted_findings > 0).then(|| cut_short.with("left", self.unlisted_findings));
        Session { warnings: Vec::from_iter(warning), presence_changes: self.evidence.into_changes(), ..self.session }
    }

    pub(super) fn add(&mut self, figures: Figures) {
        self.turn.figures.add(figures);
    }

    pub(super) fn guard_did(&mut self, guard_did: Interventions) {
        if !guard_did.is_empty() {
            self.evidence.set(Presence::On);
            self.turn.guard = Presence::On;
            // Several results of one turn may say that it is stopped.
            let stopped_turns = guard_did.stopped_turns.saturating_sub(self.turn.figures.guard_did.stopped_turns);
            self.add(Figures { guard_did: Interventions { stopped_turns, ..guard_did }, ..Figures::default() });
        }
    }

    pub(super) fn delivered(&mut self, origin: Origin) {
        self.is_idle_round = (self.is_idle_round || origin == Origin::Goal) && !origin.is_news();
    }

    pub(super) fn request(&mut self, tokens: u64) {
        self.close_request();
        // A changed system prompt is logged only after its turn has opened. So what is known of the guard at the turn's
        // first request replaces what was known at its start.
        let is_first = self.turn.figures.requests == 0 && self.turn.figures.guard_did.is_empty();
        self.turn.guard = if is_first { self.evidence.presence } else { self.turn.guard.max(self.evidence.presence) };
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

    /// The guarded run makes this many more requests than the recorded one, or fewer if the number is negative. Each
    /// is taken to be as large as the latest recorded request.
    pub(super) fn add_net_requests(&mut self, net_requests: i64) {
        let size = self.request_tokens.saturating_add(self.section_tokens.unwrap_or_default());
        let net_tokens = net_requests.saturating_mul(size.try_into().unwrap_or(i64::MAX));
        self.add(Figures { net_requests, net_tokens, ..Figures::default() });
    }

    /// The turn stayed open for this time on the session's clock, although the model had ended it.
    pub(super) fn held(&mut self, time: Range<u64>) {
        let held_ms = time.end - time.start.max(self.turn_began_ms);
        if self.is_guarded() && held_ms >= NOTICEABLE_MS {
            self.add(Figures { held_ms, ..Figures::default() });
            self.guard_did(Interventions { holds: 1, ..Interventions::default() });
            let span = Span { time, activity: Activity::Held, mark: Some(Mark::Held) };
            self.add_to_timeline(CallGroup { waited_ms: held_ms, ..CallGroup::new("reply".to_owned(), span) });
        }
    }

    pub(super) fn call_ended(&mut self, call: CallGroup, purpose: Purpose) {
        let has_waited = purpose == Purpose::Wait && call.spans.iter().any(|span| span.length_ms() >= NOTICEABLE_MS);
        let is_avoided =
            matches!(call.mark, Some(Mark::Refused | Mark::WouldRefuse | Mark::WouldPause | Mark::WouldSkip));
        self.add(Figures { refused_wait_ms: if is_avoided { call.waited_ms } else { 0 }, ..Figures::default() });
        self.request_purpose = self.request_purpose.max(Some(purpose));
        self.is_idle_round &= purpose != Purpose::Work && !has_waited;
        self.turn.figures.loop_calls += u64::from(purpose == Purpose::Loop);
        self.add_to_timeline(call);
    }

    /// Adds a call to the timeline, whose times count from the start of the turn and not of the session.
    fn add_to_timeline(&mut self, mut call: CallGroup) {
        for Span { time, .. } in &mut call.spans {
            *time = time.start.saturating_sub(self.turn_began_ms)..time.end.saturating_sub(self.turn_began_ms);
        }
        self.turn.timeline.push(call);
    }

    pub(super) fn decided(&mut self, decision: Decision, call_id: Option<String>) {
        let turn = &mut self.turn;
        if self.session.findings.len() < MAX_FINDINGS {
            self.session.findings.push(Finding::new(&decision, call_id, turn, self.time));
        } else {
            self.unlisted_findings += 1;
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
