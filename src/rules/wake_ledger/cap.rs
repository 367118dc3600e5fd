//! Keeps a job's notice for the person's next message, once jobs have woken the agent `maxConsecutiveWakes` times.
//!
//! The limit is the person's own, so it holds whether or not the wake ledger is switched on.

use super::{subject, texts};
use crate::agent::{View, is_job_wake};
use crate::decision::Measure;
use crate::protocol::{Action, Event, Message, Origin, SessionKind};
use crate::rules::contract::{Proposal, Rule, RuleEvent, RuleKind};

/// Users know this rule as a part of the wake ledger, so it has that rule's name in JSON.
pub(in crate::rules) const RULE: RuleKind =
    RuleKind { name: "wake-ledger", title: texts::TITLE, is_on: |_| true, guarantees: None, new: || Box::new(WakeCap) };

#[derive(Debug)]
struct WakeCap;

impl Rule for WakeCap {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        let RuleEvent::Host(Event::TurnOpening { messages }) = *event else { return };
        let Some(opener) = messages.last().filter(|opener| opener.origin() == Origin::Job) else { return };
        if is_job_wake(messages.iter().map(Message::origin)) && is_reached(view) {
            out.push(Proposal::Act(Action::Park));
            out.extend(announce(opener, view));
        }
    }
}

/// Whether the agent has used up its wakes. A subagent never has, because no person writes to it, and so a notice that
/// was kept for their next message would stay for ever.
pub(super) fn is_reached(view: &View) -> bool {
    view.state.wakes.is_spent(view.config)
        && view.session().is_some_and(|session| session.kind != SessionKind::Subagent)
}

/// Records that this notice waits for the person's next message, and tells them so.
pub(super) fn announce(notice: &Message, view: &View) -> [Proposal; 2] {
    let (subject, cap) = (subject(notice), view.config.max_consecutive_wakes.unwrap_or_default().to_string());
    let text = view.say(texts::PARKED, &[("notice", &subject), ("cap", &cap)]);
    [
        Proposal::Record(Measure::Park, texts::CAP_SPENT, subject),
        Proposal::Act(Action::Show { agent: view.agent.to_owned(), text }),
    ]
}
