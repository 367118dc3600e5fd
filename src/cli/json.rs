//! The output of `--json`. It is written as it is found, so a session's figures follow its findings.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::logs::Skipped;
use super::replay::Output;
use crate::replay::{Figures, Found, Summary};
use crate::text::is_unprintable;

/// JSON that a terminal can be shown: `serde_json` leaves C1 controls and direction marks as they are.
pub(super) fn text(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("the output is plain data");
    if !json.contains(is_unprintable) {
        return json;
    }
    json.chars().map(|c| if is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

pub(super) struct JsonOutput<'a, W> {
    out: &'a mut W,
    totals: Figures,
    has_session: bool,
    has_finding: bool,
}

impl<'a, W: Write> JsonOutput<'a, W> {
    pub(super) fn new(out: &'a mut W) -> io::Result<Self> {
        write!(out, r#"{{"sessions":["#)?;
        Ok(Self { out, totals: Figures::default(), has_session: false, has_finding: false })
    }
}

fn comma_after_first(has_one: &mut bool) -> &'static str {
    if std::mem::replace(has_one, true) { "," } else { "" }
}

impl<W: Write> Output for JsonOutput<'_, W> {
    fn take(&mut self, path: &Path, found: Found) -> io::Result<()> {
        match found {
            Found::Session(id) => {
                self.has_finding = false;
                let (comma, path) = (comma_after_first(&mut self.has_session), path.to_string_lossy());
                write!(self.out, "{comma}\n{{\"id\":{},\"path\":{},\"findings\":[", text(&id), text(&path))
            }
            Found::Finding(finding) => {
                write!(self.out, "{}\n  {}", comma_after_first(&mut self.has_finding), text(&finding))
            }
            Found::Turn(_) => Ok(()),
        }
    }

    fn end_log(&mut self, summary: &Summary) -> io::Result<()> {
        self.totals.add(&summary.figures);
        // Without its opening brace, the summary continues the session's object.
        write!(self.out, "],{}", &text(summary)[1..])
    }

    fn finish(&mut self, skipped: &[Skipped]) -> io::Result<()> {
        let entry = |Skipped { path, reason }: &Skipped| json!({ "path": path.to_string_lossy(), "reason": reason });
        let skipped: Vec<_> = skipped.iter().map(entry).collect();
        writeln!(self.out, "],\n\"skipped\":{},\n\"totals\":{}}}", text(&skipped), text(&self.totals))
    }
}
