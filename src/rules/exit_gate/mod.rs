//! Keeps a turn open while ending it would lose work.
//!
//! ```text
//! subagent {prompt: "audit the dependencies"}
//! "All done."                                    a headless run exits here, and the audit is lost
//! ```
//!
//! A turn is held until its subagents have reported, which costs no model request. Any message ends the hold, and
//! the gate decides again the next time that the turn would close. Once no subagent is left, an agent whose jobs
//! would die with it is reminded of them.

mod answers;
mod dying_jobs;
mod listing;
mod nudges;
mod review;
pub(crate) mod texts;

use answers::Answers;
use dying_jobs::JobHold;
use listing::Listing;
use serde::{Deserialize, Serialize};
pub(crate) use texts::DESCENDANTS_RUNNING;

use super::contract::{CloseCause, IdleCause, Kept, Proposal, Rule, RuleEvent, RuleKind, Status};
use super::held_turn::{Explanation, HeldTurn, awaited_job_names, ends_hold};
use crate::agent::{Guarantee, View};
use crate::decision::Measure;
use crate::protocol::{Action, Event, Feature, Listed, Message, Notice};
use crate::text::{code, name_list, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "exit-gate",
    title: texts::TITLE,
    is_on: |config| config.exit_gate,
    guarantees: Some(Guarantee::Holds),
    new: || Box::<ExitGate>::default(),
};

/// The present hold. A turn may have several, one after another.
#[derive(Debug)]
struct Hold {
    turn: HeldTurn,
    listing: Listing,
    /// If every subagent was still making progress when a nudge was due, the nudge is put off until this time.
    no_nudge_before: u64,
}

/// The state that is reset for each turn.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Turn {
    number: u64,
    /// How often the agent has been told, beside a message, that other subagents are still running.
    companion_reminders: u32,
    /// The nudges since the agent last did work or had news.
    fruitless_nudges: u32,
    /// The ids of the jobs that the agent has been told would die with it.
    reminded_of: Vec<String>,
    job_hold: Option<JobHold>,
    /// The stuck subagents that the gate has tried to end. They no longer hold the turn.
    ended_children: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct ExitGate {
    /// This is not saved for a reload, because the host then asks again whether the turn may close.
    #[serde(skip)]
    hold: Option<Hold>,
    turn: Turn,
    answers: Answers,
    explanation: Explanation,
}

impl Rule for ExitGate {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Closing { turn, cause } => self.closing(HeldTurn { turn, since: view.now, cause }, view, out),
            RuleEvent::Host(Event::Inserted { message, .. }) => self.message_arrived(message, view, out),
            RuleEvent::NewsDelivered(_) => {
                self.turn.job_hold = None;
                self.answers.news_delivered(view);
            }
            RuleEvent::Review => self.review(view, out),
            RuleEvent::Host(Event::Listed { rows }) => self.note_listing(rows.as_deref(), view, out),
            RuleEvent::Alarm => {
                let awaited = self.awaited_in_words(view);
                out.extend(self.hold.as_ref().and_then(|hold| self.explanation.show(&hold.turn, &awaited, view)));
            }
            RuleEvent::Running(open) if open.call.is_work() => {
                (self.turn.fruitless_nudges, self.turn.job_hold) = (0, None)
            }
            RuleEvent::Idle(IdleCause::Cancelled) => self.answers = Answers::default(),
            RuleEvent::Idle(_) => out.extend(std::mem::take(&mut self.answers).pass_on(view)),
            RuleEvent::HoldEnded => self.hold = None,
            _ => {}
        }
    }

    fn next_alarm(&self, _view: &View) -> Option<u64> {
        self.explanation.due_at(&self.hold.as_ref()?.turn)
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(self)
    }

    fn status(&self, view: &View) -> Status {
        let inactive = view.facts.lacks(Feature::Subagents).then_some(texts::INACTIVE_NO_SUBAGENTS);
        let names = view.descendant_names(self.listed(), None);
        let Some(hold) = &self.hold else {
            let line = if names.is_empty() { texts::NO_DESCENDANTS } else { texts::DESCENDANTS };
            let lines = vec![view.say(line, &[("names", &name_list(&names))])];
            return Status { lines, inactive, ..Status::default() };
        };
        let headline = view.first_descendant_label(self.listed()).map(|name| {
            let (held, more) = (seconds(view.since(hold.turn.since)), names.len().saturating_sub(1));
            let sentence = if more == 0 { texts::WAITING_FOR_ONE } else { texts::WAITING_FOR_MORE };
            view.say(sentence, &[("name", &code(&name, 60)), ("more", &more.to_string()), ("seconds", &held)])
        });
        let lines = vec![hold.turn.status_line(&self.awaited_in_words(view), view)];
        Status { headline, lines, inactive, ..Status::default() }
    }
}

impl ExitGate {
    fn closing(&mut self, turn: HeldTurn, view: &View, out: &mut Vec<Proposal>) {
        if turn.turn != self.turn.number {
            self.turn = Turn { number: turn.turn, ..Turn::default() };
        }
        let listing = Listing::new(view);
        let has_children = view.first_descendant(&self.turn.ended_children).is_some();
        let would_lose_work = listing.holds() || has_children || !view.jobs_lost_at_turn_end().is_empty();
        if !would_lose_work || turn.pending(view).any(|message| ends_hold(message, view)) {
            return;
        }
        // A turn that the guard stops has no answer yet.
        if turn.cause != CloseCause::Forced {
            self.answers.note(view);
        }
        self.hold = Some(Hold { turn, listing, no_nudge_before: 0 });
        out.extend(has_children.then(|| self.record_hold(view)));
        self.review(view, out);
    }

    fn message_arrived(&mut self, message: &Message, view: &View, out: &mut Vec<Proposal>) {
        if message.origin().is_news() {
            self.turn.fruitless_nudges = 0;
        }
        let Some(hold) = self.hold.as_ref().filter(|_| ends_hold(message, view)) else { return };
        // If a turn is queued, the gate adds no message of its own, which would cost a request before that turn began.
        if message.next_turn || view.inbox().iter().any(|pending| pending.next_turn) {
            return out.push(release(None, view));
        }
        let config = view.config;
        let wants_companion =
            config.companion_reminder && self.turn.companion_reminders < config.max_companion_per_turn;
        // A subagent's last notice comes just before the event of its end, so it would still count as running.
        let settled = message.settled_subagent();
        let running = if wants_companion { view.descendant_names(self.listed(), settled) } else { Vec::new() };
        let companion = (!running.is_empty()).then(|| {
            self.turn.companion_reminders += 1;
            out.push(Proposal::Record(Measure::Hint, texts::ONLY_PROGRESS, name_list(&running)));
            texts::companion(config, &running, view.since(hold.turn.since))
        });
        out.push(release(with_whole_answer(companion, view), view));
    }

    fn listed(&self) -> &[Listed] {
        self.hold.as_ref().map_or(&[], |hold| hold.listing.rows())
    }

    fn awaited_in_words(&self, view: &View) -> String {
        match view.descendant_names(self.listed(), None) {
            names if !names.is_empty() => name_list(&names),
            _ if view.awaited_jobs().next().is_some() => awaited_job_names(view),
            _ => view.say(texts::UNREADABLE, &[]),
        }
    }

    fn record_hold(&self, view: &View) -> Proposal {
        let first = view.first_descendant_label(self.listed()).unwrap_or_default();
        Proposal::Record(Measure::Hold, DESCENDANTS_RUNNING, first)
    }
}

fn release(message: Option<Notice>, view: &View) -> Proposal {
    Proposal::Act(Action::Release { agent: view.agent.to_owned(), message })
}

/// Only the last message of a headless run or a subagent is read. So if it has answered and is about to get another
/// request, this asks it to give its whole answer again.
fn with_whole_answer(notice: Option<Notice>, view: &View) -> Option<Notice> {
    let has_answered = || view.facts.answer(view.agent).is_some_and(|answer| !answer.trim().is_empty());
    if view.passes_on_last_message() && has_answered() { Some(texts::whole_answer(notice)) } else { notice }
}
