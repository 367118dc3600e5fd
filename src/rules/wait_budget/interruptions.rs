//! Which messages end a wait. The person's does at once. Other news ends only the time that the guard added.

use crate::agent::View;
use crate::memory::Latest;
use crate::protocol::{Message, Origin};

const MAX_REMEMBERED_MESSAGES: usize = 16;

#[derive(Debug)]
struct OpenWait {
    /// When it would have ended, had it not been lengthened.
    asked_until: u64,
    is_lengthened: bool,
}

#[derive(Debug, Default)]
pub(super) struct Interruptions {
    /// Messages that have ended a wait. Each ends one only, or a queued one would end them all.
    used: Latest<(), MAX_REMEMBERED_MESSAGES>,
    waits: Latest<OpenWait>,
    has_news: bool,
    /// The person has ended the waits that are open.
    has_person_written: bool,
}

impl Interruptions {
    /// Says whether the agent's waits are to end now.
    pub(super) fn hear(&mut self, message: &Message, view: &View) -> bool {
        if message.origin() == Origin::Person
            && (!self.waits.is_empty() || view.state.calls.iter().any(|open| open.call.can_be_ended()))
        {
            self.used.put(&message.id, ());
            self.has_person_written = true;
            return true;
        }
        self.has_news |= is_unread_news(message) && self.waits.values().any(|wait| wait.is_lengthened);
        self.are_due(view.now)
    }

    pub(super) fn due_at(&self) -> Option<u64> {
        self.has_news.then(|| self.waits.values().map(|wait| wait.asked_until).max())?
    }

    /// True once.
    pub(super) fn are_due(&mut self, now: u64) -> bool {
        self.due_at().is_some_and(|at| at <= now) && std::mem::take(&mut self.has_news)
    }

    /// Whether the person wrote before this wait began, and no wait has ended for it yet.
    pub(super) fn use_pending(&mut self, view: &View) -> bool {
        let messages = view.inbox().iter().filter(|message| message.origin() == Origin::Person);
        messages.take(MAX_REMEMBERED_MESSAGES).filter(|message| self.used.put(&message.id, ()).is_none()).count() > 0
    }

    pub(super) fn wait_begins(&mut self, call: &str, asked_until: u64, is_lengthened: bool) {
        self.has_person_written = false;
        self.waits.put(call, OpenWait { asked_until, is_lengthened });
    }

    /// Says whether the person's message ended it.
    pub(super) fn wait_ends(&mut self, call: &str) -> bool {
        let was_open = self.waits.shift_remove(call).is_some();
        self.has_news &= self.waits.values().any(|wait| wait.is_lengthened);
        was_open && self.has_person_written
    }

    pub(super) fn clear(&mut self) {
        self.waits.clear();
        self.has_news = false;
    }
}

/// Whether the model would learn something by making its next request.
pub(super) fn has_unread_news(view: &View) -> bool {
    view.inbox().iter().any(is_unread_news)
}

fn is_unread_news(message: &Message) -> bool {
    message.origin().is_news() && !message.next_turn
}
