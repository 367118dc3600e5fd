//! Guards how DeepSeek Harness agents wait.
//!
//! The host loads this library as a Node addon. A Rust host uses [`abi`] with the types of
//! [`protocol`], and [`driver`] to hold turns on tokio; `examples/embed.rs` shows them.

#![warn(missing_docs)]
// Without the entries that these features add, parts of the core have no caller.
#![cfg_attr(not(all(feature = "cli", feature = "node")), allow(dead_code, unused_imports))]

mod agent;
mod classify;
#[cfg(feature = "cli")]
mod cli;
mod config;
mod decision;
mod dialect;
mod entry;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(test)]
mod generated;
mod guard;
mod locale;
mod memory;
pub mod protocol;
#[cfg(feature = "cli")]
mod replay;
mod rules;
mod sentence;
mod text;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_cli;
pub use entry::{abi, driver};
