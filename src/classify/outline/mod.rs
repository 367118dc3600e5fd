//! What any command line does in outline, whether or not it only reads.
//!
//! The grammars in `shell` give up on the first thing that they do not know, and on a line that was
//! cut short, as a job's label may be. These questions need an answer for every line, so they are
//! put to a forgiving lexer that reads bash and PowerShell alike.

mod files;
mod gist;
mod lexer;
mod purpose;
mod runs;
mod services;
mod status_queries;

pub(crate) use files::written_files;
pub(crate) use gist::{NumberedName, gist, mask_work, target_and_wording, without_opening_sleep};
pub(crate) use purpose::{
    credentials, host_of, is_acknowledgement, is_local, may_start_server, measures_time, names_start, names_wait,
    request, takes_next,
};
pub(crate) use runs::detaches;
pub(crate) use services::is_service;
pub(crate) use status_queries::{StatusQuery, is_regular_file, is_status_page, status_query};
