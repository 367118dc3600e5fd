//! `wait-guard check`.

use std::io::{self, Write};
use std::path::Path;

use super::words::{count, printable};
use super::{FAILURE, SUCCESS, complain, json};
use crate::config::file::{ConfigFile, FileProblem, read_file};

/// The error names the file and the cause.
pub(super) fn load(path: &Path) -> Result<ConfigFile, String> {
    let named = |cause: &dyn std::error::Error| format!("{}: {cause}", path.display());
    let text = std::fs::read_to_string(path).map_err(|cause| named(&cause))?;
    read_file(&text).map_err(|cause| named(&cause))
}

pub(super) fn fails_the_load(file: &ConfigFile) -> bool {
    file.problems.iter().any(|problem| matches!(problem, FileProblem::Setting(problem) if problem.fails_the_load()))
}

/// The exit code is the verdict on the file, whether or not it could be printed.
pub(super) fn run(path: &Path, out: &mut impl Write) -> (u8, io::Result<()>) {
    match load(path) {
        Ok(file) => (if file.problems.is_empty() { SUCCESS } else { FAILURE }, print(&file, out)),
        Err(cause) => {
            complain(&cause);
            (FAILURE, Ok(()))
        }
    }
}

fn print(file: &ConfigFile, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Settings in effect")?;
    for (key, value, default) in file.settings() {
        let shown = |value: &serde_json::Value| if value.is_null() { "unset".to_owned() } else { json::text(value) };
        let change = default.map(|default| format!("  (default: {})", shown(&default)));
        writeln!(out, "  {key}: {}{}", shown(&value), change.unwrap_or_default())?;
    }
    writeln!(out)?;
    for note in &file.notes {
        writeln!(out, "Note: {note}.")?;
    }
    if file.problems.is_empty() {
        return writeln!(out, "No problems.");
    }
    writeln!(out, "{}", count(file.problems.len() as u64, "problem"))?;
    for problem in &file.problems {
        writeln!(out, "  {}", printable(&problem.to_string()))?;
    }
    if fails_the_load(file) {
        writeln!(out, "The plugin does not load with this file.")?;
    }
    Ok(())
}
