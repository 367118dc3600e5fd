//! How many of a run of short waits are left once the guard lengthens them.

use std::collections::VecDeque;
use std::ops::Range;

/// Lengths reach the host's cap long before this many doublings.
const MAX_LENGTHS: usize = 64;

#[derive(Default)]
pub(super) struct LongWaits {
    job: Option<String>,
    /// The new length of each recorded wait, from the first that the guarded run has yet to make.
    lengths: VecDeque<u64>,
    /// When the guarded run's latest wait would return.
    returns_at_ms: u64,
}

impl LongWaits {
    /// Whether this read found the end of the job, which a lengthened wait would have seen first.
    pub(super) fn take_end(&mut self, job: &str, time: &Range<u64>) -> bool {
        let run = std::mem::take(self);
        run.job.as_deref() == Some(job) && time.start <= run.returns_at_ms
    }

    /// Whether an earlier, lengthened wait lasts through this one, so that it is never made.
    pub(super) fn cover(&mut self, job: Option<&String>, time: &Range<u64>, new_length_ms: u64) -> bool {
        if self.job.as_ref() != job {
            *self = Self { job: job.cloned(), ..Self::default() };
        }
        if self.lengths.len() < MAX_LENGTHS {
            self.lengths.push_back(new_length_ms);
        }
        let is_covered = time.end <= self.returns_at_ms;
        if !is_covered {
            let length = self.lengths.pop_front().unwrap_or(new_length_ms);
            self.returns_at_ms = self.returns_at_ms.max(time.start).saturating_add(length);
        }
        is_covered
    }
}
