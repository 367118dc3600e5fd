//! Judges every call by its results: only a new pair of a call and its masked result is progress.
//!
//! ```text
//! edit "src/cart.js"   Error: old_string was not found     and 40 more
//! ```
//!
//! That one rule covers failures, tools that no table knows, and cycles of any length.

mod attempt;
mod ledger;
mod lockout;
mod pauses;
mod rerun;
mod tracker;
mod verdict;

pub(super) use tracker::{Repeats, Verdict};
pub(super) use verdict::Loop;
