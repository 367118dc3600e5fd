//! Turns what the rules propose into what the host does.
//!
//! This is the only way from an objection to a refusal or an ended turn, and the only place that
//! applies `observe`.

mod announce;
mod effects;
mod late_requests;
mod stopped_turn;
mod strikes;

pub(super) use effects::{Effects, RuleNote};
use late_requests::{Closing, LateRequests};
use stopped_turn::StoppedTurn;
use strikes::{Strike, Strikes};

use std::collections::HashMap;

use super::texts;
use crate::agent::{OpenCall, View};
use crate::decision::{Measure, RefusedAs, ReportList};
use crate::memory::BoundedMap;
use crate::protocol::{Ability, Action, CallResult, Message, Origin, TurnEnd};
use crate::rules::RuleId;
use crate::rules::contract::{CloseCause, IdleCause, Objection};

/// Refusals that a program may catch and ignore before it is stopped.
const MAX_CAUGHT_REFUSALS: u32 = 8;
/// A goal is paused after this many stopped rounds in a row. One may be enough to make the model try something else.
const MAX_STOPPED_ROUNDS: u32 = 2;

/// A refused call: what the model is told, how firmly, and what the person is told if it ends the turn.
#[derive(Debug)]
struct Refusal {
    cause: RuleNote,
    strike: Strike,
    turn: StoppedTurn,
}

/// What is to be added to a call's result when it comes. The calls inside a program give values and not texts, so
/// their hints and refusals are added to the program's result.
#[derive(Debug, Default)]
struct Pending {
    hints: Vec<RuleNote>,
    refusal: Option<Refusal>,
    caught_refusals: u32,
}

/// The two ways in which the guard ends a turn without letting it close. After either, the host does not start the
/// next turn for a message that is waiting, so the guard has to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CutShort {
    /// Its opening messages were put back in the inbox.
    Parked,
    Cancelled,
}

#[derive(Debug, Default)]
pub(super) struct Escalation {
    /// Only for the rules whose refusals have not been forgiven.
    strikes: HashMap<RuleId, Strikes>,
    pending: BoundedMap<Pending>,
    pub late: LateRequests,
    /// The last loop that was refused, while the agent has got no further and its turn has not been stopped.
    refused_loop: Option<StoppedTurn>,
    /// The agent's latest call was refused as a loop, and no news has come since.
    pub ends_on_refused_loop: bool,
    cut_short: Option<CutShort>,
    /// How many rounds of a goal have been stopped in a row.
    stopped_rounds: u32,
    /// The present round has been counted among those.
    is_round_stopped: bool,
}

impl Escalation {
    /// The agent has moved on, so this rule's refusals no longer count against it.
    pub(super) fn forgive(&mut self, rule: RuleId) {
        self.strikes.remove(&rule);
        self.refused_loop.take_if(|refused| refused.rule == rule);
    }

    /// After news or a new task, earlier refusals no longer count against the agent.
    pub(super) fn start_afresh(&mut self) {
        self.strikes.clear();
        (self.refused_loop, self.ends_on_refused_loop) = (None, false);
        (self.stopped_rounds, self.is_round_stopped) = (0, false);
        self.late.news_came();
    }

    /// The person has stopped the turn, and wants no more of it.
    pub(super) fn turn_aborted(&mut self) {
        self.late = LateRequests::default();
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.ends_on_refused_loop = false;
        self.late.call_made(open);
    }

    /// A program that also does real work is not stopped for the refusals that it has caught so far.
    pub(super) fn work_runs(&mut self, open: &OpenCall) {
        if let Some(program) = open.program.as_ref().and_then(|id| self.pending.get_mut(id)) {
            program.caught_refusals = 0;
        }
    }

    /// Refuses a call, more firmly each time. Says whether the call is really denied.
    pub(super) fn refuse(&mut self, rule: RuleId, objection: Objection, open: &OpenCall, fx: &mut Effects) -> bool {
        let strikes = self.strikes.entry(rule).or_insert_with(|| Strikes::new(&objection));
        let strike = match strikes.add(open.step, objection.patience) {
            Strike::EndTurn | Strike::CancelTurn if fx.view.ending_loses_work() => Strike::Again,
            strike => strike,
        };
        fx.out.refused_as = Some(if objection.is_loop { RefusedAs::Loop } else { RefusedAs::Unworkable });
        let mut cause = RuleNote { rule, note: objection.note };
        let turn = StoppedTurn::new(&cause, open, strikes.repeats, &fx.view);
        if objection.is_loop {
            self.ends_on_refused_loop = fx.is_enforcing();
            self.refused_loop = Some(turn.clone());
        }
        if strike != Strike::First {
            cause.note.text = texts::refused_again(&cause.note.text, objection.what);
        }
        match (&open.program, strike) {
            (Some(program), _) => {
                let pending = self.pending.get_or_put(program, Pending::default);
                pending.caught_refusals += 1;
                if pending.caught_refusals == 1 {
                    fx.record_note(&cause, Measure::Refuse, &open.call.tool);
                }
                fx.act(Action::Refuse { text: cause.note.text.clone() });
                if pending.caught_refusals >= MAX_CAUGHT_REFUSALS {
                    fx.act(Action::CutProgram);
                }
                pending.refusal = Some(Refusal { cause, strike, turn });
            }
            (None, Strike::First | Strike::Again) => {
                fx.record_note(&cause, Measure::Refuse, &open.call.tool);
                fx.act(Action::Refuse { text: cause.note.text });
            }
            (None, _) => {
                let text = texts::turn_ended(&cause.note.text);
                self.end_turn(open, Refusal { cause, strike, turn }, Action::Refuse { text }, fx);
            }
        }
        fx.is_enforcing()
    }

    /// Keeps a hint for the result of the call with this id. A rule's later hint replaces its earlier one.
    pub(super) fn defer_hint(&mut self, call: &str, hint: RuleNote) {
        let hints = &mut self.pending.get_or_put(call, Pending::default).hints;
        hints.retain(|earlier| earlier.rule != hint.rule);
        hints.push(hint);
    }

    /// Adds the hints to a call's result. For a program, this is also where the refusal of one of its calls takes effect.
    pub(super) fn call_ended(
        &mut self,
        open: &OpenCall,
        result: &CallResult,
        mut hints: Vec<RuleNote>,
        fx: &mut Effects,
    ) {
        let mut pending = self.pending.shift_remove(&open.id).unwrap_or_default();
        match pending.refusal {
            Some(refusal) => {
                let RuleNote { rule, note } = &refusal.cause;
                // If the program caught the error, the model has not seen the refusal.
                let is_shown = result.text.contains(&note.text);
                let is_last_strike = matches!(refusal.strike, Strike::EndTurn | Strike::CancelTurn);
                if is_last_strike && self.strikes.contains_key(rule) {
                    let text = if is_shown { texts::TURN_STOPS.to_owned() } else { texts::turn_ended(&note.text) };
                    return self.end_turn(open, refusal, Action::Hint { text }, fx);
                }
                if !is_shown {
                    fx.act(Action::Hint { text: refusal.cause.note.text });
                }
            }
            // In observe mode a call runs although it would have been refused, and a refused call gets no hint.
            None if open.was_objected_to => return,
            None => {
                pending.hints.retain(|early| hints.iter().all(|late| late.rule != early.rule));
                hints.splice(..0, pending.hints);
            }
        }
        for hint in hints {
            if let Some(program) = &open.program {
                self.defer_hint(program, hint);
            } else {
                fx.record_note(&hint, Measure::Hint, &open.call.tool);
                fx.act(Action::Hint { text: hint.note.text });
            }
        }
    }

    /// Says why the turn is closing. `None` if the rules are not to hear of it.
    pub(super) fn closing(&mut self, fx: &mut Effects) -> Option<CloseCause> {
        let cause = match self.late.closing(|rule| self.strikes.contains_key(&rule), fx) {
            Closing::Finished(turn) => {
                self.turn_stopped(&turn, fx);
                return None;
            }
            Closing::Cancelled => return None,
            Closing::Forced => CloseCause::Forced,
            Closing::Ordinary if self.strikes.values().any(|strikes| strikes.is_loop) => CloseCause::Advised,
            Closing::Ordinary => CloseCause::Unprompted,
        };
        self.strikes.values_mut().for_each(Strikes::turn_closed);
        Some(cause)
    }

    /// Runs after the rules have handled an event, and finishes a forced stop unless a rule holds the turn.
    pub(super) fn finish_stop_unless_held(&mut self, fx: &mut Effects) {
        if let Some(turn) = self.late.advance_stop_unless_held(fx) {
            self.turn_stopped(&turn, fx);
        }
    }

    /// Announces the end of a stopped turn, and pauses a goal whose rounds keep ending in this way.
    fn turn_stopped(&mut self, turn: &StoppedTurn, fx: &mut Effects) {
        self.refused_loop = None;
        announce::end(turn, fx);
        let view = fx.view;
        let has_nothing_to_wait_for = !view.has_work_running();
        let has_goal_to_pause = view.has_goal() && view.can(Ability::PauseGoal);
        if has_goal_to_pause && has_nothing_to_wait_for && !self.is_round_stopped {
            (self.stopped_rounds, self.is_round_stopped) = (self.stopped_rounds + 1, true);
        }
        if self.stopped_rounds == MAX_STOPPED_ROUNDS {
            self.stopped_rounds = 0;
            announce::pause_goal(turn, fx);
        }
    }

    pub(super) fn turn_opened(&mut self, fx: &Effects) {
        self.cut_short = fx.out.actions.contains(&Action::Park).then_some(CutShort::Parked);
    }

    /// Says how the agent came to be idle, and wakes it for any message that the guard has left waiting.
    pub(super) fn idle(&mut self, turn_end: TurnEnd, fx: &mut Effects) -> IdleCause {
        self.pending.clear();
        self.late = LateRequests::default();
        if !std::mem::take(&mut self.is_round_stopped) {
            self.stopped_rounds = 0;
        }
        if let Some(refused) = self.refused_loop.take() {
            fx.report(refused.reported(ReportList::RefusedLoops, texts::REPORTED_LOOP, &fx.view));
        }
        let Some(cut_short) = self.cut_short.take() else {
            return match turn_end {
                TurnEnd::Completed => IdleCause::Completed,
                TurnEnd::Failed => IdleCause::Failed,
                TurnEnd::Stopped => IdleCause::Cancelled,
            };
        };
        // Whether a job's notice wakes the agent is for the wake ledger to decide.
        let is_other_news = |origin: Origin| origin.is_news() && origin != Origin::Job;
        let wants_a_turn = |message: &&Message| message.next_turn || is_other_news(message.origin());
        let waiting = fx.view.inbox().iter().rfind(wants_a_turn).map(|message| message.id.clone());
        let is_over = waiting.is_none() && cut_short == CutShort::Cancelled;
        // This is sent even if the mode has changed since, because it was the guard that left the message waiting.
        fx.out.actions.extend(waiting.map(|message| Action::Wake { message }));
        if is_over { IdleCause::Completed } else { IdleCause::Deferred }
    }

    /// Ends the turn at `open`. `explanation` tells the model so in that call's result: it is a refusal, or a hint if
    /// the call is a program that has already run.
    fn end_turn(&mut self, open: &OpenCall, refusal: Refusal, explanation: Action, fx: &mut Effects) {
        let Refusal { cause, strike, mut turn } = refusal;
        // The other refused calls of the same step do not end the turn a second time.
        let is_first = !self.late.is_stopping_step_of(open);
        fx.record_note(&cause, if is_first { Measure::EndTurn } else { Measure::Refuse }, &open.call.tool);
        if !fx.is_enforcing() {
            return;
        }
        // Other calls may have been refused while a program ran on.
        turn.repeats = self.strikes[&cause.rule].repeats;
        let text = texts::turn_ended(&cause.note.text);
        if strike == Strike::CancelTurn && is_safe_to_cancel(&fx.view) {
            self.cut_short = Some(CutShort::Cancelled);
            fx.out.actions.extend([Action::Refuse { text }, Action::CancelTurn]);
            announce::stop(&turn, fx);
            return self.turn_stopped(&turn, fx);
        }
        self.late.begin_stop(turn, open);
        if fx.view.can(Ability::Intercept) {
            fx.act(explanation);
            fx.intercept();
        } else {
            fx.act(Action::EndTurn { text });
        }
    }
}

/// A cancelled turn cannot be held, and the messages for its next step stay unread. So the guard cancels a turn only
/// if it has no subagents, no jobs that would die, and no news.
fn is_safe_to_cancel(view: &View) -> bool {
    let is_news_for_step = |message: &Message| !message.next_turn && message.origin().is_news();
    let is_known_to_have_no_news = || view.known_inbox().is_some_and(|inbox| !inbox.iter().any(is_news_for_step));
    !view.has_children() && view.jobs_lost_at_turn_end().is_empty() && is_known_to_have_no_news()
}
