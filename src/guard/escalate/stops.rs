//! What follows from a turn that the guard has stopped for good: who is told, and when a goal is paused.

use super::effects::Effects;
use super::stopped_turn::StoppedTurn;
use crate::agent::View;
use crate::config::ReportForm;
use crate::decision::{Alert, Measure, ReportList};
use crate::guard::texts;
use crate::locale::Translated;
use crate::protocol::{Ability, Action};
use crate::sentence::Sentence;

/// One stopped round may be enough to make the model try something else.
const MAX_STOPPED_ROUNDS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Stops {
    /// The goal's rounds that have been stopped in a row.
    stopped_rounds: u32,
    stopped_this_round: bool,
}

impl Stops {
    pub(super) fn start_afresh(&mut self) {
        (self.stopped_rounds, self.stopped_this_round) = (0, false);
    }

    pub(super) fn round_ended(&mut self) {
        if !std::mem::take(&mut self.stopped_this_round) {
            self.stopped_rounds = 0;
        }
    }

    /// Says whether the goal is to be paused. Until then, each stopped round only starts the next.
    fn round_stopped(&mut self, view: &View) -> bool {
        let goes_in_circles = view.has_goal() && view.awaited_jobs().next().is_none() && !view.has_children();
        if goes_in_circles && view.can(Ability::PauseGoal) && !std::mem::replace(&mut self.stopped_this_round, true) {
            self.stopped_rounds += 1;
        }
        let pauses = self.stopped_rounds >= MAX_STOPPED_ROUNDS;
        self.stopped_rounds %= MAX_STOPPED_ROUNDS;
        pauses
    }

    pub(super) fn turn_stopped(&mut self, turn: StoppedTurn, fx: &mut Effects) {
        let view = fx.view;
        if let Some(parent) = view.tree.parent(view.agent) {
            fx.act(Action::Inject {
                agent: parent,
                message: texts::child_stopped(&view.name_of(view.agent), &turn.target),
            });
        }
        let brief = if turn.subagent.is_some() { texts::ENDED_SUBAGENT_IN_BRIEF } else { texts::ENDED_IN_BRIEF };
        fx.out.alerts.push((Alert::TurnStopped, Translated::new(|locale| turn.say(brief, locale))));
        let pauses = self.round_stopped(&view);
        if pauses {
            fx.record(turn.rule, Measure::Pause, turn.reason, "", &turn.target);
            fx.act(Action::PauseGoal { agent: view.agent.to_owned() });
            let text = Translated::new(|locale| turn.say(texts::PAUSED_GOAL_IN_BRIEF, locale));
            fx.out.alerts.push((Alert::GoalPaused, text));
        }
        if view.is_reported_at_exit() {
            let sentence = if turn.subagent.is_some() { texts::REPORTED_SUBAGENT } else { texts::REPORTED_TURN };
            fx.report(turn.reported(ReportList::StoppedTurns, sentence, &view));
        } else if pauses {
            show(&turn, texts::PAUSED_GOAL, fx);
        }
    }
}

pub(super) fn tell_of_stop(turn: &StoppedTurn, fx: &mut Effects) {
    if !fx.view.is_reported_at_exit() {
        show(turn, if turn.subagent.is_some() { texts::ENDED_SUBAGENT } else { texts::ENDED }, fx);
    }
}

pub(super) fn tell_of_hold(turn: &StoppedTurn, fx: &mut Effects) {
    let wants_no_prose = matches!(fx.view.config.run_report, ReportForm::Json | ReportForm::Off);
    if !(wants_no_prose && fx.view.is_reported_at_exit()) {
        show(turn, if turn.subagent.is_some() { texts::HELD_SUBAGENT } else { texts::HELD }, fx);
    }
}

fn show(turn: &StoppedTurn, sentence: Sentence, fx: &mut Effects) {
    let view = fx.view;
    fx.act(Action::Show { agent: view.tree.root(view.agent), text: turn.say(sentence, view.config.locale) });
}
