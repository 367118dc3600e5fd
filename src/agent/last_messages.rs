//! Notices a message from another agent that only repeats that agent's last one.
//!
//! A message normally resets the counts of repeated calls, because anything may have changed. If a repeated message
//! did so too, a parent and a subagent that trade "Continue." and "Continuing now." would never reach a limit.

use crate::classify::text::hash;
use crate::memory::{BoundedMap, MAX_JOBS};
use crate::protocol::{Message, Origin};

/// The adapter cuts a message's text to this length before it sends it to the core.
pub(crate) const MESSAGE_CHARS: usize = 2048;

#[derive(Debug, Default)]
pub(crate) struct LastMessages {
    /// A hash of the last text from each sender.
    texts: BoundedMap<u64, MAX_JOBS, u64>,
    /// How many repeats have entered the inbox since the last new message, and have not reached the model yet.
    undelivered_repeats: u32,
}

impl LastMessages {
    /// Takes note of a message that enters the inbox, and says whether it is news.
    pub(crate) fn inserted(&mut self, message: &Message) -> bool {
        // Two messages that were cut short may differ further on.
        let is_whole = (1..MESSAGE_CHARS).contains(&message.text.encode_utf16().count());
        let (sender, text) = (hash((&message.source, &message.sender)), hash(&message.text));
        let is_repeat = is_from_agent(message.origin()) && self.texts.put(sender, text) == Some(text) && is_whole;
        if message.origin().is_news() {
            self.undelivered_repeats = if is_repeat { self.undelivered_repeats.saturating_add(1) } else { 0 };
        }
        message.origin().is_news() && !is_repeat
    }

    /// Takes note of a message that reaches the model, and says whether it is one of those repeats.
    pub(crate) fn delivered_repeat(&mut self, origin: Origin) -> bool {
        let is_repeat = is_from_agent(origin) && self.undelivered_repeats > 0;
        self.undelivered_repeats -= u32::from(is_repeat);
        is_repeat
    }
}

fn is_from_agent(origin: Origin) -> bool {
    matches!(origin, Origin::Agent | Origin::Settlement)
}
