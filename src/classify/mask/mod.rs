//! Hashes a result without the parts that move by themselves.
//!
//! Clocks, ages and request ids differ on every look and say nothing. Counts, sizes and
//! percentages are how progress shows, so a bare number is masked only when its key, its column or
//! the command says that it is a time or a load.

mod echo;
mod ids;
mod keys;
mod line;
mod noise;
mod phrases;
mod times;

pub(super) use echo::{DATA, Echo, MOVING};
pub(crate) use ids::Shape;
pub(super) use noise::{Noise, Numbers};

use std::collections::HashSet;

use super::text::{hash, listed};
use line::MASK;

/// Programs that show up in the process listing they are filtering.
const HELPERS: &str = "grep egrep pgrep rg ps awk findstr";
/// Right-aligned columns of a process listing that count seconds.
const SECONDS_COLUMNS: &str = "ELAPSED TIME CPU CPU(s)";
const LOAD_COLUMNS: [&str; 4] = ["%CPU", "CPU%", "CPU %", "CPU(%)"];
/// Marks a line of curl's progress meter.
const TRANSFER_METER: &str = "--:--:--";

/// A result without the parts that move by themselves.
pub(crate) struct Masked {
    /// Equal for two results that say the same.
    pub fingerprint: u64,
    text: Vec<u8>,
}

impl Masked {
    /// A result in which every character matters.
    pub fn verbatim(result: &str) -> Self {
        Self { fingerprint: hash(result), text: Vec::new() }
    }

    pub fn shape(&self) -> Shape {
        Shape::of(&String::from_utf8_lossy(&self.text))
    }
}

pub(super) fn mask(result: &str, noise: &Noise) -> Masked {
    // A made-up name that is the whole answer is what was asked for, as from `mktemp`.
    if result.starts_with('/') && !result.trim_end().contains([' ', '\n', ':']) {
        return Masked::verbatim(result.trim_end());
    }
    let mut masked = Vec::with_capacity(result.len() + 1);
    let mut echoes = Vec::from_iter(&noise.echoes);
    let has_meter = result.contains(TRANSFER_METER);
    let (mut seconds_column, mut load_column) = (None, None);
    let mut seen = HashSet::new();
    let mut lines = result.trim_end().lines().peekable();
    while let Some(raw) = lines.next() {
        let line = raw.trim_ascii();
        if is_rule(line) || has_meter && line.contains(TRANSFER_METER) {
            load_column = load_column.filter(|_| !line.is_empty());
            continue;
        }
        let start = masked.len();
        if let Some(data) = echo::strip(&mut echoes, line) {
            line::mask(&data, noise, &mut masked);
        } else if noise.processes && is_helper(line) {
            mask_helper(line, &mut masked);
        } else if noise.numbers == Numbers::All
            || noise.numbers == Numbers::LastPid && lines.peek().is_none() && starts_with_pid(line)
        {
            line::mask(line, noise, &mut masked);
            drop_digits(&mut masked, start);
        } else if let Some(field) =
            moving_field(raw, noise.numbers, seconds_column).or_else(|| load_field(raw, load_column?))
        {
            line::mask(&raw[..field.start], noise, &mut masked);
            line::mask(&raw[field.end..], noise, &mut masked);
        } else {
            let is_header = || !line.bytes().any(|byte| byte.is_ascii_digit());
            if !noise.processes && line.contains('%') && is_header() {
                load_column = LOAD_COLUMNS.iter().find_map(|name| raw.find(name));
            } else if noise.processes && is_header() {
                let header = fields(raw).find(|field| listed(SECONDS_COLUMNS, &raw[field.clone()]));
                seconds_column = header.map(|field| field.end).or(seconds_column);
            }
            line::mask(line, noise, &mut masked);
        }
        if masked.len() == start || noise.repeats && !seen.insert(hash(&masked[start..])) {
            masked.truncate(start);
        } else {
            masked.push(b'\n');
        }
    }
    let lines = masked.split(|byte| *byte == b'\n');
    let fingerprint = if noise.unordered { lines.map(hash).fold(0, u64::wrapping_add) } else { hash(&masked) };
    Masked { fingerprint, text: masked }
}

/// Whether a line is blank or underlines a table header, whose width follows its column.
fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| byte == b'-' || byte == b' ')
}

fn is_helper(line: &str) -> bool {
    line.split_ascii_whitespace().any(|word| {
        let name = word.rsplit(['/', '(', '\'', '"']).next().unwrap_or(word);
        name.len() <= "findstr".len() && listed(HELPERS, name)
    })
}

/// Keeps that the line is there, in case it is the process being watched.
fn mask_helper(line: &str, masked: &mut Vec<u8>) {
    masked.push(MASK);
    // A shell's line repeats the whole command, rewordings included.
    if !line.contains("sh -") {
        let last_word = line.rsplit(' ').next().unwrap_or_default();
        masked.extend_from_slice(last_word.as_bytes());
    }
}

fn starts_with_pid(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
}

fn drop_digits(masked: &mut Vec<u8>, start: usize) {
    let line = masked.split_off(start);
    masked.push(MASK);
    masked.extend(line.into_iter().filter(|byte| !byte.is_ascii_digit() && ![b'.', MASK].contains(byte)));
}

fn fields(line: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut at = 0;
    let all = line.split(' ').map(move |field| {
        let range = at..at + field.len();
        at = range.end + 1;
        range
    });
    all.filter(|range| !range.is_empty())
}

fn moving_field(line: &str, numbers: Numbers, column_end: Option<usize>) -> Option<std::ops::Range<usize>> {
    let field = match (numbers, column_end) {
        (Numbers::Field(index), _) => fields(line).nth(index),
        (_, Some(end)) => fields(line).find(|field| field.end == end),
        _ => None,
    }?;
    let numeric = line[field.clone()].bytes().all(|b| b.is_ascii_digit() || b == b'.' || b == b',');
    numeric.then_some(field)
}

/// The field of a table's row that lies under its column of load.
fn load_field(row: &str, column: usize) -> Option<std::ops::Range<usize>> {
    let is_load = |text: &str| text.contains(['.', '%']) && text.trim_end_matches('%').parse::<f32>().is_ok();
    fields(row).filter(|field| is_load(&row[field.clone()])).min_by_key(|field| field.start.abs_diff(column))
}
