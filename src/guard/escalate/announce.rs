//! Announces a turn that the guard stops: to the person, to a parent, in an alert and in the report of a headless run.

use super::{Effects, StoppedTurn};
use crate::config::ReportForm;
use crate::decision::{Alert, Measure, ReportList};
use crate::guard::texts;
use crate::locale::Translated;
use crate::protocol::Action;
use crate::sentence::Sentence;

/// The turn is about to end.
pub(super) fn stop(turn: &StoppedTurn, fx: &mut Effects) {
    if !fx.view.is_reported_at_exit() {
        show(turn, if turn.subagent.is_some() { texts::ENDED_SUBAGENT } else { texts::ENDED }, fx);
    }
}

/// The loop has been stopped, but the turn stays open for work that still runs.
pub(super) fn hold(turn: &StoppedTurn, fx: &mut Effects) {
    let wants_no_prose = matches!(fx.view.config.run_report, ReportForm::Json | ReportForm::Off);
    if !(wants_no_prose && fx.view.is_reported_at_exit()) {
        show(turn, if turn.subagent.is_some() { texts::HELD_SUBAGENT } else { texts::HELD }, fx);
    }
}

/// The turn has ended for good.
pub(super) fn end(turn: &StoppedTurn, fx: &mut Effects) {
    let view = fx.view;
    if let Some(agent) = view.tree.parent(view.agent) {
        fx.act(Action::Inject { agent, message: texts::child_stopped(&view.name_of(view.agent), &turn.target) });
    }
    let (brief, reported) = match turn.subagent {
        Some(_) => (texts::ENDED_SUBAGENT_IN_BRIEF, texts::REPORTED_SUBAGENT),
        None => (texts::ENDED_IN_BRIEF, texts::REPORTED_TURN),
    };
    fx.out.alerts.push((Alert::TurnStopped, Translated::new(|locale| turn.say(brief, locale))));
    fx.report(turn.reported(ReportList::StoppedTurns, reported, &view));
}

/// Pauses the goal whose rounds keep being stopped, and says so.
pub(super) fn pause_goal(turn: &StoppedTurn, fx: &mut Effects) {
    let view = fx.view;
    fx.record(turn.rule, Measure::Pause, turn.reason, "", &turn.target);
    fx.act(Action::PauseGoal { agent: view.agent.to_owned() });
    fx.out.alerts.push((Alert::GoalPaused, Translated::new(|locale| turn.say(texts::PAUSED_GOAL_IN_BRIEF, locale))));
    if !view.is_reported_at_exit() {
        show(turn, texts::PAUSED_GOAL, fx);
    }
}

fn show(turn: &StoppedTurn, sentence: Sentence, fx: &mut Effects) {
    let view = fx.view;
    fx.act(Action::Show { agent: view.tree.root(view.agent), text: turn.say(sentence, view.config.locale) });
}
