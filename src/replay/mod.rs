//! Runs a stored session through the guard.
//!
//! - `log` turns bytes into records, and `player` takes them in order.
//! - `presence` works out whether the live plugin was acting when the log was written.
//! - `world` rebuilds the facts that the live adapter would get from the host.
//! - `forecast` plays the session again with the guard on, and `tally` adds up the figures.
//!
//! The real rules make every decision, so none of them is restated here. Memory does not grow with a log's length.

mod calls;
mod figures;
mod forecast;
mod log;
mod player;
mod presence;
mod session_report;
mod tally;
mod timeline;
mod world;

pub(crate) use figures::{Figures, Interventions};
pub(crate) use log::{Header, Source, TOO_LARGE, UnpackBudget, read_header};
pub(crate) use player::replay;
pub(crate) use presence::{Presence, PresenceChange};
pub(crate) use session_report::{Session, Turn, WORST_TURNS};
pub(crate) use timeline::{Activity, CallGroup, Mark, Span};
