//! Finds the values whose key shows that they are a time or the id of one request, as in `"elapsed": 12`.

use super::noise::Noise;
use super::times;
use crate::classify::text::is_among;
use crate::text::{Pattern, pattern};

static ID_KEY: Pattern = pattern!(
    "(?i-u)((request|req|trace|span|correlation|invocation|host|amz[_-]?cf)[_-]?id|trace[_-]?(parent|context))$",
    "(?i-u)(cf[_-]?ray|amz[_-]?id[_-]?2|nonce)$",
);
/// These end like a request id but name a piece of data.
static DATA_ID_KEY: Pattern = pattern!("(?i-u)(pull|merge|next)[_-]?request[_-]?id$");

/// A key that ends in one of these words holds a time.
const TIME_WORDS: &str = "age ago duration elapsed etime etimes latency millis milliseconds minutes ms now runtime \
    sec seconds secs ticks time timestamp took totaldays totalhours ts uptime waited walltime";
/// A key that ends in one of these words holds a time if the number is as large as an epoch.
const EPOCH_WORDS: &str = "at checked date epoch heartbeat seen since unix updated";
/// Words that introduce a time with no colon or equals sign.
const PROSE_WORDS: &str = "elapsed uptime age took";

const MAX_KEY_BYTES: usize = 48;
const MIN_EPOCH_DIGITS: usize = 10;

/// Where the value after `key` lies in `rest`, if it is volatile.
pub(super) fn volatile_value(key: &[u8], rest: &[u8], noise: &Noise) -> Option<(usize, usize)> {
    let start = rest.iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\' | b':' | b'='))?;
    let assigned = rest[..start].iter().any(|byte| matches!(byte, b':' | b'='));
    let value = &rest[start..];
    if start == 0 || key.len() > MAX_KEY_BYTES {
        return None;
    }
    // `Request ID 4f2a` has no colon, so only a digit in it tells the id from more prose.
    let has_digit = || value.iter().take(MAX_KEY_BYTES).take_while(|byte| **byte != b' ').any(u8::is_ascii_digit);
    if assigned && is_id_key(key) || key == b"requestid" && has_digit() {
        let length = value.iter().take_while(|byte| !b" \t\"'\\,;})]&".contains(byte)).count();
        return Some((start, start + length));
    }
    if !assigned && !value[0].is_ascii_digit() {
        return None;
    }
    let length = value.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    // A unit or a clock is left to the caller, which knows their full shapes.
    let bare = value.get(length).is_none_or(|byte| b" \t\"'\\,;})]".contains(byte));
    if length == 0 || !bare || times::clock(value).or_else(|| times::duration(value)).is_some() {
        return None;
    }
    let word = last_word(key);
    let is_time = if assigned {
        is_among(word, TIME_WORDS)
            || is_among(key, TIME_WORDS)
            || length >= MIN_EPOCH_DIGITS && is_among(word, EPOCH_WORDS)
            || noise.processes && key.eq_ignore_ascii_case(b"cpu")
    } else {
        is_among(key, PROSE_WORDS)
    };
    is_time.then_some((start, start + length))
}

fn is_id_key(key: &[u8]) -> bool {
    str::from_utf8(key).is_ok_and(|key| ID_KEY.is_match(key) && !DATA_ID_KEY.is_match(key))
}

/// The last word of `checked_at`, `x-response-time` or `TotalSeconds`, ignoring a final `_s`.
pub(super) fn last_word(key: &[u8]) -> &[u8] {
    let key = key.strip_suffix(b"_s").unwrap_or(key);
    let starts_word =
        |&at: &usize| b"_-".contains(&key[at - 1]) || key[at].is_ascii_uppercase() && key[at - 1].is_ascii_lowercase();
    &key[(1..key.len()).rfind(starts_word).unwrap_or(0)..]
}
