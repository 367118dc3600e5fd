//! What follows from a turn that the guard has stopped for good: who is told, and when a goal is paused.

use std::collections::VecDeque;

use super::effects::Effects;
use super::stopped_rounds::StoppedRounds;
use super::stopped_turn::StoppedTurn;
use crate::agent::View;
use crate::config::ReportForm;
use crate::guard::texts;
use crate::memory::push_bounded;
use crate::protocol::{Ability, Action, SessionKind};
use crate::sentence::Sentence;

/// Turns that are stopped between two idles.
const MAX_UNREPORTED: usize = 64;

#[derive(Debug, Default)]
pub(in crate::guard) struct Stops {
    rounds: StoppedRounds,
    /// The turn that made the guard pause the goal.
    paused_goal: Option<StoppedTurn>,
    pub unreported: VecDeque<StoppedTurn>,
}

impl Stops {
    pub(super) fn start_afresh(&mut self) {
        self.rounds = StoppedRounds::default();
    }

    pub(super) fn round_began(&mut self) {
        self.paused_goal = None;
    }

    pub(super) fn round_ended(&mut self) {
        self.rounds.round_ended();
    }

    pub(in crate::guard) fn paused_goal(&self) -> Option<&StoppedTurn> {
        self.paused_goal.as_ref()
    }

    /// Says whether the goal is to be paused.
    pub(super) fn round_stopped(&mut self, view: &View) -> bool {
        let goes_in_circles = view.has_goal() && view.awaited_jobs().next().is_none() && !view.has_children();
        goes_in_circles && view.can(Ability::PauseGoal) && self.rounds.add()
    }

    pub(super) fn turn_stopped(&mut self, turn: StoppedTurn, fx: &mut Effects) {
        let view = fx.view;
        if let Some(parent) = view.tree.parent(view.agent) {
            fx.act(Action::Inject {
                agent: parent,
                message: texts::child_stopped(&view.name_of(view.agent), &turn.target),
            });
        }
        let pauses = self.round_stopped(&view);
        if pauses {
            fx.act(Action::PauseGoal { agent: view.agent.to_owned() });
            self.paused_goal = Some(turn.clone());
        }
        if is_reported_at_exit(&view) {
            push_bounded(&mut self.unreported, turn, MAX_UNREPORTED);
        } else if pauses {
            show(&turn, texts::PAUSED_GOAL, fx);
        }
    }
}

pub(super) fn tell_of_stop(turn: &StoppedTurn, fx: &mut Effects) {
    if !is_reported_at_exit(&fx.view) {
        show(turn, if turn.subagent.is_some() { texts::ENDED_SUBAGENT } else { texts::ENDED }, fx);
    }
}

pub(super) fn tell_of_hold(turn: &StoppedTurn, fx: &mut Effects) {
    let wants_no_prose = matches!(fx.view.config.run_report, ReportForm::Json | ReportForm::Off);
    if !(wants_no_prose && is_reported_at_exit(&fx.view)) {
        show(turn, if turn.subagent.is_some() { texts::HELD_SUBAGENT } else { texts::HELD }, fx);
    }
}

/// The person reads the root's session, and not a subagent's.
fn root(view: &View) -> String {
    view.tree.ancestors(view.agent).pop().unwrap_or_else(|| view.agent.to_owned())
}

fn show(turn: &StoppedTurn, sentence: Sentence, fx: &mut Effects) {
    fx.act(Action::Show { agent: root(&fx.view), text: turn.say(sentence, fx.view.config.locale) });
}

fn is_reported_at_exit(view: &View) -> bool {
    view.can(Ability::Report) && view.facts.session(&root(view)).is_some_and(|root| root.kind == SessionKind::Headless)
}
