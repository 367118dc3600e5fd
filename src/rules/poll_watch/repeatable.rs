//! Decides which calls the guard may repeat, and after how long a delay.

use serde_json::{Value, json};

use crate::agent::{OpenCall, View};
use crate::classify;
use crate::dialect::{results, without_sleep};
use crate::protocol::{Ability, CallResult, Job};

const LONGEST_CALL_MS: u64 = 600_000;
const CURL_HTTP_ERROR: u32 = 22;

/// Whether a call is a status query that the model makes at a slow pace, and that nothing else is waiting behind.
pub(super) fn may_repeat(open: &OpenCall, view: &View) -> bool {
    let Some(query) = open.call.status_query() else { return false };
    // A command that is merely slow, such as `du`, is not waiting for anything.
    let waited_ms = if query.blocks { open.pace.own_ms } else { open.call.sleep_ms() };
    let has_slept = waited_ms.saturating_add(open.pace.slept_ms) >= view.config.paced_poll_ms;
    has_slept && open.is_alone() && !open.was_objected_to && view.is_paced(open) && view.can_make_call(Ability::Repeat)
}

/// How long one call may go on. The poll may be the agent's way to notice that one of its jobs hangs, so beside a job
/// it grows no faster than a wait on that job would.
pub(super) fn longest_call_ms(open: &OpenCall, view: &View) -> u64 {
    // A wait's length is set when it begins, so the time that this call has taken does not add to a job's age.
    let at_start = |job: &Job| Job { age_ms: job.age_ms.saturating_sub(view.ran_ms(open)), ..job.clone() };
    let for_jobs = view.awaited_jobs().map(|job| view.config.per_call_max_ms.max(at_start(job).tolerable_delay_ms()));
    for_jobs.fold(LONGEST_CALL_MS, u64::min)
}

/// The next run of a repeated call.
pub(super) struct NextLook {
    pub after_ms: u64,
    /// The arguments that are changed for it.
    pub arguments: Value,
}

/// `None` if this result is one after which asking again may do harm.
pub(super) fn next_look(open: &OpenCall, result: &CallResult) -> Option<NextLook> {
    let met_hosts_timeout =
        results::timed_out_after_ms(&result.text).is_some() || results::moved_to_job(&result.text).is_some();
    let is_whole = !result.is_error && !result.clipped && !met_hosts_timeout;
    // A command that waits by itself ends at its own time limit in the ordinary course of things.
    let is_own_limit = open.call.status_query()?.blocks && result.text.contains("timed out waiting for");
    let has_timed_out = !is_own_limit && classify::shows_timeout(&result.text);
    // `curl -sf` does not say which HTTP error it met, so that may be a failed login or a rate limit.
    let hides_error = results::exit_code(&result.text) == Some(CURL_HTTP_ERROR) && !classify::shows_fault(&result.text);
    if !is_whole || has_timed_out || hides_error || classify::shows_denial(&result.text) {
        return None;
    }
    // A rate limit that names no time leaves no way to know when asking again is allowed.
    let asked_ms = classify::rate_limit(&result.text).map_or(Some(0), |asked| asked.ms)?;
    // The guard sleeps in the command's place where it can, because its own sleep can be ended.
    let sleep_ms = open.call.sleep_ms();
    let arguments = (sleep_ms > 0).then(|| without_sleep(&open.call.kind, sleep_ms)).flatten();
    let delay_ms = open.pace.slept_ms.saturating_add(if arguments.is_some() { sleep_ms } else { 0 });
    Some(NextLook { after_ms: delay_ms.max(asked_ms), arguments: arguments.unwrap_or(json!({})) })
}
