//! Reads a session log: its header, then the records that are the session's own.

mod content;
mod fork;
mod lines;
mod record;
mod result;

use std::io;
use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;

use content::Text;
pub(super) use content::clip_name;
use lines::Lines;
pub(crate) use lines::{Source, UnpackBudget};
use record::Row;
pub(super) use record::{Call, JobOrChild, Message, Record};
pub(super) use result::ToolResult;

use crate::config::file::Remark;
use crate::sentence::{Sentence, said, sentence};
use crate::text::one_line;

pub(crate) const TOO_LARGE: Sentence = sentence(
    "its logs unpack to more than 1 GiB, the limit for a ZIP; unpack it and replay the folder",
    "其中的日志解压后超过 ZIP 的上限 1 GiB；请先解压，再回放该文件夹",
);
const EMPTY: Sentence = sentence("it holds no whole record", "其中没有完整的记录");
const NO_HEADER: Sentence = sentence(
    "not a session log, which is UTF-8 with one JSON record on each line: the first is no session header ({cause})",
    "不是会话日志：日志应为 UTF-8 文本，每行一条 JSON 记录，而首行不是会话头（{cause}）",
);
const NEWER_FORMAT: Sentence = sentence(
    "log format {format} is not supported; formats 0 to {latest} are",
    "不支持日志格式 {format}；支持的格式为 0 到 {latest}",
);
const MALFORMED: Sentence = sentence(
    "line {line} is malformed and was left out ({count} in all)",
    "第 {line} 行格式有误，已略过（共 {count} 行）",
);
const UNKNOWN_SURFACE_OP: Sentence = sentence(
    "line {line} has a surfaceOp that is neither \"append\" nor an object, and was left out ({count} in all)",
    "第 {line} 行的 surfaceOp 既不是 \"append\" 也不是对象，已略过（共 {count} 行）",
);
const TIME_IN_SECONDS: Sentence = sentence(
    "line {line} seems to give its time in seconds, not milliseconds, so durations are too short ({count} in all)",
    "第 {line} 行的时间似乎以秒而非毫秒为单位，因此各项时长偏短（共 {count} 行）",
);

/// The years 2001 to 2286 in epoch seconds. As milliseconds, these times would all lie in early 1970.
const EPOCH_SECONDS: Range<f64> = 1e9..1e10;
const LATEST_FORMAT: u64 = 4;
/// From this format on, a marker follows what a fork inherited. Before it, the header gives the length of that.
const FIRST_FORMAT_WITH_MARKERS: u64 = 2;
const CAUSE_CHARS: usize = 120;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(crate) struct Header {
    r#type: String,
    pub version: u64,
    pub id: String,
    pub created_at: Option<f64>,
    pub cwd: Option<Text>,
    origin: Option<String>,
    /// The session that started this one as a subagent, or from which it was forked.
    pub parent_session: Option<String>,
    pub delegation_depth: Option<u64>,
    pub agent_preset: Option<IgnoredAny>,
    seed_length: Option<u64>,
    is_seeded: Option<bool>,
}

impl Header {
    pub(crate) fn is_subagent(&self) -> bool {
        self.origin.as_deref() == Some("subagent")
    }
}

pub(crate) fn read_header(source: &mut dyn Source) -> Result<Header, Remark> {
    Log::open(source).map(|log| log.header)
}

pub(super) struct Log<'a> {
    pub header: Header,
    lines: Lines<'a>,
}

impl<'a> Log<'a> {
    pub(super) fn open(source: &'a mut dyn Source) -> Result<Self, Remark> {
        let mut lines = Lines::new(source)?;
        let no_header = |cause: &str| Remark::new(NO_HEADER).with("cause", one_line(cause, CAUSE_CHARS));
        let line = lines.next().map_err(|error| unreadable(error, lines.number))?;
        if !lines.faults.is_empty() {
            return Err(no_header("it is too long"));
        }
        let header: Header =
            serde_json::from_str(&line.ok_or(Remark::new(EMPTY))?).map_err(|cause| no_header(&cause.to_string()))?;
        if header.r#type != "session" {
            return Err(no_header("its type is not \"session\""));
        }
        if header.version > LATEST_FORMAT {
            return Err(Remark::new(NEWER_FORMAT).with("format", header.version).with("latest", LATEST_FORMAT));
        }
        Ok(Self { header, lines })
    }

    /// For a fork with markers, this reads to the end and returns the number of the last line that it inherited.
    pub(super) fn find_inherited_lines(&mut self) -> Option<u64> {
        let is_fork = self.header.is_seeded.unwrap_or(self.header.parent_session.is_some());
        if self.header.version < FIRST_FORMAT_WITH_MARKERS || !is_fork {
            return None;
        }
        let mut last = 0;
        // Any damage is reported when the log is read the second time.
        while let Ok(Some(line)) = self.lines.next() {
            if serde_json::from_str(&line).is_ok_and(|row| fork::is_end_marker(&row)) {
                last = self.lines.number;
            }
        }
        Some(last)
    }

    /// Gives `take` each record after the first `inherited_lines`, with its time. Returns warnings about the log.
    pub(super) fn read(mut self, inherited_lines: u64, mut take: impl FnMut(Option<u64>, Record)) -> Vec<Remark> {
        let (seed_length, mut events_read) = (self.header.seed_length.unwrap_or_default(), 0);
        let damage = loop {
            let line = match self.lines.next() {
                Ok(Some(_)) if self.lines.number <= inherited_lines => continue,
                Ok(Some(line)) => line,
                Ok(None) => break None,
                Err(error) => break Some(unreadable(error, self.lines.number)),
            };
            let played = serde_json::from_str(&line).and_then(|row: Row| {
                let record = if fork::is_inherited(&row, seed_length, &mut events_read) { None } else { row.record()? };
                if row.has_unknown_surface_op() && record.is_none() {
                    self.lines.note_fault(UNKNOWN_SURFACE_OP);
                } else if row.time.is_some_and(|time| EPOCH_SECONDS.contains(&time)) {
                    self.lines.note_fault(TIME_IN_SECONDS);
                }
                record.into_iter().for_each(|record| take(row.time.map(|ms| ms as u64), record));
                Ok(())
            });
            // A last line without a line end is probably still being written.
            if played.is_err() && line.ends_with('\n') && !record::is_from_a_later_host(&line) {
                self.lines.note_fault(MALFORMED);
            }
        };
        let warning = |(fault, line, count)| Remark::at(fault, line).with("count", count);
        self.lines.faults.into_iter().map(warning).chain(damage).collect()
    }
}

fn unreadable(error: io::Error, line: u64) -> Remark {
    let cut_off = said!("nothing could be read from line {line} on: {cause}", "从第 {line} 行起无法读取：{cause}");
    match error.kind() {
        io::ErrorKind::FileTooLarge => Remark::new(TOO_LARGE),
        _ => Remark::at(cut_off, line).with("cause", error),
    }
}
