//! The output of `--json`. Each session is written as soon as it has been replayed.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::digest::Digest;
use super::escape::json_text;
use super::words::Words;
use crate::replay::Session;

pub(super) const OPENING: &str = r#"{"sessions":["#;

pub(super) fn write_session(path: &Path, session: &Session, is_first: bool, out: &mut impl Write) -> io::Result<()> {
    let mut entry = json!(session);
    entry["path"] = path.to_string_lossy().into();
    entry["warnings"] = session.warnings.iter().map(|warning| Words::ENGLISH.remark(warning)).collect();
    write!(out, "{}\n{}", if is_first { "" } else { "," }, json_text(&entry))
}

pub(super) fn finish(digest: &Digest, out: &mut impl Write) -> io::Result<()> {
    let entry = |path: &Path, cause| json!({ "path": path.to_string_lossy(), "reason": Words::ENGLISH.remark(cause) });
    let mut totals = json!(digest.with_guard.saturating_add(digest.without_guard));
    (totals["withGuard"], totals["withoutGuard"]) = (json!(digest.with_guard), json!(digest.without_guard));
    totals["guardedSessions"] = digest.guarded_sessions.into();
    let rest = json!({
        "skipped": Vec::from_iter(digest.skipped.iter().map(|(path, cause)| entry(path, cause))),
        "suggestions": digest.suggestions.list(&digest.without_guard, Words::ENGLISH),
        "settings": digest.settings.first().map(|path| path.to_string_lossy()),
    "settingsFiles": Vec::from_iter(digest.settings.iter().map(|path| path.to_string_lossy())),
        "totals": totals,
    });
    // Without its opening brace, this continues the object that holds the sessions.
    writeln!(out, "],\n{}", &json_text(&rest)[1..])
}
