//! Puts off the next round of a goal when that round would have nothing to do.
//!
//! ```text
//! "The build is still running."     and the host starts the next of 256 rounds at once
//! ```
//!
//! The turn is kept open, which costs no request: for a job that the agent is waiting for, or for a growing time
//! after rounds that brought nothing new. Any message ends that. A goal that gets nowhere is paused in the end.

mod rounds;
mod texts;

use rounds::{Rounds, Verdict};
use serde::{Deserialize, Serialize};
pub(crate) use texts::IDLE_ROUNDS;

use super::contract::{CloseCause, Kept, Proposal, Rule, RuleEvent, RuleKind, Status};
use super::held_turn::{Explanation, HeldTurn, awaited_job_names, ends_hold};
use crate::agent::{Guarantee, View};
use crate::decision::Measure;
use crate::locale::Locale;
use crate::protocol::{Action, Event, Job, Past};
use crate::sentence::Sentence;
use crate::text::seconds;

/// Users know this rule as a part of the exit gate, so it has that rule's switch and its name in JSON.
pub(super) const RULE: RuleKind = RuleKind {
    name: "exit-gate",
    title: texts::TITLE,
    is_on: |config| config.exit_gate,
    guarantees: None,
    new: || Box::<GoalPacing>::default(),
};

/// What the turn is being held for.
#[derive(Clone, Debug, PartialEq)]
enum Awaited {
    Job(String),
    /// The time at which the next round may start.
    NextRound(u64),
}

/// Why the guard has paused a goal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Pause {
    /// Its rounds brought nothing new.
    IdleRounds,
    /// Its rounds kept being stopped for a loop. Escalation pauses the goal then, and has its own headline for that, so
    /// this rule needs one only after a restart.
    StoppedRounds,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct GoalPacing {
    /// Set while any rule may be holding the turn. After a reload the host asks again whether the turn may close.
    #[serde(skip)]
    closing: Option<HeldTurn>,
    /// Set while this rule holds it.
    #[serde(skip)]
    awaited: Option<Awaited>,
    rounds: Rounds,
    /// Why the guard has paused the goal, until the session goes on.
    paused: Option<Pause>,
    explanation: Explanation,
}

impl Rule for GoalPacing {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Running(_) => self.rounds.note_reply(view),
            RuleEvent::Result(open, result) => self.rounds.note_result(open, result, view),
            RuleEvent::NewsDelivered(_) => {
                self.rounds.note_news();
                self.paused = None;
            }
            RuleEvent::Host(Event::Resumed { past }) => self.paused = paused_before(past),
            RuleEvent::Closing { turn, cause } => {
                self.count_round(turn, cause, view, out);
                (self.closing, self.awaited) = (Some(HeldTurn { turn, since: view.now, cause }), None);
                self.review(view, out);
            }
            RuleEvent::Review => self.review(view, out),
            RuleEvent::Host(Event::Inserted { message, .. }) if ends_hold(message, view) => {
                out.extend(self.awaited.take().map(|_| Proposal::StopHolding));
            }
            RuleEvent::Alarm => {
                let awaited = self.awaited_in_words(view);
                out.extend(self.closing.and_then(|held| self.explanation.show(&held, &awaited, view)));
            }
            RuleEvent::HoldEnded => (self.closing, self.awaited) = (None, None),
            _ => {}
        }
    }

    fn next_alarm(&self, _view: &View) -> Option<u64> {
        self.explanation.due_at(&self.held()?)
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(self)
    }

    fn status(&self, view: &View) -> Status {
        let paused = self.paused.filter(|_| !view.has_goal());
        let headline = match self.awaited {
            Some(Awaited::NextRound(at)) => {
                Some(view.say(texts::NEXT_ROUND_IN, &[("seconds", &seconds(at.saturating_sub(view.now)))]))
            }
            _ => paused.map(|why| match why {
                Pause::IdleRounds => view.say(texts::PAUSED, &[]),
                Pause::StoppedRounds => view.say(texts::PAUSED_FOR_LOOP, &[]),
            }),
        };
        let lines = Vec::from_iter(self.held().map(|held| held.status_line(&self.awaited_in_words(view), view)));
        Status { headline, needs_person: paused.is_some(), lines, ..Status::default() }
    }
}

impl GoalPacing {
    fn count_round(&mut self, turn: u64, cause: CloseCause, view: &View, out: &mut Vec<Proposal>) {
        // A round that the guard has to stop is not counted here, because escalation pauses the goal sooner for those.
        let is_busy = || cause == CloseCause::Forced || view.has_work_running();
        let agent = || view.agent.to_owned();
        self.paused.take_if(|_| view.has_goal());
        match self.rounds.count(turn, is_busy, view) {
            Verdict::NotALoop if cause == CloseCause::Unprompted => out.push(Proposal::StartAfresh),
            Verdict::Pause => {
                self.paused = Some(Pause::IdleRounds);
                out.extend([
                    Proposal::Record(Measure::Pause, texts::IDLE_ROUNDS, String::new()),
                    Proposal::Act(Action::PauseGoal { agent: agent() }),
                    Proposal::Act(Action::Show { agent: agent(), text: view.say(texts::PAUSED, &[]) }),
                ]);
            }
            Verdict::NotALoop | Verdict::GoOn => {}
        }
    }

    /// Holds the turn for as long as there is something to wait for.
    fn review(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(closing) = self.closing else { return };
        let Some((awaited, review_at)) = self.find_awaited(closing, view) else {
            return out.extend(self.awaited.take().map(|_| Proposal::StopHolding));
        };
        // A job may end without a notice, and leave the turn held for another.
        if self.awaited.as_ref() != Some(&awaited) {
            out.push(match &awaited {
                Awaited::Job(job) => Proposal::Record(Measure::Hold, texts::GOAL_WAITS, job.clone()),
                Awaited::NextRound(_) => Proposal::Record(Measure::Hold, texts::IDLE_ROUNDS, String::new()),
            });
        }
        self.awaited = Some(awaited);
        out.push(Proposal::Hold(review_at));
    }

    /// What the next round is to wait for, and until when at most.
    fn find_awaited(&self, closing: HeldTurn, view: &View) -> Option<(Awaited, Option<u64>)> {
        let is_left_to_exit_gate = || view.has_children() || !view.jobs_lost_at_turn_end().is_empty();
        if !view.has_goal() || closing.pending(view).next().is_some() || is_left_to_exit_gate() {
            return None;
        }
        let (awaited, until) = match awaited_job(view) {
            Some(job) => {
                // Without a check-in or a deadline, nothing else would end the hold for a job that hangs.
                let has_check_ins = view.counts_on(Guarantee::CheckIns) && view.can_check_in();
                let has_deadline = view.job_record(&job.id).is_some_and(|record| record.deadline.is_some());
                let limit = closing.since.saturating_add(view.longest_wait_ms());
                (Awaited::Job(job.id.clone()), (!has_check_ins && !has_deadline).then_some(limit))
            }
            None => {
                let at = closing.since.saturating_add(self.rounds.gap_ms(view)?);
                (Awaited::NextRound(at), Some(at))
            }
        };
        until.is_none_or(|at| view.now < at).then_some((awaited, until))
    }

    fn held(&self) -> Option<HeldTurn> {
        self.closing.filter(|_| self.awaited.is_some())
    }

    fn awaited_in_words(&self, view: &View) -> String {
        match self.awaited {
            Some(Awaited::Job(_)) => awaited_job_names(view),
            _ => view.say(texts::NEXT_ROUND, &[]),
        }
    }
}

/// A job that the agent is waiting for, so that the next round would only wait for it again.
fn awaited_job<'a>(view: &'a View) -> Option<&'a Job> {
    view.awaited_jobs().filter(|job| !job.is_fork() && view.is_waiting_for(job)).last()
}

/// Why the guard paused the goal before the session was closed, if it did. It shows a note just after it pauses one.
fn paused_before(past: &[Past]) -> Option<Pause> {
    let change = past.iter().rposition(|entry| entry.goal_phase.is_some())?;
    let [paused, note, later @ ..] = &past[change..] else { return None };
    let has_gone_on = later.iter().filter_map(|entry| entry.message.as_ref()).any(|it| it.origin().is_news());
    let is_own_pause = paused.goal_phase.as_deref() == Some("paused") && note.is_shown == Some(true);
    let is_note = |sentence: Sentence| {
        let opening = |locale| sentence.text(locale).split(['\n', ':', '：']).next().unwrap_or_default();
        [Locale::En, Locale::Zh].into_iter().any(|locale| note.text.starts_with(opening(locale)))
    };
    let why = [(texts::PAUSED, Pause::IdleRounds), (texts::PAUSED_FOR_LOOP, Pause::StoppedRounds)];
    why.into_iter().find(|(sentence, _)| is_own_pause && !has_gone_on && is_note(*sentence)).map(|(_, why)| why)
}
