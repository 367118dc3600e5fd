//! How far a model has gone on after being refused.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strike {
    First,
    Again,
    EndTurn,
    /// Clean endings did not take, because something keeps the turn going.
    CancelTurn,
}

const CLEAN_ENDINGS: u32 = 2;

/// The model gets `PATIENCE` refusals before its turn is ended.
#[derive(Debug, Default)]
pub(super) struct Strikes<const PATIENCE: u32> {
    count: u32,
    step: Option<u64>,
}

impl<const PATIENCE: u32> Strikes<PATIENCE> {
    /// The calls of one step count once: the model has read none of their refusals yet.
    pub(super) fn add(&mut self, step: u64) -> Strike {
        if self.step.replace(step) != Some(step) {
            self.count = self.count.saturating_add(1);
        }
        match self.count {
            0 | 1 => Strike::First,
            n if n <= PATIENCE => Strike::Again,
            n if n <= PATIENCE + CLEAN_ENDINGS => Strike::EndTurn,
            _ => Strike::CancelTurn,
        }
    }

    pub(super) fn any(&self) -> bool {
        self.count > 0
    }

    pub(super) fn note_clean_ending(&mut self) {
        self.count = self.count.min(PATIENCE);
    }
}
