//! Walks PowerShell.
//!
//! The source is parsed in lower case, which keeps every offset. Names are read from that copy,
//! and arguments from the original, where case may tell two URLs apart.

mod cmdlets;
mod commands;
mod expressions;
mod members;
mod statements;
mod walker;

pub(super) use statements::run;
