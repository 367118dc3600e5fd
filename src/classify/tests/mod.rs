//! Tables of calls and results, with what each must be classified as.

mod effects;
mod manual;
mod outlines;
mod programs;
mod properties;
mod results;
mod targets;

use serde_json::json;

use super::{Effect, Probe};
use crate::dialect::effect as call;

fn shell(tool: &str, command: &str) -> Effect {
    call(tool, &json!({ "command": command }))
}

fn probe(tool: &str, command: &str) -> Probe {
    match shell(tool, command) {
        Effect::Probe(probe) => probe,
        other => panic!("{command}: {other:?}"),
    }
}

/// The rows of a table written one to a line.
fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|row| !row.is_empty())
}

/// Fails with every row that does not hold, not just the first.
#[track_caller]
fn assert_all<Row: std::fmt::Debug>(rows: impl IntoIterator<Item = Row>, holds: impl Fn(&Row) -> bool) {
    let failures: Vec<Row> = rows.into_iter().filter(|row| !holds(row)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}
