//! Values as text that is safe to print.

use serde::Serialize;

use crate::text::is_unprintable;

/// JSON that is safe to show in a terminal, and that YAML can read. This takes more escapes than `serde_json` makes:
/// it leaves C1 controls, direction marks and Unicode's own line breaks as they are.
pub(super) fn json_text(value: &impl Serialize) -> String {
    let must_escape = |c| is_unprintable(c) || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    let json = serde_json::to_string(value).expect("the output is plain data");
    if !json.contains(must_escape) {
        return json;
    }
    json.chars().map(|c| if must_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}
