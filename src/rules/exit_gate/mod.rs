//! Keeps a turn open while ending it would lose work, or only start a round with nothing to do.
//!
//! ```text
//! subagent {prompt: "audit the dependencies"}
//! "All done."                                    a headless run exits here, and the audit is lost
//! ```
//!
//! A turn is held for descendants, then for jobs that would die with it, then for the job that a
//! goal waits on, and last before a goal's round that is likely to be idle. A hold costs no model
//! request. Any message ends it, and the gate decides again the next time that the turn would close.

mod dying_jobs;
mod idle_rounds;
mod late_steps;
mod listing;
mod nudges;
mod review;
mod texts;

use dying_jobs::DyingJobs;
use idle_rounds::IdleRounds;
use late_steps::LateSteps;
use listing::Listing;
use review::goal_job;
pub(crate) use texts::DESCENDANTS_RUNNING;

use super::contract::{CloseCause, Kept, Proposal, Rest, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Backing, View};
use crate::decision::Measure;
use crate::protocol::{Action, Event, Feature, Listed, Message, Notice, Origin, SessionKind};
use crate::text::{code, name_list, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "exit-gate",
    title: texts::TITLE,
    is_on: |config| config.exit_gate,
    backs: Some(Backing::Holds),
    new: || Box::<ExitGate>::default(),
};

/// A person who has watched a spinner for this long is told what it waits for.
const UNEXPLAINED_MS: u64 = 5000;

#[derive(Debug)]
struct Hold {
    since: u64,
    cause: CloseCause,
    listing: Option<Listing>,
    /// When jobs became all that it waits for.
    for_jobs_since: Option<u64>,
    /// The job that a goal waits on, for which a check-in is owed.
    goal_job: Option<String>,
    /// Every subagent was still getting on when a nudge was last due.
    no_nudge_before: u64,
}

/// What starts anew with each turn.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
struct Turn {
    number: u64,
    companions: u32,
    fruitless_nudges: u32,
    is_explained: bool,
    dying_jobs: DyingJobs,
    /// The model let the reminder pass, or could not be asked, so the turn is not held for jobs again.
    has_given_up: bool,
    ended_children: Vec<String>,
}

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
struct ExitGate {
    /// After a reload the host asks again whether the turn may close.
    #[serde(skip)]
    hold: Option<Hold>,
    turn: Turn,
    late_steps: LateSteps,
    idle_rounds: IdleRounds,
}

impl Rule for ExitGate {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Closing { turn, cause } => self.closing(turn, cause, view, out),
            RuleEvent::Host(Event::Inserted { message, .. }) => self.message_arrived(message, view, out),
            RuleEvent::NewsDelivered(origin) => {
                self.turn.has_given_up = false;
                self.idle_rounds.note_news();
                out.extend(self.late_steps.news_delivered(origin, view));
            }
            RuleEvent::Result(open, result) => self.idle_rounds.note_result(open, result, view),
            RuleEvent::Review => self.review(view, out),
            RuleEvent::Host(Event::Listed { rows }) => self.note_listing(rows.as_deref(), view, out),
            RuleEvent::Alarm => out.extend(self.explain(view)),
            RuleEvent::Running(open) if open.call.is_work() => self.turn.fruitless_nudges = 0,
            RuleEvent::Host(Event::Request {}) => out.extend(self.late_steps.request()),
            RuleEvent::Host(Event::Dropped { failed }) => {
                self.turn.has_given_up = true;
                if *failed {
                    out.extend(late_steps::request_failed(view))
                } else {
                    self.late_steps.reminder_dropped(view)
                }
            }
            RuleEvent::Idle(rest) => {
                let late_steps = std::mem::take(&mut self.late_steps);
                out.extend(late_steps.pass_on(view).filter(|_| rest != Rest::Cancelled));
            }
            RuleEvent::HoldEnded => self.hold = None,
            _ => {}
        }
    }

    fn next_alarm(&self) -> Option<u64> {
        // A forced ending comes with its own explanation.
        let hold = self.hold.as_ref().filter(|hold| !self.turn.is_explained && hold.cause != CloseCause::Forced)?;
        Some(hold.since.saturating_add(UNEXPLAINED_MS))
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(self)
    }

    fn status(&self, view: &View) -> Status {
        let inactive = view.facts.lacks(Feature::Subagents).then_some(texts::INACTIVE_NO_SUBAGENTS);
        let names = view.descendant_names(self.listed(), None);
        let Some(hold) = &self.hold else {
            let line = if names.is_empty() { texts::NO_DESCENDANTS } else { texts::DESCENDANTS };
            let is_paused = self.idle_rounds.has_paused && !view.has_goal();
            let headline = is_paused.then(|| view.say(texts::PAUSED_FOR_IDLE_ROUNDS, &[]));
            return Status {
                headline,
                needs_person: is_paused,
                lines: vec![view.say(line, &[("names", &name_list(&names))])],
                inactive,
                job: None,
            };
        };
        let (held, more) = (seconds(view.since(hold.since)), names.len().saturating_sub(1));
        let headline = match (view.first_descendant_label(self.listed()), self.idle_rounds.hold_ms(view)) {
            (Some(name), _) => {
                let sentence = if more == 0 { texts::WAITING_FOR_ONE } else { texts::WAITING_FOR_MORE };
                Some(view.say(sentence, &[("name", &code(&name, 60)), ("more", &more.to_string()), ("seconds", &held)]))
            }
            (None, Some(ms)) => {
                let left = seconds(ms.saturating_sub(view.since(hold.since)));
                Some(view.say(texts::NEXT_ROUND_IN, &[("seconds", &left)]))
            }
            (None, None) => None,
        };
        let line = view.say(texts::HELD, &[("seconds", &held), ("names", &self.awaited(view))]);
        Status { headline, needs_person: false, lines: vec![line], inactive, job: None }
    }
}

impl ExitGate {
    fn closing(&mut self, turn: u64, cause: CloseCause, view: &View, out: &mut Vec<Proposal>) {
        let is_new_turn = turn != self.turn.number;
        if is_new_turn {
            self.turn = Turn { number: turn, ..Turn::default() };
        }
        let blind = view.facts.lacks(Feature::LiveAgents);
        let must_list = (blind || !view.tree.unplaced.is_empty()) && !view.facts.lacks(Feature::Subagents);
        let has_children = view.first_descendant(&self.turn.ended_children).is_some();
        // Rounds that the guard has to stop pause the goal sooner, by way of escalation.
        let is_busy = has_children || cause == CloseCause::Forced || view.awaited_jobs().next().is_some();
        if is_new_turn && self.idle_rounds.count(is_busy, view) {
            let agent = || view.agent.to_owned();
            out.push(Proposal::Record(Measure::Pause, texts::IDLE_ROUNDS, String::new()));
            out.push(Proposal::Act(Action::PauseGoal { agent: agent() }));
            out.push(Proposal::Act(Action::Show {
                agent: agent(),
                text: view.say(texts::PAUSED_FOR_IDLE_ROUNDS, &[]),
            }));
        }
        let has_jobs = || !self.turn.has_given_up && (!view.doomed_jobs().is_empty() || goal_job(view).is_some());
        let has_cause = must_list || has_children || has_jobs() || self.idle_rounds.hold_ms(view).is_some();
        if !has_cause || view.inbox().iter().any(|message| releases(message, view)) {
            return;
        }
        let listing = must_list.then(|| Listing::new(blind, view.now));
        self.hold =
            Some(Hold { since: view.now, cause, listing, for_jobs_since: None, goal_job: None, no_nudge_before: 0 });
        // A turn that the guard stops has no answer yet, and gets a closing request of its own.
        if cause != CloseCause::Forced {
            out.extend(self.late_steps.extend(view));
        }
        if has_children {
            out.push(self.record_hold(view));
        }
        self.review(view, out);
    }

    fn message_arrived(&mut self, message: &Message, view: &View, out: &mut Vec<Proposal>) {
        if message.origin().is_news() {
            self.turn.fruitless_nudges = 0;
        }
        let Some(since) = self.hold.as_ref().map(|hold| hold.since).filter(|_| releases(message, view)) else { return };
        // Anything injected beside a queued turn would put another step in front of it.
        if message.next_turn || view.inbox().iter().any(|pending| pending.next_turn) {
            return out.push(self.release(None, view));
        }
        let config = view.config;
        let wants_companion = config.companion_reminder && self.turn.companions < config.max_companion_per_turn;
        // A settlement notice comes just before its sender's end event.
        let settled = message.sender.as_deref().filter(|_| message.origin() == Origin::Settlement);
        let running = if wants_companion { view.descendant_names(self.listed(), settled) } else { Vec::new() };
        let companion = (!running.is_empty()).then(|| {
            self.turn.companions += 1;
            out.push(Proposal::Record(Measure::Hint, texts::ONLY_PROGRESS, name_list(&running)));
            texts::companion(config, &running, view.since(since))
        });
        out.push(self.release(with_whole_answer(companion, view), view));
    }

    fn release(&mut self, message: Option<Notice>, view: &View) -> Proposal {
        self.hold = None;
        Proposal::Act(Action::Release { agent: view.agent.to_owned(), message })
    }

    fn explain(&mut self, view: &View) -> Option<Proposal> {
        self.turn.is_explained = true;
        let show = || Action::Show {
            agent: view.agent.to_owned(),
            text: view.say(texts::WAITING_FOR, &[("names", &self.awaited(view))]),
        };
        view.is(SessionKind::Interactive).then(show).map(Proposal::Act)
    }

    fn listed(&self) -> &[Listed] {
        self.hold.as_ref().and_then(|hold| hold.listing.as_ref()).map_or(&[], Listing::rows)
    }

    /// What the turn is held for, in words.
    fn awaited(&self, view: &View) -> String {
        let mut names = view.descendant_names(self.listed(), None);
        if names.is_empty() {
            names = texts::job_names(view.awaited_jobs());
        }
        let nameless = if self.idle_rounds.hold_ms(view).is_some() { texts::NEXT_ROUND } else { texts::UNREADABLE };
        if names.is_empty() { view.say(nameless, &[]) } else { name_list(&names) }
    }

    fn record_hold(&self, view: &View) -> Proposal {
        let first = view.first_descendant_label(self.listed()).unwrap_or_default();
        Proposal::Record(Measure::Hold, DESCENDANTS_RUNNING, first)
    }
}

/// The step that a message brings may end in a reply that replaces the answer.
fn with_whole_answer(notice: Option<Notice>, view: &View) -> Option<Notice> {
    let has_answered = || view.facts.answer(view.agent).is_some_and(|answer| !answer.trim().is_empty());
    if view.passes_on_last_message() && has_answered() { Some(texts::whole_answer(notice)) } else { notice }
}

fn releases(message: &Message, view: &View) -> bool {
    let origin = message.origin();
    // The guard's own line about a child comes just before that child's notice.
    if origin == Origin::Guard {
        return message.next_turn;
    }
    view.config.release_on.iter().any(|word| match word.as_str() {
        "*" => true,
        "plugin" => origin == Origin::Job || !origin.is_news(),
        word if origin == Origin::Plugin => word == message.source,
        word => Origin::of(word) == origin,
    })
}
