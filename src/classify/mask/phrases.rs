//! Masks the volatile parts that are recognised by the words around them: dates, process ids, temporary names and
//! loads.

use std::borrow::Cow;

use regex::Captures;

use super::noise::Noise;
use crate::classify::text::is_number;
use crate::text::{Pattern, pattern};

/// Stands for a masked part.
pub(super) const MASK: &str = "\u{1a}";

const MONTH: &str = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
const WEEKDAY: &str = "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}";
const NUMBER: &str = r"[0-9]+(\.[0-9]+)?";
const EDGE: &str = r"(?-u:\b)";

/// A date, and the start of the time of day that follows it.
static STAMP: Pattern = pattern!(format!(
    "{EDGE}({WEEKDAY},? )?({}|{}|{}|{})[ ,T:_]{{1,2}}(?<time>00:00:00|[0-9]{{1,2}}:[0-5][0-9])",
    "[0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2}",
    format_args!("[0-9]{{1,2}}[-/.]([0-9]{{1,2}}|{MONTH})[-/.][0-9]{{4}}"),
    format_args!("{MONTH} +[0-9]{{1,2}}(,? [0-9]{{4}})?"),
    format_args!("[0-9]{{1,2}} {MONTH},? [0-9]{{4}}"),
));
static ALWAYS_CHANGING: Pattern = pattern!(
    // The rest of such a line is a measurement that differs every time.
    r"(load average|Cpu\(s\):|rtt min/|round-trip).*",
    // Spinners.
    r"^[|/\\-] | [|/\\-]$|[\u2800-\u28ff◐-◓◴-◷]",
    format!("{EDGE}(?i-u:just now|((about|over|less than) )?(an?|a few) (second|minute|hour)s?){EDGE}"),
    // The process id in Node's warnings, servers' logs, sanitisers' reports, Rust's panics and a shell's crashes.
    r"\(node:[0-9]+\)|process \[[0-9]+\]|==[0-9]+==|' \([0-9]+\) panicked",
    ": +[0-9]+ (Segmentation fault|Aborted|Killed|Bus error|Illegal instruction|Floating point exception)",
    // The port that a system picks for a client, and a timestamp as a file name spells it.
    ":[3-6][0-9]{4}->|[0-9]{4}-[0-9]{2}-[0-9]{2}T([0-9]{2}[_-]){3}[0-9]{0,3}",
    // Python adds eight characters to `tmp`, and `mktemp` ten to `tmp.`.
    format!(r"{EDGE}(tmp[0-9A-Za-z_]{{8}}|tmp\.[0-9A-Za-z]{{10}}|pytest-[0-9]+){EDGE}"),
);
/// `folders` is macOS's `/var/folders`.
static TEMPORARY_PATH: Pattern = pattern!(r"[/\\](?i:tmp|temp|folders)[/\\][0-9A-Za-z_./\\-]*");
static PATH_SEGMENT: Pattern = pattern!(r"[^/\\]+");
/// A mix of letters and digits, or a long number that is not round. The number in `part-0012.csv` is not random.
static RANDOM_PART: Pattern = pattern!("[0-9][A-Za-z]|[^A-Z][A-Z]|(^|[^0-9])[1-9][0-9]{2,}([1-9][0-9]|[0-9][1-9])$");
/// A load after the word `cpu`, or before it. A whole number without a `%` may be a count of processors.
static CPU_LOAD: Pattern = pattern!(
    format!("(?i-u:cpu[ _.-]?(percent|pct|usage))[ \"':=%]*{NUMBER}"),
    format!(r#"(?i-u:cpu[ _.-]?(perc|util|utilization|load)?)[ "':=%(]*({NUMBER} ?%|[0-9]+\.[0-9]+)"#),
    format!("{NUMBER} ?% ?(?i-u:cpu) ?($|[^ 0-9A-Za-z:=_])"),
);
static PERCENTAGE: Pattern = pattern!(format!("{NUMBER} ?%"));
static LOAD_COLUMN: Pattern = pattern!(r"(^| )[0-9]+\.[0-9](?-u:\b)( +[0-9]+\.[0-9](?-u:\b))*( |$)");
static STARTS_WITH_PID: Pattern = pattern!("^([^ ]+ +)?[0-9]+ ");
/// Matches if any of the patterns that apply to every command does. Few lines match, so one search saves four.
static ANY_PHRASE: Pattern =
    pattern!(STAMP.as_str(), TEMPORARY_PATH.as_str(), ALWAYS_CHANGING.as_str(), CPU_LOAD.as_str());

/// `line` with a mark in place of each such part.
pub(super) fn mask<'a>(line: &'a str, noise: &Noise) -> Cow<'a, str> {
    if !noise.percentages && !noise.processes && !ANY_PHRASE.is_match(line) {
        return line.into();
    }
    // A stamp at exactly midnight names a day, as the cursor of a backfill does.
    let time_only = |stamp: &Captures| if &stamp["time"] == "00:00:00" { &stamp[0] } else { &stamp["time"] }.to_owned();
    let line = STAMP.replace_all(line, time_only);
    let line = TEMPORARY_PATH.replace_all(&line, |path: &Captures| without_random_segments(&path[0]).into_owned());
    let is_process_row = noise.processes && (!noise.unordered || STARTS_WITH_PID.is_match(&line));
    let patterns =
        [(&ALWAYS_CHANGING, true), (&CPU_LOAD, true), (&PERCENTAGE, noise.percentages), (&LOAD_COLUMN, is_process_row)];
    let patterns = patterns.into_iter().filter(|(_, applies)| *applies);
    patterns.fold(line.into_owned(), |line, (pattern, _)| pattern.replace_all(&line, MASK).into_owned()).into()
}

fn without_random_segments(path: &str) -> Cow<'_, str> {
    let is_random = |part: &str| (part.len() >= 6 || is_number(part)) && RANDOM_PART.is_match(part);
    PATH_SEGMENT.replace_all(path, |step: &Captures| {
        if step[0].split(['-', '_', '.']).any(is_random) { MASK } else { &step[0] }.to_owned()
    })
}
