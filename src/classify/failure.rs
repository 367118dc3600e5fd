//! Why a call did not get its answer, as far as its result says.

use super::back_off::{BackOff, back_off};
use super::text::listed;
use crate::text::{Pattern, pattern};

/// Only this much of the end of a result is searched, because a command prints its error last.
const READ_BYTES: usize = 1024;

static DROPPED: Pattern = pattern!(
    "connection (reset|closed|was closed|aborted|timed out)|econnreset|forcibly closed|transfer closed",
    "operation timed out|etimedout|(i/o|handshake) timeout|h[au]ng up|broken pipe|unexpected eof|empty reply",
    "fetch failed|temporary failure|could not resolve host",
);
/// A `timeout` that is the name of a field, as in a `Keep-Alive` header, does not count.
static TIMED_OUT: Pattern = pattern!(r"timed out|time-?out($|[^=\x22_])|deadline exceeded|exit code: (124|28)\]");
/// A gateway's error, or a lock that someone else holds.
static BUSY: Pattern = pattern!(
    "bad gateway|service unavailable|error: 50[234]",
    r"\blocked\b|\.lock'?: file exists|(get|acquir|obtain|hold|wait).{0,40}\block\b|\block\b.{0,40}\bheld\b",
    "resource busy|temporarily unavailable|by another process",
);
/// These are too common in ordinary text to count as a request for a delay, but they are reason enough to stop asking.
static OVER_QUOTA: Pattern = pattern!("slow ?down|quota|throttl|resource[ _]exhausted|limit (exceeded|reached)");
static NOT_LISTENING: Pattern =
    pattern!("(connection|actively) refused|econnrefused|(failed to|couldn't|unable to) connect");
static UNAUTHORISED: Pattern = pattern!(
    "unauthori[sz]ed|unauthenticated|forbidden|not (authorized|authenticated|logged in)|authentication|credentials",
    r"access ?denied|denied \(publickey|invalid[ _](api[ _]key|token)|invalid_auth|expiredtoken|token (has )?expired",
    "auth login|must be logged in|login (failed|required)",
);

/// These words in a reply suggest that it describes work in progress, and so is going to change.
const UNFINISHED: &str = "queued pending running waiting starting progress building processing provisioning \
    deploying creating initializing unavailable down false state phase percent ready";
const FAULT_CODES: &str = "000 404 500 502 503 504";
const HEALTHY: &str = "ok up healthy success 200 201";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailureCause {
    /// The connection broke, time ran out or a lock was held. The next try may not meet that.
    Transient,
    /// Nothing listens at the address yet.
    NotListening,
    Unauthorised,
}

/// A status code or a sign of being busy counts only in a failure, because a health check shows them as its answer.
pub(crate) fn failure_cause(result: &str, has_failed: bool) -> Option<FailureCause> {
    let end = ending(result);
    let says = |phrases: &Pattern| phrases.is_match(&end);
    if says(&UNAUTHORISED) || has_failed && words(&end).any(|word| listed("401 403", word)) {
        Some(FailureCause::Unauthorised)
    } else if says(&DROPPED) || has_failed && (says(&BUSY) || says(&TIMED_OUT)) {
        Some(FailureCause::Transient)
    } else {
        says(&NOT_LISTENING).then_some(FailureCause::NotListening)
    }
}

/// `curl -s` says why it failed only by its exit code.
pub(crate) fn curl_failure_cause(exit_code: u32) -> Option<FailureCause> {
    match exit_code {
        7 => Some(FailureCause::NotListening),
        6 | 18 | 28 | 35 | 52 | 55 | 56 | 92 => Some(FailureCause::Transient),
        _ => None,
    }
}

/// Whether a server's answer shows an HTTP fault.
pub(crate) fn shows_fault(result: &str) -> bool {
    opens_with_code(result, FAULT_CODES)
}

pub(crate) fn shows_timeout(result: &str) -> bool {
    TIMED_OUT.is_match(&ending(result))
}

/// Whether a result may be a failed login, whatever its exit code. Trying that again can lock an account.
pub(crate) fn shows_denial(result: &str) -> bool {
    opens_with_code(result, "401 403 407") || failure_cause(result, true) == Some(FailureCause::Unauthorised)
}

/// Like [`back_off`], but a bare status code counts too, as `curl -w '%{http_code}'` prints it.
pub(crate) fn rate_limit(result: &str) -> Option<BackOff> {
    let has_code =
        opens_with_code(result, "429") || words(&ending(result)).filter(|word| !word.is_empty()).last() == Some("429");
    back_off(result).or((has_code || OVER_QUOTA.is_match(&ending(result))).then_some(BackOff { ms: None }))
}

fn opens_with_code(result: &str, codes: &str) -> bool {
    words(&result[..result.floor_char_boundary(64)]).any(|word| listed(codes, word))
}

/// Whether a server's answer describes something unfinished, which the agent is probably waiting for.
pub(crate) fn is_unfinished(result: &str) -> bool {
    let end = ending(result);
    let has = |list| words(&end).any(|word| listed(list, word));
    shows_fault(result) || has(UNFINISHED) || has("status") && !has(HEALTHY) || back_off(result).is_some()
}

fn ending(result: &str) -> String {
    result[result.floor_char_boundary(result.len().saturating_sub(READ_BYTES))..].to_ascii_lowercase()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').map(|word| word.trim_end_matches('.'))
}
