//! Works out whether the live plugin was acting, at each moment of a log.
//!
//! The plugin logs no event of its own, so this goes by evidence, and the latest piece decides:
//!
//! - the guard's section appears in the system prompt, or disappears from it;
//! - the person types `/wait-guard on`, `observe` or `off`;
//! - a result or a message holds something that the guard wrote;
//! - outside the log, the person uses the strip's mode switch, or the parent of a subagent has any such evidence.

use std::collections::VecDeque;

use crate::config::{Config, Mode};
use crate::memory::push_bounded;

/// Every release's section of the system prompt has one of these sentences, unless `policyText` replaces it.
const SECTION_SENTENCES: [&str; 3] = [
    "with wait: true and a timeout_ms of the longest that the job should take",
    "Give your final answer only after every subagent you started has settled.",
    "That is a pause and not your final answer",
];
/// Far more often than anyone switches the mode of one session.
const MAX_CHANGES: usize = 1024;

/// Ordered so that the stronger claim is the greater: a turn counts as guarded if any of its requests was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Presence {
    #[default]
    Unknown,
    /// The plugin was not installed, was switched off, or only observed.
    Off,
    On,
}

impl From<Mode> for Presence {
    fn from(mode: Mode) -> Self {
        if mode == Mode::On { Self::On } else { Self::Off }
    }
}

/// A time in epoch milliseconds, and the guard's presence from then on.
pub(crate) type PresenceChange = (u64, Presence);

#[derive(Default)]
pub(super) struct Evidence {
    pub presence: Presence,
    /// What the latest system prompt showed. Host 0.2 does not log an unchanged prompt again after a restart.
    in_prompt: Presence,
    /// The evidence from outside the log whose time has not come yet, oldest first.
    outside: VecDeque<PresenceChange>,
    latest_outside: Presence,
    time: u64,
    changes: VecDeque<PresenceChange>,
}

impl Evidence {
    pub(super) fn new(mut outside: Vec<PresenceChange>) -> Self {
        outside.sort_by_key(|(time, _)| *time);
        Self { outside: outside.into(), ..Self::default() }
    }

    pub(super) fn advance_to(&mut self, time: u64) {
        while let Some((at, presence)) = self.outside.pop_front_if(|(at, _)| *at <= time) {
            (self.time, self.latest_outside) = (at, presence);
            self.set(presence);
        }
        self.time = time;
    }

    pub(super) fn set(&mut self, presence: Presence) {
        if std::mem::replace(&mut self.presence, presence) != presence && presence != Presence::Unknown {
            push_bounded(&mut self.changes, (self.time, presence), MAX_CHANGES);
        }
    }

    /// A prompt without the section is evidence only if the guard would have put one there. It gives none to an
    /// agent without job tools, and older releases gave none to some subagents.
    pub(super) fn system_prompt(&mut self, prompt: &str, is_subagent: bool, config: &Config) {
        let own_text = config.policy_text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let has_section = SECTION_SENTENCES.into_iter().chain(own_text).any(|sentence| prompt.contains(sentence));
        let would_have_section = config.policy_section && !is_subagent && prompt.contains("job_output");
        let shown = match () {
            _ if has_section => Presence::On,
            _ if would_have_section || self.in_prompt != Presence::Unknown => Presence::Off,
            _ => Presence::Unknown,
        };
        if std::mem::replace(&mut self.in_prompt, shown) != shown {
            self.set(shown);
        }
    }

    /// The plugin may have been removed while the host was down, so what it did earlier proves nothing any more.
    pub(super) fn host_restarted(&mut self) {
        self.set(if self.in_prompt == Presence::Unknown { self.latest_outside } else { self.in_prompt });
    }

    /// All the changes, for the session's subagents, which may work on after its own last record.
    pub(super) fn into_changes(self) -> Vec<PresenceChange> {
        self.changes.into_iter().chain(self.outside).collect()
    }
}
