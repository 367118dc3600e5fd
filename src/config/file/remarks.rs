//! Problems and notes about a settings file or a log that was read.

use std::fmt::Display;
use std::path::PathBuf;

use crate::config::Problem;
use crate::sentence::{Sentence, said};

/// A remark that has yet to be put into the reader's language.
#[derive(Debug, PartialEq)]
pub(crate) enum Remark {
    /// A sentence, and the values of its placeholders.
    Sentence(Sentence, Vec<(&'static str, String)>),
    Setting(Problem),
    /// A remark about another file than the one that was asked about.
    InFile(PathBuf, Box<Remark>),
}

impl Remark {
    pub(crate) fn new(sentence: Sentence) -> Self {
        Self::Sentence(sentence, Vec::new())
    }

    /// A remark about one line of the file. Lines count from 1.
    pub(crate) fn at(sentence: Sentence, line: impl Display) -> Self {
        Self::new(sentence).with("line", line)
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Display) -> Self {
        if let Self::Sentence(_, values) = &mut self {
            values.push((name, value.to_string()));
        }
        self
    }

    pub(crate) fn is(&self, sentence: Sentence) -> bool {
        matches!(self, Self::Sentence(own, _) if *own == sentence)
    }
}

impl From<std::io::Error> for Remark {
    fn from(cause: std::io::Error) -> Self {
        Self::new(said!("{cause}", "{cause}")).with("cause", cause)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Remarks {
    /// These keep the file from having the effect that its author meant, and make `check` fail.
    pub problems: Vec<Remark>,
    /// These are worth knowing, but may be intended.
    pub notes: Vec<Remark>,
}
