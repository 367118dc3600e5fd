//! The output of `--json`. It is written as it is found, so a session's figures follow its findings.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::digest::Digest;
use super::escape::json_text as text;
use super::words::Words;
use crate::replay::Found;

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
            Found::Summary(summary) => {
                let warnings: Vec<_> = summary.warnings.iter().map(|warning| Words::ENGLISH.remark(warning)).collect();
                // Without its braces, the summary continues the session's object.
                let fields = text(summary);
                write!(out, "],{},\"warnings\":{}}}", &fields[1..fields.len() - 1], text(&warnings))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn finish(&self, digest: &Digest, out: &mut impl Write) -> io::Result<()> {
        let entry =
            |path: &Path, cause| json!({ "path": path.to_string_lossy(), "reason": Words::ENGLISH.remark(cause) });
        let skipped: Vec<_> = digest.skipped.iter().map(|(path, cause)| entry(path, cause)).collect();
        let suggestions = digest.suggestions.list(&digest.without_guard, Words::ENGLISH);
        let mut totals = json!(digest.with_guard.saturating_add(digest.without_guard));
        (totals["withGuard"], totals["withoutGuard"]) = (json!(digest.with_guard), json!(digest.without_guard));
        totals["guardedSessions"] = digest.guarded_sessions.into();
        write!(out, "],\n\"skipped\":{},\n\"suggestions\":{},", text(&skipped), text(&suggestions))?;
        write!(out, "\n\"settings\":{},", text(&digest.settings.as_deref().map(Path::to_string_lossy)))?;
        writeln!(out, "\n\"totals\":{}}}", text(&totals))
    }
}

fn comma_after_first(has_one: &mut bool) -> &'static str {
    if std::mem::replace(has_one, true) { "," } else { "" }
}
