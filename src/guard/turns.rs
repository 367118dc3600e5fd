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

impl Desk<'_> {
    pub(super) fn end_turn(&mut self, tool: &str, refusal: &str, ending: Ending, strike: Strike) {
        self.out.record(Measure::EndTurn, ending.reason, tool, &ending.target);
        if !self.out.enforcing {
            return;
        }
        let text = model::turn_ended(refusal);
        if strike == Strike::CancelTurn && self.is_safe_to_cancel() {
            let shown = person::turn_ended(self.scene.config, ending.reason, &ending.target, false);
            self.agent.must_restart_queue = true;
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
            self.news();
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
            self.news();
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
            self.agent.must_restart_queue = self.agent.ledger.turn_opening(messages, self.scene, self.out);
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
        let (agent, scene) = (&mut *self.agent, self.scene);
        agent.calls.forget_open();
        agent.breaker.clear();
        agent.ending = None;
        let must_restart_queue = std::mem::take(&mut agent.must_restart_queue);
        let checks_notices = completed && agent.mode != Mode::Off && scene.config.wake_ledger;
        if !must_restart_queue && !checks_notices {
            return;
        }
        let inbox = scene.facts.inbox(scene.agent).unwrap_or_default();
        if let Some(queued) = inbox.iter().rfind(|message| message.next_turn) {
            if must_restart_queue {
                self.out.actions.push(Action::Wake { message: queued.id.clone() });
            }
        } else if let Some(notice) = inbox.iter().rfind(|message| message.origin() == Origin::Job) {
            // It came as the turn was closing: too late for a step, too early for a wake.
            if checks_notices && !must_restart_queue {
                checkpoint(Rule::WakeLedger);
                agent.ledger.stranded(notice, scene, self.out);
            }
        }
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        if mode != self.agent.mode {
            self.release();
            self.agent.breaker.clear();
            self.agent.ending = None;
            self.agent.mode = mode;
        }
    }

    fn news(&mut self) {
        self.agent.breaker.clear();
        self.agent.ending = None;
    }
}
