//! Walks bash.

mod statements;
mod walker;
mod words;

pub(super) use statements::run;
