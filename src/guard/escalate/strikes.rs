//! Counts the refusals of one rule that a model has ignored, and says how firm the next one is.

use serde::Serialize;

use crate::rules::contract::Objection;

/// How firm a refusal is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strike {
    First,
    Again,
    EndTurn,
    /// The guard has tried to end the turn, but another plugin's messages keep it going.
    CancelTurn,
}

/// How often the guard tries to end a turn in the ordinary way before it cancels the turn.
const ATTEMPTS_TO_END: u32 = 2;

/// How often the call was made, and how many of those times it was refused.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Repeats {
    pub times: u32,
    pub refused: u32,
}

#[derive(Debug)]
pub(super) struct Strikes {
    pub is_loop: bool,
    pub repeats: Repeats,
    /// The model gets this many refusals before its turn is ended.
    patience: u32,
    /// How many steps have had a call refused.
    count: u32,
    /// The step of the latest refusal.
    step: Option<u64>,
}

impl Strikes {
    pub(super) fn new(&Objection { patience, is_loop, ran, .. }: &Objection) -> Self {
        Self { is_loop, repeats: Repeats { times: ran, refused: 0 }, patience, count: 0, step: None }
    }

    /// Counts a refusal. The calls of one step count once, because the model has read none of their refusals yet.
    pub(super) fn add(&mut self, step: u64, patience: u32) -> Strike {
        // Refusals that were counted under a higher limit must not skip the steps of a lower one.
        if std::mem::replace(&mut self.patience, patience) > patience {
            self.count = self.count.min(patience);
        }
        self.repeats.times = self.repeats.times.saturating_add(1);
        self.repeats.refused = self.repeats.refused.saturating_add(1);
        if self.step.replace(step) != Some(step) {
            self.count = self.count.saturating_add(1);
        }
        match self.count {
            0 | 1 => Strike::First,
            n if n <= self.patience => Strike::Again,
            n if n <= self.patience + ATTEMPTS_TO_END => Strike::EndTurn,
            _ => Strike::CancelTurn,
        }
    }

    /// The turn did reach its end, so the attempts to end it no longer count toward cancelling it.
    pub(super) fn turn_closed(&mut self) {
        self.count = self.count.min(self.patience);
    }
}
