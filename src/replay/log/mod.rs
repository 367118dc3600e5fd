//! Reads a session log: its header, then the records that are the session's own.

mod content;
mod fork;
mod lines;
mod record;

use std::borrow::Cow;
use std::io::{self, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) use content::{is_refusal, name};
use fork::Seed;
use lines::{Line, Lines, MAX_LINE_MIB};
pub(super) use record::{Call, Catalogued, Ended, JobEvent, Message, Record, Splice};

use crate::text::one_line;

const FORMATS: [u64; 2] = [0, 4];
const CAUSE_CHARS: usize = 120;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it holds no whole record")]
    Empty,
    #[error("not a session log: its first line is not a session header in UTF-8 JSON ({0})")]
    NoHeader(String),
    #[error("log format {0} is not supported; formats 0 and 4 are")]
    Format(u64),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Header {
    r#type: String,
    pub version: u64,
    pub id: String,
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
        if !FORMATS.contains(&header.version) {
            return Err(Unreadable::Format(header.version));
        }
        Ok(Self { header, lines, inherited_lines: 0 })
    }

    /// For a fork in format 4, reads to the end and gives the last line that it inherited.
    pub(super) fn find_inherited_lines(&mut self) -> Option<u64> {
        let Header { version, is_seeded, parent_session, .. } = &self.header;
        if *version == 0 || !is_seeded.unwrap_or(parent_session.is_some()) {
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
    ) -> Result<Vec<String>, E> {
        let mut seed = Seed::new(self.header.seed_length.unwrap_or_default());
        let (mut malformed, mut too_long) = (LeftOut::default(), LeftOut::default());
        let damage = loop {
            let number = self.lines.number + 1;
            let (line, is_ended) = match self.lines.next() {
                Ok(Some(Line::Ended(line))) => (line, true),
                Ok(Some(Line::Unended(line))) => (line, false),
                Ok(Some(Line::TooLong)) => {
                    too_long.add(number);
                    continue;
                }
                Ok(None) => break None,
                Err(error) => break Some(format!("nothing could be read from line {number} on: {error}")),
            };
            if line.is_empty() || number <= self.inherited_lines || seed.includes(line) {
                continue;
            }
            match record::parse(line, &mut Cow::default()) {
                Ok(Some((time, record))) => take(time, record)?,
                Err(_) if is_ended => malformed.add(number),
                Ok(None) | Err(_) => {}
            }
        };
        let too_long = too_long.warning(&format!("longer than {MAX_LINE_MIB} MiB"));
        Ok([malformed.warning("malformed"), too_long, damage].into_iter().flatten().collect())
    }
}

#[derive(Default)]
struct LeftOut {
    first: Option<u64>,
    count: u64,
}

impl LeftOut {
    fn add(&mut self, line: u64) {
        self.first.get_or_insert(line);
        self.count += 1;
    }

    fn warning(&self, why: &str) -> Option<String> {
        self.first.map(|first| match self.count {
            1 => format!("line {first} is {why} and was left out"),
            count => format!("{count} lines are {why} and were left out; the first is line {first}"),
        })
    }
}
