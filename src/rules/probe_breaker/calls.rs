//! Reads from a call and its result what the breaker needs to know.

use super::attempt::{Attempt, ResultKind};
use crate::agent::{OpenCall, Role};
use crate::classify::{self, FailureCause, text};
use crate::dialect::{Kind, results};
use crate::protocol::CallResult;

/// A server's own complaint is short. A longer result that is no failure only mentions one.
const MAX_COMPLAINT_BYTES: usize = 512;
/// A request that follows the last one after no longer a sleep than this may be one of a burst.
const BURST_DELAY_MS: u64 = 1000;

/// The id of the call whose result the model reads. For a nested call, that is its program.
pub(super) fn shown_in(open: &OpenCall) -> &str {
    open.program.as_ref().unwrap_or(&open.id)
}

/// One short line that names the call in messages.
pub(super) fn label(open: &OpenCall) -> String {
    match (&open.call.effect, open.call.command()) {
        (classify::Effect::Probe(probe), _) => probe.label.clone(),
        (_, Some(line)) => text::label(line),
        _ => text::label(&format!("{} {}", open.call.tool, open.call.subject())),
    }
}

pub(super) fn may_start_server(open: &OpenCall) -> bool {
    open.call.is_work()
        && match &open.call.kind {
            Kind::Command(command) => classify::may_start_server(&command.line, command.in_background),
            _ => classify::names_start(&open.call.tool),
        }
}

/// Why the call did not get its answer. A request may report that in its reply, and still succeed as a call.
pub(super) fn failure_cause(open: &OpenCall, result: &CallResult) -> Option<FailureCause> {
    let has_failed = open.call.has_failed(result);
    let is_reply = match open.call.command() {
        Some(line) => line.contains("://") || line.contains("localhost"),
        None => result.text.starts_with('{'),
    };
    (has_failed || is_reply && result.text.len() <= MAX_COMPLAINT_BYTES).then_some(())?;
    let request = open.call.command().and_then(classify::request).unwrap_or_default();
    let by_exit_code = || classify::curl_failure_cause(results::exit_code(&result.text).filter(|_| request.is_curl)?);
    // Checking that each route of one's own server is closed is work.
    let is_expected = |cause: &FailureCause| *cause == FailureCause::Unauthorised && request.tests_server;
    classify::failure_cause(&result.text, has_failed).or_else(by_exit_code).filter(|cause| !is_expected(cause))
}

/// The kind of a success that `last` has given before. Some kinds show that the call is repeated on purpose.
pub(super) fn kind_of_repeat(attempt: &Attempt, last: &Attempt, open: &OpenCall, result: &str) -> Option<ResultKind> {
    let identity = open.call.identity.as_ref()?;
    let is_request = match open.call.command() {
        Some(line) => classify::request(line).is_some_and(|request| request.tests_server || !request.is_filtered),
        None => classify::is_local(open.call.subject()),
    };
    let tests_server = is_request && attempt.delay.ms <= BURST_DELAY_MS && !classify::is_unfinished(result);
    // A model that polls numbers its looks too, but it cannot say how many there will be.
    let is_numbered = attempt.number > last.number && (attempt.role == Role::Action || identity.has_total);
    let is_input = attempt.role == Role::Action && !attempt.outcome.is_launch;
    if tests_server && identity.tests_rate_limit {
        Some(ResultKind::RateLimitTest)
    } else if is_numbered {
        Some(ResultKind::Numbered)
    } else if is_input && classify::is_acknowledgement(open.call.command_or_tool(), identity.has_prose, result) {
        Some(ResultKind::Acknowledgement)
    } else if is_input && open.call.command().is_some() && results::first_printed_line(result).is_empty() {
        Some(ResultKind::Silent)
    } else {
        tests_server.then_some(ResultKind::ServerTest)
    }
}
