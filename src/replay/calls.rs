//! Follows each tool call in a log from its record to that of its result.

use std::cell::OnceCell;
use std::collections::VecDeque;

use serde_json::Value;

use super::figures::Figures;
use super::forecast::{CallOutcome, Forecast, RecordedCall};
use super::log::{self, ToolResult, clip_name};
use super::tally::Purpose;
use super::timeline::{Activity, CallGroup, Mark, Span};
use super::world::{AGENT, Moment};
use crate::agent::REMEMBERED_CALLS;
use crate::classify::text::hash;
use crate::dialect::{Command, Kind, ToolCall, results};
use crate::memory::push_bounded;
use crate::protocol::{Call, CallResult, Event};
use crate::text::excerpt;

/// Far more than a host runs at once. At the limit, the oldest nested call is dropped.
const MAX_OPEN_CALLS: usize = 256;
/// A turn's number is multiplied by this and combined with a step's, to give each request a number of its own.
const STEPS_PER_TURN: u64 = 1 << 24;
const INPUT_BYTES: usize = 400;

#[derive(Default)]
pub(super) struct Calls {
    open: Vec<OpenCall>,
    /// For each result that the guard still remembers, its sequence number and the number of its call's record.
    past: VecDeque<(u64, u64)>,
    /// How many calls the model made in its latest reply.
    pub in_request: usize,
    /// The input hash of the latest call that the guard refused. Making that call again counts as a repeat, even
    /// after a message has cleared the guard's history.
    last_refused: u64,
}

#[derive(Default)]
struct OpenCall {
    id: String,
    /// For a nested call, the id of its program.
    program_id: Option<String>,
    tool: String,
    arguments: Value,
    classified: OnceCell<ToolCall>,
    began: Moment,
    kind: Kind,
    /// The start of its command, program or arguments.
    input: String,
    /// A hash of the tool and the whole of that input.
    input_hash: u64,
    /// The job that it waits on or looks at, and whether that was still running when the call began.
    job: Option<(String, bool)>,
    purpose: Purpose,
    /// The event for the guard, until it has been sent. For some calls that happens only when the result is known.
    unsent: Option<Call>,
    /// The live plugin refused one of its nested calls, so its result is not the program's own.
    has_nested_refusal: bool,
    outcome: CallOutcome,
    /// What the log shows the live plugin doing to it.
    mark: Option<Mark>,
    waited_ms: u64,
}

impl OpenCall {
    /// Providers reuse call ids, so the guard is given the number of the record.
    fn key(&self) -> String {
        self.began.record.to_string()
    }

    fn activity(&self) -> Activity {
        match &self.kind {
            Kind::JobWait { .. } | Kind::MalformedWait | Kind::AgentWait | Kind::TerminalWait { .. } => Activity::Wait,
            Kind::Command(command) if !command.in_background => Activity::Command,
            _ if self.waited_ms > 0 => Activity::Wait,
            _ => Activity::Other,
        }
    }

    fn is_wait(&self) -> bool {
        matches!(self.kind, Kind::JobWait { .. } | Kind::MalformedWait)
    }

    fn starts_work(&self) -> bool {
        matches!(&self.kind, Kind::Delegation { .. } | Kind::Command(Command { in_background: true, .. }))
    }

    fn label(&self) -> String {
        match self.kind.job().map(clip_name) {
            Some(job) if self.is_wait() => format!("wait {job}"),
            Some(job) => format!("{} {job}", self.tool),
            None => self.tool.clone(),
        }
    }

    /// The call as the rules see it. This parses its command, which is slow, so it is done only where it matters,
    /// and then once.
    fn classify(&self, forecast: &Forecast) -> &ToolCall {
        self.classified.get_or_init(|| ToolCall::read(&self.tool, &self.arguments, forecast.host.guard.config()))
    }

    fn is_repeat(&self, forecast: &Forecast) -> bool {
        let key = forecast.host.guard.history(AGENT).and_then(|history| history.key_of(self.classify(forecast)));
        key.is_some_and(|key| key.was_made_before)
    }

    fn has_new_result(&self, result: &CallResult, forecast: &Forecast) -> bool {
        let outcome =
            forecast.host.guard.history(AGENT).and_then(|history| history.preview(self.classify(forecast), result));
        outcome.is_none_or(|outcome| outcome.is_first_ever)
    }

    /// Whether it keeps a round of a goal from being idle: it has changed something, or has shown something new.
    fn is_progress(&self, result: &CallResult, forecast: &Forecast) -> bool {
        let call = self.classify(forecast);
        let has_had_effect = call.command().is_some() && call.is_work() && !call.has_failed(result);
        !matches!(self.kind, Kind::Bookkeeping) && (has_had_effect || self.has_new_result(result, forecast))
    }
}

impl Calls {
    pub(super) fn began(&mut self, logged: &log::Call, forecast: &mut Forecast) {
        let (world, program_id) = (&forecast.host.world, logged.root_call_id.as_ref().map(|id| id.to_name()));
        let (id, tool, raw_arguments) = (logged.call_id.to_name(), logged.name.to_name(), logged.arguments());
        let json = raw_arguments.as_ref().map_or("", |json| json.get());
        let arguments = serde_json::from_str(json).unwrap_or_default();
        let kind = Kind::read(&tool, &arguments);
        let mut call = OpenCall { id, program_id, tool, arguments, kind, began: world.now, ..OpenCall::default() };
        let (input, job) = match &call.kind {
            Kind::Command(command) => (&*command.line, None),
            Kind::Program { code, .. } => (&**code, world.jobs.named_in(code)),
            Kind::JobWait { job, .. } | Kind::JobRead { job } => (json, Some(clip_name(job))),
            _ => (json, None),
        };
        call.input = input[..input.floor_char_boundary(INPUT_BYTES)].to_owned();
        call.input_hash = hash((&call.tool, input));
        call.job = job.map(|job| (job.to_owned(), world.jobs.is_running(job)));
        let sleeps = || input.contains("sleep") && call.classify(forecast).sleep_ms() > 0;
        if job.is_some() || matches!(call.kind, Kind::JobList | Kind::AgentWait) || sleeps() {
            call.purpose = Purpose::Wait;
        } else if forecast.skips_repeats() && (call.input_hash == self.last_refused || call.is_repeat(forecast)) {
            call.purpose = Purpose::Repeat;
        }

        // Some calls go to the guard only once their result has been read. A live guard can ask the host whether a job
        // exists, and on some hosts whether it has printed more, but in a log only the result shows that. After a
        // stopped loop, too, only the result shows whether a call is one more failure or new work.
        let asks_about_output = world.jobs.counts_output && !call.is_wait();
        let needs_facts = job.is_some_and(|job| !world.jobs.knows(job) || asks_about_output);
        let may_continue_loop = forecast.has_stopped_a_loop() && !call.starts_work();
        let waits_for_result = (needs_facts || may_continue_loop) && !matches!(call.kind, Kind::Program { .. });
        let program = self.program_of(&call).map(|program| program.key());
        // As in the adapter, the guard gets a nested call only if it got its program.
        if call.program_id.is_none() || program.is_some() {
            let step = logged.turn.zip(logged.step).map(|(turn, step)| turn.wrapping_mul(STEPS_PER_TURN) ^ step);
            let (id, tool, has_siblings) = (call.key(), call.tool.clone(), Some(self.in_request > 1));
            call.unsent = Some(Call { id, tool, arguments: raw_arguments, program, step, has_siblings });
        }
        forecast.tally.add(Figures { tool_calls: call.program_id.is_none().into(), ..Figures::default() });
        if !waits_for_result {
            self.send(&mut call, forecast);
        }
        if self.open.len() == MAX_OPEN_CALLS {
            let oldest = self.open.remove(self.open.iter().position(|call| call.program_id.is_some()).unwrap_or(0));
            self.close(oldest, None, forecast);
        }
        self.open.push(call);
    }

    /// Older logs have no record of a nested call's start.
    pub(super) fn nested_ended(&mut self, logged: &log::Call, result: ToolResult, forecast: &mut Forecast) {
        if !self.open.iter().any(|call| call.id == result.call_id) && logged.root_call_id.is_some() {
            self.began(logged, forecast);
        }
        self.ended(result, forecast);
    }

    pub(super) fn ended(&mut self, logged: ToolResult, forecast: &mut Forecast) {
        let Some(index) = self.open.iter().position(|call| call.id == logged.call_id) else { return };
        let mut call = self.open.remove(index);
        let mut guard_did = logged.interventions(call.has_nested_refusal);
        let was_denied = logged.is_denial() || call.has_nested_refusal;
        call.mark = match () {
            _ if logged.came_after_the_stop() => Some(Mark::AfterStop),
            _ if was_denied => Some(Mark::Refused),
            _ if guard_did.moves > 0 => Some(Mark::Moved),
            _ => (guard_did.pauses > 0).then_some(Mark::Paused),
        };
        if let Some(seq) = logged.seq {
            push_bounded(&mut self.past, (seq, call.began.record), REMEMBERED_CALLS);
        }
        let was_denied_as_loop = was_denied && logged.names_a_loop();
        let result = CallResult { is_error: logged.is_error || logged.is_denial(), ..CallResult::new("", logged.text) };
        // A job or a subagent that the guarded agent would not have started is left out of the simulated host.
        if !result.is_error && (call.outcome == CallOutcome::Made || !call.starts_work()) {
            forecast.host.world.call_ended(&call.tool, &call.kind, call.began, &result.text);
        }
        let has_failed = result.is_error || results::has_failed(&result.text);
        if call.purpose == Purpose::Work && has_failed && forecast.has_stopped_a_loop() {
            call.purpose = Purpose::Repeat;
        }
        let findings_before = forecast.tally.session.findings.len();
        self.send(&mut call, forecast);
        if call.purpose == Purpose::Work && forecast.tally.is_idle_round && !call.is_progress(&result, forecast) {
            call.purpose = Purpose::Repeat;
        }
        let is_unknown_tool = matches!(call.kind, Kind::Other) && !Kind::relays_text(&call.tool);
        let is_in_cut_loop =
            matches!(call.outcome, CallOutcome::RefusedAsLoop | CallOutcome::SkippedAfterStop) && !result.is_error;
        // The guard took this tool's repeats for a loop, yet one gave a new result, so the report suggests exempting
        // it.
        if is_unknown_tool && is_in_cut_loop && call.is_repeat(forecast) && call.has_new_result(&result, forecast) {
            forecast.tally.session.tools_worth_repeating.insert(call.tool.clone());
        }
        // The log does not show what a denied call would have given. The guard still gets the result of a denied
        // wait, so that it does not go on counting that wait against the budget.
        let has_own_result = !was_denied || call.is_wait();
        if let Some(program) = self.program_of(&call).filter(|_| !has_own_result) {
            program.has_nested_refusal = true;
        }
        if was_denied_as_loop {
            call.purpose = Purpose::Loop;
        }
        self.close(call, has_own_result.then_some(result), forecast);
        // A command may print text that looks like the guard's. Such text counts only if the live plugin is known to be
        // on, or if the simulated guard has acted on this call too.
        if !forecast.tally.is_guarded() && forecast.tally.session.findings.len() == findings_before {
            (guard_did.hints, guard_did.moves, guard_did.polls, guard_did.pauses) = (0, 0, 0, 0);
        }
        forecast.tally.guard_did(guard_did);
    }

    /// Closes the calls whose results the log will never give.
    pub(super) fn abandon(&mut self, forecast: &mut Forecast) {
        while let Some(mut call) = self.open.pop() {
            self.send(&mut call, forecast);
            self.close(call, None, forecast);
        }
    }

    /// The results with these sequence numbers have left the model's context.
    pub(super) fn compacted(&mut self, mut gone: Vec<u64>, forecast: &mut Forecast) {
        gone.sort_unstable();
        let left = self.past.iter().filter(|(seq, _)| gone.binary_search(seq).is_ok());
        forecast.host.send(Event::Compacted { calls: left.map(|(_, record)| record.to_string()).collect() });
    }

    /// Says what this much time was spent on. Time in which several calls overlap counts once.
    pub(super) fn attribute_time(&mut self, elapsed_ms: u64) -> Figures {
        let Some(wait) = self.open.iter().position(OpenCall::is_wait) else {
            let runs_a_command = self.open.iter().any(|call| call.activity() == Activity::Command);
            return Figures { foreground_ms: if runs_a_command { elapsed_ms } else { 0 }, ..Figures::default() };
        };
        let program_id = self.open[wait].program_id.as_ref();
        let outermost = self.open.iter().position(|call| Some(&call.id) == program_id).unwrap_or(wait);
        self.open[outermost].waited_ms = self.open[outermost].waited_ms.saturating_add(elapsed_ms);
        Figures { blocked_wait_ms: elapsed_ms, ..Figures::default() }
    }

    /// Passes the call on to the forecast, unless that has been done.
    fn send(&mut self, open: &mut OpenCall, forecast: &mut Forecast) {
        let Some(call) = open.unsent.take() else { return };
        let is_wait_or_sleep = open.is_wait() || matches!(open.kind, Kind::Command(_)) && open.purpose == Purpose::Wait;
        open.outcome = forecast.call_recorded(RecordedCall {
            call,
            logged_id: open.program_id.as_ref().unwrap_or(&open.id).clone(),
            input: open.input.clone(),
            job: open.job.clone().map(|(job, _)| job),
            is_work: open.purpose == Purpose::Work,
            starts_work: open.starts_work(),
            blocks: is_wait_or_sleep && open.program_id.is_none(),
        });
        let is_refused = matches!(open.outcome, CallOutcome::RefusedAsLoop | CallOutcome::RefusedOtherwise);
        self.last_refused = if is_refused { open.input_hash } else { self.last_refused };
        if let Some(program) = self.program_of(open).filter(|_| is_refused) {
            program.outcome = open.outcome;
        }
    }

    /// Gives the forecast the call's result, and adds the call to its turn's figures and timeline.
    fn close(&mut self, call: OpenCall, result: Option<CallResult>, forecast: &mut Forecast) {
        let predicted = match call.outcome {
            // A guarded turn is described only by what its log shows.
            _ if forecast.tally.is_guarded() => None,
            _ if forecast.host.paused_call == Some(call.key()) => Some(Mark::WouldPause),
            CallOutcome::Made => None,
            CallOutcome::RefusedAsLoop | CallOutcome::RefusedOtherwise => Some(Mark::WouldRefuse),
            CallOutcome::SkippedAfterStop | CallOutcome::SkippedAsNeedless => Some(Mark::WouldSkip),
        };
        let would_be_cut =
            predicted.is_some() && matches!(call.outcome, CallOutcome::RefusedAsLoop | CallOutcome::SkippedAfterStop);
        let is_loop = call.purpose == Purpose::Loop || would_be_cut && !call.is_wait();
        let output = result.as_ref().filter(|_| is_loop).map(|result| excerpt(&result.text)).unwrap_or_default();
        let (jobs, time) = (&forecast.host.world.jobs, call.began.ms..forecast.host.world.now.ms);
        let job = call.job.as_ref().map(|(job, was_running)| (&**job, *was_running && !jobs.is_running(job)));
        forecast.result_recorded(&call.key(), call.input_hash, result, job);
        if call.program_id.is_none() {
            let purpose = match call.outcome {
                _ if is_loop => Purpose::Loop,
                CallOutcome::RefusedOtherwise | CallOutcome::SkippedAsNeedless => Purpose::Wait,
                _ if call.mark == Some(Mark::AfterStop) => Purpose::Repeat,
                _ => call.purpose,
            };
            let span = Span { time, activity: call.activity(), mark: call.mark.or(predicted) };
            let (group, OpenCall { waited_ms, input, .. }) = (CallGroup::new(call.label(), span), call);
            forecast.tally.call_ended(CallGroup { waited_ms, input, output, ..group }, purpose);
        }
    }

    fn program_of(&mut self, call: &OpenCall) -> Option<&mut OpenCall> {
        let id = call.program_id.as_ref()?;
        self.open.iter_mut().find(|open| open.id == *id)
    }
}
