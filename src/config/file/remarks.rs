//! What there is to say of a settings file.

use crate::config::Problem;

/// The host would refuse the file, or it is past a limit. Lines count from 1.
#[derive(Debug, PartialEq)]
pub(crate) enum Unusable {
    TooLarge,
    TooDeep {
        line: usize,
    },
    /// Its aliases, written out, pass the limit on size.
    TooManyAliases {
        line: usize,
    },
    NotUtf8,
    Yaml {
        line: usize,
        column: u64,
        cause: String,
    },
    /// The `[]` that a new profile's file holds was left beside a row.
    StockListKept {
        line: usize,
    },
    /// It was copied from a page along with its Markdown.
    Fence {
        line: usize,
    },
    Tab {
        line: usize,
    },
    /// A no-break or full-width space, or a full-width colon.
    LookAlike {
        line: usize,
        found: char,
    },
    Tag {
        line: usize,
        tag: String,
    },
    DuplicateKey {
        line: usize,
        key: String,
    },
    UnknownAlias {
        line: usize,
        anchor: String,
    },
    SecondDocument {
        line: usize,
    },
    Shape,
    LoneRow,
}

/// Something that keeps the file from having the effect that its author meant. Entries count from 1.
#[derive(Debug, PartialEq)]
pub(crate) enum FileProblem {
    Setting(Problem),
    MergeKeyInConfig,
    MergeKeyInRow,
    NotARow(usize),
    WrongId(usize),
    WrongName(usize),
    /// A likely cause of the other problems.
    Unseen(Unusable),
    /// A setting beside `config`.
    Misplaced(&'static str),
}

/// Something worth knowing of a file that is in order.
#[derive(Debug, PartialEq)]
pub(crate) enum Note {
    NoConfig,
    Disabled,
    /// The key of a `!!js` value.
    Expression(String),
    Doubt(Problem),
}

#[derive(Debug, Default)]
pub(crate) struct Remarks {
    pub problems: Vec<FileProblem>,
    pub notes: Vec<Note>,
}
