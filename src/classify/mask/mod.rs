//! Hashes a result without its volatile parts, which are those that change by themselves.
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

pub(super) use echo::{DATA, Echo, VOLATILE};
pub(crate) use ids::Shape;
pub(super) use noise::{Noise, Numbers};

use std::collections::HashSet;
use std::ops::Range;

use super::text::{hash, listed};
use crate::text::{Pattern, pattern};
use line::MASK;

/// A pipeline such as `ps aux | grep x` lists its own helpers, with a new process id each time.
const HELPERS: &str = "grep egrep pgrep rg ps awk findstr";
/// Right-aligned columns of a process listing that count seconds.
const SECONDS_COLUMNS: &str = "ELAPSED TIME CPU CPU(s)";
const LOAD_COLUMNS: [&str; 4] = ["%CPU", "CPU%", "CPU %", "CPU(%)"];
/// Marks a line of curl's progress meter.
const TRANSFER_METER: &str = "--:--:--";

/// A result without its volatile parts.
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
        // Masking cuts only between characters, so the text is still UTF-8.
        Shape::of(str::from_utf8(&self.text).unwrap_or_default())
    }
}

pub(super) fn mask(result: &str, noise: &Noise) -> Masked {
    // A temporary path is normally noise. If it is the whole result, as from `mktemp`, it is what was asked for.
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
        if is_blank_or_underline(line) || has_meter && line.contains(TRANSFER_METER) {
            load_column = load_column.filter(|_| !line.is_empty());
            continue;
        }
        let start = masked.len();
        let is_own_pid =
            noise.numbers == Numbers::LastPid && lines.peek().is_none() && line.starts_with(char::is_numeric);
        if let Some(data) = echo::strip(&mut echoes, line) {
            line::mask(&data, noise, &mut masked);
        } else if noise.processes && is_helper(line) {
            mask_helper(line, &mut masked);
        } else if noise.numbers == Numbers::All || is_own_pid {
            line::mask(line, noise, &mut masked);
            drop_digits(&mut masked, start);
        } else if let Some(field) =
            volatile_field(raw, noise.numbers, seconds_column).or_else(|| load_field(raw, load_column?))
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
fn is_blank_or_underline(line: &str) -> bool {
    line.bytes().all(|byte| byte == b'-' || byte == b' ')
}

fn is_helper(line: &str) -> bool {
    line.split_ascii_whitespace().any(|word| {
        let name = word.rsplit(['/', '(', '\'', '"']).next().unwrap_or(word);
        name.len() <= "findstr".len() && listed(HELPERS, name)
    })
}

/// Masks the line of a helper, but leaves a trace of it, in case it is the process that is being watched.
fn mask_helper(line: &str, masked: &mut Vec<u8>) {
    masked.push(MASK);
    // A shell's line quotes the whole command, so it would change whenever the model rewords that.
    if !line.contains("sh -") {
        let last_word = line.rsplit(' ').next().unwrap_or_default();
        masked.extend_from_slice(last_word.as_bytes());
    }
}

fn drop_digits(masked: &mut Vec<u8>, start: usize) {
    let line = masked.split_off(start);
    masked.push(MASK);
    masked.extend(line.into_iter().filter(|byte| !byte.is_ascii_digit() && ![b'.', MASK].contains(byte)));
}

/// The places of the words in a row of a table.
fn fields(line: &str) -> impl Iterator<Item = Range<usize>> {
    static FIELD: Pattern = pattern!("[^ ]+");
    FIELD.find_iter(line).map(|field| field.range())
}

fn volatile_field(line: &str, numbers: Numbers, column_end: Option<usize>) -> Option<Range<usize>> {
    let field = match (numbers, column_end) {
        (Numbers::Field(index), _) => fields(line).nth(index),
        (_, Some(end)) => fields(line).find(|field| field.end == end),
        _ => None,
    }?;
    let numeric = line[field.clone()].bytes().all(|b| b.is_ascii_digit() || b == b'.' || b == b',');
    numeric.then_some(field)
}

/// The field in a table's row that lies under the heading of the CPU load.
fn load_field(row: &str, column: usize) -> Option<Range<usize>> {
    let is_load = |text: &str| text.contains(['.', '%']) && text.trim_end_matches('%').parse::<f32>().is_ok();
    fields(row).filter(|field| is_load(&row[field.clone()])).min_by_key(|field| field.start.abs_diff(column))
}
