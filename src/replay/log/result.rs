//! A call's result, with what the live plugin added to it taken out again.
//!
//! Logs outlive releases, so the phrases here must go on matching the texts of every earlier release.

use std::ops::Range;

use super::content::Block;
use crate::dialect::results;
use crate::replay::figures::Interventions;
use crate::text::TAG;

/// More than all the hints that one result can get. Only this much of the end of a long result is searched.
const MAX_HINT_BYTES: usize = 4096;

/// In the refusal with which the plugin stops a turn.
const STOP_PHRASE: &str = "turn stops here";
/// In the denial of a call that the model made after its turn was stopped, when it was asked for a closing answer.
const CLOSING_PHRASE: &str = "only an answer was asked for";
/// In the denials that are not of a loop.
const OTHER_DENIALS: [&str; 3] = ["] Wait refused", "] Not run: ", "] Refused: timeoutMs"];
/// In what the plugin adds to the host's own words when it has moved a command to the background.
const MOVE_PHRASE: &str = "It was not stopped: do not start it again.";
/// In the line that the plugin adds to a wait at which it pauses the turn.
const PAUSE_PHRASE: &str = "so the wait went on after this call";
/// In the line that the plugin adds to a call that it has repeated. The number of repeats follows.
const POLL_PHRASE: &str = "This call was repeated ";

pub(in crate::replay) struct ToolResult {
    pub call_id: String,
    /// Its event's sequence number.
    pub seq: Option<u64>,
    /// The text that the adapter would give the core, which lacks the hints that the adapter adds afterwards.
    pub text: String,
    pub is_error: bool,
    hint: Option<String>,
}

impl ToolResult {
    pub(super) fn new(mut message: Block, seq: Option<u64>) -> Self {
        // Formats before 4 wrap the result in a block of the message.
        if message.tool_call_id.is_none() && !message.content.is_empty() {
            message = message.content.swap_remove(0);
        }
        let (mut texts, mut hint) = (Vec::new(), None);
        for mut text in message.content.iter().map(Block::text) {
            let range = hint_range(&text);
            hint = range.clone().map(|range| text.drain(range).collect()).or(hint);
            // A hint may be a block of its own.
            if range.is_none() || !text.is_empty() {
                texts.push(text);
            }
        }
        let call_id = message.tool_call_id.unwrap_or_default().to_name();
        Self { call_id, seq, text: texts.join("\n"), is_error: message.is_error == Some(true), hint }
    }

    /// Whether the live plugin answered this call in the tool's place. The tag alone does not show that, because a
    /// command may print it too.
    pub(in crate::replay) fn is_denial(&self) -> bool {
        starts_with_tag(&self.text) && (self.is_error || self.stops_the_turn())
    }

    /// Whether the call was denied only because its turn had already been stopped.
    pub(in crate::replay) fn came_after_the_stop(&self) -> bool {
        self.is_denial() && self.text.contains(CLOSING_PHRASE)
    }

    /// For a denied call, whether it was denied as part of a loop.
    pub(in crate::replay) fn names_a_loop(&self) -> bool {
        !OTHER_DENIALS.iter().any(|phrase| self.text.contains(phrase))
    }

    fn stops_the_turn(&self) -> bool {
        starts_with_tag(&self.text) && self.text.contains(STOP_PHRASE) || self.hint_has(STOP_PHRASE)
    }

    fn hint_has(&self, phrase: &str) -> bool {
        self.hint.as_ref().is_some_and(|hint| hint.contains(phrase))
    }

    /// What the live plugin did to this call. `has_nested_refusal` says that the call is a program, and that one of its
    /// own calls was refused. That refusal has been counted already, and the program's result only passes it on.
    pub(in crate::replay) fn interventions(&self, has_nested_refusal: bool) -> Interventions {
        let is_denied = self.is_denial() || has_nested_refusal;
        let is_moved =
            results::moved_to_job(&self.text).is_some() && (self.hint.is_some() || self.text.contains(MOVE_PHRASE));
        let repeats = || self.hint.as_ref()?.split_once(POLL_PHRASE)?.1.split(' ').next()?.parse().ok();
        let is_paused = self.hint_has(PAUSE_PHRASE);
        let is_only_a_hint = self.hint.is_some() && !is_denied && !is_paused && !is_moved && repeats().is_none();
        Interventions {
            refusals: (self.is_denial() && !has_nested_refusal && !self.came_after_the_stop()).into(),
            stopped_turns: (is_denied && self.stops_the_turn()).into(),
            pauses: is_paused.into(),
            moves: is_moved.into(),
            polls: repeats().unwrap_or_default(),
            hints: is_only_a_hint.into(),
            ..Interventions::default()
        }
    }
}

fn starts_with_tag(text: &str) -> bool {
    text.strip_prefix("Error: ").unwrap_or(text).starts_with(TAG)
}

/// A hint runs to the end of its block. The exception is a last line that says that the command failed: clients read
/// that line, so the plugin puts its hint before it.
fn hint_range(text: &str) -> Option<Range<usize>> {
    let from = text.floor_char_boundary(text.len().saturating_sub(MAX_HINT_BYTES));
    // `contains` is many times faster than `find`, and few results have a hint.
    let end = Some(&text[from..]).filter(|end| end.contains(TAG))?;
    let start = from + end.find(&format!("\n{TAG} "))?;
    let (body, last) = text.rsplit_once('\n')?;
    let has_failed = last.starts_with("[exit code: ") || last.starts_with("[killed by signal: ");
    Some(start..if has_failed { body.len() } else { text.len() })
}
