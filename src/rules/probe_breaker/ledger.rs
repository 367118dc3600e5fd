//! The list of an agent's latest attempts. Every limit is a count over it.

use std::collections::{HashMap, VecDeque};

use super::attempt::{Allowance, Attempt, Change};
use crate::agent::{REMEMBERED_CALLS, Role};
use crate::memory::push_bounded;

/// Only this many of the latest attempts keep their texts, so that the ledger stays small.
const QUOTABLE_ATTEMPTS: usize = 64;

/// A moment from which attempts are counted.
#[derive(Clone, Copy)]
pub(super) enum Since {
    /// The last call that may have changed what a look shows.
    Work,
    /// The last new pair of a call and its result.
    Progress,
    /// The last message or new task.
    News,
    /// The last instruction, or the last pair that had never been seen at all. Starts of a job or a subagent are
    /// counted from here, because the notice of each one is news.
    FirstEver,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    attempts: VecDeque<Attempt>,
    /// How many attempts have ever been entered, and how many had been at each [`Since`].
    pub position: u64,
    marks: [u64; 4],
}

impl Ledger {
    /// The attempts since a moment, latest first.
    pub(super) fn since(&self, moment: Since) -> impl ExactSizeIterator<Item = &Attempt> + Clone {
        self.attempts.iter().rev().take((self.position - self.marks[moment as usize]) as usize)
    }

    /// The counts from this moment start again with the next attempt.
    pub(super) fn mark(&mut self, moment: Since) {
        self.marks[moment as usize] = self.position;
    }

    /// The last attempt of a call since the last news, or the last time that it started a job or a subagent.
    pub(super) fn latest(&self, call: u64) -> Option<&Attempt> {
        let launches = self.attempts.iter().rev().filter(|attempt| attempt.outcome.is_launch);
        self.since(Since::News).chain(launches).find(|attempt| attempt.call == call)
    }

    /// The looks at one target, latest first, back to the last work or the last wait on it.
    pub(super) fn looks_at(&self, call: u64) -> impl Iterator<Item = &Attempt> + Clone {
        let attempts = self.since(Since::Work).filter(move |attempt| attempt.call == call);
        attempts.take_while(|attempt| attempt.role.is_look() && !attempt.is_forgotten)
    }

    /// Compares a look with the last one, and with the last one of the same wording, because two views of a file
    /// differ from each other while the file stands still.
    pub(super) fn change_shown_by(&self, look: &Attempt) -> Change {
        if !look.role.is_look() {
            return if look.role == Role::Wait { Change::Changed } else { Change::Unchanged };
        }
        let mut earlier = self.looks_at(look.call);
        let Some(last) = earlier.clone().next() else { return Change::FirstLook };
        let worded_alike = earlier.find(|attempt| attempt.wording == look.wording).unwrap_or(last);
        // A new id may be just what a look is waiting for, so it gets the higher limit of other repeats.
        let is_same =
            !look.outcome.has_new_ids && [last.outcome.pair, worded_alike.outcome.pair].contains(&look.outcome.pair);
        if is_same { Change::Unchanged } else { Change::Changed }
    }

    pub(super) fn enter(&mut self, mut attempt: Attempt) {
        let (call, pair) = (attempt.call, attempt.outcome.pair);
        let last = self.since(Since::FirstEver).find(|last| last.call == call);
        attempt.same_since =
            last.filter(|last| last.outcome.pair == pair).map_or(attempt.ended_at, |last| last.same_since);
        // Once a slow poll has gone on too long, all its attempts count.
        if attempt.is_stale() {
            for poll in self.attempts.iter_mut().chain([&mut attempt]).filter(|poll| poll.outcome.pair == pair) {
                poll.allowance.take_if(|allowance| *allowance == Allowance::SlowPoll);
            }
        }
        if let Some(old) = self.attempts.iter_mut().rev().nth(QUOTABLE_ATTEMPTS - 1) {
            old.quotes = None;
        }
        self.position += 1;
        push_bounded(&mut self.attempts, attempt, REMEMBERED_CALLS);
    }

    /// This program made something new of what it read, so each of its looks counts as one that showed a change.
    pub(super) fn credit_looks_in(&mut self, program: u64) {
        let looks = self.attempts.iter_mut().filter(|attempt| attempt.shown_in == program && attempt.role.is_look());
        looks.filter(|look| look.change == Change::Unchanged).for_each(|look| look.change = Change::Changed);
    }

    /// Stops counting each call whose latest result has left the model's context.
    pub(super) fn forget(&mut self, has_left: impl Fn(u64) -> bool) {
        let mut is_gone = HashMap::new();
        for attempt in self.attempts.iter_mut().rev() {
            attempt.is_forgotten |= *is_gone.entry(attempt.call).or_insert_with(|| has_left(attempt.shown_in));
        }
    }
}
