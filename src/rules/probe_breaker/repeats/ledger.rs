//! The pairs of a call and its result that an agent has seen, and how often since the last new one.

use std::collections::VecDeque;

use super::pauses::Pause;
use crate::memory::push_bounded;

/// The longest cycle that is seen as one. The least recently seen pair is forgotten first.
const MAX_PAIRS: usize = 256;
/// Only this many of the latest pairs may keep a result's text.
const MAX_UNMASKED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Call,
    /// A no-op, or a to-do list in which nothing was finished. It is no progress even when it is new.
    Filler,
    Sleep,
}

/// What a result says of making the call again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Standing {
    #[default]
    Succeeded,
    Failed,
    /// It failed on a broken connection.
    Dropped,
    /// A request that a server answered in full, so that it is being tested and not polled.
    Sampled,
    /// The same, and the call says that it is testing a rate limit.
    LimitTested,
}

impl Standing {
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Dropped)
    }
}

/// Most calls are made once, so a first result is masked only when there is a second to compare.
#[derive(Debug, Default)]
pub(super) enum Outcome {
    /// It did not cross into the core, or was too long to keep.
    #[default]
    Unknown,
    Unmasked(Box<str>),
    Masked(u64),
}

#[derive(Debug)]
pub(super) struct Pair {
    pub call: u64,
    pub role: Role,
    pub outcome: Outcome,
    pub standing: Standing,
    /// Set once it has repeated.
    pub label: Option<Box<str>>,
    /// Stands for the model's own call that last showed it.
    pub shown_in: u64,
    pub ended_at: u64,
    /// How long the agent had slept in all by its last run, and how long since the run before.
    pub slept_ms: u64,
    pub pause: Pause,
    /// Since the last progress: its runs, and those that did not directly follow one another.
    runs: u32,
    laps: u32,
    /// Its place among all calls, the distance from its previous run, and that distance across the last progress.
    at: u64,
    gap: u64,
    gap_across_progress: u64,
}

impl Pair {
    pub(super) fn new(call: u64, role: Role) -> Self {
        Self {
            call,
            role,
            outcome: Outcome::Unknown,
            standing: Standing::Succeeded,
            label: None,
            shown_in: 0,
            ended_at: 0,
            slept_ms: 0,
            pause: Pause::default(),
            runs: 0,
            laps: 0,
            at: 0,
            gap: 0,
            gap_across_progress: 0,
        }
    }
}

/// Least recently seen first, so the pairs after one are those that have come since its last run.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    pairs: VecDeque<Pair>,
    /// The call of each pair again, packed, so that ruling out a first-time call is one quick scan.
    calls: VecDeque<u64>,
    position: u64,
    /// The position from which runs count.
    progress_at: u64,
}

impl Ledger {
    /// The places of a call's pairs, latest first.
    pub(super) fn places(&self, call: u64) -> impl Iterator<Item = usize> {
        let calls = self.calls.range(..if self.calls.contains(&call) { self.calls.len() } else { 0 });
        calls.enumerate().rev().filter(move |(_, other)| **other == call).map(|(place, _)| place)
    }

    pub(super) fn latest(&mut self, call: u64) -> Option<&mut Pair> {
        let place = self.places(call).next()?;
        self.pairs.get_mut(place)
    }

    /// The pair at `place`, then those that have come since.
    pub(super) fn lap_from(&self, place: usize) -> impl Iterator<Item = &Pair> + Clone {
        self.pairs.range(place..)
    }

    pub(super) fn last(&self) -> Option<&Pair> {
        self.pairs.back()
    }

    /// Where the lap that the last call has completed began.
    pub(super) fn last_lap(&self) -> Option<usize> {
        let last = self.pairs.back()?;
        Some(self.pairs.partition_point(|pair| pair.at + last.gap <= last.at))
    }

    pub(super) fn runs(&self, pair: &Pair) -> u32 {
        if pair.at >= self.progress_at { pair.runs } else { 0 }
    }

    /// A cycle's first round is new, and so comes before the last progress. It counts if it was in step.
    pub(super) fn rounds(&self, pair: &Pair) -> u32 {
        if self.runs(pair) == 0 {
            0
        } else {
            pair.laps + u32::from(pair.gap > 1 && pair.gap == pair.gap_across_progress)
        }
    }

    pub(super) fn calls_since_progress(&self) -> u64 {
        (self.position + 1).saturating_sub(self.progress_at)
    }

    /// Every count starts again with the next call.
    pub(super) fn note_progress(&mut self) {
        self.progress_at = self.position + 1;
    }

    /// Takes out the pair of this call and result, if it has been seen.
    pub(super) fn take(
        &mut self,
        call: u64,
        result: u64,
        has_failed: bool,
        mask: impl Fn(&str) -> u64,
    ) -> Option<Pair> {
        let place = self.pairs.iter_mut().rposition(|pair| {
            pair.call == call
                && match &pair.outcome {
                    Outcome::Unknown => pair.standing.is_failure() == has_failed,
                    Outcome::Masked(masked) => *masked == result,
                    Outcome::Unmasked(text) => {
                        let masked = mask(text);
                        pair.outcome = Outcome::Masked(masked);
                        masked == result
                    }
                }
        })?;
        self.calls.remove(place);
        self.pairs.remove(place)
    }

    /// Enters a run of a new pair, or of one that was taken out.
    pub(super) fn put(&mut self, mut pair: Pair, counts: bool) -> &mut Pair {
        self.position += 1;
        pair.gap = if pair.at == 0 { 0 } else { self.position - pair.at };
        if self.runs(&pair) == 0 {
            (pair.runs, pair.laps, pair.gap_across_progress) = (1, 1, pair.gap);
        } else if counts {
            pair.runs = pair.runs.saturating_add(1);
            pair.laps = pair.laps.saturating_add(u32::from(pair.gap > 1));
        }
        pair.at = self.position;
        if let Some(old) = self.pairs.len().checked_sub(MAX_UNMASKED).map(|place| &mut self.pairs[place].outcome)
            && matches!(old, Outcome::Unmasked(_))
        {
            *old = Outcome::Unknown;
        }
        push_bounded(&mut self.calls, pair.call, MAX_PAIRS);
        push_bounded(&mut self.pairs, pair, MAX_PAIRS)
    }

    /// These pairs stay known, so that seeing one again is no progress, but their counts start again.
    pub(super) fn forget_runs(&mut self, has_left: impl Fn(u64) -> bool) {
        self.pairs.iter_mut().filter(|pair| has_left(pair.shown_in)).for_each(|pair| pair.runs = 0);
    }
}
