//! Turns what the rules propose into what the host does.
//!
//! This is the only way from an objection to a refusal or an ended turn, and the only place that
//! applies `observe`.

use super::stopped_rounds::StoppedRounds;
use super::strikes::{Strike, Strikes};
use super::texts;
use crate::agent::{OpenCall, View};
use crate::config::Mode;
use crate::decision::{Decision, Measure, Outcome, Reason};
use crate::memory::ByCall;
use crate::protocol::{Ability, Action, CallResult, Message, Origin, TurnEnd};
use crate::rules::contract::{Attempt, Note, Objection, Rest};
use crate::text::one_line;

/// Refusals that a program may catch and ignore before it is stopped.
const MAX_CAUGHT_REFUSALS: u32 = 8;

/// Where the effects of one event go.
pub(super) struct Effects<'a> {
    pub view: View<'a>,
    pub out: &'a mut Outcome,
}

impl Effects<'_> {
    fn is_enforcing(&self) -> bool {
        self.view.state.mode == Mode::On
    }

    /// Adds an action, unless the guard only observes or the host cannot carry it out.
    pub(super) fn act(&mut self, action: Action) {
        if self.is_enforcing() && action.needs().is_none_or(|ability| self.view.can(ability)) {
            self.out.actions.push(action);
        }
    }

    pub(super) fn record(
        &mut self,
        rule: &'static str,
        measure: Measure,
        reason: Reason,
        tool: &str,
        target: &str,
    ) -> &mut Decision {
        let (tool, target, enforced) = (tool.to_owned(), target.to_owned(), self.is_enforcing());
        tracing::debug!(rule, ?measure, reason = reason.id, tool, on = target, enforced);
        self.out.decisions.push_mut(Decision { rule, measure, reason, tool, target, promise: None, enforced })
    }

    /// Observe mode judges as if the guard were in charge of wakes, but a status tells what is so.
    pub(super) fn true_view(&self) -> View<'_> {
        if self.is_enforcing() { self.view } else { self.view.under_hosts_cap() }
    }

    /// The time of the alarm that the host is to have set.
    pub(super) fn alarm(&self, wanted: Option<u64>) -> Option<u64> {
        wanted.filter(|_| self.is_enforcing())
    }

    fn note(&mut self, said: &Said, measure: Measure, tool: &str) {
        self.record(said.rule, measure, said.note.reason, tool, &said.note.target)
            .promise
            .clone_from(&said.note.promise);
    }
}

/// A note, and the rule that it comes from.
#[derive(Clone, Debug)]
pub(super) struct Said {
    pub rule: &'static str,
    pub note: Note,
}

/// What waits for a call's result. A program is given values, not texts, so this is also where
/// the hints and refusals of its calls wait.
#[derive(Debug, Default)]
struct Pending {
    hints: Vec<Said>,
    refusal: Option<(Said, Strike)>,
    caught_refusals: u32,
}

/// A turn that the host has been asked to conclude.
#[derive(Debug)]
pub(super) struct Ending {
    step: u64,
    cause: Said,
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
    strikes: Vec<Strikes>,
    pending: ByCall<Pending>,
    ending: Option<Ending>,
    cut_short: Option<CutShort>,
    stopped_rounds: StoppedRounds,
}

impl Escalation {
    pub(super) fn forgive(&mut self, rule: &str) {
        self.strikes.retain(|strikes| strikes.rule != rule);
    }

    pub(super) fn start_afresh(&mut self) {
        self.strikes.clear();
        self.stopped_rounds = StoppedRounds::default();
        self.ending = None;
    }

    /// Another step has begun, so an ending did not take.
    pub(super) fn turn_goes_on(&mut self) {
        self.ending = None;
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.ending.take_if(|ending| ending.step != open.step);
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
        let strike = match self.strikes_of(rule, &objection).add(open.step) {
            Strike::EndTurn | Strike::CancelTurn if fx.view.ending_loses_work() => Strike::Again,
            strike => strike,
        };
        let mut said = Said { rule, note: objection.note };
        if strike != Strike::First {
            said.note.text = texts::refused_again(&said.note.text, objection.what);
        }
        match (&open.program, strike) {
            (Some(program), _) => {
                let pending = self.pending.get_or_default(program);
                pending.caught_refusals += 1;
                if pending.caught_refusals == 1 {
                    fx.note(&said, Measure::Refuse, &open.call.tool);
                }
                fx.act(Action::Refuse { text: said.note.text.clone() });
                if pending.caught_refusals >= MAX_CAUGHT_REFUSALS {
                    fx.act(Action::CutProgram);
                }
                pending.refusal = Some((said, strike));
            }
            (None, Strike::First | Strike::Again) => {
                fx.note(&said, Measure::Refuse, &open.call.tool);
                fx.act(Action::Refuse { text: said.note.text });
            }
            (None, _) => self.end_turn(open, said, strike, fx),
        }
        fx.is_enforcing()
    }

    /// Keeps a hint for the result of the call with this id. A rule's later hint replaces its earlier one.
    pub(super) fn defer_hint(&mut self, call: &str, said: Said) {
        let hints = &mut self.pending.get_or_default(call).hints;
        hints.retain(|earlier| earlier.rule != said.rule);
        hints.push(said);
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, result: &CallResult, mut hints: Vec<Said>, fx: &mut Effects) {
        let mut pending = self.pending.take(&open.id).unwrap_or_default();
        match pending.refusal {
            Some((said, strike @ (Strike::EndTurn | Strike::CancelTurn))) if self.has_strikes(said.rule) => {
                return self.end_turn(open, said, strike, fx);
            }
            // The program caught the error, so the model has not seen it.
            Some((said, _)) if !result.text.contains(&said.note.text) => fx.act(Action::Hint { text: said.note.text }),
            Some(_) => {}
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

    /// Says why the turn is closing, with the ending that forced it. `None` if it is to go on.
    pub(super) fn stopping(&mut self, fx: &mut Effects) -> Option<(Attempt, Option<Ending>)> {
        let ending = self.ending.take();
        let attempt = match &ending {
            Some(ending) if !self.has_strikes(ending.cause.rule) => {
                fx.act(Action::Release { agent: fx.view.agent.to_owned(), message: Some(texts::carry_on()) });
                return None;
            }
            Some(_) => Attempt::Forced,
            None if self.strikes.iter().any(|strikes| strikes.is_loop) => Attempt::ToldToStop,
            None => Attempt::Free,
        };
        self.strikes.iter_mut().for_each(Strikes::note_clean_ending);
        Some((attempt, ending))
    }

    /// The rules have had their say on a forced ending.
    pub(super) fn ended(&mut self, ending: &Ending, fx: &mut Effects) {
        if !fx.out.actions.iter().any(|action| matches!(action, Action::Release { message: Some(_), .. })) {
            self.stopped(&ending.cause, fx);
        }
    }

    pub(super) fn turn_opened(&mut self, fx: &Effects) {
        self.cut_short = fx.out.actions.contains(&Action::Park).then_some(CutShort::Parked);
    }

    /// Restarts a message that the guard's own way of stopping the turn has left waiting.
    pub(super) fn idle(&mut self, turn_end: TurnEnd, fx: &mut Effects) -> Rest {
        self.pending.clear();
        self.ending = None;
        self.stopped_rounds.round_ended();
        let Some(cut_short) = self.cut_short.take() else {
            return match turn_end {
                TurnEnd::Completed => Rest::Completed,
                TurnEnd::Failed => Rest::Failed,
                TurnEnd::Stopped => Rest::Stopped,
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

    /// Tells those whom a stopped turn concerns, and pauses a goal that only goes round in circles.
    fn stopped(&mut self, cause: &Said, fx: &mut Effects) {
        let view = fx.view;
        let is_held = view.state.held_since.is_some();
        if let Some(parent) = view.tree.ancestors(view.agent).into_iter().next().filter(|_| !is_held) {
            fx.act(Action::Inject {
                agent: parent,
                message: texts::child_stopped(&view.name_of(view.agent), &cause.note.target),
            });
        }
        let goes_in_circles =
            !is_held && view.has_goal() && view.awaited_jobs().next().is_none() && !view.has_children();
        if goes_in_circles && view.can(Ability::PauseGoal) && self.stopped_rounds.add() {
            fx.act(Action::PauseGoal { agent: view.agent.to_owned() });
            let text = view.say(texts::PAUSED_GOAL, &[("target", &one_line(&cause.note.target, 100))]);
            return fx.act(Action::Show { agent: view.agent.to_owned(), text });
        }
        explain(cause, fx);
    }

    fn has_strikes(&self, rule: &str) -> bool {
        self.strikes.iter().any(|strikes| strikes.rule == rule)
    }

    fn strikes_of(&mut self, rule: &'static str, objection: &Objection) -> &mut Strikes {
        match self.strikes.iter().position(|strikes| strikes.rule == rule) {
            Some(index) => &mut self.strikes[index],
            None => self.strikes.push_mut(Strikes::new(rule, objection.patience, objection.is_loop)),
        }
    }

    fn end_turn(&mut self, open: &OpenCall, cause: Said, strike: Strike, fx: &mut Effects) {
        fx.note(&cause, Measure::EndTurn, &open.call.tool);
        if !fx.is_enforcing() {
            return;
        }
        let text = texts::turn_ended(&cause.note.text);
        if strike == Strike::CancelTurn && is_safe_to_cancel(&fx.view) {
            self.cut_short = Some(CutShort::Cancelled);
            fx.out.actions.extend([Action::Refuse { text }, Action::CancelTurn]);
            self.stopped(&cause, fx);
        } else {
            self.ending = Some(Ending { step: open.step, cause });
            fx.out.actions.push(Action::EndTurn { text });
        }
    }
}

/// A cancelled turn skips the gate, and leaves its next step's messages unread.
fn is_safe_to_cancel(view: &View) -> bool {
    let has_news = |inbox: &[Message]| inbox.iter().any(|message| !message.next_turn && message.origin().is_news());
    !view.has_children() && view.doomed_jobs().is_empty() && !view.known_inbox().is_none_or(has_news)
}

/// Tells the person, who reads the root's session and not a subagent's.
fn explain(cause: &Said, fx: &mut Effects) {
    let view = fx.view;
    let root = view.tree.ancestors(view.agent).pop();
    let (sentence, subagent) = match root {
        Some(_) => (texts::ENDED_SUBAGENT, view.facts.label(view.agent).unwrap_or_else(|| view.agent.to_owned())),
        None if view.state.held_since.is_some() => (texts::HELD, String::new()),
        None => (texts::ENDED, String::new()),
    };
    let (reason, subagent) = (view.say(cause.note.reason.words, &[]), one_line(&subagent, 60));
    let text = view.say(sentence, &[("target", &cause.note.target), ("reason", &reason), ("subagent", &subagent)]);
    fx.act(Action::Show { agent: root.unwrap_or_else(|| view.agent.to_owned()), text });
}
