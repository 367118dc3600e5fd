//! Runs a stored session through the guard.
//!
//! The *recorded* agent is the one that wrote the log. The *guarded* agent is the same agent as it would have run
//! with the guard on, which is simulated here. The *live plugin* is a guard that really ran when the log was written.
//!
//! - `log` turns bytes into records, `player` takes them in order, and `calls` pairs each call with its result.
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
