//! Runs a stored session through the guard.
//!
//! `log` turns bytes into records, and `player` takes them in order. `world` rebuilds what the live adapter
//! would ask the host. `tally` adds up what was spent, and `forecast` plays the session again with the guard
//! on. No rule is restated here, and all state is bounded.

mod calls;
mod figures;
mod forecast;
mod found;
mod log;
mod player;
mod repeats;
mod session;
mod tally;
mod timeline;
mod world;

pub(crate) use figures::{Deeds, Figures};
pub(crate) use found::{Session, Turn, WORST_TURNS};
pub(crate) use log::TOO_LARGE;
pub(crate) use session::{Allowance, Source, replay};
pub(crate) use timeline::{Activity, Mark, Span, Stretch};
