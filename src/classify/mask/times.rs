//! Recognises clocks and durations. Each function gives the length of the one at the start of its text.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A pattern that matches only at the start of a text, so that masking takes linear time.
fn opening(shape: &str) -> Regex {
    Regex::new(&format!("(?-u)^({shape})")).expect("the pattern is valid")
}

/// `14:07`, `2:07:03.211 PM`, or a running time such as `3-01:02:03`.
static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| opening(r"\d{1,3}([-.]\d\d)?:[0-5]\d(:[0-5]\d(,\d{3} )?)?(\.\d+)?( (?i:am|pm)\b)?"));

/// `11m`, `2m30s`, `0.04 ms` or `3 days ago`. Upper-case `M` and `S` are a size and a process state. A number of days
/// does not change between two looks, so `12 days` is a count.
static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    let may_follow_space = "(?i:ms|msec|secs?|seconds?|milliseconds|mins?|minutes?|hrs?|hours?|us)|µs|s";
    opening(&format!(r"(\d+(\.\d+)?(ns|[mhdwy]| ?({may_follow_space}|(?i:day|week|month|year)s? ago))){{1,7}}\b"))
});

/// An epoch in seconds or finer, or a timing printed to the microsecond.
static READING: LazyLock<Regex> = LazyLock::new(|| opening(r"((1[5-9]|2[0-4])\d{8}(\d{3}){0,3}(\.\d+)?|\d+\.\d{6})"));

pub(super) fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

pub(super) fn duration(text: &[u8]) -> Option<usize> {
    Some(DURATION.find(text)?.end())
}

pub(super) fn clock(text: &[u8]) -> Option<usize> {
    let (found, rest) = text.split_at(CLOCK.find(text)?.end());
    let has_seconds = found.iter().filter(|byte| **byte == b':').count() == 2;
    // `12:34:` is a line and a column, and a longer chain is a hardware address.
    let is_chain = rest.strip_prefix(b":").is_some_and(|next| !has_seconds || digits(next) == 2);
    (!is_chain && (digits(rest) == 0 || found.ends_with(b" "))).then_some(found.len())
}

pub(super) fn clock_reading(text: &[u8]) -> Option<usize> {
    Some(READING.find(text)?.end()).filter(|end| digits(&text[*end..]) == 0)
}
