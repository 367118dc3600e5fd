//! Numbers, durations and outside text as the terminal gets them.

use std::path::Path;

use crate::text::{one_line, seconds};

const MAX_LINE_CHARS: usize = 4096;

pub(super) fn printable(text: &str) -> String {
    one_line(text, MAX_LINE_CHARS)
}

pub(super) fn path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// With commas between the thousands.
pub(super) fn number(n: u64) -> String {
    indicatif::HumanCount(n).to_string()
}

pub(super) fn count(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(n), if n == 1 { "" } else { "s" })
}

pub(super) fn duration(ms: u64) -> String {
    match ms.saturating_add(500) / 1000 {
        ..60 => format!("{} s", seconds(ms)),
        s @ ..3600 => format!("{} min {} s", s / 60, s % 60),
        s => format!("{} h {} min", number(s / 3600), s / 60 % 60),
    }
}
