//! A call that has been made before, and what excuses making it again.

use super::attempt::Attempt;
use super::ledger::{Ledger, Role, Standing};
use super::pauses::{Pause, Pauses};
use crate::agent::{OpenCall, View};
use crate::classify::program;
use crate::dialect::Kind;

/// In one program, a call this long after its last run has paused.
const PACED_MS: u64 = 500;
/// The same where the program sets a timer. Without one, this may be only a busy host's delay.
const TIMED_PACE_MS: u64 = 100;

/// Why a call that repeats is not refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Excuse {
    /// It has made a pause that grows, or that a server asked for. It does not count.
    BackOff,
    /// It is a later round of a loop in one program that pauses or only looks. It does not count.
    SameProgram,
    /// Its pause has doubled once, which may be chance. It counts.
    Growing,
    /// A server is starting. It counts, for when that has taken too long.
    StartUp,
}

/// A call that has run before, between its start and its result.
#[derive(Debug)]
pub(super) struct Rerun {
    pub key: u64,
    pub role: Role,
    pub pause: Pause,
    pub excuse: Option<Excuse>,
}

impl Rerun {
    pub(super) fn first(attempt: &Attempt) -> Self {
        Self { key: attempt.key, role: attempt.role, pause: Pause::default().then(attempt.sleep_ms), excuse: None }
    }

    /// `None` for a call that has not been made before.
    pub(super) fn of(attempt: &Attempt, ledger: &mut Ledger, pauses: &Pauses, view: &View) -> Option<Self> {
        let open = attempt.open;
        let follows = ledger.last().map(|last| (last.role, last.standing));
        let slept_ms = pauses.slept_ms.saturating_add(attempt.sleep_ms);
        let pair = ledger.latest(attempt.key);
        let (pause, is_paced) = match (pair, attempt.role) {
            (pair, Role::Sleep) => (pair.map(|pair| pair.pause).unwrap_or_default().then(attempt.sleep_ms), false),
            (pair, _) => {
                let pair = pair?;
                let pause_ms = slept_ms.saturating_sub(pair.slept_ms);
                let has_paused =
                    pause_ms > 0 || open.call.look().is_some() || is_a_pause(view.since(pair.ended_at), open, view);
                (pair.pause.then(pause_ms), open.program.is_some() && pair.shown_in == attempt.shown_in() && has_paused)
            }
        };
        let is_asked = match attempt.role {
            Role::Call => view.state.pause.is_honoured(attempt.sleep_ms, view.now),
            _ => open.is_asked_pause,
        };
        let excuse = match (attempt.role, follows) {
            _ if is_asked => Some(Excuse::BackOff),
            _ if is_paced => Some(Excuse::SameProgram),
            // A sleep is a pause only before another try.
            (Role::Filler, _) | (Role::Sleep, Some((Role::Sleep, _))) => None,
            (Role::Sleep, Some((_, Standing::Dropped))) => Some(Excuse::BackOff),
            _ if pause.doublings > 1 => Some(Excuse::BackOff),
            _ if pause.doublings == 1 => Some(Excuse::Growing),
            _ if pauses.awaits_start(pause.ms, view.now) && !attempt.may_start_server() => Some(Excuse::StartUp),
            _ => None,
        };
        Some(Self { key: attempt.key, role: attempt.role, pause, excuse })
    }
}

fn is_a_pause(gap_ms: u64, open: &OpenCall, view: &View) -> bool {
    let sets_timer =
        |outer: &OpenCall| matches!(&outer.call.kind, Kind::Program { code, .. } if program::sets_timer(code));
    gap_ms >= PACED_MS || gap_ms >= TIMED_PACE_MS && view.program_of(open).is_some_and(sets_timer)
}
