//! Keeps a turn open while the agent's descendants are unsettled.
//!
//! ```text
//! subagent {prompt: "audit the dependencies"}
//! "All done."                                    a headless run exits here, and the audit is lost
//! ```
//!
//! A hold costs no model request. Any message ends it, and the gate closes again at the next
//! attempt to stop.

mod listing;
mod texts;

use listing::Listing;
pub(crate) use texts::DESCENDANTS_RUNNING;

use super::contract::{Attempt, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Unsettled, View};
use crate::config::Config;
use crate::decision::Measure;
use crate::protocol::{Action, Feature, Listed, Message, Notice, Origin};
use crate::text::{name_list, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "exit-gate",
    title: texts::TITLE,
    is_on: |config| config.exit_gate,
    new: || Box::<ExitGate>::default(),
};

/// An agent that was told to stop looking is left alone this many times longer before a nudge.
const QUIET_FACTOR: u64 = 10;

/// The system-prompt section, where there is one.
pub(crate) fn policy(config: &Config) -> Option<String> {
    texts::policy(config).filter(|_| config.exit_gate)
}

#[derive(Debug)]
struct Hold {
    since: u64,
    attempt: Attempt,
    listing: Option<Listing>,
}

#[derive(Debug, Default)]
struct ExitGate {
    hold: Option<Hold>,
    turn: u64,
    companions: u32,
    warned_of_jobs: Vec<String>,
}

impl Rule for ExitGate {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        let mut out = Vec::new();
        match *event {
            RuleEvent::Stopping { turn, attempt } => self.stopping(turn, attempt, view, &mut out),
            RuleEvent::Inserted { message, .. } => self.message_arrived(message, view, &mut out),
            RuleEvent::Review => self.review(view, &mut out),
            RuleEvent::Listed(rows) => self.note_listing(rows, view, &mut out),
            RuleEvent::HoldEnded => self.hold = None,
            RuleEvent::Prompt => out.extend(policy(view.config).map(|text| Proposal::Act(Action::Section { text }))),
            _ => {}
        }
        out
    }

    fn status(&self, view: &View) -> Status {
        let inactive = view.facts.lacks(Feature::Subagents).then_some(texts::INACTIVE_NO_SUBAGENTS);
        let mut names = view.descendant_names(self.listed(), None);
        let Some(hold) = &self.hold else {
            let line = if names.is_empty() { texts::NO_DESCENDANTS } else { texts::DESCENDANTS };
            return Status { headline: None, lines: vec![view.say(line, &[("names", &name_list(&names))])], inactive };
        };
        if names.is_empty() {
            names.extend(view.doomed_jobs().iter().map(|job| job.id.clone()));
        }
        let names = if names.is_empty() { view.say(texts::UNREADABLE, &[]) } else { name_list(&names) };
        let headline = view.say(texts::HELD, &[("seconds", &seconds(view.since(hold.since))), ("names", &names)]);
        Status { headline: Some(headline), lines: Vec::new(), inactive }
    }
}

impl ExitGate {
    fn listed(&self) -> &[Listed] {
        self.hold.as_ref().and_then(|hold| hold.listing.as_ref()).map_or(&[], Listing::rows)
    }

    fn stopping(&mut self, turn: u64, attempt: Attempt, view: &View, out: &mut Vec<Proposal>) {
        if turn != self.turn {
            *self = Self { turn, ..Self::default() };
        }
        let blind = view.tree.is_blind(view.facts);
        let must_list = (blind || view.tree.has_unplaced()) && !view.facts.lacks(Feature::Subagents);
        let has_children = view.first_descendant().is_some();
        if !must_list && !has_children && view.doomed_jobs().is_empty() {
            return;
        }
        if view.inbox().iter().any(|message| releases(message, view)) {
            return;
        }
        self.hold = Some(Hold { since: view.now, attempt, listing: must_list.then(|| Listing::new(blind, view.now)) });
        if has_children {
            out.push(self.record_hold(view));
        }
        self.review(view, out);
    }

    fn message_arrived(&mut self, message: &Message, view: &View, out: &mut Vec<Proposal>) {
        let Some(since) = self.hold.as_ref().map(|hold| hold.since).filter(|_| releases(message, view)) else { return };
        let config = view.config;
        let wanted = config.companion_reminder && self.companions < config.max_companion_per_turn;
        let mut companion = None;
        // Anything injected beside a queued turn would put another step in front of it.
        if wanted && !message.next_turn && !view.inbox().iter().any(|pending| pending.next_turn) {
            // A settlement notice comes just before its sender's end event.
            let settled = message.sender.as_deref().filter(|_| message.origin() == Origin::Settlement);
            let running = view.descendant_names(self.listed(), settled);
            if !running.is_empty() {
                self.companions += 1;
                out.push(Proposal::Record(Measure::Hint, texts::ONLY_PROGRESS, name_list(&running)));
                companion = Some(texts::companion(config, &running, view.since(since)));
            }
        }
        out.push(self.release(companion, view));
    }

    fn note_listing(&mut self, rows: Option<&[Listed]>, view: &View, out: &mut Vec<Proposal>) {
        let was_empty = self.listed().is_empty();
        if let Some(listing) = self.hold.as_mut().and_then(|hold| hold.listing.as_mut()) {
            listing.update(rows.map(<[Listed]>::to_vec), view);
        }
        if was_empty && !self.listed().is_empty() {
            out.push(self.record_hold(view));
        }
        self.review(view, out);
    }

    /// Releases the hold if its cause has gone or its time is up, and otherwise renews its timer.
    fn review(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        let config = view.config;
        if let Some(listing) = &mut hold.listing {
            listing.drop_ended(view.tree);
        }
        let child = view.first_descendant();
        if child.is_none() && !hold.listing.as_ref().is_some_and(Listing::holds) {
            return self.finish(view, out);
        }
        let factor = if hold.attempt == Attempt::Free { 1 } else { QUIET_FACTOR };
        let since = hold.since;
        let nudge_at = config.nudge.then(|| since.saturating_add(config.first_wait_ms.saturating_mul(factor)));
        if nudge_at.is_some_and(|at| view.now >= at) {
            let running = view.descendant_names(self.listed(), None);
            return out.extend([
                Proposal::Record(Measure::Hint, texts::SILENCE, name_list(&running)),
                self.release(Some(texts::nudge(config, &running, view.since(since))), view),
                Proposal::StartAfresh,
            ]);
        }
        let must_list = hold.listing.as_mut().is_some_and(|listing| listing.begin_if_due(view.now));
        let grace_ends = if let Some(Unsettled::Until(at)) = child { Some(at) } else { None };
        let next_listing = hold.listing.as_ref().and_then(Listing::due_at);
        out.push(keep_holding([nudge_at, grace_ends, next_listing].into_iter().flatten().min(), view));
        out.extend(must_list.then(|| Proposal::Act(Action::List { agent: view.agent.to_owned() })));
    }

    fn release(&mut self, message: Option<Notice>, view: &View) -> Proposal {
        self.hold = None;
        Proposal::Act(Action::Release { agent: view.agent.to_owned(), message })
    }

    /// No descendant is left, so the agent is about to finish, and may take its jobs with it.
    fn finish(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let doomed = view.doomed_jobs();
        if doomed.is_empty() || !view.inbox().is_empty() {
            return out.push(self.release(None, view));
        }
        if doomed.iter().any(|job| !self.warned_of_jobs.contains(&job.id)) {
            self.warned_of_jobs = doomed.iter().map(|job| job.id.clone()).collect();
            out.push(Proposal::Record(Measure::Hint, texts::JOB_WOULD_DIE, doomed[0].id.clone()));
            return out.push(self.release(Some(texts::jobs_would_die(&doomed, view.longest_wait_ms())), view));
        }
        // This agent did not choose to stop, so the guard makes the one long wait that it advised.
        let forced_at = self.hold.as_ref().filter(|hold| hold.attempt == Attempt::Forced).map(|hold| hold.since);
        out.push(match forced_at.map(|since| since.saturating_add(view.longest_wait_ms())) {
            Some(until) if view.now < until => keep_holding(Some(until), view),
            _ => self.release(None, view),
        });
    }

    fn record_hold(&self, view: &View) -> Proposal {
        Proposal::Record(
            Measure::Hold,
            DESCENDANTS_RUNNING,
            view.first_descendant_label(self.listed()).unwrap_or_default(),
        )
    }
}

fn keep_holding(until: Option<u64>, view: &View) -> Proposal {
    Proposal::Act(Action::Hold { agent: view.agent.to_owned(), timer_ms: until.map(|at| at.saturating_sub(view.now)) })
}

fn releases(message: &Message, view: &View) -> bool {
    let origin = message.origin();
    view.config.release_on.iter().any(|word| match word.as_str() {
        "*" => true,
        "plugin" => origin == Origin::Job || !origin.is_news(),
        word if origin == Origin::Plugin => word == message.source,
        word => Origin::of(word) == origin,
    })
}
