//! Defines the settings, and reads them from a config block, a patch file and the settings card.

mod allowed;
pub(crate) mod card;
mod card_fields;
#[cfg(feature = "cli")]
pub(crate) mod file;
mod layers;
mod patterns;
mod read;
mod settings;
#[cfg(test)]
mod tests;

pub(crate) use layers::{Layers, Source};
pub(crate) use read::Problem;
pub(crate) use settings::{Config, LongWaits, Mode, NoticeWakes, OnProbeError, ReportForm};
