//! How busy a processor is, which differs on every look.

use std::ops::Range;

use super::noise::Noise;
use super::times::digits;

/// Words that may stand between `cpu` and its number. With one of the first three, it needs no `%`.
const QUALIFIERS: [&str; 8] = ["percent", "pct", "usage", "perc", "utilization", "util", "load", ""];
const KEY_BYTES: usize = 24;
const COLUMNS: [&str; 4] = ["%CPU", "CPU%", "CPU %", "CPU(%)"];

/// Which numbers of one line may be a load.
pub(super) struct Loads {
    names_cpu: bool,
    is_process_row: bool,
    percentages: bool,
}

impl Loads {
    pub fn of(line: &[u8], noise: &Noise) -> Self {
        let has_pid = || line.split(|byte| *byte == b' ').filter(|field| !field.is_empty()).take(2).any(is_whole);
        Self {
            names_cpu: line.windows(3).any(|letters| letters.eq_ignore_ascii_case(b"cpu")),
            is_process_row: noise.processes && (!noise.unordered || has_pid()),
            percentages: noise.percentages,
        }
    }

    /// The length of the load that `rest` starts with.
    pub fn length(&self, before: &[u8], rest: &[u8]) -> Option<usize> {
        if !(self.names_cpu || self.is_process_row || self.percentages) {
            return None;
        }
        let whole = digits(rest);
        let fraction = rest[whole..].strip_prefix(b".").map_or(0, digits);
        let length = whole + fraction + usize::from(fraction > 0);
        let after = &rest[length..];
        let percent = after.strip_prefix(b"%").or(after.strip_prefix(b" %"));
        let stands_alone = before.last().is_none_or(|byte| *byte == b' ') && after.first().is_none_or(|b| *b == b' ');
        let is_load = self.is_process_row && fraction == 1 && stands_alone
            || self.percentages && percent.is_some()
            || percent.is_some_and(names_cpu_next)
            || self.names_cpu && qualifier(before).is_some_and(|at| at < 3 || percent.is_some() || fraction > 0);
        is_load.then_some(length)
    }
}

fn is_whole(field: &[u8]) -> bool {
    digits(field) == field.len()
}

/// `12% CPU`, but not `done 12% cpu: 3%`.
fn names_cpu_next(text: &[u8]) -> bool {
    let text = text.strip_prefix(b" ").unwrap_or(text);
    text.split_at_checked(3).is_some_and(|(word, rest)| {
        let next = rest.iter().take(2).find(|byte| **byte != b' ');
        word.eq_ignore_ascii_case(b"cpu")
            && next.is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b":=_".contains(byte))
    })
}

/// Which qualifier follows the `cpu` that `before` ends with.
fn qualifier(before: &[u8]) -> Option<usize> {
    let key = before[before.len().saturating_sub(KEY_BYTES)..].iter().rev();
    let key = key.take_while(|byte| !b",;)".contains(byte)).filter(|byte| byte.is_ascii_alphanumeric());
    QUALIFIERS.iter().position(|qualifier| {
        let mut letters = key.clone().map(u8::to_ascii_lowercase);
        "cpu".bytes().chain(qualifier.bytes()).rev().all(|letter| letters.next() == Some(letter))
    })
}

/// Where a table's header has its column of load.
pub(super) fn column(header: &str) -> Option<usize> {
    COLUMNS.iter().find_map(|name| header.find(name))
}

/// The field of a row that lies under that column.
pub(super) fn field(row: &str, fields: impl Iterator<Item = Range<usize>>, column: usize) -> Option<Range<usize>> {
    let is_load = |text: &str| text.contains(['.', '%']) && text.trim_end_matches('%').parse::<f32>().is_ok();
    fields.filter(|field| is_load(&row[field.clone()])).min_by_key(|field| field.start.abs_diff(column))
}
