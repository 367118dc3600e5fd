//! The requests that the guard's own timers would have caused: check-ins and nudges.

use crate::replay::world::World;

/// More than a host lets one agent run at once.
const MAX_SERIES: usize = 32;

#[derive(Default)]
pub(super) struct Wakes {
    series: Vec<Series>,
}

struct Series {
    /// The job that is checked on. Nudges are about subagents.
    job: Option<String>,
    due_ms: Option<u64>,
    gaps: Box<dyn Iterator<Item = u64>>,
}

impl Wakes {
    /// A job has one series, however often its wake is promised.
    pub(super) fn expect(&mut self, job: Option<&str>, mut gaps: impl Iterator<Item = u64> + 'static, now_ms: u64) {
        if self.series.len() < MAX_SERIES && self.series.iter().all(|series| series.job.as_deref() != job) {
            let due_ms = gaps.next().map(|gap| now_ms.saturating_add(gap));
            self.series.push(Series { job: job.map(str::to_owned), due_ms, gaps: Box::new(gaps) });
        }
    }

    /// How many have come due by now. What they are about was running until now if it still is.
    pub(super) fn take_due(&mut self, world: &World) -> i64 {
        /// A damaged log may leap by centuries, and nudges have no end.
        const MOST_AT_ONCE: i64 = 10_000;
        self.series.retain(|series| world.is_running(series.job.as_deref()));
        let mut count = 0;
        for series in &mut self.series {
            while let Some(due_ms) = series.due_ms.filter(|due_ms| *due_ms <= world.now.ms) {
                count += 1;
                series.due_ms =
                    series.gaps.next().filter(|_| count < MOST_AT_ONCE).map(|gap| due_ms.saturating_add(gap));
            }
        }
        count
    }

    pub(super) fn end_nudges(&mut self) {
        self.series.retain(|series| series.job.is_some());
    }
}
