//! Which call a call is, and what its result says.

use super::ledger::{Ledger, Run, Since, Standing};
use crate::agent::{OpenCall, Role};
use crate::classify::text::{hash, label as one_label};
use crate::classify::{self, Effect, Setback};
use crate::dialect::Kind;
use crate::dialect::results;
use crate::protocol::CallResult;

/// A server's own complaint is short. A longer result that is no failure only mentions one.
const MAX_COMPLAINT_BYTES: usize = 512;

/// The run that a call begins. `None` for a call that is new however often it is made.
pub(super) fn begin(open: &OpenCall, ledger: &Ledger) -> Option<Run> {
    let (key, identity) = (open.key?, open.call.identity.as_ref()?);
    let previous = ledger.since(Since::News).next();
    Some(Run {
        call: key.call,
        follows: previous.filter(|run| run.role == Role::Action && run.call != key.call).map(|run| run.pair),
        count: identity.count,
        role: key.role,
        wording: open.call.look().map_or(0, |probe| probe.wording),
        shown_in: hash(shown_in(open)),
        step: open.step,
        printed: open.job.as_ref().and_then(|job| job.printed),
        ..Run::default()
    })
}

/// The argument that names a call of a tool that is no shell, such as its path.
fn subject(open: &OpenCall) -> &str {
    open.call.identity.as_ref().map_or("", |identity| &identity.subject)
}

/// The id of the model's own call, whose result the model reads.
pub(super) fn shown_in(open: &OpenCall) -> &str {
    open.program.as_ref().unwrap_or(&open.id)
}

pub(super) fn label(open: &OpenCall) -> String {
    match (&open.call.effect, open.call.command()) {
        (Effect::Probe(probe), _) => probe.label.clone(),
        (_, Some(line)) => one_label(line),
        _ => one_label(&format!("{} {}", open.call.tool, subject(open))),
    }
}

/// Stands for the service that a call asks and the credentials that it gives.
pub(super) fn authority(open: &OpenCall) -> Option<u64> {
    open.call.command().map_or(Some(open.call.identity.as_ref()?.authority), classify::authority)
}

pub(super) fn may_start_server(open: &OpenCall) -> bool {
    open.call.is_work()
        && match &open.call.kind {
            Kind::Command(command) => classify::may_start_server(&command.line, command.in_background),
            _ => classify::names_start(&open.call.tool),
        }
}

pub(super) fn setback(open: &OpenCall, result: &CallResult) -> Option<Setback> {
    let has_failed = open.call.has_failed(result);
    let is_reply = match open.call.command() {
        Some(line) => line.contains("://") || line.contains("localhost"),
        None => result.text.starts_with('{'),
    };
    let may_complain = has_failed || is_reply && result.text.len() <= MAX_COMPLAINT_BYTES;
    let request = || open.call.command().and_then(classify::request);
    let by_exit_code =
        || classify::curl_setback(results::exit_code(&result.text)?).filter(|_| request().is_some_and(|r| r.is_curl));
    let setback = may_complain.then(|| classify::setback(&result.text, has_failed).or_else(by_exit_code))??;
    // Checking that each route of one's own server is closed is work.
    let is_test = || request().is_some_and(|request| request.tests_server);
    (setback != Setback::Unauthorised || !is_test()).then_some(setback)
}

/// For a call that has succeeded with the same result as `last`: a sign that it is repeated on purpose.
pub(super) fn purpose(run: &Run, last: &Run, open: &OpenCall, result: &str) -> Option<Standing> {
    let identity = open.call.identity.as_ref()?;
    // A model that polls numbers its looks too, but it cannot say how many there will be.
    if run.count > last.count && (run.role == Role::Action || identity.has_total) {
        return Some(Standing::Numbered);
    }
    let may_be_input = run.role == Role::Action && !run.is_launch;
    (may_be_input && classify::is_acknowledgement(open.call.command_or_tool(), identity.has_prose, result))
        .then_some(Standing::Acknowledged)
}

/// For a call that has come again at once: its standing if it tests a server and is not waiting for one.
pub(super) fn sampling(open: &OpenCall, result: &str) -> Option<Standing> {
    let may_be_test = match open.call.command() {
        Some(line) => classify::request(line).is_some_and(|request| request.tests_server || !request.is_filtered),
        None => classify::is_local(subject(open)),
    };
    let standing =
        if open.call.identity.as_ref()?.tests_rate_limit { Standing::LimitTested } else { Standing::Sampled };
    (may_be_test && !classify::is_unfinished(result)).then_some(standing)
}
