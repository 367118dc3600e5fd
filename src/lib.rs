//! Guards how DeepSeek Harness agents wait.
//!
//! The host loads this library as a Node addon. A Rust host uses [`abi`], and [`driver`] to hold
//! turns on tokio; `examples/embed.rs` shows both.

#![warn(missing_docs)]

mod classify;
mod cli;
mod config;
mod decision;
mod entry;
mod facts;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(test)]
mod generated_docs;
mod guard;
mod job_text;
mod locale;
mod memory;
mod protocol;
mod replay;
mod rules;
mod scene;
mod text;

#[doc(hidden)]
pub use cli::run as run_cli;
pub use entry::{abi, driver};
