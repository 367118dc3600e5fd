//! A call's result, told apart from what the live plugin put in it.

use std::borrow::Cow;

use super::content::Block;
use crate::text::TAG;

/// In the refusal with which any release of the plugin ends a turn.
const STOP_MARK: &str = "turn stops here";

pub(in crate::replay) struct Ended<'a> {
    pub call_id: String,
    /// Its event's sequence number.
    pub seq: Option<u64>,
    /// What the adapter would give the core, so without the hints that it adds afterwards.
    pub text: Cow<'a, str>,
    pub is_error: bool,
    pub had_hint: bool,
}

impl<'a> Ended<'a> {
    pub(super) fn new(call_id: String, is_error: bool, content: Vec<Block<'a>>) -> Self {
        let (mut whole, mut had_hint) = (None::<Cow<str>>, false);
        for mut text in content.into_iter().map(Block::into_text) {
            if text.strip_prefix('\n').is_some_and(|text| text.starts_with(TAG)) {
                had_hint = true;
                continue;
            }
            if let Some(hint) = hint_before_exit_status(&text) {
                had_hint = true;
                text.to_mut().replace_range(hint, "");
            }
            match &mut whole {
                Some(whole) => whole.to_mut().extend(["\n", &text]),
                None => whole = Some(text),
            }
        }
        Self { call_id, seq: None, text: whole.unwrap_or_default(), is_error, had_hint }
    }

    /// Whether the live plugin answered this call in the tool's place. A command may print its tag too.
    pub(in crate::replay) fn is_refusal(&self) -> bool {
        self.text.strip_prefix("Error: ").unwrap_or(&self.text).starts_with(TAG)
            && (self.is_error || self.text.contains(STOP_MARK))
    }

    pub(in crate::replay) fn stopped_the_turn(&self) -> bool {
        self.is_refusal() && self.text.contains(STOP_MARK)
    }
}

/// A client reads a command's failure from the last line, so a hint goes in front of that.
fn hint_before_exit_status(text: &str) -> Option<std::ops::Range<usize>> {
    let (body, status) = text.strip_suffix(']')?.rsplit_once('\n')?;
    let has_failed = status.starts_with("[exit code: ") || status.starts_with("[killed by signal: ");
    let start = has_failed.then(|| body.find(&format!("\n{TAG} "))).flatten()?;
    Some(start..body.len())
}
