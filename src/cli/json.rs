//! The output of `--json`. It is written as it is found, so a session's figures follow its findings.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::digest::Digest;
use super::logs::{self, Skipped};
use super::words::Words;
use crate::replay::{Found, Summary};
use crate::text::is_unprintable;

/// JSON that a terminal can be shown: `serde_json` leaves C1 controls and direction marks as they are.
pub(super) fn text(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("the output is plain data");
    if !json.contains(is_unprintable) {
        return json;
    }
    json.chars().map(|c| if is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

#[derive(Default)]
pub(super) struct JsonOutput {
    has_session: bool,
    has_finding: bool,
}

impl JsonOutput {
    pub(super) fn begin(out: &mut impl Write) -> io::Result<Self> {
        write!(out, r#"{{"sessions":["#).map(|()| Self::default())
    }

    pub(super) fn take(&mut self, path: &Path, found: &Found, out: &mut impl Write) -> io::Result<()> {
        match found {
            Found::Session(id) => {
                self.has_finding = false;
                let (comma, path) = (comma_after_first(&mut self.has_session), path.to_string_lossy());
                write!(out, "{comma}\n{{\"id\":{},\"path\":{},\"findings\":[", text(id), text(&path))
            }
            Found::Finding(finding) => write!(out, "{}\n  {}", comma_after_first(&mut self.has_finding), text(finding)),
            _ => Ok(()),
        }
    }

    pub(super) fn end_log(&self, summary: &Summary, out: &mut impl Write) -> io::Result<()> {
        let warnings: Vec<_> = summary.warnings.iter().map(|warning| logs::warning(warning, Words::OF_JSON)).collect();
        // Without its braces, the summary continues the session's object.
        let fields = text(summary);
        write!(out, "],{},\"warnings\":{}}}", &fields[1..fields.len() - 1], text(&warnings))
    }

    pub(super) fn finish(&self, digest: &Digest, out: &mut impl Write) -> io::Result<()> {
        let entry = |Skipped { path, cause }: &Skipped| json!({ "path": path.to_string_lossy(), "reason": cause.say(Words::OF_JSON) });
        let skipped: Vec<_> = digest.skipped.iter().map(entry).collect();
        writeln!(out, "],\n\"skipped\":{},\n\"totals\":{}}}", text(&skipped), text(&digest.totals))
    }
}

fn comma_after_first(has_one: &mut bool) -> &'static str {
    if std::mem::replace(has_one, true) { "," } else { "" }
}
