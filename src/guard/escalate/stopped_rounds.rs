//! Counts the rounds of a goal that the guard had to stop. Each stop only starts the next round.

/// One stop may be enough to make the model try something else.
const MAX_IN_A_ROW: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct StoppedRounds {
    in_a_row: u32,
    stopped_this_one: bool,
}

impl StoppedRounds {
    /// Says whether it is time to pause the goal.
    pub(super) fn add(&mut self) -> bool {
        if !std::mem::replace(&mut self.stopped_this_one, true) {
            self.in_a_row += 1;
        }
        let is_enough = self.in_a_row >= MAX_IN_A_ROW;
        if is_enough {
            self.in_a_row = 0;
        }
        is_enough
    }

    pub(super) fn round_ended(&mut self) {
        if !std::mem::take(&mut self.stopped_this_one) {
            self.in_a_row = 0;
        }
    }
}
