//! Turns what the rules propose into what the host does.
//!
//! This is the only way from an objection to a refusal or an ended turn, and the only place that
//! applies `observe`.

mod effects;
mod ending;
mod stopped_turn;
mod stops;
mod strikes;

pub(super) use effects::{Effects, Said};
use ending::{Ending, Stage};
use stopped_turn::{RefusedCall, StoppedTurn};
use stops::Stops;
use strikes::{Strike, Strikes};

use std::collections::HashMap;

use super::texts;
use crate::agent::{OpenCall, View};
use crate::decision::{Measure, ReportList};
use crate::memory::Latest;
use crate::protocol::{Ability, Action, CallResult, Message, Origin, TurnEnd};
use crate::rules::contract::{CloseCause, Objection, Rest};

/// Refusals that a program may catch and ignore before it is stopped.
const MAX_CAUGHT_REFUSALS: u32 = 8;

/// What waits for a call's result. A program is given values, not texts, so this is also where
/// the hints and refusals of its calls wait.
#[derive(Debug, Default)]
struct Pending {
    hints: Vec<Said>,
    refusal: Option<(Said, Strike, RefusedCall)>,
    caught_refusals: u32,
}

/// How the guard stopped a turn. After either, the host leaves waiting messages where they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CutShort {
    Parked,
    Cancelled,
}

#[derive(Debug, Default)]
pub(super) struct Escalation {
    /// Only for the rules whose refusals have not been forgiven.
    strikes: HashMap<&'static str, Strikes>,
    pending: Latest<Pending>,
    ending: Option<Ending>,
    /// The last loop that was refused, while the agent has got no further and its turn has not been stopped.
    refused_loop: Option<StoppedTurn>,
    cut_short: Option<CutShort>,
    stops: Stops,
}

impl Escalation {
    pub(super) fn forgive(&mut self, rule: &str) {
        self.strikes.remove(rule);
        self.refused_loop.take_if(|refused| refused.rule == rule);
    }

    pub(super) fn start_afresh(&mut self) {
        self.strikes.clear();
        self.refused_loop = None;
        self.stops.start_afresh();
        self.ending.take_if(|ending| !ending.outlasts_news());
    }

    /// A message has reached the model, so another step has begun.
    pub(super) fn message_delivered(&mut self, fx: &mut Effects) {
        self.ending.take_if(|ending| !ending.outlasts_message(&fx.view));
    }

    /// The stopped loop of a turn that is being kept open for work that still runs.
    pub(super) fn held_loop(&self) -> Option<&StoppedTurn> {
        self.ending
            .as_ref()
            .filter(|ending| ending.stage == Stage::Closing { is_held: true })
            .map(|ending| &ending.turn)
    }

    /// The person has stopped the turn, and wants no more of it.
    pub(super) fn turn_aborted(&mut self) {
        self.ending = None;
    }

    /// Whether the call is denied unjudged, because only a closing answer was asked for.
    pub(super) fn denies_any_call(&mut self, fx: &mut Effects) -> bool {
        self.ending.as_mut().is_some_and(|ending| ending.denies_call(fx))
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.ending.take_if(|ending| !ending.outlasts_call(open));
    }

    /// Says whether the request belongs to a turn that is being stopped.
    pub(super) fn request(&mut self, fx: &mut Effects) -> bool {
        self.ending.take_if(|ending| !ending.request(fx));
        self.ending.is_some()
    }

    pub(super) fn work_runs(&mut self, open: &OpenCall) {
        if let Some(program) = open.program.as_ref().and_then(|id| self.pending.get_mut(id)) {
            program.caught_refusals = 0;
        }
    }

    /// Refuses a call, more firmly each time. Says whether the call is really denied.
    pub(super) fn refuse(
        &mut self,
        rule: &'static str,
        objection: Objection,
        open: &OpenCall,
        fx: &mut Effects,
    ) -> bool {
        let strikes = self.strikes.entry(rule).or_insert_with(|| Strikes::new(&objection));
        let strike = match strikes.add(open.step, objection.patience) {
            Strike::EndTurn | Strike::CancelTurn if fx.view.ending_loses_work() => Strike::Again,
            strike => strike,
        };
        fx.out.refuses_call = true;
        let mut said = Said { rule, note: objection.note };
        if objection.is_loop {
            self.refused_loop = Some(StoppedTurn::new(&said, RefusedCall::of(open), strikes.repeats, &fx.view));
        }
        if strike != Strike::First {
            said.note.text = texts::refused_again(&said.note.text, objection.what);
        }
        match (&open.program, strike) {
            (Some(program), _) => {
                let pending = self.pending.get_or_put(program, Pending::default);
                pending.caught_refusals += 1;
                if pending.caught_refusals == 1 {
                    fx.note(&said, Measure::Refuse, &open.call.tool);
                }
                fx.act(Action::Refuse { text: said.note.text.clone() });
                if pending.caught_refusals >= MAX_CAUGHT_REFUSALS {
                    fx.act(Action::CutProgram);
                }
                pending.refusal = Some((said, strike, RefusedCall::of(open)));
            }
            (None, Strike::First | Strike::Again) => {
                fx.note(&said, Measure::Refuse, &open.call.tool);
                fx.act(Action::Refuse { text: said.note.text });
            }
            (None, _) => {
                let text = texts::turn_ended(&said.note.text);
                self.end_turn(open, RefusedCall::of(open), &said, strike, Action::Refuse { text }, fx);
            }
        }
        fx.is_enforcing()
    }

    /// Keeps a hint for the result of the call with this id. A rule's later hint replaces its earlier one.
    pub(super) fn defer_hint(&mut self, call: &str, said: Said) {
        let hints = &mut self.pending.get_or_put(call, Pending::default).hints;
        hints.retain(|earlier| earlier.rule != said.rule);
        hints.push(said);
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, result: &CallResult, mut hints: Vec<Said>, fx: &mut Effects) {
        let mut pending = self.pending.shift_remove(&open.id).unwrap_or_default();
        match pending.refusal {
            Some((said, strike @ (Strike::EndTurn | Strike::CancelTurn), call))
                if self.strikes.contains_key(said.rule) =>
            {
                let is_shown = result.text.contains(&said.note.text);
                let text = if is_shown { texts::TURN_STOPS.to_owned() } else { texts::turn_ended(&said.note.text) };
                return self.end_turn(open, call, &said, strike, Action::Hint { text }, fx);
            }
            // The program caught the error, so the model has not seen it.
            Some((said, ..)) if !result.text.contains(&said.note.text) => fx.act(Action::Hint { text: said.note.text }),
            Some(_) => {}
            // Had it been refused, it would have earned no hint.
            None if open.was_objected_to => return,
            None => {
                pending.hints.retain(|early| hints.iter().all(|late| late.rule != early.rule));
                hints.splice(..0, pending.hints);
            }
        }
        for said in hints {
            if let Some(program) = &open.program {
                self.defer_hint(program, said);
            } else {
                fx.note(&said, Measure::Hint, &open.call.tool);
                fx.act(Action::Hint { text: said.note.text });
            }
        }
    }

    /// Says why the turn is closing. `None` if the rules are not to hear of it.
    pub(super) fn closing(&mut self, fx: &mut Effects) -> Option<CloseCause> {
        if let Some(ending) = self.ending.take_if(|ending| ending.is_answered()) {
            self.stops.turn_stopped(ending.turn, fx);
            return None;
        }
        self.ending.take_if(|ending| !ending.is_unheard());
        if self.ending.take_if(|ending| !self.strikes.contains_key(ending.turn.rule)).is_some() {
            fx.release_with(texts::carry_on());
            return None;
        }
        self.strikes.values_mut().for_each(Strikes::note_clean_ending);
        Some(match &mut self.ending {
            Some(ending) => {
                ending.stage = Stage::Closing { is_held: false };
                CloseCause::Forced
            }
            None if self.strikes.values().any(|strikes| strikes.is_loop) => CloseCause::Advised,
            None => CloseCause::Free,
        })
    }

    /// Runs after the rules have handled an event. It finishes a forced stop, unless a rule holds the turn.
    pub(super) fn close_if_let_go(&mut self, fx: &mut Effects) {
        let Some(ending) = &mut self.ending else { return };
        let Stage::Closing { is_held: was_held } = ending.stage else { return };
        if fx.view.state.held_since.is_some() {
            if !was_held {
                ending.stage = Stage::Closing { is_held: true };
                stops::tell_of_hold(&ending.turn, fx);
            }
        } else if fx.sends_on() || was_held && !fx.view.inbox().is_empty() || !fx.is_enforcing() {
            self.ending = None;
        } else {
            // Before the answer, which a client lets people branch from only if it is the turn's last entry.
            stops::tell_of_stop(&ending.turn, fx);
            if fx.view.config.closing_answer && fx.view.can(Ability::Intercept) {
                ending.ask_for_answer(fx);
            } else if let Some(ending) = self.ending.take() {
                self.stops.turn_stopped(ending.turn, fx);
            }
        }
    }

    pub(super) fn turn_opened(&mut self, fx: &Effects) {
        self.cut_short = fx.out.actions.contains(&Action::Park).then_some(CutShort::Parked);
    }

    /// Restarts a message that the guard's own way of stopping the turn has left waiting.
    pub(super) fn idle(&mut self, turn_end: TurnEnd, fx: &mut Effects) -> Rest {
        self.pending.clear();
        self.ending = None;
        self.stops.round_ended();
        if let Some(refused) = self.refused_loop.take() {
            fx.report(refused.reported(ReportList::RefusedLoops, texts::REPORTED_LOOP, &fx.view));
        }
        let Some(cut_short) = self.cut_short.take() else {
            return match turn_end {
                TurnEnd::Completed => Rest::Completed,
                TurnEnd::Failed => Rest::Failed,
                TurnEnd::Stopped => Rest::Cancelled,
            };
        };
        let wants_a_turn =
            |message: &&Message| message.next_turn || message.origin().is_news() && message.origin() != Origin::Job;
        let waiting = fx.view.inbox().iter().rfind(wants_a_turn).map(|message| message.id.clone());
        let rest = if waiting.is_none() && cut_short == CutShort::Cancelled { Rest::Completed } else { Rest::Deferred };
        // Whatever the mode is by now.
        fx.out.actions.extend(waiting.map(|message| Action::Wake { message }));
        rest
    }

    /// `last_word` tells the model, in the result of `open`: a refusal, or a hint for a program that has run.
    fn end_turn(
        &mut self,
        open: &OpenCall,
        call: RefusedCall,
        cause: &Said,
        strike: Strike,
        last_word: Action,
        fx: &mut Effects,
    ) {
        let view = fx.view;
        // The other refused calls of the same step do not end the turn a second time.
        let is_first = !self.ending.as_ref().is_some_and(|ending| ending.outlasts_call(open));
        fx.note(cause, if is_first { Measure::EndTurn } else { Measure::Refuse }, &open.call.tool);
        if !fx.is_enforcing() {
            return;
        }
        self.refused_loop = None;
        let turn = StoppedTurn::new(cause, call, self.strikes[cause.rule].repeats, &view);
        let text = texts::turn_ended(&cause.note.text);
        if strike == Strike::CancelTurn && is_safe_to_cancel(&view) {
            self.cut_short = Some(CutShort::Cancelled);
            fx.out.actions.extend([Action::Refuse { text }, Action::CancelTurn]);
            stops::tell_of_stop(&turn, fx);
            return self.stops.turn_stopped(turn, fx);
        }
        self.ending = Some(Ending::new(turn, open.step));
        if view.can(Ability::Intercept) {
            fx.act(last_word);
            fx.intercept();
        } else {
            fx.act(Action::EndTurn { text });
        }
    }
}

/// A cancelled turn skips the gate, and leaves its next step's messages unread.
fn is_safe_to_cancel(view: &View) -> bool {
    let has_news = |inbox: &[Message]| inbox.iter().any(|message| !message.next_turn && message.origin().is_news());
    !view.has_children() && view.doomed_jobs().is_empty() && !view.known_inbox().is_none_or(has_news)
}
