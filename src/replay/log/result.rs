//! A call's result, told apart from what the live plugin put in it.

use std::borrow::Cow;

use super::content::Block;
use crate::text::TAG;

/// More than all the hints that one result can get, so that no more of a long one is searched.
const MAX_HINT_BYTES: usize = 4096;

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
            if let Some(hint) = hint_within(&text) {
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

/// A hint ends its block, but for a last line from which a client reads that a command has failed.
fn hint_within(text: &str) -> Option<std::ops::Range<usize>> {
    let from = text.floor_char_boundary(text.len().saturating_sub(MAX_HINT_BYTES));
    let tail = Some(&text[from..]).filter(|tail| tail.contains(TAG))?;
    let start = from + tail.find(&format!("\n{TAG} "))?;
    let (body, last) = text.rsplit_once('\n')?;
    let has_failed = last.starts_with("[exit code: ") || last.starts_with("[killed by signal: ");
    Some(start..if has_failed { body.len() } else { text.len() })
}
