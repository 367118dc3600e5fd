//! Tells an agent in its system prompt how to wait, so that it need not be refused first.
//!
//! The host's own prompt says to collect every job before answering, and a good model then blocks. This
//! section depends on nothing that changes within a session, so the provider's prompt cache stays valid.

use super::contract::{Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{Backing, View};
use crate::config::Config;
use crate::protocol::{Action, Event};
use crate::sentence::sentence;

pub(super) const RULE: RuleKind = RuleKind {
    name: "prompt",
    title: sentence("the section of the system prompt on how to wait", "系统提示中关于如何等待的说明"),
    is_on: |config| config.policy_section,
    backs: None,
    new: || Box::new(Prompt),
};

const SUBAGENTS: &str = "Give your final answer only after every subagent you started has settled. \
    To wait for them, end your turn: it is held open and resumes when a result arrives. Do not poll or sleep.";

fn jobs(with_output: bool) -> String {
    format!(
        "When you have nothing to do but wait for a background job, end your turn instead of blocking on it: \
         you will be woken{} when it finishes. That is a pause and not your final answer, so just say what you wait for.",
        if with_output { " with its output" } else { "" }
    )
}

/// The part of the section that is the same for every agent that gets it.
pub(crate) fn policy(config: &Config) -> Option<String> {
    config.policy_section.then(|| config.policy_text.as_deref().unwrap_or(SUBAGENTS).to_owned())
}

#[derive(Debug)]
struct Prompt;

impl Rule for Prompt {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        let RuleEvent::Host(Event::Prompt {}) = event else { return };
        let can_delegate = view.session().is_none_or(|session| !session.cannot_delegate);
        let about_jobs = view.always_wakes().then(|| jobs(view.is_woken_with_output()));
        let about_subagents = (can_delegate && view.counts_on(Backing::Holds)).then(|| SUBAGENTS.to_owned());
        let text = about_jobs.into_iter().chain(about_subagents).reduce(|first, second| format!("{first}\n{second}"));
        let text = text.map(|built_in| view.config.policy_text.clone().unwrap_or(built_in));
        out.extend(text.map(|text| Proposal::Act(Action::Section { text })));
    }
}

#[test]
fn the_texts_are_current() {
    let texts = [
        ("In every request, where a job's notice will wake the agent", jobs(true)),
        ("In every request, for an agent that can delegate", SUBAGENTS.to_owned()),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
