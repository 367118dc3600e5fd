//! Doubles a wait that keeps running out, so that a long job costs a few requests and not hundreds.

use crate::agent::{OpenCall, View};
use crate::memory::Latest;

#[derive(Debug)]
struct LastWait {
    ms: u64,
    step: u64,
    has_run_out: bool,
}

/// The last wait on each job, since the agent last worked or heard from the person.
#[derive(Debug, Default)]
pub(super) struct Growth(Latest<LastWait>);

impl Growth {
    /// How long this wait is to last: never less than was asked.
    pub(super) fn next_ms(&mut self, job: &str, asked_ms: u64, open: &OpenCall, view: &View) -> u64 {
        let last = self.0.get(job);
        let ms = match last {
            // A program that waits in a loop spends no requests, and has counted on its own pace.
            Some(last) if last.has_run_out && last.step != open.step => {
                let most_ms = view.longest_wait_ms().min(room_in_program_ms(open, view));
                last.ms.saturating_mul(2).min(most_ms).max(asked_ms)
            }
            _ => asked_ms,
        };
        let longest_of_step = last.filter(|last| last.step == open.step).map_or(ms, |last| last.ms.max(ms));
        self.0.put(job, LastWait { ms: longest_of_step, step: open.step, has_run_out: false });
        ms
    }

    pub(super) fn ran_out(&mut self, job: &str) {
        if let Some(last) = self.0.get_mut(job) {
            last.has_run_out = true;
        }
    }
}

/// Leaves a program a quarter of its remaining time for what it does after the wait.
pub(super) fn room_in_program_ms(open: &OpenCall, view: &View) -> u64 {
    view.program_of(open).map_or(u64::MAX, |program| {
        view.program_limits(program).deadline_ms.saturating_sub(view.since(program.started_at)) / 4 * 3
    })
}
