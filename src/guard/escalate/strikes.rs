//! How far a model has gone on after one rule refused it.

use crate::rules::contract::Objection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strike {
    First,
    Again,
    EndTurn,
    /// Clean endings did not take, because something keeps the turn going.
    CancelTurn,
}

const CLEAN_ENDINGS: u32 = 2;

/// How often the call ran before it was first refused, and how often it has been refused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Repeats {
    pub ran: u32,
    pub refused: u32,
}

#[derive(Debug)]
pub(super) struct Strikes {
    pub is_loop: bool,
    pub repeats: Repeats,
    /// The model gets this many refusals before its turn is ended.
    patience: u32,
    count: u32,
    step: Option<u64>,
}

impl Strikes {
    pub(super) fn new(&Objection { patience, is_loop, ran, .. }: &Objection) -> Self {
        Self { is_loop, repeats: Repeats { ran, refused: 0 }, patience, count: 0, step: None }
    }

    /// The calls of one step count once: the model has read none of their refusals yet.
    pub(super) fn add(&mut self, step: u64, patience: u32) -> Strike {
        if std::mem::replace(&mut self.patience, patience) > patience {
            self.count = self.count.min(patience);
        }
        self.repeats.refused = self.repeats.refused.saturating_add(1);
        if self.step.replace(step) != Some(step) {
            self.count = self.count.saturating_add(1);
        }
        match self.count {
            0 | 1 => Strike::First,
            n if n <= self.patience => Strike::Again,
            n if n <= self.patience + CLEAN_ENDINGS => Strike::EndTurn,
            _ => Strike::CancelTurn,
        }
    }

    pub(super) fn turn_closed(&mut self) {
        self.count = self.count.min(self.patience);
    }
}
