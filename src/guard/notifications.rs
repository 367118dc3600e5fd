//! What the person has been told about an agent, and whether they read it in the strip.

use serde::{Deserialize, Serialize};

use crate::agent::AgentState;
use crate::decision::Alert;
use crate::locale::Translated;
use crate::memory::BoundedMap;
use crate::protocol::{Event, Origin};

/// The headline about the latest stopped turn, which stays until the agent has something new to do.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LatestStop {
    pub text: Translated,
    pub is_about_subagent: bool,
}

/// This outlasts a reload of the plugin, whereas the journal's totals start again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Notifications {
    pub stop: Option<LatestStop>,
    /// The alerts that have been raised, so that none is raised twice about the same job or subagent.
    pub raised: BoundedMap<Alert>,
    pub strip: StripUse,
}

impl Notifications {
    /// Takes note of the messages that an agent gets, which show where the person is and what is out of date.
    pub(super) fn follow(&mut self, event: &Event, state: &AgentState, now: u64) {
        match event {
            // A subagent's first prompt only looks as if a person had written it.
            Event::Inserted { message, .. } if state.parent.is_none() && message.origin() == Origin::Person => {
                let is_visible = self.strip.last_drawn_at.is_some_and(|at| now.saturating_sub(at) <= STRIP_GONE_MS);
                self.strip.person_wrote_elsewhere |= !is_visible;
            }
            Event::Delivered { source } => {
                let origin = Origin::of(source);
                let is_new_task = matches!(origin, Origin::Person | Origin::Goal);
                // The parent hears at once that a stopped subagent has ended, so that message must not clear the headline.
                self.stop.take_if(|stop| is_new_task || (origin.is_news() && !stop.is_about_subagent));
                if origin == Origin::Person {
                    // A job's id is never used again, but a subagent's name may now stand for new work.
                    self.raised.retain(|_, alert| *alert == Alert::JobStalled);
                }
            }
            _ => {}
        }
    }
}

/// A visible strip asks once a second. One that has been silent for this long is not in front of the person.
const STRIP_GONE_MS: u64 = 3000;

/// Whether the person follows a session in the strip, or from a client that has none and so needs notes.
///
/// A hidden page does not ask for the strip, and neither does one that has another session open. The strip will
/// still tell the person when they come back, so it counts as used until they write from somewhere else.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct StripUse {
    last_drawn_at: Option<u64>,
    person_wrote_elsewhere: bool,
}

impl StripUse {
    pub(super) fn note_drawn(&mut self, now: u64) {
        *self = Self { last_drawn_at: Some(now), person_wrote_elsewhere: false };
    }

    pub(super) fn is_used(&self, host_has_strip: bool) -> bool {
        (host_has_strip || self.last_drawn_at.is_some()) && !self.person_wrote_elsewhere
    }
}
