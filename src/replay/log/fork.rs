//! Finds the end of what a fork inherited. Those events are its parent's, and are counted there.

use serde::de::IgnoredAny;

use super::record::Row;

/// Formats 0 and 1 give the number of inherited events in the header. This says whether a row is one of them,
/// and counts it in `passed`. One row may pack a run of chunk events.
pub(super) fn is_in_seed(row: &Row, seed_length: u64, passed: &mut u64) -> bool {
    if *passed >= seed_length {
        return false;
    }
    let length = |key| row.field::<Vec<IgnoredAny>>(key).map_or(0, |events| events.len());
    let events = if row.r#type.ends_with("-chunks") { length("texts") + length("args") } else { 1 };
    let position = row.seq.or(row.seq0).map_or(*passed, |seq| seq as u64);
    *passed = position.saturating_add(events as u64);
    position < seed_length
}

/// Later formats mark the end instead. A fork of a fork has several marks, and the last one counts.
pub(super) fn is_end_mark(row: &Row) -> bool {
    row.r#type == "session/end-seed" && row.field("inherited").unwrap_or(false)
}
