//! Keeps a turn open while the agent's descendants are unsettled.
//!
//! ```text
//! subagent {prompt: "audit the dependencies"}
//! "All done."                                    a headless run exits here, and the audit is lost
//! ```
//!
//! A hold costs no model request. Any message ends it, and the gate closes again at the next
//! attempt to stop.

mod pending;
mod tree;

use pending::Listing;
pub(crate) use pending::names;
pub(crate) use tree::Tree;
use tree::Unsettled;

use crate::decision::{Measure, Outcome, Reason};
use crate::facts::Feature;
use crate::protocol::{Action, Listed, Message, Notice, Origin};
use crate::scene::Scene;
use crate::text::model;

/// An agent that was told to stop looking is left alone this many times longer before a nudge.
const QUIET_FACTOR: u64 = 10;

/// How the breaker left the agent that is trying to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attempt {
    Free,
    ToldToStop,
    Forced,
}

#[derive(Debug)]
struct Hold {
    since: u64,
    attempt: Attempt,
    listing: Option<Listing>,
}

#[derive(Debug, Default)]
pub(crate) struct ExitGate {
    hold: Option<Hold>,
    turn: u64,
    companions: u32,
    warned_of_jobs: Vec<String>,
}

impl ExitGate {
    pub(crate) fn held_since(&self) -> Option<u64> {
        self.hold.as_ref().map(|hold| hold.since)
    }

    pub(crate) fn listed(&self) -> &[Listed] {
        self.hold.as_ref().and_then(|hold| hold.listing.as_ref()).map_or(&[], Listing::rows)
    }

    pub(crate) fn stopping(&mut self, turn: u64, attempt: Attempt, tree: &Tree, scene: &Scene, out: &mut Outcome) {
        if turn != self.turn {
            *self = Self { turn, ..Self::default() };
        }
        let blind = tree.is_blind(scene.facts);
        let must_list = out.enforcing && (blind || tree.has_unplaced()) && !scene.facts.lacks(Feature::Subagents);
        let has_children = pending::first(tree, scene).is_some();
        if !must_list && !has_children && scene.doomed_jobs().is_empty() {
            return;
        }
        if inbox(scene).iter().any(|message| releases(message, scene)) {
            return;
        }
        self.hold =
            Some(Hold { since: scene.now, attempt, listing: must_list.then(|| Listing::new(blind, scene.now)) });
        if has_children {
            self.record_hold(tree, scene, out);
        }
        self.review(tree, scene, out);
        if !out.enforcing {
            self.hold = None;
        }
    }

    pub(crate) fn message_arrived(&mut self, message: &Message, tree: &Tree, scene: &Scene, out: &mut Outcome) {
        let Some(since) = self.held_since().filter(|_| releases(message, scene)) else { return };
        let config = scene.config;
        let wanted = config.companion_reminder && self.companions < config.max_companion_per_turn;
        let mut companion = None;
        // Anything injected beside a queued turn would put another step in front of it.
        if wanted && !message.next_turn && !inbox(scene).iter().any(|pending| pending.next_turn) {
            // A settlement notice comes just before its sender's end event.
            let settled = message.sender.as_deref().filter(|_| message.origin() == Origin::Settlement);
            let running = names(tree, self.listed(), settled, scene);
            if !running.is_empty() {
                self.companions += 1;
                out.record(Measure::Hint, Reason::OnlyProgress, "", &model::name_list(&running));
                companion = Some(model::companion(config, &running, scene.since(since)));
            }
        }
        self.release(companion, scene, out);
    }

    pub(crate) fn note_listing(&mut self, rows: Option<Vec<Listed>>, tree: &Tree, scene: &Scene, out: &mut Outcome) {
        let was_empty = self.listed().is_empty();
        let Some(listing) = self.hold.as_mut().and_then(|hold| hold.listing.as_mut()) else { return };
        listing.update(rows, tree, scene);
        if was_empty && !self.listed().is_empty() {
            self.record_hold(tree, scene, out);
        }
    }

    /// Releases the hold if its cause has gone or its time is up, and otherwise renews its timer.
    /// Says whether it nudged the agent.
    pub(crate) fn review(&mut self, tree: &Tree, scene: &Scene, out: &mut Outcome) -> bool {
        let Some(hold) = &mut self.hold else { return false };
        let config = scene.config;
        if let Some(listing) = &mut hold.listing {
            listing.drop_ended(tree);
        }
        let child = pending::first(tree, scene);
        if child.is_none() && !hold.listing.as_ref().is_some_and(Listing::holds) {
            self.finish(scene, out);
            return false;
        }
        let factor = if hold.attempt == Attempt::Free { 1 } else { QUIET_FACTOR };
        let since = hold.since;
        let nudge_at = config.nudge.then(|| since.saturating_add(config.first_wait_ms.saturating_mul(factor)));
        if nudge_at.is_some_and(|at| scene.now >= at) {
            let running = names(tree, self.listed(), None, scene);
            out.record(Measure::Hint, Reason::Silence, "", &model::name_list(&running));
            self.release(Some(model::nudge(config, &running, scene.since(since))), scene, out);
            return true;
        }
        let must_list = hold.listing.as_mut().is_some_and(|listing| listing.begin_if_due(scene.now));
        let grace_ends = if let Some(Unsettled::Until(at)) = child { Some(at) } else { None };
        let next_listing = hold.listing.as_ref().and_then(Listing::due_at);
        keep_holding([nudge_at, grace_ends, next_listing].into_iter().flatten().min(), scene, out);
        if must_list {
            out.enforce(Action::List { agent: scene.agent.to_owned() });
        }
        false
    }

    pub(crate) fn release(&mut self, message: Option<Notice>, scene: &Scene, out: &mut Outcome) {
        if self.hold.take().is_some() {
            out.enforce(Action::Release { agent: scene.agent.to_owned(), message });
        }
    }

    /// No descendant is left, so the agent is about to finish, and may take its jobs with it.
    fn finish(&mut self, scene: &Scene, out: &mut Outcome) {
        let doomed = scene.doomed_jobs();
        if doomed.is_empty() || !inbox(scene).is_empty() {
            return self.release(None, scene, out);
        }
        if doomed.iter().any(|job| !self.warned_of_jobs.contains(&job.id)) {
            self.warned_of_jobs = doomed.iter().map(|job| job.id.clone()).collect();
            out.record(Measure::Hint, Reason::JobWouldDie, "", &doomed[0].id);
            return self.release(Some(model::jobs_would_die(&doomed, scene.longest_wait_ms())), scene, out);
        }
        // This agent did not choose to stop, so the guard makes the one long wait that it advised.
        let forced_at = self.hold.as_ref().filter(|hold| hold.attempt == Attempt::Forced).map(|hold| hold.since);
        match forced_at.map(|since| since.saturating_add(scene.longest_wait_ms())) {
            Some(until) if scene.now < until => keep_holding(Some(until), scene, out),
            _ => self.release(None, scene, out),
        }
    }

    fn record_hold(&self, tree: &Tree, scene: &Scene, out: &mut Outcome) {
        let first = pending::first_label(tree, self.listed(), scene).unwrap_or_default();
        out.record(Measure::Hold, Reason::DescendantsRunning, "", &first);
    }
}

fn keep_holding(until: Option<u64>, scene: &Scene, out: &mut Outcome) {
    let timer_ms = until.map(|at| at.saturating_sub(scene.now));
    out.enforce(Action::Hold { agent: scene.agent.to_owned(), timer_ms });
}

fn inbox(scene: &Scene) -> Vec<Message> {
    scene.facts.inbox(scene.agent).unwrap_or_default()
}

fn releases(message: &Message, scene: &Scene) -> bool {
    let origin = message.origin();
    scene.config.release_on.iter().any(|word| match word.as_str() {
        "*" => true,
        "plugin" => matches!(origin, Origin::Plugin | Origin::Job),
        word if origin == Origin::Plugin => word == message.source,
        word => Origin::of(word) == origin,
    })
}
