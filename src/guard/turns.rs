//! Takes the ends of turns through the exit gate, and keeps the breaker from fighting it.

use super::{Desk, checkpoint};
use crate::config::Mode;
use crate::decision::{Measure, Reason, Rule};
use crate::protocol::{Action, Listed, Message};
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
            self.agent.cut_short = Some(CutShort::Cancelled);
            self.out.actions.extend([Action::Refuse { text }, Action::CancelTurn]);
            self.explain(&ending);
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
        !(scene.has_children)()
            && scene.doomed_jobs().is_empty()
            && !scene.facts.inbox(scene.agent).is_none_or(has_news)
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
            self.explain(&ending);
        }
    }

    /// Tells the person, who reads the root's session and not a subagent's.
    fn explain(&mut self, ending: &Ending) {
        let (id, root) = (self.scene.agent, self.tree.ancestors(self.scene.agent).pop());
        let subagent = root.as_ref().map(|_| self.scene.facts.label(id).unwrap_or_else(|| id.to_owned()));
        let is_held = self.agent.gate.held_since().is_some();
        let text = person::turn_ended(self.scene.config, ending.reason, &ending.target, subagent.as_deref(), is_held);
        self.out.enforce(Action::Show { agent: root.unwrap_or_else(|| id.to_owned()), text });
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

    pub(super) fn set_mode(&mut self, mode: Mode) {
        if mode != self.agent.mode {
            self.release();
            self.start_afresh();
            self.agent.mode = mode;
        }
    }

    pub(super) fn start_afresh(&mut self) {
        self.agent.breaker.clear();
        self.agent.ending = None;
    }
}
