//! Reads a session log: its header, then the records that are the session's own.

mod content;
mod fork;
mod lines;
mod record;
mod reply;
mod result;

use std::borrow::Cow;
use std::io::{self, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) use content::name;
use fork::Seed;
pub(crate) use lines::MAX_LINE_MIB;
use lines::{Line, Lines};
pub(super) use record::{Call, Catalogued, JobEvent, Message, Record, Splice};
pub(super) use result::Ended;

use crate::text::one_line;

pub(crate) const LATEST_FORMAT: u64 = 4;
/// From this format on, a mark ends what a fork inherited. Before it, the header gives the length.
const FIRST_FORMAT_WITH_MARKS: u64 = 2;
const CAUSE_CHARS: usize = 120;

#[derive(Debug)]
pub(crate) enum Unreadable {
    Io(io::Error),
    /// It holds no whole record.
    Empty,
    NoHeader(String),
    Format(u64),
}

impl From<io::Error> for Unreadable {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

/// What was left out of a log that could otherwise be read.
#[derive(Debug)]
pub(crate) enum Warning {
    Malformed(LeftOut),
    TooLong(LeftOut),
    /// Nothing could be read from this line on.
    CutOff {
        line: u64,
        cause: String,
    },
}

#[derive(Debug)]
pub(crate) struct LeftOut {
    pub first: u64,
    pub count: u64,
}

fn leave_out(lines: &mut Option<LeftOut>, line: u64) {
    lines.get_or_insert(LeftOut { first: line, count: 0 }).count += 1;
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Header {
    r#type: String,
    pub version: u64,
    pub id: String,
    pub created_at: Option<f64>,
    pub origin: Option<String>,
    pub parent_session: Option<IgnoredAny>,
    pub agent_preset: Option<IgnoredAny>,
    seed_length: Option<u64>,
    is_seeded: Option<bool>,
}

pub(super) struct Log<'a> {
    pub header: Header,
    lines: Lines<'a>,
    inherited_lines: u64,
}

impl<'a> Log<'a> {
    pub(super) fn open(source: impl Read + 'a) -> Result<Self, Unreadable> {
        let mut lines = Lines::new(source)?;
        let no_header = |cause: &str| Unreadable::NoHeader(one_line(cause, CAUSE_CHARS));
        let header: Header = loop {
            match lines.next()?.ok_or(Unreadable::Empty)? {
                Line::Ended([]) | Line::Unended([]) => {}
                Line::Ended(line) | Line::Unended(line) => {
                    break serde_json::from_slice(line).map_err(|cause| no_header(&cause.to_string()))?;
                }
                Line::TooLong => return Err(no_header("it is too long")),
            }
        };
        if header.r#type != "session" {
            return Err(no_header("its type is not \"session\""));
        }
        if header.version > LATEST_FORMAT {
            return Err(Unreadable::Format(header.version));
        }
        Ok(Self { header, lines, inherited_lines: 0 })
    }

    /// For a fork with marks, reads to the end and gives the last line that it inherited.
    pub(super) fn find_inherited_lines(&mut self) -> Option<u64> {
        let Header { version, is_seeded, parent_session, .. } = &self.header;
        if *version < FIRST_FORMAT_WITH_MARKS || !is_seeded.unwrap_or(parent_session.is_some()) {
            return None;
        }
        let mut last = 0;
        // Damage is reported by the pass that follows.
        while let Ok(Some(line)) = self.lines.next() {
            if matches!(line, Line::Ended(line) | Line::Unended(line) if fork::is_end_mark(line)) {
                last = self.lines.number;
            }
        }
        Some(last)
    }

    pub(super) fn skip_through(&mut self, line: u64) {
        self.inherited_lines = line;
    }

    /// Gives `take` each record with its time. Returns warnings of what was left out, and fails
    /// only if `take` does.
    pub(super) fn read<E>(
        mut self,
        mut take: impl FnMut(Option<u64>, Record) -> Result<(), E>,
    ) -> Result<Vec<Warning>, E> {
        let mut seed = Seed::new(self.header.seed_length.unwrap_or_default());
        let (mut malformed, mut too_long) = (None, None);
        let damage = loop {
            let number = self.lines.number + 1;
            let (line, is_ended) = match self.lines.next() {
                Ok(Some(Line::Ended(line))) => (line, true),
                Ok(Some(Line::Unended(line))) => (line, false),
                Ok(Some(Line::TooLong)) => {
                    leave_out(&mut too_long, number);
                    continue;
                }
                Ok(None) => break None,
                Err(error) => break Some(Warning::CutOff { line: number, cause: error.to_string() }),
            };
            if line.is_empty() || number <= self.inherited_lines || seed.includes(line) {
                continue;
            }
            match record::parse(line, &mut Cow::default()) {
                Ok(Some((time, record))) => take(time, record)?,
                Err(_) if is_ended => leave_out(&mut malformed, number),
                Ok(None) | Err(_) => {}
            }
        };
        Ok([malformed.map(Warning::Malformed), too_long.map(Warning::TooLong), damage].into_iter().flatten().collect())
    }
}
