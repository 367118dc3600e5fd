//! Recognises a server's request for a pause.

use memchr::memmem;

use super::BackOff;

/// Headers open a reply and errors close one, so only this much of each end is searched.
const SEARCHED_BYTES: usize = 4096;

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

/// The pause that a tool result asks for, if any.
pub(crate) fn back_off(result: &str) -> Option<BackOff> {
    let (head, rest) = result.split_at(result.floor_char_boundary(SEARCHED_BYTES));
    let tail = &rest[rest.floor_char_boundary(rest.len().saturating_sub(SEARCHED_BYTES))..];
    let mut text = [head, tail].concat();
    text.make_ascii_lowercase();

    let field = FIELDS.iter().flat_map(|field| after(&text, field)).find_map(field_pause);
    let ms = field.or_else(|| {
        let mut rests = PHRASES.iter().flat_map(|phrase| after(&text, phrase));
        rests.find_map(|rest| pause(rest.trim_start(), None))
    });
    (ms.is_some() || complains(&text)).then_some(BackOff { ms })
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
