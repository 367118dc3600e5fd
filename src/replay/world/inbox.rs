//! The agent's two queues, rebuilt from their splices.

use crate::protocol::Message;
use crate::replay::log::{self, Splice};

pub(in crate::replay) const MAX_QUEUED: usize = 256;

#[derive(Default)]
pub(in crate::replay) struct Inbox {
    next_step: Vec<Message>,
    next_turn: Vec<Message>,
}

impl Inbox {
    pub(super) fn messages(&self) -> Vec<Message> {
        [&self.next_step[..], &self.next_turn].concat()
    }

    pub(in crate::replay) fn has_queued_turn(&self) -> bool {
        !self.next_turn.is_empty()
    }

    /// Gives the messages that it removes, and those that it inserts.
    pub(in crate::replay) fn splice(&mut self, splice: &Splice) -> (Vec<Message>, Vec<Message>) {
        let is_turn = &*splice.target == "next-turn";
        let queue = if is_turn { &mut self.next_turn } else { &mut self.next_step };
        let inserted: Vec<_> = splice.inserted.iter().map(|message| describe(message, is_turn)).collect();
        let start = splice.start.unwrap_or(usize::MAX).min(queue.len());
        let end = start.saturating_add(splice.removed_count.unwrap_or_default()).min(queue.len());
        let removed = queue.splice(start..end, inserted.iter().cloned()).collect();
        queue.truncate(MAX_QUEUED);
        (removed, inserted)
    }
}

/// As the adapter describes a message.
#[allow(clippy::needless_update, reason = "a message may gain fields that a log does not have")]
pub(in crate::replay) fn describe(message: &log::Message, next_turn: bool) -> Message {
    let source = &message.source;
    Message {
        id: message.id.to_name(),
        source: source.plugin.as_ref().filter(|_| &*source.kind == "plugin").unwrap_or(&source.kind).to_name(),
        next_turn,
        sender: source.sender_session_id.as_ref().map(|id| id.to_name()),
        summary: source.summary.as_ref().map(|summary| summary.to_name()),
        ..Message::default()
    }
}
