//! The settings, and reading them from a block or a file.

mod allowed;
pub(crate) mod card;
#[cfg(feature = "cli")]
pub(crate) mod file;
mod patterns;
mod read;
mod settings;
#[cfg(test)]
mod tests;

pub(crate) use read::{Problem, read};
pub(crate) use settings::{Config, LongWaits, Mode, NoticeWakes, OnProbeError, ReportForm};
