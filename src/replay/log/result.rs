//! A call's result, told apart from what the live plugin put in it.

use std::borrow::Cow;

use super::content::Block;
use crate::replay::figures::Deeds;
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
    had_hint: bool,
    has_stop_mark: bool,
}

impl<'a> Ended<'a> {
    pub(in crate::replay) fn new(call_id: String, is_error: bool, content: Vec<Block<'a>>) -> Self {
        let (mut whole, mut had_hint, mut has_stop_mark) = (None::<Cow<str>>, false, false);
        for mut text in content.into_iter().map(Block::into_text) {
            let hint = hint_within(&text);
            has_stop_mark |= (hint.is_some() || has_tag_first(&text)) && text.contains(STOP_MARK);
            if let Some(hint) = hint {
                had_hint = true;
                if hint == (0..text.len()) {
                    continue;
                }
                text.to_mut().replace_range(hint, "");
            }
            match &mut whole {
                Some(whole) => whole.to_mut().extend(["\n", &text]),
                None => whole = Some(text),
            }
        }
        Self { call_id, seq: None, text: whole.unwrap_or_default(), is_error, had_hint, has_stop_mark }
    }

    /// Whether the live plugin answered this call in the tool's place. A command may print its tag too.
    pub(in crate::replay) fn is_refusal(&self) -> bool {
        has_tag_first(&self.text) && (self.is_error || self.has_stop_mark)
    }

    /// What the live plugin did to this call. A program may have caught a refusal of its own.
    pub(in crate::replay) fn deeds(&self, has_nested_refusal: bool) -> Deeds {
        let is_refused = self.is_refusal() || has_nested_refusal;
        let (hints, stopped_turns) = (self.had_hint && !is_refused, self.has_stop_mark && is_refused);
        Deeds { refusals: is_refused.into(), stopped_turns: stopped_turns.into(), hints: hints.into(), messages: 0 }
    }
}

fn has_tag_first(text: &str) -> bool {
    text.strip_prefix("Error: ").unwrap_or(text).starts_with(TAG)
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
