//! Recognises a server's request for a delay.

use regex::Captures;

use crate::text::{Pattern, pattern};

/// A server's request for a delay.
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

/// What may stand between a name and its value.
const GAP: &str = r#"[ \t:="'\\(_]*"#;
const DELAY: &str = "(?<delay>[0-9.][0-9a-z. ]{0,40})";

/// A field whose value is a delay. That is in seconds unless a unit follows the value or ends the name.
static FIELD: Pattern = pattern!(format!("(?<quote>\")?retry([-_]?after|_in|_?delay)[_-]*(?<unit>[a-z]*){GAP}{DELAY}"));
static PHRASE: Pattern = pattern!(format!(r"((try again|retry) (in|after)|please wait|back off for)\s*{DELAY}"));
/// `curl -v` and `wget -S` each put a margin before a header. Its value is a number or a date.
static HEADER: Pattern = pattern!(r"(?mR)^(< |  )?retry-after *: *((?<seconds>[0-9.]+)|.{0,40} gmt) *$");
static DATED_HEADER: Pattern = pattern!(r"(?mR)^(< |  )?(?<name>[A-Za-z-]+) *: *(?<date>.{0,40} GMT) *$");
/// Says that a limit was hit, as opposed to merely mentioning one.
static COMPLAINT: Pattern = pattern!(
    "too ?many ?requests|rate[ _-]limited|rate_limit_e|ratelimit(exceeded|error)|rate exceeded",
    "throttlingexception|secondary rate limit|retry-after:",
    format!(r"rate limit{GAP}($|[}}.\n]|exceeded|reached|hit|error|has been|was)"),
    format!(r"(http(/[0-9.]+)?|status|code|error){GAP}429($|[^a-z0-9])"),
);

/// The delay that a tool result asks for, if any.
pub(crate) fn back_off(result: &str) -> Option<BackOff> {
    let asked = in_lower_case(&result.to_ascii_lowercase())?;
    Some(BackOff { ms: asked.ms.or_else(|| until_date(result)) })
}

/// The core has no calendar, so a `Retry-After` that is a date is counted from the reply's own `Date`.
fn until_date(result: &str) -> Option<u64> {
    let date_of = |name: &str| {
        let header = DATED_HEADER.captures_iter(result).find(|header| header["name"].eq_ignore_ascii_case(name))?;
        httpdate::parse_http_date(&header["date"]).ok()
    };
    u64::try_from(date_of("retry-after")?.duration_since(date_of("date")?).unwrap_or_default().as_millis()).ok()
}

fn in_lower_case(result: &str) -> Option<BackOff> {
    let opening = in_any_wording(&result[..result.floor_char_boundary(OPENING_BYTES)]);
    if result.len() <= OPENING_BYTES || opening.is_some_and(|asked| asked.ms.is_some()) {
        return opening;
    }
    in_a_reply(result).or_else(|| in_closing_error(result)).or(opening)
}

fn in_a_reply(result: &str) -> Option<BackOff> {
    let is_reply = result.trim_start().starts_with('{') || result.starts_with("http/");
    let mut quoted_fields = FIELD.captures_iter(result).filter(|field| field.name("quote").is_some());
    let in_field = is_reply.then(|| quoted_fields.find_map(field_delay)).flatten();
    in_field.map(|ms| BackOff { ms: Some(ms) }).or_else(|| {
        // A header between fences is an example in a document.
        let header = result.split("```").step_by(2).find_map(|text| HEADER.captures(text))?;
        Some(BackOff { ms: header.name("seconds").and_then(|seconds| delay(seconds.as_str(), Some(1e3))) })
    })
}

fn in_closing_error(result: &str) -> Option<BackOff> {
    let closing = &result[result.floor_char_boundary(result.len() - CLOSING_BYTES)..];
    let is_error = |line: &&str| line.trim_start_matches(['{', '"', '[']).starts_with("error");
    closing.lines().filter(is_error).filter(|line| COMPLAINT.is_match(line)).find_map(in_any_wording)
}

fn in_any_wording(text: &str) -> Option<BackOff> {
    let in_phrase = || PHRASE.captures_iter(text).find_map(|phrase| delay(&phrase["delay"], None));
    let ms = FIELD.captures_iter(text).find_map(field_delay).or_else(in_phrase);
    (ms.is_some() || COMPLAINT.is_match(text)).then_some(BackOff { ms })
}

fn field_delay(field: Captures) -> Option<u64> {
    delay(&field["delay"], Some(unit_ms(&field["unit"]).unwrap_or(1e3)))
}

/// Reads `30`, `1.5 seconds` or `1m30s`.
fn delay(text: &str, default_unit: Option<f64>) -> Option<u64> {
    static AMOUNT: Pattern = pattern!(r"^([0-9]*\.?[0-9]+)\.* *([a-z]*)");
    let found = AMOUNT.captures(text)?;
    let (amount, unit) = (found[1].parse::<f64>().ok()?, unit_ms(&found[2]));
    let rest = unit.and_then(|_| delay(&text[found[0].len()..], None));
    Some(((amount * unit.or(default_unit)?) as u64).saturating_add(rest.unwrap_or(0)))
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
