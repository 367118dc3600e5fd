//! When a count has reached its limit.

use super::ledger::{Ledger, Pair, Role, Standing};
use super::pauses::Pauses;
use crate::config::Config;

/// In multiples of `repeatLimit`: the requests that may go into testing a rate limit.
const LIMIT_TEST_FACTOR: u32 = 4;
const NAMED_CALLS: usize = 4;

/// What has gone on for too long.
#[derive(Clone, Debug)]
pub(in crate::rules::probe_breaker) enum Loop {
    Failure {
        times: u32,
    },
    Lockout {
        times: u32,
    },
    Repeat {
        times: u32,
    },
    /// `is_polling` says that it is one call that succeeds, with only fillers around it.
    Cycle {
        rounds: u32,
        labels: Vec<String>,
        is_polling: bool,
    },
}

/// The run of this pair that is refused.
fn limit(pair: &Pair, config: &Config) -> u32 {
    match pair.standing {
        Standing::Failed | Standing::Dropped => config.failure_limit,
        Standing::Succeeded | Standing::Sampled => config.repeat_limit,
        Standing::LimitTested => config.repeat_limit.saturating_mul(LIMIT_TEST_FACTOR),
    }
}

/// Whether the pair at `place` has run as often as one call may.
pub(super) fn repeat(ledger: &Ledger, place: usize, config: &Config) -> Option<Loop> {
    let mut lap = ledger.lap_from(place);
    let pair = lap.next()?;
    let times = ledger.runs(pair);
    // Stepping back through pages that were seen before shows a different one each time.
    let is_moving = || lap.any(|other| other.role == Role::Call && ledger.runs(other) == 1);
    if times.saturating_add(1) < limit(pair, config) || { is_moving }() {
        return None;
    }
    Some(if pair.standing.is_failure() { Loop::Failure { times } } else { Loop::Repeat { times } })
}

/// Whether the pair at `place`, and all that have come since, have gone round as often as a cycle may.
pub(super) fn cycle(ledger: &Ledger, place: usize, pauses: &Pauses, config: &Config) -> Option<Loop> {
    let lap = ledger.lap_from(place);
    if !lap.clone().all(|pair| ledger.rounds(pair) >= config.cycle_limit) || lap.clone().count() < 2 {
        return None;
    }
    let calls = || lap.clone().filter(|pair| pair.role == Role::Call);
    let is_one_call = calls().count() < 2;
    let is_retry = is_one_call
        && lap.clone().any(|pair| pair.role == Role::Sleep)
        && (pauses.has_barely_slept() || calls().any(|pair| pair.standing == Standing::Dropped));
    if is_retry {
        return None;
    }
    let mut labels: Vec<String> = Vec::new();
    for label in lap.clone().filter_map(|pair| pair.label.as_deref()) {
        if labels.len() < NAMED_CALLS && !labels.iter().any(|known| known == label) {
            labels.push(label.to_owned());
        }
    }
    let is_polling = is_one_call && calls().all(|pair| !pair.standing.is_failure());
    Some(Loop::Cycle { rounds: lap.map(|pair| ledger.rounds(pair)).min()?, labels, is_polling })
}
