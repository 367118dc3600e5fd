//! What there is to say of a file that was read: a settings file, or a log.

use std::fmt::Display;

use crate::config::Problem;

/// The remark for an archive that unpacks to more than is allowed.
pub(crate) const TOO_LARGE: &str = "skipped.largeArchive";

/// A remark that has yet to be put into the reader's language.
#[derive(Debug, PartialEq)]
pub(crate) enum Remark {
    /// The key of a sentence in `src/cli/locale`, and the values of its placeholders.
    Sentence(&'static str, Vec<(&'static str, String)>),
    Setting(Problem),
}

impl Remark {
    pub(crate) fn new(key: &'static str) -> Self {
        Self::Sentence(key, Vec::new())
    }

    /// A remark about one line of the file. Lines count from 1.
    pub(crate) fn at(key: &'static str, line: impl Display) -> Self {
        Self::new(key).with("line", line)
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Display) -> Self {
        if let Self::Sentence(_, values) = &mut self {
            values.push((name, value.to_string()));
        }
        self
    }

    pub(crate) fn is(&self, key: &str) -> bool {
        matches!(self, Self::Sentence(own, _) if *own == key)
    }
}

impl From<std::io::Error> for Remark {
    fn from(cause: std::io::Error) -> Self {
        let is_past_limit = cause.kind() == std::io::ErrorKind::FileTooLarge;
        Self::new(if is_past_limit { TOO_LARGE } else { "error.read" }).with("cause", cause)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Remarks {
    /// Whatever keeps the file from having the effect that its author meant.
    pub problems: Vec<Remark>,
    /// Whatever else is worth knowing.
    pub notes: Vec<Remark>,
}
