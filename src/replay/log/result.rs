//! A call's result, told apart from what the live plugin put in it.

use serde::Deserialize;

use super::content::{Content, Text};
use crate::dialect::results;
use crate::replay::figures::Deeds;
use crate::text::TAG;

/// More than all the hints that one result can get, so that no more of a long one is searched.
const MAX_HINT_BYTES: usize = 4096;

/// In the refusal with which any release of the plugin ends a turn.
const STOP_MARK: &str = "turn stops here";
/// In the denial of a call that the model made in place of a closing answer, which is no refusal of its own.
const CLOSING_MARK: &str = "only an answer was asked for";
/// What the plugin adds to the host's own words when it has moved a command to the background.
const MOVE_MARK: &str = "It was not stopped: do not start it again.";
/// In the line that the plugin adds to a call that it has repeated.
const POLL_MARK: &str = "This call was repeated ";

/// The body of a message from the model or from a tool.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Body {
    #[serde(alias = "subCallId")]
    tool_call_id: Option<Text>,
    is_error: Option<bool>,
    pub content: Content,
}

pub(in crate::replay) struct Ended {
    pub call_id: String,
    /// Its event's sequence number.
    pub seq: Option<u64>,
    /// What the adapter would give the core, so without the hints that it adds afterwards.
    pub text: String,
    pub is_error: bool,
    hint: Option<String>,
    has_stop_mark: bool,
}

impl Ended {
    pub(super) fn new(body: Body, seq: Option<u64>) -> Self {
        // Formats before 4 wrap the result in a block of the message.
        let wrapped = body.content.0.first().filter(|_| body.tool_call_id.is_none());
        let body = wrapped.and_then(|block| serde_json::from_str(block.get()).ok()).unwrap_or(body);
        let (mut texts, mut hints, mut has_stop_mark) = (Vec::new(), None, false);
        for mut text in body.content.texts() {
            let hint = hint_within(&text);
            has_stop_mark |= (hint.is_some() || has_tag_first(&text)) && text.contains(STOP_MARK);
            hints = hint.clone().map(|hint| text[hint].to_owned()).or(hints);
            if hint != Some(0..text.len()) {
                text.replace_range(hint.unwrap_or_default(), "");
                texts.push(text);
            }
        }
        let (call_id, is_error) = (body.tool_call_id.unwrap_or_default().to_name(), body.is_error == Some(true));
        Self { call_id, seq, text: texts.join("\n"), is_error, hint: hints, has_stop_mark }
    }

    /// Whether the live plugin answered this call in the tool's place. A command may print its tag too.
    pub(in crate::replay) fn is_refusal(&self) -> bool {
        has_tag_first(&self.text) && (self.is_error || self.has_stop_mark)
    }

    /// What the live plugin did to this call. A program only passes on the refusals of its own calls.
    pub(in crate::replay) fn deeds(&self, has_nested_refusal: bool) -> Deeds {
        let is_refused = self.is_refusal() || has_nested_refusal;
        let is_moved =
            results::moved_to_job(&self.text).is_some() && (self.hint.is_some() || self.text.contains(MOVE_MARK));
        let is_poll = self.hint.as_ref().is_some_and(|hint| hint.contains(POLL_MARK));
        Deeds {
            polls: is_poll.into(),
            refusals: (self.is_refusal() && !has_nested_refusal && !self.text.contains(CLOSING_MARK)).into(),
            stopped_turns: (self.has_stop_mark && is_refused).into(),
            moves: is_moved.into(),
            hints: (self.hint.is_some() && !is_refused && !is_moved && !is_poll).into(),
            messages: 0,
        }
    }
}

fn has_tag_first(text: &str) -> bool {
    text.strip_prefix("Error: ").unwrap_or(text).starts_with(TAG)
}

/// A hint ends its block, but for a last line from which a client reads that a command has failed.
fn hint_within(text: &str) -> Option<std::ops::Range<usize>> {
    let from = text.floor_char_boundary(text.len().saturating_sub(MAX_HINT_BYTES));
    let start = from + text[from..].find(&format!("\n{TAG} "))?;
    let (body, last) = text.rsplit_once('\n')?;
    let has_failed = last.starts_with("[exit code: ") || last.starts_with("[killed by signal: ");
    Some(start..if has_failed { body.len() } else { text.len() })
}
