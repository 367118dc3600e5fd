//! What the guard remembers of one agent, and how each event changes it.

use serde_json::Value;

use super::activity::Activity;
use super::approvals::Approvals;
use super::event_context::EventContext;
use super::history::{History, Outcome};
use super::last_messages::LastMessages;
use super::open_calls::{OpenCall, OpenCalls};
use super::pace::Paces;
use super::retry_delay::RetryDelay;
use super::waits::Waits;
use super::wakes::{WakeCount, is_job_wake};
use crate::classify::Effect;
use crate::config::Mode;
use crate::dialect::{Kind, ToolCall, results};
use crate::protocol::{Call, CallResult, Message, Origin, Seen};

/// The adapter cuts a result to this length before it sends it to the core. A result that was cut is not compared with
/// earlier ones, and counts as new.
pub(crate) const COMPARED_CHARS: usize = 256 * 1024;
/// The host reports a job's age slightly later than the time of the event. On a busy machine the gap can be this large.
const CLOCK_SLACK_MS: u64 = 2000;

#[derive(Debug, Default)]
pub(crate) struct AgentState {
    pub mode: Mode,
    pub parent: Option<String>,
    pub calls: OpenCalls,
    pub history: History,
    pub last_messages: LastMessages,
    pub approvals: Approvals,
    pub retry_delay: RetryDelay,
    pub wakes: WakeCount,
    pub waits: Waits,
    /// It has no turn open.
    pub is_idle: bool,
    /// Set while the host is keeping its turn open.
    pub held_since: Option<u64>,
    pub activity: Activity,
    /// When it last began or ended a call, or was given a message.
    pub active_at: u64,
    /// Its last task is over, so its next call starts the counts of loops again. A goal's next round goes on with
    /// the same task.
    pub is_between_tasks: bool,
    pub round: Round,
    calls_made: u64,
    paces: Paces,
}

/// What has happened since a goal last started a round.
#[derive(Debug, Default)]
pub(crate) struct Round {
    /// A command that is not known to only read has succeeded. It may have done work that its output does not show.
    pub ran_command: bool,
    has_objection: bool,
}

impl AgentState {
    pub(crate) fn new(mode: Mode, seen: &Seen) -> Self {
        Self { mode, parent: seen.parent.clone(), wakes: WakeCount::resumed(&seen.past_openings), ..Self::default() }
    }

    /// Starting a job raises no event of its own, so each event checks whether the latest wake has led to one.
    pub(crate) fn refresh(&mut self, context: &EventContext) {
        self.wakes.count_if_self_excited(|| context.jobs());
    }

    /// Gathers what the rules need to judge a call.
    pub(crate) fn call_made(&mut self, made: Call, context: &EventContext) -> OpenCall {
        let arguments: Value = made.arguments.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        let call = ToolCall::read(&made.tool, &arguments, context.config);
        self.calls_made += 1;
        let program_step = self.calls.program_mut(made.program.as_deref()).map(|program| {
            program.made_calls = true;
            program.step
        });
        let program = self.calls.program(made.program.as_deref());
        let has_siblings = program.map_or(made.has_siblings == Some(true), |program| program.has_siblings);
        let job = match &call.kind {
            Kind::JobWait { job, .. } | Kind::JobRead { job } => context.facts.job(context.agent, job),
            _ => None,
        };
        if program_step.is_none() {
            self.activity.uses_programs = call.is_program();
        }
        let step = program_step.or(made.step).unwrap_or(self.calls_made);
        (self.is_idle, self.waits.paused_turn) = (false, None);
        self.waits.held_calls.retain(|_, held| held.step == step);
        OpenCall {
            id: made.id,
            program: made.program.filter(|_| program_step.is_some()),
            step,
            has_siblings,
            started_at: context.now,
            pace: self.paces.of(&call),
            is_retry_delay: self.retry_delay.covers(call.sleep_ms(), context.now),
            key: self.history.key_of(&call),
            outcome: Outcome::default(),
            call,
            job,
            moved_to: None,
            was_objected_to: false,
            made_calls: false,
            has_objection: false,
            has_denial: false,
        }
    }

    pub(crate) fn call_objected_to(&mut self, open: &mut OpenCall, is_denied: bool) {
        open.was_objected_to = true;
        self.round.has_objection = true;
        if is_denied {
            self.activity.call_made(open, false);
            // The model has asked for this job's output, and must get it with the notice instead.
            open.job.iter().for_each(|job| self.waits.job_mut(&job.id).output.is_wanted = true);
            // A refused look or no-op shows that the agent has nothing to do but wait.
            if !open.call.is_work() {
                self.activity.turn_to_waiting();
            }
        }
        if let Some(program) = self.calls.program_mut(open.program.as_deref()) {
            program.has_objection = true;
            program.has_denial |= is_denied;
        }
    }

    pub(crate) fn call_runs(&mut self, open: OpenCall) {
        if open.is_retry_delay && matches!(open.call.effect, Effect::NoOp { .. }) {
            self.retry_delay.slept_ms = self.retry_delay.slept_ms.saturating_add(open.call.sleep_ms());
        }
        if open.call.is_work() && !matches!(open.call.kind, Kind::Bookkeeping) {
            self.waits.forget_last_waits();
        }
        self.activity.call_made(&open, true);
        self.history.call_runs(&open.call, open.key);
        self.calls.open(open);
    }

    pub(crate) fn call_ended(&mut self, open: &mut OpenCall, result: &CallResult, context: &EventContext) {
        let now = context.now;
        open.moved_to = moved_to(open, result, context);
        self.waits.call_ended(open, open.call.is_wait() && results::is_settled(&result.text), now);
        if !open.made_calls {
            open.outcome = self.history.record(&open.call, open.key, result);
        }
        self.activity.call_ended(open, &result.text);
        let has_succeeded = !result.is_error && !results::has_failed(&result.text);
        self.round.ran_command |= has_succeeded && open.call.is_work() && matches!(open.call.kind, Kind::Command(_));
        let elapsed_ms = now.saturating_sub(open.started_at);
        self.paces.call_ended(open, elapsed_ms.saturating_sub(self.approvals.share_of(elapsed_ms, now)));
        // Only a server can ask the agent to retry later. The host's own tools may merely quote such words.
        let is_hosts_own = open.call.is_program() || open.call.is_wait() || open.call.kind.job().is_some();
        if !is_hosts_own && !matches!(open.call.effect, Effect::NoOp { .. }) {
            self.retry_delay.read(&result.text, now);
        }
    }

    /// No one is to be woken for a job that has ended, since its notice does that. A job that another plugin kills or
    /// waits on sends no notice, so a paused turn keeps its deadline until one has come.
    pub(crate) fn cancel_timers_of_ended_jobs(&mut self, context: &EventContext) {
        let is_running = |id: &str| context.jobs().iter().any(|job| job.id == id && job.is_running());
        let paused = self.waits.paused_turn.as_ref().filter(|paused| !paused.has_notice);
        let may_be_dropped = |id: &str| !is_running(id) && paused.is_none_or(|paused| paused.job != id);
        let ended = self.waits.jobs.iter_mut().filter(|(id, job)| job.has_timer() && may_be_dropped(id));
        ended.for_each(|(_, job)| job.cancel_timers());
    }

    pub(crate) fn message_inserted(&mut self, message: &Message, is_idle: bool, context: &EventContext) {
        match message.origin() {
            Origin::Job => {
                self.waits.paused_turn.iter_mut().for_each(|paused| paused.has_notice = true);
                self.cancel_timers_of_ended_jobs(context);
            }
            Origin::Person => self.waits.person_wrote(),
            _ => {}
        }
        if message.origin() == Origin::Job && is_idle && message.next_turn {
            self.wakes.in_a_row = self.wakes.in_a_row.saturating_add(1);
        }
    }

    pub(crate) fn message_claimed(&mut self, origin: Origin) {
        if origin == Origin::Person {
            self.wakes = WakeCount::default();
        }
    }

    pub(crate) fn message_delivered(&mut self, origin: Origin) {
        self.is_idle = false;
        self.activity.is_polling &= matches!(origin, Origin::Plugin);
        // The host refills its own cap at this point.
        if origin == Origin::Person {
            self.wakes.in_a_row = 0;
        }
        if origin == Origin::Goal {
            // The counts of repeated calls carry over from one round of a goal to the next. They start again only after
            // a round that did work and drew no objection.
            let last = std::mem::take(&mut self.round);
            self.is_between_tasks = last.ran_command && !last.has_objection;
            self.activity.turn_to_waiting();
        }
    }

    pub(crate) fn turn_opened(&mut self, messages: &[Message], context: &EventContext) {
        self.waits.resume();
        let is_wake = messages.last().is_some_and(|opener| opener.origin() == Origin::Job)
            && is_job_wake(messages.iter().map(Message::origin))
            && !self.wakes.is_spent(context.config);
        self.wakes.turn_opened(is_wake.then(|| context.jobs()), context.config);
    }

    pub(crate) fn went_idle(&mut self) {
        (self.is_idle, self.calls) = (true, OpenCalls::default());
        self.waits.held_calls.clear();
        self.waits.resume();
        self.approvals.clear();
        self.activity.turn_to_waiting();
        self.is_between_tasks = true;
    }
}

/// The job that this call has become, if it was moved to the background. A command can print the same words as the
/// host does for a move, for example from a log, so the job must exist and be no older than the call.
fn moved_to(open: &OpenCall, result: &CallResult, context: &EventContext) -> Option<String> {
    let can_block = matches!(open.call.kind, Kind::Command(_) | Kind::Delegation { .. });
    let job = context.facts.job(context.agent, results::moved_to_job(&result.text).filter(|_| can_block)?)?;
    (job.age_ms <= context.since(open.started_at).saturating_add(CLOCK_SLACK_MS)).then_some(job.id)
}
