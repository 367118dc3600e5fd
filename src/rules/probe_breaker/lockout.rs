//! One authorisation failure, met again and again under arguments that are reworded each time.

use super::calls;
use super::limits::{Loop, LoopKind};
use crate::agent::OpenCall;
use crate::config::Config;

const MAX_AUTHORITIES: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Lockout {
    failure: u64,
    times: u32,
    /// The tools and programs that have met it.
    authorities: Vec<u64>,
}

impl Lockout {
    pub(super) fn note(&mut self, failure: u64, authority: u64) {
        if failure != self.failure {
            *self = Self { failure, ..Self::default() };
        }
        self.times = self.times.saturating_add(1);
        if !self.authorities.contains(&authority) && self.authorities.len() < MAX_AUTHORITIES {
            self.authorities.push(authority);
        }
    }

    /// The loop that this call would go on with, if the failure has reached its limit.
    pub(super) fn barring(&self, open: &OpenCall, config: &Config) -> Option<Loop> {
        let is_barred = self.times.saturating_add(1) >= config.failure_limit
            && calls::authority(open).is_some_and(|authority| self.authorities.contains(&authority));
        is_barred.then(|| LoopKind::Lockout.after(self.times))
    }
}
