//! Finds the events that a forked session inherited. They are its parent's, and are counted there.

use serde::de::IgnoredAny;

use super::record::Row;

/// In formats 0 and 1 the header gives the number of inherited events, `seed_length`. This says whether a row is
/// one of them, and adds its events to `events_read`. One row may pack a run of chunk events.
pub(super) fn is_inherited(row: &Row, seed_length: u64, events_read: &mut u64) -> bool {
    if *events_read >= seed_length {
        return false;
    }
    let length = |key| row.field::<Vec<IgnoredAny>>(key).map_or(0, |events| events.len());
    let events = if row.r#type.ends_with("-chunks") { length("texts") + length("args") } else { 1 };
    let position = row.seq.or(row.seq0).map_or(*events_read, |seq| seq as u64);
    *events_read = position.saturating_add(events as u64);
    position < seed_length
}

/// Later formats put a marker after the inherited events. A fork of a fork has several, and the last one counts.
pub(super) fn is_end_marker(row: &Row) -> bool {
    row.r#type == "session/end-seed" && row.field("inherited").unwrap_or(false)
}
