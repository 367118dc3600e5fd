//! Answers rough questions about any command line, such as whether it starts a server or which files it writes.
//!
//! The grammars in `shell` give up on the first thing that they do not know, and on a line that was
//! cut short, as a job's label may be. These questions need an answer for every line, so they are
//! put to a forgiving lexer that reads bash and PowerShell alike.

mod files;
mod invocations;
mod lexer;
mod purpose;
pub(super) mod services;
pub(super) mod status_queries;
mod summary;

pub(crate) use files::written_files;
pub(crate) use invocations::detaches;
pub(crate) use purpose::*;
pub(crate) use services::is_service;
pub(crate) use status_queries::*;
pub(crate) use summary::*;
