//! What kind of session a log is from.
//!
//! Only a subagent's header says so. A headless run is known by four kind_evidence together: the form of id that
//! its runner makes, no agent preset, the stock persona, and one prompt that no web client sent.

use crate::protocol::SessionKind;
use crate::replay::log::{Header, Message};

/// How the system prompt of the host's own profiles begins.
const STOCK_PERSONA: &str = "You are a coding agent powered by";
const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

#[derive(Default)]
pub(in crate::replay) struct KindEvidence {
    is_subagent: bool,
    may_be_headless: bool,
    has_prompt: bool,
    has_stock_persona: bool,
}

impl KindEvidence {
    pub(super) fn new(header: &Header) -> Self {
        let has_runners_id =
            header.id.strip_prefix("session-").is_some_and(|id| id.split('-').map(str::len).eq(UUID_GROUPS));
        Self {
            is_subagent: header.is_subagent(),
            may_be_headless: has_runners_id && header.agent_preset.is_none() && header.parent_session.is_none(),
            ..Self::default()
        }
    }

    pub(super) fn note_prompt(&mut self, prompt: &Message) {
        self.may_be_headless &= !self.has_prompt && prompt.source.rpc_id.is_none();
        self.has_prompt = true;
    }

    pub(in crate::replay) fn note_system_prompt(&mut self, prompt: &str) {
        self.has_stock_persona |= prompt.contains(STOCK_PERSONA);
    }

    pub(super) fn kind(&self) -> SessionKind {
        if self.is_subagent {
            SessionKind::Subagent
        } else if self.may_be_headless && self.has_stock_persona {
            SessionKind::Headless
        } else {
            SessionKind::Interactive
        }
    }
}
