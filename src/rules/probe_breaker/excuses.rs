//! Reasons for which a call that repeats is real work: a slow poll, a back-off, or the wait for a server to start.

use super::calls;
use super::ledger::{Ledger, Run, Sight, Since, Standing};
use crate::agent::{OpenCall, Role, View};
use crate::classify::program;
use crate::dialect::LONG_SLEEP_MS;
use crate::protocol::Ability;

/// A pause this long beside the last one is a doubling. It allows for `16, 30, 60`.
const DOUBLING_PERCENT: u64 = 185;
/// How much an agent may sleep while a server starts, or between tries before they count as a cycle.
pub(super) const GRACE_MS: u64 = 30_000;
/// A start takes this long at most, including the model's own time between checks.
const START_UP_MS: u64 = 2 * GRACE_MS;
const SHORT_SLEEP_MS: u64 = 10_000;
/// In one program, a call this long after its last run has paused.
const PROGRAM_PAUSE_MS: u64 = 500;
/// A shorter gap is no pause at all. One this long may be only a busy host's delay, so it counts as
/// a pause only in a program that sets a timer.
const SHORTEST_PAUSE_MS: u64 = 100;

/// Why a call that repeats is not refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Excuse {
    /// It follows a pause that keeps growing, or one that a server asked for.
    BackOff,
    /// It polls something outside the host at a slow pace, and the result has not stood still for an hour.
    Paced,
    /// It is a later round of a loop in one program that pauses or only looks.
    SameProgram,
    /// Its pause has doubled once, which may be chance.
    Growing,
    /// A server is starting.
    StartUp,
}

impl Excuse {
    /// Whether the run is counted all the same, so that the limit applies as soon as the excuse ends.
    pub(super) fn counts(self) -> bool {
        matches!(self, Self::Growing | Self::StartUp)
    }
}

/// The sleep before one run of a call.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pause {
    pub ms: u64,
    /// How many pauses in a row have doubled. A single doubling among pauses that wander is not counted.
    doublings: u32,
    may_grow: bool,
}

impl Pause {
    fn then(self, ms: u64) -> Self {
        let doubles = ms > self.ms && ms.saturating_mul(100) >= self.ms.saturating_mul(DOUBLING_PERCENT);
        let doublings = if doubles && self.may_grow { self.doublings.saturating_add(1) } else { 0 };
        Self { ms, doublings, may_grow: doubles }
    }
}

#[derive(Debug, Default)]
pub(super) struct Pauses {
    /// All that the agent's calls have said they would sleep.
    pub slept_ms: u64,
    /// When a server began to start, and how much had been slept by then.
    start: Option<(u64, u64)>,
}

impl Pauses {
    pub(super) fn note_sleep(&mut self, sleep_ms: u64) {
        self.slept_ms = self.slept_ms.saturating_add(sleep_ms);
    }

    pub(super) fn note_start(&mut self, now: u64) {
        self.start = Some((now, self.slept_ms));
    }

    /// Whether a check after this pause is a check of a server that is still starting.
    pub(super) fn awaits_start(&self, pause: Pause, now: u64) -> bool {
        let is_starting =
            |(at, slept_ms)| now.saturating_sub(at) <= START_UP_MS && self.slept_ms - slept_ms <= GRACE_MS;
        (1..=SHORT_SLEEP_MS).contains(&pause.ms) && self.start.is_some_and(is_starting)
    }

    /// Fills in the pause before a run that is about to start, and its excuse if it has one.
    pub(super) fn time(&self, run: &mut Run, open: &OpenCall, ledger: &Ledger, view: &View) {
        let sleep_ms = open.call.certain_sleep_ms();
        let last = ledger.latest(run.call);
        run.slept_ms = self.slept_ms.saturating_add(sleep_ms);
        let pause_ms = last.filter(|_| run.role != Role::Sleep).map_or(sleep_ms, |last| run.slept_ms - last.slept_ms);
        run.pause = last.map(|last| last.pause).unwrap_or_default().then(pause_ms);
        let gap_ms = last.map(|last| view.since(last.ended_at));
        run.is_hasty = gap_ms.is_some_and(|ms| ms.max(sleep_ms) < SHORTEST_PAUSE_MS);
        let is_outside_look =
            open.call.look().is_some_and(|look| !look.is_clock()) && view.is_about_something_outside(open);
        let can_be_resumed = || view.will_wake() && view.has_job_tools();
        run.is_only_way_to_wait = is_outside_look && view.can(Ability::Sleep) && !can_be_resumed();
        let is_paced = !run.role.is_no_op() && !last.is_some_and(Run::is_stale) && view.is_paced(open);
        if last.is_none() && run.role != Role::Sleep {
            run.excuse = is_paced.then_some(Excuse::Paced);
            return;
        }
        let is_asked = if run.role.is_filler() {
            open.is_retry_delay
        } else {
            view.state.retry_delay.is_honoured(sleep_ms, view.now)
        };
        let previous = ledger.since(Since::News).next();
        let is_straight_after = previous.is_some_and(|previous| previous.call == run.call);
        let is_later_round = open.program.is_some()
            && last.is_some_and(|last| last.shown_in == run.shown_in)
            && (pause_ms > 0 || run.role.is_look() || is_a_pause(gap_ms.unwrap_or(0), is_straight_after, open, view));
        let is_waiting = match run.role {
            Role::Sleep => previous.is_some_and(|look| look.is_only_way_to_wait && !look.is_stale()),
            _ => run.is_only_way_to_wait && pause_ms > 0 && !last.is_some_and(Run::is_stale),
        };
        let follows = previous.map(|previous| (previous.role, previous.standing));
        run.excuse = match (run.role, follows) {
            _ if is_asked => Some(Excuse::BackOff),
            _ if is_later_round => Some(Excuse::SameProgram),
            _ if is_paced || is_waiting && run.role == Role::Sleep => Some(Excuse::Paced),
            // A sleep is a pause only if another try comes between it and the last sleep.
            (Role::NoOp | Role::Plan, _) | (Role::Sleep, Some((Role::Sleep, _))) => None,
            (Role::Sleep, Some((_, Standing::Interrupted))) => Some(Excuse::BackOff),
            _ if run.pause.doublings > 1 => Some(Excuse::BackOff),
            _ if run.pause.doublings == 1 => Some(Excuse::Growing),
            _ if self.awaits_start(run.pause, view.now) && !calls::may_start_server(open) => Some(Excuse::StartUp),
            _ if is_waiting => Some(Excuse::Paced),
            _ => None,
        };
    }
}

fn is_a_pause(gap_ms: u64, is_straight_after: bool, open: &OpenCall, view: &View) -> bool {
    let code = view.program_of(open).map_or("", |program| program.call.source());
    // If the program awaits nothing but tools and has called no other, the gap was only the host's delay.
    let cannot_have_paused = is_straight_after && code.matches("await").count() == code.matches("await tools.").count();
    if program::sets_timer(code) {
        gap_ms >= SHORTEST_PAUSE_MS
    } else {
        gap_ms >= PROGRAM_PAUSE_MS && !cannot_have_paused
    }
}

/// The sleep to add before a look that would be refused if the agent had another way to wait. It brings the time
/// since the last such look up to `pacedPollMs`.
pub(super) fn added_pause_ms(run: &Run, ledger: &Ledger, open: &OpenCall, view: &View) -> Option<u64> {
    let last = ledger.latest(run.call).filter(|_| run.is_only_way_to_wait && run.excuse == Some(Excuse::Paced))?;
    let unchanged = ledger.looks_at(run.call).take_while(|look| look.sight == Sight::Same).count();
    let paused_ms = view.since(last.ended_at).saturating_add(open.call.sleep_ms()).max(run.pause.ms);
    let ms = view.config.paced_poll_ms.saturating_sub(paused_ms).min(view.time_allowed_ms(open));
    // The guard already makes a long sleep beside the agent's own work, so that it can end when that work does.
    let has_work = || view.awaited_jobs().next().is_some() || view.has_children();
    let is_taken_over = open.call.sleep_ms() >= LONG_SLEEP_MS && has_work();
    (ms > 0 && !is_taken_over && unchanged + 2 >= view.config.probe_limit as usize).then_some(ms)
}
