//! An agent that sleeps for long while its jobs or subagents run is really waiting for them. The guard does the
//! sleeping in the call's place, so that it can end the sleep when that work ends or a message comes.

use crate::agent::{Awaited, CallSubject, OpenCall, View, Wait};
use crate::classify::text::is_log;
use crate::classify::{Effect, Probe, ProbeKind, program};
use crate::dialect::{Kind, LONG_SLEEP_MS, program_traits, without_sleep};
use crate::protocol::{Ability, Action};

/// The guard's wait in place of this call's sleep, if the call has such a sleep.
pub(super) fn take_over(open: &OpenCall, view: &View) -> Option<(Wait, Action)> {
    let asked_ms = idle_ms(open, view).filter(|_| view.can(Ability::Sleep) && !open.was_objected_to)?;
    let job = match view.subject_of(open.call.source()) {
        CallSubject::Job(job) => Some(job),
        CallSubject::Unknown => None,
        CallSubject::Service | CallSubject::Detached => return None,
    };
    // Other calls of the request count on the sleep's length.
    let ends_with_work =
        !open.has_siblings && (job.is_some() || !open.call.look().is_some_and(is_about_something_else));
    let awaited =
        if ends_with_work { Awaited::WorkInSleep(job.map(|job| job.id.clone())) } else { Awaited::EndOfSleep };
    let wait =
        view.new_wait(open, awaited, asked_ms, job.map_or(asked_ms, |job| view.wait_length_ms(open, job, asked_ms)));
    let has_work = view.has_work_running();
    // The guard's sleep has no timeout, so it must be one that the call's own limits would have let run.
    let fits = asked_ms <= view.time_allowed_ms(open);
    let ms = match wait.interrupted {
        Some(_) if has_work || view.unread_notice().is_some() => 0,
        None if has_work && fits => wait.until - view.now,
        _ => return None,
    };
    Some((wait, Action::Sleep { ms, arguments: without_sleep(&open.call.kind, asked_ms)? }))
}

/// How long the call sleeps. This is `None` if the sleep is short, if the call also does work, or if a server has asked
/// for the delay.
fn idle_ms(open: &OpenCall, view: &View) -> Option<u64> {
    let (sleep_ms, program) = match (&open.call.kind, &open.call.effect) {
        (Kind::Program { code, .. }, Effect::Work) if !open.call.is_exempt => {
            (program::opening_sleep(code)?, Some(code))
        }
        _ => (open.call.sleep_ms(), None),
    };
    let is_long = sleep_ms >= LONG_SLEEP_MS || sleep_ms > view.config.per_call_max_ms;
    if !is_long || view.state.retry_delay.covers(sleep_ms, view.now) {
        return None;
    }
    // This finds a program's own form of `sleep 115; tail build.log`.
    let only_looks =
        program.map(|code| program_traits(code)).is_none_or(|traits| !traits.opaque && traits.actions.is_empty());
    only_looks.then_some(sleep_ms)
}

/// Whether the look that follows a sleep is clearly not about the agent's jobs, as with the status of a service or a
/// process. A file or a log may be written by a job even if the job's command does not name it.
fn is_about_something_else(look: &Probe) -> bool {
    look.kind == ProbeKind::Status && !look.label.split_whitespace().any(is_log)
}
