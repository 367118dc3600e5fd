//! Chooses what the model is told about a loop, and about habits that are wasteful but never refused.

use super::attempt::{Attempt, Change};
use super::calls;
use super::ledger::{Ledger, Since};
use super::limits::{self, Loop, LoopKind, count};
use super::texts;
use crate::agent::{Advice, OpenCall, Role, View};
use crate::classify::ProbeKind;
use crate::dialect::Kind;
use crate::protocol::SessionKind;
use crate::rules::contract::{Note, Objection};

/// How many refusals a model may ignore before its turn is ended.
const PATIENCE: u32 = 2;
/// A call that succeeds is refused late, so its turn is ended sooner.
const REPEAT_PATIENCE: u32 = 1;
/// In multiples of `probeLimit`: how many status checks in a row earn a hint.
const STATUS_RUN_FACTOR: u32 = 2;
const SHORT_WAIT_MS: u64 = 120_000;

pub(super) fn objection(found: &Loop, ledger: &Ledger, next: &Attempt, open: &OpenCall, view: &View) -> Objection {
    let is_look = matches!(found.kind, LoopKind::Unchanged | LoopKind::Polling | LoopKind::Busy);
    let shown =
        ledger.looks_at(next.call).find_map(|attempt| attempt.quotes.as_ref()?.shown.as_ref()).filter(|_| is_look);
    let known = shown.map(|(call, excerpt)| view.quote(call, excerpt)).unwrap_or_default();
    Objection {
        note: about_loop(found, ledger.latest(next.call), open, view, |label, remedy| {
            texts::refused(found, label, &known, remedy)
        }),
        what: if is_look { "look" } else { "call" },
        patience: if found.kind == LoopKind::Repeat { REPEAT_PATIENCE } else { PATIENCE },
        is_loop: true,
        ran: found.times,
    }
}

/// The warning that the next such call will be refused.
pub(super) fn warning(found: &Loop, attempt: &Attempt, open: &OpenCall, view: &View) -> Note {
    about_loop(found, Some(attempt), open, view, |_, remedy| texts::warning(found, remedy))
}

/// `say` makes the text from the call's label and what the model should do instead.
fn about_loop(
    found: &Loop,
    last: Option<&Attempt>,
    open: &OpenCall,
    view: &View,
    say: impl FnOnce(&str, &str) -> String,
) -> Note {
    let reason = texts::reason_for(&found.kind);
    let is_no_op = found.kind == LoopKind::NoOps;
    let label = if is_no_op { open.call.tool.clone() } else { calls::label(open) };
    if last.is_some_and(|last| last.shows_finished_job) {
        return Note::new(reason, &label, say(&label, texts::JOB_HAS_FINISHED));
    }
    // Only a call that succeeds may be a wait in disguise.
    if matches!(
        found.kind,
        LoopKind::Failure
            | LoopKind::RewordedFailure(_)
            | LoopKind::Relaunch
            | LoopKind::Cycle { is_polling: false, .. }
    ) {
        let remedy = texts::change_course(&found.kind, view.is(SessionKind::Interactive));
        return Note::new(reason, &label, say(&label, &remedy));
    }
    let advice = view.advice(if is_no_op { "" } else { &label });
    let is_long_wait =
        open.pace.own_ms >= view.config.paced_poll_ms || open.call.identity.as_ref().is_some_and(|it| it.may_block);
    let is_advised_already = !is_no_op && is_long_wait && matches!(advice, Advice::WatchInForeground { .. });
    let wait = if is_advised_already { texts::STOP_WAITING.to_owned() } else { advice.text() };
    let remedy = match found.kind {
        LoopKind::Repeat | LoopKind::Cycle { .. } => texts::go_on_or_wait(open.call.command().is_some(), &wait),
        _ => wait,
    };
    Note::new(reason, &label, say(&label, &remedy))
}

/// The hint for a look that has just been entered, if the agent is polling or only checking status.
pub(super) fn about_look(ledger: &Ledger, look: &Attempt, open: &OpenCall, view: &View) -> Option<Note> {
    let label = &open.call.look().filter(|_| look.allowance.is_none())?.label;
    let (looks, limit) = (limits::count_looks(ledger, look.call), view.config.probe_limit);
    let is_roster = look.role == Role::Look(ProbeKind::Roster);
    // Polling earns a hint only if the end of what the agent follows will be reported to it anyway.
    let will_be_told = || match view.advice(label) {
        Advice::EndTurnForJob { is_guess, .. } | Advice::WaitForJob { is_guess, .. } => !is_guess || is_roster,
        Advice::EndTurnForSubagents => is_roster,
        _ => false,
    };
    let checks = ledger.since(Since::Work).filter(|attempt| attempt.role.is_look() && attempt.allowance.is_none());
    let checks = count(checks.take_while(|attempt| attempt.role != Role::Look(ProbeKind::Content)));
    let is_polling =
        look.change == Change::Changed && !look.shows_finished_job && (looks + 1).is_multiple_of(limit.max(3));
    let is_status_run = checks > 0 && checks.is_multiple_of(limit.max(3).saturating_mul(STATUS_RUN_FACTOR));
    let reason = if is_polling && will_be_told() {
        texts::POLLING
    } else {
        (is_status_run && view.awaited_jobs().next().is_some()).then_some(texts::STATUS_RUN)?
    };
    Some(Note::new(reason, label, texts::habit(reason, &view.advice(label).outside_loop())))
}

/// Counts a wait that showed nothing in `in_a_row`, and gives the hint that a run of short ones earns.
pub(super) fn about_quiet_wait(in_a_row: &mut u32, open: &OpenCall, view: &View) -> Option<Note> {
    let Kind::JobWait { job, timeout_ms } = &open.call.kind else { return None };
    let must_wait = !open.job.as_ref().is_some_and(|job| view.resumes_after(job) || view.is_service(job));
    let is_short = must_wait && view.unguarded_wait_ms(*timeout_ms) < SHORT_WAIT_MS.min(view.longest_wait_ms());
    *in_a_row = if is_short { *in_a_row + 1 } else { 0 };
    if *in_a_row < view.config.probe_limit.saturating_sub(1).max(2) {
        return None;
    }
    *in_a_row = 0;
    view.queued_message()
        .is_none()
        .then(|| Note::new(texts::SHORT_WAITS, job, texts::short_waits(job, view.wait_limits())))
}
