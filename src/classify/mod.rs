//! Tells what a tool call does (real work, a look at something, or nothing at all), and which parts of its result are
//! noise.
//! A look is a call that only reads. The types and the settings call it a probe.
//!
//! The two possible mistakes are not equal. Calling a change a probe, or giving two questions one
//! target, gets real work refused; the reverse only lets a loop run on. So every table here lists
//! what is known to be harmless, and whatever is not listed is work.

mod arguments;
mod back_off;
mod effect;
mod failure;
mod mask;
mod outline;
pub(crate) mod program;
pub(crate) mod shell;
mod sleep;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod wrappers;

pub(crate) use back_off::{BackOff, back_off};
pub(crate) use effect::{Effect, Probe, ProbeKind, fingerprint};
pub(crate) use failure::*;
pub(crate) use mask::{Masked, Shape};
pub(crate) use outline::*;
