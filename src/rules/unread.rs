//! Puts back the messages that Stop caught between the inbox and the model.
//!
//! ```text
//! bash "./deploy"    the person steers "wrong branch", and presses Stop as the command is moved
//! ```
//!
//! The host takes a message out of the inbox a moment before its request, and loses it if Stop comes in
//! between. On the bare host that message would still be waiting, since it was the guard that ended the call.

use super::contract::{IdleCause, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::View;
use crate::protocol::{Action, Event, Message, Origin};
use crate::sentence::sentence;

pub(super) const RULE: RuleKind = RuleKind {
    name: "unread",
    title: sentence("keeping messages through Stop", "在停止时保留消息"),
    is_on: |_| true,
    guarantees: None,
    new: || Box::<Unread>::default(),
};

#[derive(Debug, Default)]
struct Unread {
    /// The message with which the person started the agent. Stop takes that one back, as on the bare host.
    prompt: Option<String>,
}

impl Rule for Unread {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Host(Event::Inserted { message, idle: true }) if message.origin() == Origin::Person => {
                self.prompt = Some(message.id.clone());
            }
            // A subagent is left out, since it would never settle with a message in its inbox. So is a headless run.
            RuleEvent::Idle(IdleCause::Cancelled) if !view.passes_on_last_message() => {
                let is_kept = |message: &Message| {
                    let is_sent_only_once = message.origin().is_news() || message.origin() == Origin::Guard;
                    is_sent_only_once && self.prompt.as_ref() != Some(&message.id)
                };
                let kept = view.facts.dropped(view.agent).unwrap_or_default().into_iter().filter(is_kept);
                out.extend(kept.map(|message| Proposal::Act(Action::Restore { message: message.id })));
            }
            _ => {}
        }
    }
}
