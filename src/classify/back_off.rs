//! Recognises a server's request for a pause.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

/// A server's request for a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BackOff {
    /// How long, if it said.
    pub ms: Option<u64>,
}

/// A reply opens with its status and its error, so any wording counts this far into a result. Further
/// on, a result is likely to be source code or a document, and only a reply's own forms count.
const OPENING_BYTES: usize = 4096;
/// A command that gives up says why in its last lines.
const CLOSING_BYTES: usize = 400;
/// Room for a header's name and a date.
const HEADER_BYTES: usize = 64;
/// `curl -v`, `wget -S` and no flag at all put these before a header.
const HEADER_MARGINS: [&str; 3] = ["< ", "  ", ""];

/// Fields whose value is a pause, in seconds unless a unit says otherwise.
const FIELDS: [&str; 6] = ["retry-after", "retry_after", "retryafter", "retry_in", "retrydelay", "retry_delay"];
/// Phrases that are followed by a pause and its unit.
const PHRASES: [&str; 6] =
    ["try again in", "try again after", "retry in", "retry after", "please wait", "back off for"];
const COMPLAINTS: [&str; 11] = [
    "too many requests",
    "toomanyrequests",
    "rate limited",
    "rate-limited",
    "rate_limited",
    "rate_limit_e",
    "ratelimitexceeded",
    "ratelimiterror",
    "rate exceeded",
    "throttlingexception",
    "secondary rate limit",
];
/// What follows "rate limit" when one was hit, as opposed to merely mentioned.
const LIMIT_OUTCOMES: [&str; 6] = ["exceeded", "reached", "hit", "error", "has been", "was"];
/// What precedes 429 when it is an HTTP status.
const STATUS_WORDS: [&str; 8] = ["http", "http/1.0", "http/1.1", "http/2", "http/3", "status", "code", "error"];
const PUNCTUATION: [char; 9] = [' ', '\t', ':', '=', '"', '\'', '\\', '(', '_'];

/// Every wording holds one of these, and most results hold none.
static CUES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("retry|try again|please wait|back off|rate[ _-]?(limit|exceeded)|many ?requests|throttl|429")
        .expect("valid")
});

/// The pause that a tool result asks for, if any.
pub(crate) fn back_off(result: &str) -> Option<BackOff> {
    let opening = in_any_wording(&result[..result.floor_char_boundary(OPENING_BYTES)].to_ascii_lowercase());
    if result.len() <= OPENING_BYTES || opening.is_some_and(|asked| asked.ms.is_some()) {
        return opening;
    }
    in_a_reply(result).or_else(|| in_closing_error(result)).or(opening)
}

fn in_a_reply(result: &str) -> Option<BackOff> {
    let bytes = result.as_bytes();
    let is_reply = result.trim_start().starts_with('{') || result.starts_with("HTTP/");
    let mut fences = memmem::find_iter(bytes, "```").peekable();
    let mut is_example = false;
    // In any case, its `y` is the rarest letter of "retry".
    memchr::memchr2_iter(b'y', b'Y', bytes).filter_map(|y| y.checked_sub("retr".len())).find_map(|at| {
        if !bytes[at..at + "retr".len()].eq_ignore_ascii_case(b"retr") {
            return None;
        }
        while fences.next_if(|fence| *fence < at).is_some() {
            is_example = !is_example;
        }
        let (before, rest) = result.split_at(at);
        let line = rest[..rest.floor_char_boundary(HEADER_BYTES)].lines().next()?.to_ascii_lowercase();
        if is_reply && before.ends_with('"') {
            let name = FIELDS.iter().find(|field| line.starts_with(**field))?;
            return field_pause(&line[name.len()..]).map(|ms| BackOff { ms: Some(ms) });
        }
        let opens_line =
            HEADER_MARGINS.iter().any(|margin| before.strip_suffix(margin).is_some_and(|b| b.ends_with('\n')));
        let value = line.strip_prefix("retry-after")?.trim_start().strip_prefix(':')?.trim();
        let ms = value.parse::<f64>().ok().map(|seconds| (seconds * 1e3) as u64);
        (opens_line && !is_example && (ms.is_some() || value.ends_with(" gmt"))).then_some(BackOff { ms })
    })
}

fn in_closing_error(result: &str) -> Option<BackOff> {
    let closing = result[result.floor_char_boundary(result.len() - CLOSING_BYTES)..].to_ascii_lowercase();
    let is_error = |line: &&str| line.trim_start_matches(['{', '"', '[']).starts_with("error") && complains(line);
    closing.lines().filter(is_error).find_map(in_any_wording)
}

/// `text` is in lower case.
fn in_any_wording(text: &str) -> Option<BackOff> {
    if !CUES.is_match(text) {
        return None;
    }
    let field = FIELDS.iter().flat_map(|field| after(text, field)).find_map(field_pause);
    let ms = field.or_else(|| {
        let mut rests = PHRASES.iter().flat_map(|phrase| after(text, phrase));
        rests.find_map(|rest| pause(rest.trim_start(), None))
    });
    (ms.is_some() || complains(text)).then_some(BackOff { ms })
}

fn after<'t>(text: &'t str, needle: &'static str) -> impl Iterator<Item = &'t str> {
    memmem::find_iter(text.as_bytes(), needle).map(move |at| &text[at + needle.len()..])
}

fn field_pause(rest: &str) -> Option<u64> {
    let rest = rest.trim_start_matches(['_', '-']);
    let value = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let unit = unit_ms(&rest[..rest.len() - value.len()]).unwrap_or(1000.0);
    pause(value.trim_start_matches(PUNCTUATION), Some(unit))
}

/// Reads `30`, `1.5 seconds` or `1m30s`.
fn pause(mut text: &str, default_unit: Option<f64>) -> Option<u64> {
    let mut total = None;
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let Ok(amount) = text[..text.len() - rest.len()].trim_end_matches('.').parse::<f64>() else {
            return total;
        };
        let rest = rest.trim_start_matches(' ');
        text = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let Some(unit) = unit_ms(&rest[..rest.len() - text.len()]) else {
            return total.or(default_unit.map(|unit| (amount * unit) as u64));
        };
        total = Some(((amount * unit) as u64).saturating_add(total.unwrap_or(0)));
    }
}

fn unit_ms(unit: &str) -> Option<f64> {
    match unit {
        "ms" | "millis" | "milliseconds" => Some(1.0),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1e3),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(6e4),
        "h" | "hour" | "hours" => Some(3.6e6),
        _ => None,
    }
}

fn complains(text: &str) -> bool {
    let limit_hit = |rest: &str| {
        let rest = rest.trim_start_matches(PUNCTUATION);
        rest.is_empty()
            || rest.starts_with(['}', '.', '\n'])
            || LIMIT_OUTCOMES.iter().any(|outcome| rest.starts_with(outcome))
    };
    let is_status = |rest: &str| {
        let before = text[..text.len() - rest.len() - "429".len()].trim_end_matches(PUNCTUATION);
        !rest.starts_with(|c: char| c.is_ascii_alphanumeric()) && STATUS_WORDS.iter().any(|word| before.ends_with(word))
    };
    COMPLAINTS.iter().any(|complaint| text.contains(complaint))
        || text.contains("retry-after:")
        || after(text, "rate limit").any(limit_hit)
        || after(text, "429").any(is_status)
}
