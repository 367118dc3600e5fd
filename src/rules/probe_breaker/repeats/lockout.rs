//! One authorisation failure, met again and again under arguments that are reworded each time.

const MAX_AUTHORITIES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Lockout {
    failure: u64,
    pub times: u32,
    /// The tools and programs that have met it.
    authorities: Vec<u64>,
}

impl Lockout {
    pub(super) fn note(&mut self, failure: u64, authority: u64) {
        if failure != self.failure {
            *self = Self { failure, ..Self::default() };
        }
        self.times = self.times.saturating_add(1);
        if !self.bars(authority) && self.authorities.len() < MAX_AUTHORITIES {
            self.authorities.push(authority);
        }
    }

    pub(super) fn bars(&self, authority: u64) -> bool {
        self.authorities.contains(&authority)
    }
}
