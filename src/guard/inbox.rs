//! Takes messages to the rules that they clear or release, and sees that none is left unread.

use super::turns::CutShort;
use super::{Desk, checkpoint};
use crate::config::Mode;
use crate::decision::Rule;
use crate::facts::SessionKind;
use crate::protocol::{Action, Message, Origin, TurnEnd};

impl Desk<'_> {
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

    pub(super) fn idle(&mut self, turn_end: TurnEnd) {
        self.agent.calls.forget_open();
        self.start_afresh();
        let Some(cut_short) = self.agent.cut_short.take() else {
            // A run that exits on a failure must not be started again.
            if turn_end == TurnEnd::Completed || turn_end == TurnEnd::Failed && self.scene.is(SessionKind::Interactive)
            {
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
}
