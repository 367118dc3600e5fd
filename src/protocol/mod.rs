//! What a host and the guard say to each other: events in, questions back, actions out.
//!
//! Each type has the JSON form that `docs/embedding.md` gives, and may grow in any release.

mod action;
mod event;
mod facts;
mod message;
mod question;
#[cfg(test)]
mod tests;

pub use action::{Ability, Action, Notice, StripJob};
pub use event::{Call, CallResult, Event, Listed, ModeChange, Past, Seen, TurnEnd};
pub use facts::{Child, CompileError, Compiled, Feature, Job, ProgramLimits, Session, SessionKind, Settings};
pub use message::Message;
pub(crate) use message::Origin;
pub(crate) use question::JsonFacts;
pub use question::{Facts, answer};
