//! One agent at one moment, as a rule sees it.

use std::ops::Deref;

use super::event_context::{EventContext, Guarantee};
use super::open_calls::OpenCall;
use super::state::AgentState;
use super::wakes::Cap;
use crate::config::Mode;
use crate::dialect::Kind;
use crate::locale::Locale;
use crate::protocol::{Ability, Job, Message, Origin, ProgramLimits, SessionKind};
use crate::sentence::Sentence;
use crate::text::excerpt;

/// What both host generations allow one wait or one command, unless they say otherwise.
const HOST_MAX_MS: u64 = 600_000;

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    context: &'a EventContext<'a>,
    pub state: &'a AgentState,
    pub cap: Cap,
    /// The language of whoever reads what is said now.
    pub locale: Locale,
}

impl<'a> Deref for View<'a> {
    type Target = EventContext<'a>;

    fn deref(&self) -> &Self::Target {
        self.context
    }
}

impl<'a> View<'a> {
    pub(crate) fn new(context: &'a EventContext<'a>, state: &'a AgentState) -> Self {
        // Where the guard does not lift the host's cap, the one that will be reached first applies.
        let is_ours = || context.counts_on(Guarantee::Wakes) || state.wakes.reaches_our_cap_first(context);
        let cap = if state.mode != Mode::Off && is_ours() { Cap::Ours } else { Cap::Hosts };
        Self { context, state, cap, locale: context.config.locale }
    }

    /// A sentence for the person, in their language.
    pub(crate) fn say(&self, sentence: Sentence, values: &[(&str, &str)]) -> String {
        sentence.say(self.locale, values)
    }

    /// Whether the host can wake the agent at a time that the guard chooses.
    pub(crate) fn can_check_in(&self) -> bool {
        self.can(Ability::Alarm) && self.can(Ability::FollowUp)
    }

    pub(crate) fn running_job(&self, id: &str) -> Option<&Job> {
        self.jobs().iter().find(|job| job.id == id && job.is_running())
    }

    pub(crate) fn longest_wait_ms(&self) -> u64 {
        self.session().and_then(|session| session.host_max_wait_ms).unwrap_or(HOST_MAX_MS)
    }

    pub(crate) fn longest_command_ms(&self) -> u64 {
        self.session().and_then(|session| session.host_max_command_ms).unwrap_or(HOST_MAX_MS)
    }

    /// How long the host would let a wait with this `timeout_ms` last.
    pub(crate) fn unguarded_wait_ms(&self, timeout_ms: Option<u64>) -> u64 {
        let host_default = || self.session()?.host_default_wait_ms;
        timeout_ms.or_else(host_default).unwrap_or(self.config.default_wait_ms).min(self.longest_wait_ms())
    }

    /// Whether the guard can make a call of its own for this agent, such as a read of a job.
    pub(crate) fn can_make_call(&self, ability: Ability) -> bool {
        self.can(ability) && !self.state.waits.has_failed_own_call
    }

    /// Whether the agent has nothing to do until a message comes: it is idle, or its turn is only being kept open.
    pub(crate) fn is_resting(&self) -> bool {
        self.state.is_idle || self.state.held_since.is_some()
    }

    /// The person's latest message that waits behind this turn, where the model cannot see it.
    pub(crate) fn queued_message(&self) -> Option<&Message> {
        let queued = self.inbox().iter().rfind(|message| message.next_turn && message.origin() == Origin::Person);
        queued.filter(|_| self.is(SessionKind::Interactive))
    }

    /// Whether the model would learn something by making its next request.
    pub(crate) fn has_unread_news(&self) -> bool {
        self.inbox().iter().any(|message| message.origin().is_news() && !message.next_turn)
    }

    /// The latest message in the inbox that tells of the end of a job or a subagent.
    pub(crate) fn unread_notice(&self) -> Option<&Message> {
        self.inbox().iter().rfind(|message| matches!(message.origin(), Origin::Job | Origin::Settlement))
    }

    /// The time since the call was made, less any that a person took to approve something.
    pub(crate) fn ran_ms(&self, open: &OpenCall) -> u64 {
        self.less_approvals(self.since(open.started_at))
    }

    /// The last `ms`, less the time that a person took to approve something.
    pub(crate) fn less_approvals(&self, ms: u64) -> u64 {
        ms.saturating_sub(self.state.approvals.share_of(ms, self.now))
    }

    pub(crate) fn program_of(&self, open: &OpenCall) -> Option<&'a OpenCall> {
        self.state.calls.program(open.program.as_deref())
    }

    pub(crate) fn host_program_limits(&self) -> ProgramLimits {
        self.facts
            .program_limits()
            .unwrap_or(ProgramLimits { deadline_ms: self.config.program_deadline_ms, max_ms: None })
    }

    /// The host's limits, with the deadline that this program's call asked for.
    pub(crate) fn program_limits(&self, program: &OpenCall) -> ProgramLimits {
        let host = self.host_program_limits();
        let asked = if let Kind::Program { timeout_ms, .. } = program.call.kind { timeout_ms } else { None };
        let own = asked.zip(host.max_ms).map(|(own, max)| own.min(max));
        ProgramLimits { deadline_ms: own.unwrap_or(host.deadline_ms), ..host }
    }

    /// The part of an earlier result that may be quoted to the model. Another plugin may have redacted or blocked
    /// it after the guard saw it, so the host is asked what the model was really shown. If the host cannot tell,
    /// this is `reported`, the guard's own excerpt.
    pub(crate) fn quote(&self, call: &str, reported: &str) -> String {
        self.facts.shown(self.agent, call).map_or_else(|| reported.to_owned(), |shown| excerpt(&shown))
    }
}
