//! The output of `--json`. Each session is written as soon as it has been replayed.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::summary::Summary;
use super::wording::WHY_EXEMPT;
use super::words::{Words, json_text};
use crate::replay::Session;

pub(super) const OPENING: &str = r#"{"sessions":["#;

pub(super) fn write_session(path: &Path, session: &Session, is_first: bool, out: &mut impl Write) -> io::Result<()> {
    let mut entry = json!(session);
    entry["path"] = path.to_string_lossy().into();
    entry["warnings"] = session.warnings.iter().map(|warning| Words::ENGLISH.remark(warning)).collect();
    write!(out, "{}\n{}", if is_first { "" } else { "," }, json_text(&entry))
}

pub(super) fn finish(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    let entry = |path: &Path, cause| json!({ "path": path.to_string_lossy(), "reason": Words::ENGLISH.remark(cause) });
    let mut totals = json!(summary.with_guard.saturating_add(summary.without_guard));
    (totals["withGuard"], totals["withoutGuard"]) = (json!(summary.with_guard), json!(summary.without_guard));
    totals["guardedSessions"] = summary.guarded_sessions.into();
    let suggestion = |tools| json!({ "key": "exemptTools", "value": tools, "reason": Words::ENGLISH.text(WHY_EXEMPT) });
    let settings = Vec::from_iter(summary.settings.iter().map(|path| path.to_string_lossy()));
    let rest = json!({
        "skipped": Vec::from_iter(summary.skipped.iter().map(|(path, cause)| entry(path, cause))),
        "suggestions": Vec::from_iter(summary.suggested_exempt_tools().map(suggestion)),
        "settings": settings.first(),
        "settingsFiles": settings,
        "totals": totals,
    });
    // Without its opening brace, this continues the object that holds the sessions.
    writeln!(out, "],\n{}", &json_text(&rest)[1..])
}
