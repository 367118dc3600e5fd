//! dsh's tool names, arguments and result texts, turned into typed calls and results.
//!
//! Nothing outside this module compares a tool's name or reads its arguments.

mod call_results;
mod calls;
mod identity;
mod readers;
pub(crate) mod results;
mod sleeps;
pub(crate) mod tools;

pub(crate) use calls::{Command, Kind, ToolCall};
pub(crate) use identity::Plan;
#[cfg(any(test, fuzzing))]
pub(crate) use readers::call as effect;
pub(crate) use readers::program_traits;
#[cfg(test)]
pub(crate) use readers::{is_reader, named_probe};
pub(crate) use sleeps::{LONG_SLEEP_MS, without_sleep};
