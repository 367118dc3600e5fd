//! Works out the delay before an attempt, and whether that makes it a wait or a retry and not a loop.

use super::attempt::{Allowance, Attempt, Change, Delay, ResultKind};
use super::calls;
use super::ledger::{Ledger, Since};
use crate::agent::{CallSubject, OpenCall, Role, View};
use crate::classify::program;
use crate::dialect::{Command, Kind, LONG_SLEEP_MS};
use crate::protocol::Ability;

/// How much an agent may sleep while a server starts, or between tries before they count as a cycle.
pub(super) const GRACE_MS: u64 = 30_000;
/// A server takes this long to start at most, including the model's own time between checks.
const START_UP_MS: u64 = 2 * GRACE_MS;
/// A longer sleep than this between checks is not for a server that is starting.
const SHORT_SLEEP_MS: u64 = 10_000;
/// In one program, a call that comes this long after its last attempt has slept.
const PROGRAM_DELAY_MS: u64 = 500;
/// A shorter gap is no delay at all. One this long may be only a busy host's delay, so it counts as
/// a delay only in a program that sets a timer.
const SHORTEST_DELAY_MS: u64 = 100;

#[derive(Debug, Default)]
pub(super) struct Delays {
    /// All that the agent's calls have said they would sleep.
    slept_ms: u64,
    /// When a server began to start, and how much had been slept by then.
    server_start: Option<(u64, u64)>,
}

impl Delays {
    pub(super) fn note_sleep(&mut self, sleep_ms: u64) {
        self.slept_ms = self.slept_ms.saturating_add(sleep_ms);
    }

    pub(super) fn note_server_start(&mut self, now: u64) {
        self.server_start = Some((now, self.slept_ms));
    }

    /// Whether a check after this delay is a check of a server that is still starting.
    pub(super) fn is_server_starting(&self, delay: Delay, now: u64) -> bool {
        let is_recent = |(at, slept_ms)| now.saturating_sub(at) <= START_UP_MS && self.slept_ms - slept_ms <= GRACE_MS;
        (1..=SHORT_SLEEP_MS).contains(&delay.ms) && self.server_start.is_some_and(is_recent)
    }

    /// Fills in the delay before an attempt that is about to start, and its allowance if it has one.
    pub(super) fn measure(&self, next: &mut Attempt, open: &OpenCall, ledger: &Ledger, view: &View) {
        // This comes last because it has the host describe the session, which takes longer than the rest of a call.
        let is_resumed = || view.will_wake() && view.has_job_tools();
        next.is_only_way_to_wait =
            view.can(Ability::Sleep) && may_look_outside(next, open, ledger, view) && !is_resumed();
        let (sleep_ms, last) = (open.call.certain_sleep_ms(), ledger.latest(next.call));
        next.slept_ms = self.slept_ms.saturating_add(sleep_ms);
        let delay_ms = last.filter(|_| next.role != Role::Sleep).map_or(sleep_ms, |last| next.slept_ms - last.slept_ms);
        // In `gh pr checks || sleep 5` the sleep is not certain, but it shows that the agent means to wait.
        let written_ms = open.call.identity.as_ref().filter(|_| next.is_only_way_to_wait).map_or(0, |it| it.sleep_ms);
        next.delay = last.map(|last| last.delay).unwrap_or_default().followed_by(delay_ms.max(written_ms));
        next.is_immediate = last.is_some_and(|last| view.since(last.ended_at).max(sleep_ms) < SHORTEST_DELAY_MS);
        next.allowance = self.allowance(next, open, ledger, view);
    }

    fn allowance(&self, next: &Attempt, open: &OpenCall, ledger: &Ledger, view: &View) -> Option<Allowance> {
        let (last, previous) = (ledger.latest(next.call), ledger.since(Since::News).next());
        let may_wait = !next.role.is_no_op() && !last.is_some_and(Attempt::is_stale);
        let is_slow_poll = may_wait && (view.is_paced(open) || sleeps_for_own_job(open, view));
        if last.is_none() && next.role != Role::Sleep {
            return is_slow_poll.then_some(Allowance::SlowPoll);
        }
        let was_asked_for = match next.role.is_filler() {
            true => open.is_retry_delay,
            false => view.state.retry_delay.is_honoured(open.call.certain_sleep_ms(), view.now),
        };
        let is_same_program = |last: &Attempt| open.program.is_some() && last.shown_in == next.shown_in;
        let has_slept = |last| next.delay.ms > 0 || program_has_slept(last, previous, open, view);
        let is_later_round = last.is_some_and(|last| is_same_program(last) && (next.role.is_look() || has_slept(last)));
        Some(match (next.role, previous) {
            _ if was_asked_for => Allowance::BackOff,
            _ if is_later_round => Allowance::SameProgram,
            _ if is_slow_poll => Allowance::SlowPoll,
            // A sleep is a delay only if another try comes between it and the last sleep.
            (Role::NoOp | Role::Plan, _) | (Role::Sleep, Some(Attempt { role: Role::Sleep, .. })) => return None,
            (Role::Sleep, Some(look)) if look.is_only_way_to_wait && !look.is_stale() => Allowance::SlowPoll,
            (Role::Sleep, Some(Attempt { result: ResultKind::TransientFailure, .. })) => Allowance::BackOff,
            _ if next.delay.doublings > 2 => Allowance::BackOff,
            _ if next.delay.doublings == 2 => Allowance::DoubledOnce,
            _ if self.is_server_starting(next.delay, view.now) && !calls::may_start_server(open) => {
                Allowance::ServerStarting
            }
            _ if next.is_only_way_to_wait && next.delay.ms > 0 && may_wait => Allowance::SlowPoll,
            _ => return None,
        })
    }
}

/// A call that no table knows, such as `./ci-status`, may be a look too if the agent only sleeps between its runs.
fn may_look_outside(next: &Attempt, open: &OpenCall, ledger: &Ledger, view: &View) -> bool {
    let is_unknown = matches!(open.call.kind, Kind::Other | Kind::Command(Command { in_background: false, .. }));
    let previous = ledger.since(Since::News).find(|attempt| !attempt.role.is_filler());
    let is_polled = is_unknown && next.role == Role::Action && previous.is_none_or(|it| it.call == next.call);
    open.call.look().map_or(is_polled, |look| !look.is_clock()) && view.is_about_something_outside(open)
}

/// A long sleep and a look at a running job's output are a wait on that job, which the guard lengthens by itself.
fn sleeps_for_own_job(open: &OpenCall, view: &View) -> bool {
    let is_about_job = || matches!(view.subject_of(open.call.source()), CallSubject::Job(job) if view.is_awaited(job));
    open.call.sleep_ms() >= LONG_SLEEP_MS && view.can(Ability::Sleep) && is_about_job()
}

/// Whether a program has slept between its `last` attempt of a call and this one, which comes after `previous`.
fn program_has_slept(last: &Attempt, previous: Option<&Attempt>, open: &OpenCall, view: &View) -> bool {
    let (gap_ms, code) = (view.since(last.ended_at), view.program_of(open).map_or("", |program| program.call.source()));
    if program::sets_timer(code) {
        return gap_ms >= SHORTEST_DELAY_MS;
    }
    // If the program awaits nothing but tools and has called no other, the gap was only the host's delay.
    let awaits_only_tools = code.matches("await").count() == code.matches("await tools.").count();
    gap_ms >= PROGRAM_DELAY_MS && !(awaits_only_tools && previous.is_some_and(|previous| previous.call == last.call))
}

/// The sleep to add before a look that would be refused if the agent had another way to wait. It brings the time
/// since the last such look up to `pacedPollMs`.
pub(super) fn added_sleep_ms(next: &Attempt, ledger: &Ledger, open: &OpenCall, view: &View) -> Option<u64> {
    let last =
        ledger.latest(next.call).filter(|_| next.is_only_way_to_wait && next.allowance == Some(Allowance::SlowPoll))?;
    let unchanged = match next.role {
        Role::Action => ledger.since(Since::Progress).filter(|it| it.call == next.call).count().saturating_sub(1),
        _ => ledger.looks_at(next.call).take_while(|look| look.change == Change::Unchanged).count(),
    };
    let delayed_ms = view.since(last.ended_at).saturating_add(open.call.certain_sleep_ms()).max(next.delay.ms);
    let ms = view.config.paced_poll_ms.saturating_sub(delayed_ms).min(view.time_allowed_ms(open));
    // The guard already makes a long sleep beside the agent's own work, so that it can end when that work does.
    let is_taken_over = open.call.sleep_ms() >= LONG_SLEEP_MS && view.has_work_running();
    // The first look and the next one are not among those that showed no change.
    (ms > 0 && !is_taken_over && unchanged + 2 >= view.config.probe_limit as usize).then_some(ms)
}
