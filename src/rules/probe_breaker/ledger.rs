//! The one record of what an agent's calls have shown. Every limit is a count over it.

use std::collections::VecDeque;

use super::excuses::{Excuse, Pause};
use crate::classify::ProbeKind;
use crate::memory::push_bounded;

/// Enough for four rounds of a cycle of 256 calls.
const MAX_RUNS: usize = 1024;
/// Only this many of the latest runs keep their texts, so that the ledger stays small.
const MAX_DETAILED_RUNS: usize = 64;

/// The kind of a call, which decides its limit and what the model is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// Any call that may change something, or that no table knows.
    #[default]
    Action,
    /// A call that is known to only read.
    Look(ProbeKind),
    /// A wait on a job.
    Wait,
    /// A rewrite of the to-do list that finishes no item.
    Plan,
    NoOp,
    Sleep,
}

impl Role {
    pub(super) fn is_look(self) -> bool {
        matches!(self, Self::Look(_))
    }

    pub(super) fn is_no_op(self) -> bool {
        matches!(self, Self::NoOp | Self::Sleep)
    }

    /// Whether the call only fills a step, so that it is no progress even when it is new.
    pub(super) fn is_filler(self) -> bool {
        self.is_no_op() || self == Self::Plan
    }
}

/// What a result says about making the call again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Standing {
    #[default]
    Succeeded,
    Failed,
    /// It failed for a reason that may pass, such as a broken connection.
    Interrupted,
    /// A server answered the request in full, so the server is being tested and not polled.
    Sampled,
    /// The same, and the call says that it is testing a rate limit.
    LimitTested,
}

impl Standing {
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted)
    }
}

/// What a look or a wait showed, compared with the last one at the same target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Sight {
    /// It is the first since the agent last did work.
    First,
    Changed,
    /// It showed nothing new. Calls that do not look have this value too.
    #[default]
    Same,
}

/// One call and its result.
#[derive(Debug, Default)]
pub(super) struct Run {
    /// Equal for runs of the same call. For a look it stands for the target, however it is worded.
    pub call: u64,
    /// Tells the wordings of a look apart, such as `tail -n 5` and `tail -n 50`.
    pub wording: u64,
    /// Equal for the same call with the same masked result.
    pub pair: u64,
    pub role: Role,
    pub standing: Standing,
    pub sight: Sight,
    pub excuse: Option<Excuse>,
    /// The sleep before it, and all that the agent had slept by then.
    pub pause: Pause,
    pub slept_ms: u64,
    /// It came straight after the last run of the same call.
    pub is_hasty: bool,
    /// Its result has left the model's context, so the model may need to ask again.
    pub is_forgotten: bool,
    /// A hash of the id of the model's own call, which for a nested call is the program.
    pub shown_in: u64,
    pub step: u64,
    pub ended_at: u64,
    /// For a read of a job: how much the job had printed, and whether the result said that it had ended.
    pub printed: Option<u64>,
    pub is_settled: bool,
    pub details: Option<Box<Details>>,
}

/// The texts that a refusal may quote.
#[derive(Debug)]
pub(super) struct Details {
    pub label: String,
    /// For a look that showed something: the id of the model's call, and the end of the result.
    pub shown: Option<(String, String)>,
}

impl Run {
    /// Whether it adds to the count of its pair.
    pub(super) fn counts(&self) -> bool {
        !self.is_forgotten && self.excuse.is_none_or(Excuse::counts)
    }
}

/// A moment from which runs are counted.
#[derive(Clone, Copy)]
pub(super) enum Since {
    /// The last call that may have changed what a look shows.
    Work,
    /// The last new pair of a call and its result.
    Progress,
    /// The last message or new task.
    News,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    runs: VecDeque<Run>,
    /// How many runs have ever been entered, and how many had been at each [`Since`].
    pub position: u64,
    marks: [u64; 3],
}

impl Ledger {
    /// The runs since a moment, latest first.
    pub(super) fn since(&self, moment: Since) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter().rev().take(self.count_since(moment))
    }

    pub(super) fn count_since(&self, moment: Since) -> usize {
        (self.position - self.marks[moment as usize]) as usize
    }

    pub(super) fn latest(&self, call: u64) -> Option<&Run> {
        self.since(Since::News).find(|run| run.call == call)
    }

    pub(super) fn has_seen(&self, pair: u64, moment: Since) -> bool {
        self.since(moment).any(|run| run.pair == pair)
    }

    /// The looks at one target, latest first, back to the last work or the last wait on it.
    pub(super) fn looks_at(&self, call: u64) -> impl Iterator<Item = &Run> + Clone {
        let runs = self.since(Since::Work).filter(move |run| run.call == call);
        runs.take_while(|run| run.role.is_look() && !run.is_forgotten)
    }

    /// Compares a look with the last one, and with the last one of the same wording: two views of a
    /// file differ from each other while the file stands still.
    pub(super) fn sight_of(&self, look: &Run) -> Sight {
        if !look.role.is_look() {
            return if look.role == Role::Wait { Sight::Changed } else { Sight::Same };
        }
        let mut earlier = self.looks_at(look.call);
        let Some(last) = earlier.clone().next() else { return Sight::First };
        let worded_alike = earlier.find(|run| run.wording == look.wording).unwrap_or(last);
        if [last.pair, worded_alike.pair].contains(&look.pair) { Sight::Same } else { Sight::Changed }
    }

    /// The counts from this moment start again with the next run.
    pub(super) fn mark(&mut self, moment: Since) {
        self.marks[moment as usize] = self.position;
    }

    pub(super) fn enter(&mut self, run: Run) {
        if let Some(old) = self.runs.iter_mut().rev().nth(MAX_DETAILED_RUNS - 1) {
            old.details = None;
        }
        self.position += 1;
        push_bounded(&mut self.runs, run, MAX_RUNS);
    }

    /// A program made something new of what it read, so none of its looks was in vain.
    pub(super) fn credit_looks_in(&mut self, program: u64) {
        let looks = self.runs.iter_mut().filter(|run| run.shown_in == program && run.role.is_look());
        looks.filter(|run| run.sight == Sight::Same).for_each(|run| run.sight = Sight::Changed);
    }

    /// Stops counting each call whose latest result has left the model's context. Its pairs stay
    /// known, so seeing one of them again is no progress.
    pub(super) fn forget(&mut self, has_left: impl Fn(u64) -> bool) {
        let mut is_gone = std::collections::HashMap::new();
        for run in self.runs.iter_mut().rev() {
            run.is_forgotten |= *is_gone.entry(run.call).or_insert_with(|| has_left(run.shown_in));
        }
    }
}
