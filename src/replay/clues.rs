//! Looks for signs that a setting would suit a session.

use std::collections::VecDeque;

use super::found::{Clue, cuts_a_loop};
use super::world::World;
use crate::classify;
use crate::classify::text::hash;
use crate::config::Config;
use crate::decision::{Decision, Measure};
use crate::memory::push_bounded;

const MAX_WATCHED: usize = 32;

#[derive(Default)]
pub(super) struct Clues {
    /// The jobs whose notice the agent would have been promised.
    promised: VecDeque<String>,
    repeats: VecDeque<Repeat>,
}

/// A call that the guard has hinted at or refused, and what it gave, as hashes.
struct Repeat {
    call: u64,
    result: u64,
    is_refused: bool,
}

impl Clues {
    pub(super) fn decided(&mut self, decision: &Decision) {
        let job = decision.promise.as_ref().and_then(|promise| promise.job.as_ref());
        if let Some(job) = job.filter(|job| cuts_a_loop(decision) && !self.promised.contains(job)) {
            push_bounded(&mut self.promised, job.clone(), MAX_WATCHED);
        }
    }

    /// Takes a successful call of a tool that the guard knows nothing of, with the measure that it met.
    pub(super) fn foreign_call(&mut self, tool: &str, input: &str, result: &str, met: Option<Measure>) -> Option<Clue> {
        let call = hash((tool, input));
        let earlier = self.repeats.iter().position(|repeat| repeat.call == call).and_then(|at| self.repeats.remove(at));
        if met.is_none() && earlier.is_none() {
            return None;
        }
        let is_refused = met.is_some_and(|measure| measure != Measure::Hint);
        let result = classify::fingerprint(result);
        if met.is_some() {
            push_bounded(&mut self.repeats, Repeat { call, result, is_refused }, MAX_WATCHED);
        }
        let has_paid = earlier.is_some_and(|earlier| earlier.result != result && (is_refused || earlier.is_refused));
        has_paid.then(|| Clue::RewardsRepeats(tool.to_owned()))
    }

    /// When the session ends, or its jobs go with a restart. A young job may just not have been given time.
    pub(super) fn endless_jobs(&mut self, world: &World, config: &Config) -> Vec<Clue> {
        let unfinished = self.promised.drain(..).filter_map(|job| world.jobs.unfinished(&job, world.now.ms));
        let is_old = |(_, ran_ms): &(&str, u64)| *ran_ms > config.young_ms;
        unfinished.filter(is_old).map(|(command, _)| Clue::Endless(command.to_owned())).collect()
    }
}
