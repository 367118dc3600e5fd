//! Slows a goal whose rounds bring nothing new, and in the end pauses it.
//!
//! ```text
//! "I need the credentials."     and the host starts the next of 256 rounds at once
//! ```
//!
//! What the agent lacks may yet turn up, so the rounds first come at growing gaps. That costs no request.

use crate::agent::{OpenCall, View};
use crate::classify::text::hash;
use crate::classify::{self, Effect};
use crate::dialect::Kind;
use crate::memory::Latest;
use crate::protocol::{Ability, CallResult};

/// A model may spend one round on thinking aloud.
const FREE_ROUNDS: u32 = 1;
const HELD_ROUNDS: u32 = 3;
const GROWTH: u64 = 4;
const KEPT_RESULTS: usize = 256;

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct IdleRounds {
    /// The last turn closed under a goal. Results are compared only then.
    is_under_goal: bool,
    /// Each stands for a call together with its masked result.
    seen: Latest<(), KEPT_RESULTS, u64>,
    has_moved_on: bool,
    in_a_row: u32,
    pub has_paused: bool,
}

impl IdleRounds {
    pub(super) fn note_news(&mut self) {
        (self.has_moved_on, self.has_paused, self.in_a_row) = (true, false, 0);
    }

    pub(super) fn note_result(&mut self, open: &OpenCall, result: &CallResult, view: &View) {
        let is_empty = matches!(open.call.kind, Kind::Bookkeeping) || matches!(open.call.effect, Effect::NoOp { .. });
        // A program that only makes calls is judged by those.
        if !self.is_under_goal || is_empty || open.made_calls {
            return;
        }
        let look = open.call.look();
        let masked = look.map_or_else(|| classify::fingerprint(&result.text), |look| look.fingerprint(&result.text));
        let pair = open.call.identity.as_ref().filter(|_| !result.clipped).map(|identity| hash((identity.key, masked)));
        let is_new = pair.is_none_or(|pair| self.seen.put(pair, ()).is_none());
        // A look between pauses is a wait for something outside.
        self.has_moved_on |= is_new || look.is_some() && view.is_paced(open);
    }

    /// Counts the turn that is closing. Says whether the goal is now to be paused.
    pub(super) fn count(&mut self, has_work_running: bool, view: &View) -> bool {
        let was_under_goal = std::mem::replace(&mut self.is_under_goal, view.has_goal());
        let has_moved_on = std::mem::take(&mut self.has_moved_on);
        let is_idle = was_under_goal && self.is_under_goal && !has_moved_on && !has_work_running;
        self.in_a_row = if is_idle { self.in_a_row.saturating_add(1) } else { 0 };
        let pauses = self.in_a_row > FREE_ROUNDS + HELD_ROUNDS && view.can(Ability::PauseGoal);
        self.has_paused = pauses || self.has_paused && !self.is_under_goal;
        if pauses {
            self.in_a_row = 0;
        }
        pauses
    }

    /// How long the next round is put off.
    pub(super) fn hold_ms(&self, view: &View) -> Option<u64> {
        let held_before = self.in_a_row.checked_sub(FREE_ROUNDS + 1)?;
        // After the last round the host blocks the goal itself, and a hold would only put that off.
        view.session().filter(|session| view.has_goal() && !session.last_goal_round)?;
        Some(view.config.check_in_ms.saturating_mul(GROWTH.pow(held_before.min(HELD_ROUNDS - 1))))
    }
}
