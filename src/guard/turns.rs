//! Takes messages and the ends of turns through the exit gate and the wake ledger, and keeps the
//! breaker from fighting either.

use super::{Desk, checkpoint};
use crate::config::Mode;
use crate::decision::{Measure, Reason, Rule};
use crate::protocol::{Action, Listed, Message, Origin};
use crate::rules::exit_gate::Attempt;
use crate::rules::probe_breaker::Strike;
use crate::text::{model, person};

/// A turn that the breaker has asked the host to conclude.
#[derive(Debug)]
pub(super) struct Ending {
    pub step: u64,
    pub reason: Reason,
    pub target: String,
}

/// How the guard stopped a turn. After either, the host leaves waiting messages where they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CutShort {
    Parked,
    Cancelled,
}

impl Desk<'_> {
    pub(super) fn end_turn(&mut self, tool: &str, refusal: &str, ending: Ending, strike: Strike) {
        self.out.record(Measure::EndTurn, ending.reason, tool, &ending.target);
        if !self.out.enforcing {
            return;
        }
        let text = model::turn_ended(refusal);
        if strike == Strike::CancelTurn && self.is_safe_to_cancel() {
            let shown = person::turn_ended(self.scene.config, ending.reason, &ending.target, false);
            self.agent.cut_short = Some(CutShort::Cancelled);
            self.out.actions.extend([Action::Refuse { text }, Action::CancelTurn, Action::Show { text: shown }]);
        } else {
            self.agent.ending = Some(ending);
            self.out.actions.push(Action::EndTurn { text });
        }
    }

    /// A cancelled turn skips the gate, and leaves its next step's messages unread.
    fn is_safe_to_cancel(&self) -> bool {
        let scene = self.scene;
        let has_news =
            |inbox: Vec<Message>| inbox.iter().any(|message| !message.next_turn && message.origin().is_news());
        !scene.has_children && scene.doomed_jobs().is_empty() && !scene.facts.inbox(scene.agent).is_none_or(has_news)
    }

    pub(super) fn inserted(&mut self, message: &Message, idle: bool) {
        let origin = message.origin();
        if origin == Origin::Job && idle && message.next_turn {
            self.agent.ledger.note_wake();
        }
        if self.agent.mode == Mode::Off {
            return;
        }
        if origin.is_news() && !message.next_turn {
            self.start_afresh();
        }
        if origin == Origin::Person && self.agent.calls.is_waiting() {
            self.agent.budget.hear(&message.id);
            self.out.enforce(Action::EndWaits);
        }
        if self.agent.gate.held_since().is_some() {
            checkpoint(Rule::ExitGate);
            self.agent.gate.message_arrived(message, self.tree, self.scene, self.out);
        }
        if origin == Origin::Job && idle && !message.next_turn && self.scene.config.wake_ledger {
            checkpoint(Rule::WakeLedger);
            self.agent.ledger.stranded(message, self.scene, self.out);
        }
    }

    pub(super) fn delivered(&mut self, source: &str) {
        let origin = Origin::of(source);
        self.agent.ending = None;
        if origin.is_news() {
            self.start_afresh();
        }
        if origin == Origin::Person {
            self.agent.ledger.note_host_refill();
        }
    }

    pub(super) fn claimed(&mut self, source: &str) {
        if Origin::of(source) == Origin::Person {
            self.agent.ledger.refill();
        }
    }

    pub(super) fn turn_opening(&mut self, messages: &[Message]) {
        if self.agent.mode != Mode::Off && self.scene.config.wake_ledger {
            checkpoint(Rule::WakeLedger);
            let is_parked = self.agent.ledger.turn_opening(messages, self.scene, self.out);
            self.agent.cut_short = is_parked.then_some(CutShort::Parked);
        }
    }

    pub(super) fn stopping(&mut self, turn: u64) {
        let (agent, scene) = (&mut *self.agent, self.scene);
        let ending = agent.ending.take();
        if agent.mode == Mode::Off {
            return;
        }
        if ending.is_some() && !agent.breaker.has_strikes() {
            let message = Some(model::carry_on());
            return self.out.enforce(Action::Release { agent: scene.agent.to_owned(), message });
        }
        let attempt = match &ending {
            Some(_) => Attempt::Forced,
            None if agent.breaker.has_refused() => Attempt::ToldToStop,
            None => Attempt::Free,
        };
        agent.breaker.note_clean_ending();
        if scene.config.exit_gate {
            checkpoint(Rule::ExitGate);
            agent.gate.stopping(turn, attempt, self.tree, scene, self.out);
        }
        let goes_on = self.out.actions.iter().any(|action| matches!(action, Action::Release { message: Some(_), .. }));
        if let Some(ending) = ending.filter(|_| !goes_on) {
            let text =
                person::turn_ended(scene.config, ending.reason, &ending.target, agent.gate.held_since().is_some());
            self.out.enforce(Action::Show { text });
        }
    }

    pub(super) fn review(&mut self) {
        if self.agent.gate.held_since().is_none() {
            return;
        }
        checkpoint(Rule::ExitGate);
        // A nudge asks for a look, which the breaker must then allow.
        if self.agent.gate.review(self.tree, self.scene, self.out) {
            self.agent.breaker.clear();
        }
    }

    pub(super) fn listed(&mut self, rows: Option<Vec<Listed>>) {
        self.agent.gate.note_listing(rows, self.tree, self.scene, self.out);
        self.review();
    }

    pub(super) fn release(&mut self) {
        self.agent.gate.release(None, self.scene, self.out);
    }

    pub(super) fn idle(&mut self, completed: bool) {
        self.agent.calls.forget_open();
        self.start_afresh();
        let Some(cut_short) = self.agent.cut_short.take() else {
            if completed {
                self.wake_for_late_notice();
            }
            return;
        };
        let inbox = self.scene.facts.inbox(self.scene.agent).unwrap_or_default();
        let wants_a_turn =
            |message: &&Message| message.next_turn || !matches!(message.origin(), Origin::Job | Origin::Plugin);
        match inbox.iter().rfind(wants_a_turn) {
            Some(waiting) => self.out.actions.push(Action::Wake { message: waiting.id.clone() }),
            None if cut_short == CutShort::Cancelled => self.wake_for_late_notice(),
            None => {}
        }
    }

    /// A notice may have come between an unload and this load. One that is parked has been shown.
    pub(super) fn found_idle(&mut self) {
        if !self.agent.ledger.must_park(self.scene) {
            self.wake_for_late_notice();
        }
    }

    /// For a notice that came as the turn was closing: too late for a step, too early for a wake.
    fn wake_for_late_notice(&mut self) {
        if self.agent.mode == Mode::Off || !self.scene.config.wake_ledger {
            return;
        }
        let inbox = self.scene.facts.inbox(self.scene.agent).unwrap_or_default();
        let notice = inbox.iter().rfind(|message| message.origin() == Origin::Job);
        if let Some(notice) = notice.filter(|_| !inbox.iter().any(|message| message.next_turn)) {
            checkpoint(Rule::WakeLedger);
            self.agent.ledger.stranded(notice, self.scene, self.out);
        }
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        if mode != self.agent.mode {
            self.release();
            self.start_afresh();
            self.agent.mode = mode;
        }
    }

    fn start_afresh(&mut self) {
        self.agent.breaker.clear();
        self.agent.ending = None;
    }
}
