//! Tells an agent in its system prompt how to wait.
//!
//! A wait with an honest timeout is all that the guard needs from a model. This section depends on nothing that
//! changes within a session, so the provider's prompt cache stays valid.

use super::contract::{Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{Guarantee, View};
use crate::config::Config;
use crate::protocol::{Action, Event};
use crate::sentence::sentence;

pub(super) const RULE: RuleKind = RuleKind {
    name: "prompt",
    title: sentence("the section of the system prompt on how to wait", "系统提示中关于如何等待的说明"),
    is_on: |config| config.policy_section,
    guarantees: None,
    new: || Box::new(Prompt),
};

const SUBAGENTS: &str = "Give your final answer only after every subagent you started has settled. \
    To wait for them, end your turn: it is held open and resumes when a result arrives. Do not poll or sleep.";

const JOBS: &str = "To wait for a background job, call job_output with wait: true and a timeout_ms of the longest \
    that the job should take.";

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
        let about_jobs = view.has_job_tools().then(|| JOBS.to_owned());
        let about_subagents = (can_delegate && view.counts_on(Guarantee::Holds)).then(|| SUBAGENTS.to_owned());
        let text = about_jobs.into_iter().chain(about_subagents).reduce(|first, second| format!("{first}\n{second}"));
        let text = text.map(|built_in| view.config.policy_text.clone().unwrap_or(built_in));
        out.extend(text.map(|text| Proposal::Act(Action::Section { text })));
    }
}

#[test]
fn the_texts_are_current() {
    let texts = [
        ("In every request, for an agent that has job tools", JOBS.to_owned()),
        ("In every request, for an agent that can delegate", SUBAGENTS.to_owned()),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
