//! Reads a session log: its header, then the records that are the session's own.

mod content;
mod fork;
mod lines;
mod record;
mod result;

use std::io;

use serde::Deserialize;
use serde::de::IgnoredAny;

use content::Text;
pub(super) use content::name;
use lines::{Line, Lines, MAX_LINE_MIB};
use record::Row;
pub(super) use record::{Call, Message, Named, Record};
pub(super) use result::Ended;

use super::Source;
use crate::config::file::Remark;
use crate::sentence::{Sentence, said, sentence};
use crate::text::one_line;

pub(crate) const TOO_LARGE: Sentence = sentence(
    "its logs unpack to more than 1 GiB, the limit for a ZIP; unpack it and replay the folder",
    "其中的日志解压后超过 ZIP 的上限 1 GiB；请先解压，再回放该文件夹",
);

const LATEST_FORMAT: u64 = 4;
/// From this format on, a mark ends what a fork inherited. Before it, the header gives the length.
const FIRST_FORMAT_WITH_MARKS: u64 = 2;
const CAUSE_CHARS: usize = 120;

/// The first of the lines that were left out for one cause, and how many there were.
#[derive(Default)]
struct LeftOut(Option<(u64, u64)>);

impl LeftOut {
    fn add(&mut self, line: u64) {
        self.0.get_or_insert((line, 0)).1 += 1;
    }

    fn remark(self, one: Sentence, many: Sentence) -> Option<Remark> {
        self.0.map(|(first, count)| Remark::at(if count == 1 { one } else { many }, first).with("count", count))
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Header {
    r#type: String,
    pub version: u64,
    pub id: String,
    pub created_at: Option<f64>,
    pub cwd: Option<Text>,
    pub origin: Option<String>,
    pub parent_session: Option<IgnoredAny>,
    pub agent_preset: Option<IgnoredAny>,
    seed_length: Option<u64>,
    is_seeded: Option<bool>,
}

pub(super) struct Log<'a> {
    pub header: Header,
    lines: Lines<'a>,
    /// The lines up to this one are passed over.
    pub inherited_lines: u64,
}

impl<'a> Log<'a> {
    pub(super) fn open(source: &'a mut dyn Source) -> Result<Self, Remark> {
        let mut lines = Lines::new(source)?;
        let no_header = |cause: &str| {
            Remark::new(said!("not a session log, which is UTF-8 with one JSON record on each line: the first is no session header ({cause})", "不是会话日志：日志应为 UTF-8 文本，每行一条 JSON 记录，而首行不是会话头（{cause}）")).with("cause", one_line(cause, CAUSE_CHARS))
        };
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::FileTooLarge => Remark::new(TOO_LARGE),
            _ => error.into(),
        };
        let header: Header = loop {
            match lines
                .next()
                .map_err(unreadable)?
                .ok_or(Remark::new(said!("it holds no whole record", "其中没有完整的记录")))?
            {
                Line::Ended(line) | Line::Unended(line) if line.is_empty() => {}
                Line::Ended(line) | Line::Unended(line) => {
                    break serde_json::from_str(&line).map_err(|cause| no_header(&cause.to_string()))?;
                }
                Line::TooLong => return Err(no_header("it is too long")),
            }
        };
        if header.r#type != "session" {
            return Err(no_header("its type is not \"session\""));
        }
        if header.version > LATEST_FORMAT {
            return Err(Remark::new(said!(
                "log format {format} is not supported; formats 0 to {latest} are",
                "不支持日志格式 {format}；支持的格式为 0 到 {latest}"
            ))
            .with("format", header.version)
            .with("latest", LATEST_FORMAT));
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
            if let Line::Ended(line) | Line::Unended(line) = line
                && serde_json::from_str(&line).is_ok_and(|row| fork::is_end_mark(&row))
            {
                last = self.lines.number;
            }
        }
        Some(last)
    }

    /// Gives `take` each record with its time. Returns warnings of what was left out.
    pub(super) fn read(mut self, mut take: impl FnMut(Option<u64>, Record)) -> Vec<Remark> {
        let (seed_length, mut passed) = (self.header.seed_length.unwrap_or_default(), 0);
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
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => break Some(Remark::new(TOO_LARGE)),
                Err(error) => {
                    break Some(
                        Remark::at(
                            said!(
                                "nothing could be read from line {line} on: {cause}",
                                "从第 {line} 行起无法读取：{cause}"
                            ),
                            number,
                        )
                        .with("cause", error),
                    );
                }
            };
            if line.is_empty() || number <= self.inherited_lines {
                continue;
            }
            let parsed = serde_json::from_str(&line).and_then(|row: Row| {
                let record = if fork::is_in_seed(&row, seed_length, &mut passed) { None } else { row.record()? };
                Ok(record.map(|record| (row.time.map(|ms| ms as u64), record)))
            });
            match parsed {
                Ok(Some((time, record))) => take(time, record),
                Err(_) if is_ended => malformed.add(number),
                Ok(None) | Err(_) => {}
            }
        };
        let too_long = too_long
            .remark(
                said!("line {line} is longer than {mib} MiB and was left out", "第 {line} 行超过 {mib} MiB，已略过"),
                said!(
                    "{count} lines are longer than {mib} MiB and were left out; the first is line {line}",
                    "有 {count} 行超过 {mib} MiB，已略过；第一处是第 {line} 行"
                ),
            )
            .map(|it| it.with("mib", MAX_LINE_MIB));
        [
            malformed.remark(
                said!("line {line} is malformed and was left out", "第 {line} 行格式有误，已略过"),
                said!(
                    "{count} lines are malformed and were left out; the first is line {line}",
                    "有 {count} 行格式有误，已略过；第一处是第 {line} 行"
                ),
            ),
            too_long,
            damage,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
