//! How the command reports failure.

use std::io::{self, Write};

use super::words::printable;

pub(super) const SUCCESS: u8 = 0;
pub(super) const FAILURE: u8 = 1;
pub(super) const USAGE: u8 = 2;

/// Prints the line on stderr, and gives the exit code of a failure.
pub(super) fn fail(line: &str) -> u8 {
    complain(line);
    FAILURE
}

/// Prints the line on stderr. Unlike `eprintln!`, this does not panic when stderr is closed.
pub(super) fn complain(line: &str) {
    let _ = writeln!(io::stderr(), "wait-guard: {}", printable(line));
}
