//! Runs a stored session through the guard, in observe mode.
//!
//! `log` turns bytes into records, `world` rebuilds what the live adapter would ask the host, and
//! `player` does the adapter's part. `tally` adds up what was spent, and `forecast` what the guard's
//! decisions would have changed. No rule is restated here, and all state is bounded.

mod calls;
mod clues;
mod figures;
mod forecast;
mod found;
mod log;
mod observer;
mod player;
mod session;
mod tally;
mod timeline;
mod world;

pub(crate) use figures::Figures;
pub(crate) use found::{Clue, Found, Turn};
pub(crate) use log::{LATEST_FORMAT, MAX_LINE_MIB, Unreadable, Warning};
pub(crate) use session::{Failure, Source, Stopped, Summary, replay};
pub(crate) use timeline::{Activity, Span, Stretch};
