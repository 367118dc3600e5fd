//! Finds the end of what a fork inherited. Those events are its parent's, and are counted there.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::record::type_of;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    seq: Option<u64>,
    seq0: Option<u64>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    inherited: bool,
    texts: Vec<IgnoredAny>,
    args: Vec<IgnoredAny>,
}

/// Formats 0 and 1 give the number of inherited events in the header.
pub(super) struct Seed {
    length: u64,
    passed: u64,
}

impl Seed {
    pub(super) fn new(length: u64) -> Self {
        Self { length, passed: 0 }
    }

    /// Takes each line in turn. One row may pack a run of chunk events.
    pub(super) fn includes(&mut self, line: &[u8]) -> bool {
        if self.passed >= self.length {
            return false;
        }
        let row: Row = serde_json::from_slice(line).unwrap_or_default();
        let is_packed = type_of(line).is_ok_and(|name| name.ends_with(b"-chunks"));
        let events = if is_packed { row.data.texts.len() + row.data.args.len() } else { 1 };
        let position = row.seq.or(row.seq0).unwrap_or(self.passed);
        self.passed = position.saturating_add(events as u64);
        position < self.length
    }
}

/// Later formats mark the end instead. A fork of a fork has several marks, and the last one counts.
pub(super) fn is_end_mark(line: &[u8]) -> bool {
    type_of(line).is_ok_and(|name| *name == *b"session/end-seed")
        && serde_json::from_slice::<Row>(line).is_ok_and(|row| row.data.inherited)
}
