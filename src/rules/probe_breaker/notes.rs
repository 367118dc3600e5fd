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
/// A call that succeeds has a high limit, so fewer refusals may follow it.
const REPEAT_PATIENCE: u32 = 1;
/// In multiples of `probeLimit`: how many status checks in a row earn a hint.
const STATUS_RUN_FACTOR: u32 = 2;
const SHORT_WAIT_MS: u64 = 120_000;

pub(super) fn objection(found: &Loop, ledger: &Ledger, next: &Attempt, open: &OpenCall, view: &View) -> Objection {
    let is_look = matches!(found.kind, LoopKind::Unchanged | LoopKind::Polling | LoopKind::Busy);
    let shown = ledger.looks_at(next.call).find_map(|look| look.quotes.as_ref()?.shown.as_ref()).filter(|_| is_look);
    let known = shown.map(|(call, excerpt)| view.quote(call, excerpt)).unwrap_or_default();
    let label = label(found, open);
    let text = texts::refused(found, &label, &known, &remedy(found, ledger.latest(next.call), open, view));
    Objection {
        note: Note::new(texts::reason_for(&found.kind), label, text),
        what: if is_look { "look" } else { "call" },
        patience: if found.kind == LoopKind::Repeat { REPEAT_PATIENCE } else { PATIENCE },
        is_loop: true,
        ran: found.times,
    }
}

/// The warning that the next such call will be refused.
pub(super) fn warning(found: &Loop, last: &Attempt, open: &OpenCall, view: &View) -> Note {
    let text = texts::warning(found, &remedy(found, Some(last), open, view));
    Note::new(texts::reason_for(&found.kind), label(found, open), text)
}

fn label(found: &Loop, open: &OpenCall) -> String {
    if found.kind == LoopKind::NoOps { open.call.tool.clone() } else { calls::label(open) }
}

/// What the model should do instead of going on with the loop.
fn remedy(found: &Loop, last: Option<&Attempt>, open: &OpenCall, view: &View) -> String {
    use LoopKind::{Cycle, Failure, NoOps, Relaunch, Repeat, RewordedFailure};
    let is_long_wait =
        open.pace.own_ms >= view.config.paced_poll_ms || open.call.identity.as_ref().is_some_and(|it| it.may_block);
    let how_to_wait = || match view.advice(&if found.kind == NoOps { String::new() } else { calls::label(open) }) {
        // The advice to make one long wait is of no use for a call that is one already.
        Advice::WatchInForeground { .. } if is_long_wait && found.kind != NoOps => texts::STOP_WAITING.to_owned(),
        advice => advice.text(),
    };
    match found.kind {
        _ if last.is_some_and(|last| last.outcome.shows_finished_job) => texts::JOB_HAS_FINISHED.to_owned(),
        // Only a call that succeeds may be a wait in disguise.
        Failure | RewordedFailure(_) | Relaunch | Cycle { is_polling: false, .. } => {
            texts::change_course(&found.kind, view.is(SessionKind::Interactive))
        }
        Repeat | Cycle { .. } => texts::go_on_or_wait(open.call.command().is_some(), &how_to_wait()),
        _ => how_to_wait(),
    }
}

/// The hint for a look that has just been entered, if the agent is polling or only checking status.
pub(super) fn about_look(ledger: &Ledger, look: &Attempt, open: &OpenCall, view: &View) -> Option<Note> {
    let label = &open.call.look().filter(|_| look.allowance.is_none())?.label;
    let (looks, limit) = (limits::count_looks(ledger, look.call), view.config.probe_limit);
    let is_about_own_work = look.role == Role::Look(ProbeKind::OwnWork);
    // Polling earns a hint only if the end of what the agent follows will be reported to it anyway.
    let will_be_told = || match view.advice(label) {
        Advice::EndTurnForJob { is_guess, .. } | Advice::WaitForJob { is_guess, .. } => !is_guess || is_about_own_work,
        Advice::EndTurnForSubagents => is_about_own_work,
        _ => false,
    };
    let checks = ledger.since(Since::Work).filter(|attempt| attempt.role.is_look() && attempt.allowance.is_none());
    let checks = count(checks.take_while(|attempt| attempt.role != Role::Look(ProbeKind::Content)));
    let is_polling =
        look.change == Change::Changed && !look.outcome.shows_finished_job && (looks + 1).is_multiple_of(limit.max(3));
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
