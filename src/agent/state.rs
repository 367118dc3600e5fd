//! What the guard remembers of one agent, and how each event changes it.

use serde_json::Value;

use super::activity::Activity;
use super::approvals::Approvals;
use super::asked_pause::AskedPause;
use super::history::{History, Outcome};
use super::open_calls::{OpenCall, OpenCalls};
use super::pace::Paces;
use super::surroundings::Surroundings;
use super::wakes::{Wakes, is_job_wake};
use crate::classify::Effect;
use crate::config::Mode;
use crate::dialect::{Kind, ToolCall, results};
use crate::protocol::{Call, CallResult, Message, Origin, Seen};

/// The most of a result that crosses into the core. A longer one is not compared, and counts as new.
pub(crate) const COMPARED_CHARS: usize = 256 * 1024;
/// How long a host lets a command block by default.
const COMMAND_TIMEOUT_MS: u64 = 60_000;

#[derive(Debug, Default)]
pub(crate) struct AgentState {
    pub mode: Mode,
    pub parent: Option<String>,
    pub calls: OpenCalls,
    pub history: History,
    pub approvals: Approvals,
    pub pause: AskedPause,
    pub wakes: Wakes,
    /// Set while the host is keeping its turn open.
    pub held_since: Option<u64>,
    pub activity: Activity,
    /// When it last began or ended a call, or was given a message.
    pub active_at: u64,
    /// It has gone idle, and no round of a goal has taken up the same task since.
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
        Self { mode, parent: seen.parent.clone(), wakes: Wakes::resumed(&seen.past_openings), ..Self::default() }
    }

    /// Catches up with what has changed without an event.
    pub(crate) fn refresh(&mut self, around: &Surroundings) {
        self.wakes.count_if_self_excited(|| around.jobs());
    }

    /// Gathers what the rules need to judge a call.
    pub(crate) fn call_made(&mut self, made: Call, around: &Surroundings) -> OpenCall {
        let arguments: Value = made.arguments.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        let call = ToolCall::read(&made.tool, &arguments, around.config);
        self.calls_made += 1;
        let program_step = self.calls.program_mut(made.program.as_deref()).map(|program| {
            program.made_calls = true;
            program.step
        });
        let program = self.calls.program(made.program.as_deref());
        let has_siblings = program.map_or(made.has_siblings == Some(true), |program| program.has_siblings);
        let job = match &call.kind {
            Kind::JobWait { job, .. } | Kind::JobRead { job } => around.facts.job(around.agent, job),
            _ => None,
        };
        if program_step.is_none() {
            self.activity.uses_programs = call.is_program();
        }
        OpenCall {
            id: made.id,
            program: made.program.filter(|_| program_step.is_some()),
            step: program_step.or(made.step).unwrap_or(self.calls_made),
            has_siblings,
            started_at: around.now,
            pace: self.paces.of(&call),
            is_asked_pause: self.pause.covers(call.sleep_ms(), around.now),
            key: self.history.key_of(&call),
            outcome: Outcome::default(),
            call,
            job,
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
        }
        if let Some(program) = self.calls.program_mut(open.program.as_deref()) {
            program.has_objection = true;
            program.has_denial |= is_denied;
        }
    }

    pub(crate) fn call_runs(&mut self, open: OpenCall) {
        if open.is_asked_pause && matches!(open.call.effect, Effect::NoOp { .. }) {
            self.pause.slept_ms = self.pause.slept_ms.saturating_add(open.call.sleep_ms());
        }
        self.activity.call_made(&open, true);
        self.history.call_runs(&open.call, open.key);
        self.calls.open(open);
    }

    pub(crate) fn call_ended(&mut self, open: &mut OpenCall, result: &CallResult, now: u64) {
        if !open.made_calls {
            open.outcome = self.history.record(&open.call, open.key, result);
        }
        self.activity.call_ended(open, &result.text);
        let has_succeeded = !result.is_error && !results::has_failed(&result.text);
        self.round.ran_command |= has_succeeded && open.call.is_work() && matches!(open.call.kind, Kind::Command(_));
        let elapsed_ms = now.saturating_sub(open.started_at);
        self.paces.call_ended(open, elapsed_ms.saturating_sub(self.approvals.share_of(elapsed_ms, now)));
        // Only something outside the host can ask for a pause.
        let is_hosts_own = open.call.is_program() || open.call.is_wait() || open.call.kind.job().is_some();
        if !is_hosts_own && !matches!(open.call.effect, Effect::NoOp { .. }) {
            self.pause.read(&result.text, now);
        }
    }

    pub(crate) fn call_moved(&mut self, job: &str, around: &Surroundings) {
        let blocks_until = |open: &OpenCall| match &open.call.kind {
            Kind::Command(command) => open.started_at.saturating_add(command.timeout_ms.unwrap_or(COMMAND_TIMEOUT_MS)),
            _ => u64::MAX,
        };
        let is_for_person = around.inbox().iter().any(|message| message.origin() == Origin::Person);
        if let Some(until) = self.calls.iter().map(blocks_until).min().filter(|_| is_for_person) {
            self.activity.moved_for_person = Some((job.to_owned(), until));
        }
    }

    pub(crate) fn message_inserted(&mut self, message: &Message, is_idle: bool) {
        if message.origin() == Origin::Job && is_idle && message.next_turn {
            self.wakes.in_a_row = self.wakes.in_a_row.saturating_add(1);
        }
    }

    pub(crate) fn message_claimed(&mut self, origin: Origin) {
        if origin == Origin::Person {
            self.wakes = Wakes::default();
        }
    }

    pub(crate) fn message_delivered(&mut self, origin: Origin) {
        // The host refills its own cap at this point.
        if origin == Origin::Person {
            self.wakes.in_a_row = 0;
        }
        if origin == Origin::Goal {
            // Loops are counted across rounds, but a round that did work is like a task that is finished.
            let last = std::mem::take(&mut self.round);
            self.is_between_tasks = last.ran_command && !last.has_objection;
            self.activity.turn_to_waiting();
        }
    }

    pub(crate) fn turn_opened(&mut self, messages: &[Message], around: &Surroundings) {
        let is_wake = messages.last().is_some_and(|opener| opener.origin() == Origin::Job)
            && is_job_wake(messages.iter().map(Message::origin))
            && !self.wakes.is_spent(around.config);
        self.wakes.turn_opened(is_wake.then(|| around.jobs()), around.config);
    }

    pub(crate) fn went_idle(&mut self) {
        self.calls = OpenCalls::default();
        self.approvals.clear();
        self.activity.turn_to_waiting();
        self.is_between_tasks = true;
    }
}
