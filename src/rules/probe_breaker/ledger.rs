//! The one record of what an agent's calls have shown. Every limit is a count over it.

use std::collections::VecDeque;

use super::excuses::{Excuse, Pause};
use crate::agent::{REMEMBERED_CALLS, Role};
use crate::memory::push_bounded;

/// Only this many of the latest runs keep their details, so that the ledger stays small.
const MAX_DETAILED_RUNS: usize = 64;
const LONGEST_POLL_MS: u64 = 3_600_000;

/// What a result says about making the call again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Standing {
    #[default]
    Succeeded,
    Failed,
    /// It failed for a reason that may pass, such as a broken connection or a held lock.
    Interrupted,
    /// A server answered the request in full, so the server is being tested and not polled.
    Sampled,
    /// The same, and the call says that it is testing a rate limit.
    LimitTested,
    /// It succeeded, and its description counts upward, so the model is repeating it on purpose.
    Numbered,
    /// Its result only confirms an input, and cannot show whether anything came of it.
    Acknowledged,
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
    /// Equal for calls of one family whose results differ in nothing but noise and newly issued ids.
    pub pair: u64,
    /// When its call began to give this pair, with nothing new in between.
    pub same_since: u64,
    /// Its result had new ids, and nothing else that was new.
    pub is_renewal: bool,
    /// It started a job or a subagent.
    pub is_launch: bool,
    /// The pair of the run just before it, if that was an action of another call.
    pub follows: Option<u64>,
    /// The number in its description.
    pub count: u64,
    pub role: Role,
    pub standing: Standing,
    pub sight: Sight,
    pub excuse: Option<Excuse>,
    /// The sleep before it, and all that the agent had slept by then.
    pub pause: Pause,
    pub slept_ms: u64,
    /// It looks at something outside the host, for an agent that nothing would resume once it had ended its turn.
    /// If it comes with a sleep, that is the only way in which the agent can wait.
    pub is_only_way_to_wait: bool,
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

/// The bulky parts of a run: what a refusal may quote, and the ids in its result.
#[derive(Debug, Default)]
pub(super) struct Details {
    pub label: String,
    /// For a look that showed something: the id of the model's call, and the end of the result.
    pub shown: Option<(String, String)>,
}

impl Run {
    /// Whether its call has given the same result for so long that a slow pace no longer excuses it.
    pub(super) fn is_stale(&self) -> bool {
        self.ended_at.saturating_sub(self.same_since) >= LONGEST_POLL_MS
    }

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
    /// The last message from the person, or the last pair that was never seen at all. Launches are
    /// counted from here, because the notice of each one is news.
    Discovery,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    runs: VecDeque<Run>,
    /// How many runs have ever been entered, and how many had been at each [`Since`].
    pub position: u64,
    marks: [u64; 4],
}

impl Ledger {
    /// The runs since a moment, latest first.
    pub(super) fn since(&self, moment: Since) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter().rev().take(self.count_since(moment))
    }

    pub(super) fn count_since(&self, moment: Since) -> usize {
        (self.position - self.marks[moment as usize]) as usize
    }

    /// The last run of a call since the last news, or its last launch.
    pub(super) fn latest(&self, call: u64) -> Option<&Run> {
        let launches = self.runs.iter().rev().filter(|run| run.is_launch);
        self.since(Since::News).chain(launches).find(|run| run.call == call)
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
        // A new id may be just what a look is waiting for, so it gets the higher limit of other repeats.
        let is_same = !look.is_renewal && [last.pair, worded_alike.pair].contains(&look.pair);
        if is_same { Sight::Same } else { Sight::Changed }
    }

    /// The counts from this moment start again with the next run.
    pub(super) fn mark(&mut self, moment: Since) {
        self.marks[moment as usize] = self.position;
    }

    pub(super) fn enter(&mut self, mut run: Run) {
        let last = self.since(Since::Discovery).find(|last| last.call == run.call);
        run.same_since = last.filter(|last| last.pair == run.pair).map_or(run.ended_at, |last| last.same_since);
        // Once a slow poll has gone on too long, all its runs count.
        if run.is_stale() {
            let pair = run.pair;
            for polled in self.runs.iter_mut().chain([&mut run]).filter(|polled| polled.pair == pair) {
                polled.excuse.take_if(|excuse| *excuse == Excuse::Paced);
            }
        }
        if let Some(old) = self.runs.iter_mut().rev().nth(MAX_DETAILED_RUNS - 1) {
            old.details = None;
        }
        self.position += 1;
        push_bounded(&mut self.runs, run, REMEMBERED_CALLS);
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
