//! Follows each tool call from its record to its result's.

use std::collections::VecDeque;

use super::figures::Figures;
use super::forecast::{Fate, Forecast, Recorded};
use super::log::{self, ToolResult, clip_name};
use super::repeats::Repeats;
use super::tally::Purpose;
use super::timeline::{Activity, CallGroup, Mark, Span};
use super::world::Moment;
use crate::classify::text::hash;
use crate::dialect::{Command, Kind, ToolCall, results};
use crate::memory::push_bounded;
use crate::protocol::{Call, CallResult, Event};
use crate::text::excerpt;

/// Far more than a host runs at once. The oldest nested call gives way first.
const MAX_OPEN_CALLS: usize = 256;
/// More than the guard remembers, so any older call need not be named when it leaves the context.
const MAX_PAST_CALLS: usize = 1024;
const STEPS_PER_TURN: u64 = 1 << 24;
const INPUT_BYTES: usize = 400;

#[derive(Default)]
pub(super) struct Calls {
    open: Vec<OpenCall>,
    /// The sequence number of each recent result, with the record of its call.
    past: VecDeque<(u64, u64)>,
    repeats: Repeats,
    /// How many calls the model made in its latest reply.
    pub in_request: usize,
}

#[derive(Default)]
struct OpenCall {
    id: String,
    /// For a nested call, the id of its program.
    root: Option<String>,
    tool: String,
    began: Moment,
    kind: Kind,
    /// The start of its command, program or arguments.
    input: String,
    /// A hash of the tool and the whole of that.
    wording: u64,
    /// The job that it waits on or looks at, and whether that was still running when it began.
    job: Option<(String, bool)>,
    /// It only sleeps, or waits on jobs or looks at them.
    only_waits: bool,
    is_work: bool,
    /// The call as the guard is to get it, until it has.
    unjudged: Option<Call>,
    /// The live plugin refused one of its nested calls, so its result is not the program's own.
    was_cut_short: bool,
    fate: Fate,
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
}

impl Calls {
    pub(super) fn began(&mut self, logged: &log::Call, forecast: &mut Forecast) {
        let (world, root) = (&forecast.host.world, logged.root_call_id.as_ref().map(|id| id.to_name()));
        let (id, tool) = (logged.call_id.to_name(), logged.name.to_name());
        let mut call = OpenCall { id, root, tool, began: world.now, ..OpenCall::default() };
        let arguments = logged.arguments();
        let json = arguments.as_ref().map_or("", |json| json.get());
        let parsed = serde_json::from_str(json).unwrap_or_default();
        call.kind = Kind::read(&call.tool, &parsed);
        let (input, job) = match &call.kind {
            Kind::Command(command) => (&*command.line, None),
            Kind::Program { code, .. } => (&**code, world.jobs.named_in(code)),
            Kind::JobWait { job, .. } | Kind::JobRead { job } => (json, Some(clip_name(job))),
            _ => (json, None),
        };
        call.input = input[..input.floor_char_boundary(INPUT_BYTES)].to_owned();
        call.job = job.map(|job| (job.to_owned(), world.jobs.is_running(job)));
        call.wording = hash((&call.tool, input));
        let sleeps =
            || input.contains("sleep") && ToolCall::read(&call.tool, &parsed, forecast.host.config()).sleep_ms() > 0;
        call.only_waits = job.is_some() || matches!(call.kind, Kind::JobList | Kind::AgentWait) || sleeps();
        call.is_work = !(call.only_waits || call.root.is_none() && self.repeats.is_repeat(call.wording));

        // The live guard can ask whether a job exists, and on some hosts whether it has printed more. In a
        // log only the result tells, as it does whether a loop that the guard has stopped is still going on.
        let reads_unseen = |job| !world.jobs.knows(job) || world.jobs.counts_output && !call.is_wait();
        let needs_result = !matches!(call.kind, Kind::Program { .. })
            && (job.is_some_and(reads_unseen) || forecast.has_stopped_a_loop() && !call.starts_work());
        let program = self.program_of(&call).map(|program| program.key());
        // As in the adapter, a nested call is judged only where its program is.
        if call.root.is_none() || program.is_some() {
            let step = logged.turn.zip(logged.step).map(|(turn, step)| turn.wrapping_mul(STEPS_PER_TURN) ^ step);
            let has_siblings = Some(self.in_request > 1);
            call.unjudged =
                Some(Call { id: call.key(), tool: call.tool.clone(), arguments, program, step, has_siblings });
        }
        forecast.tally.add(Figures { tool_calls: call.root.is_none().into(), ..Figures::default() });
        if !needs_result {
            self.judge(&mut call, forecast);
        }
        if self.open.len() == MAX_OPEN_CALLS {
            let oldest = self.open.remove(self.open.iter().position(|call| call.root.is_some()).unwrap_or(0));
            self.close(oldest, None, forecast);
        }
        self.open.push(call);
    }

    pub(super) fn nested_ended(&mut self, logged: &log::Call, result: ToolResult, forecast: &mut Forecast) {
        if !self.open.iter().any(|call| call.id == result.call_id) && logged.root_call_id.is_some() {
            self.began(logged, forecast);
        }
        self.ended(result, forecast);
    }

    pub(super) fn ended(&mut self, result: ToolResult, forecast: &mut Forecast) {
        let Some(index) = self.open.iter().position(|call| call.id == result.call_id) else { return };
        let mut call = self.open.remove(index);
        let (was_refused, mut deeds) = (result.is_denial(), result.interventions(call.was_cut_short));
        let refusal = if result.came_after_the_stop() { Mark::AfterStop } else { Mark::Refused };
        let is_error = result.is_error || was_refused;
        // What the guarded agent would not have started does not run in its world.
        if !is_error && (call.fate == Fate::Made || !call.starts_work()) {
            forecast.host.world.call_ended(&call.tool, &call.kind, call.began, &result.text);
        }
        call.is_work &= !(is_error || results::has_failed(&result.text)) || !forecast.has_stopped_a_loop();
        self.judge(&mut call, forecast);
        if let Some(seq) = result.seq {
            push_bounded(&mut self.past, (seq, call.began.record), MAX_PAST_CALLS);
        }
        if matches!(call.kind, Kind::Other) && !Kind::relays_text(&call.tool) && !is_error {
            let is_refused = matches!(call.fate, Fate::Refused | Fate::CutOff);
            if self.repeats.has_paid(call.wording, &result.text, is_refused) {
                forecast.tally.session.tools_worth_repeating.insert(call.tool.clone());
            }
        }
        // A refused look showed nothing, but a refused wait must give back its share of the budget.
        let is_shown = !(was_refused && !call.is_wait() || call.was_cut_short);
        if let Some(program) = self.program_of(&call).filter(|_| !is_shown) {
            program.was_cut_short = true;
        }
        let is_refused = was_refused || call.was_cut_short;
        call.mark = is_refused.then_some(refusal).or((deeds.moves > 0).then_some(Mark::Moved));
        let decisions = forecast.tally.session.findings.len();
        self.close(call, is_shown.then(|| CallResult { is_error, ..CallResult::new("", result.text) }), forecast);
        // A command may print words like the guard's, where the guard has no cause to act.
        if !forecast.tally.is_guarded() && forecast.tally.session.findings.len() == decisions {
            (deeds.hints, deeds.moves, deeds.polls) = (0, 0, 0);
        }
        forecast.tally.guard_did(deeds);
    }

    pub(super) fn abandon(&mut self, forecast: &mut Forecast) {
        while let Some(mut call) = self.open.pop() {
            self.judge(&mut call, forecast);
            self.close(call, None, forecast);
        }
    }

    /// The results with these sequence numbers have left the model's context.
    pub(super) fn compacted(&mut self, mut gone: Vec<u64>, forecast: &mut Forecast) {
        gone.sort_unstable();
        let left = self.past.iter().filter(|(seq, _)| gone.binary_search(seq).is_ok());
        forecast.host.send(Event::Compacted { calls: left.map(|(_, record)| record.to_string()).collect() });
    }

    /// Where this much time has gone. Time in which several calls overlap counts once.
    pub(super) fn charge(&mut self, elapsed_ms: u64) -> Figures {
        let Some(wait) = self.open.iter().position(OpenCall::is_wait) else {
            let runs_a_command = self.open.iter().any(|call| call.activity() == Activity::Command);
            return Figures { foreground_ms: if runs_a_command { elapsed_ms } else { 0 }, ..Figures::default() };
        };
        let root = &self.open[wait].root;
        let top = self.open.iter().position(|call| Some(&call.id) == root.as_ref()).unwrap_or(wait);
        self.open[top].waited_ms = self.open[top].waited_ms.saturating_add(elapsed_ms);
        Figures { blocked_wait_ms: elapsed_ms, ..Figures::default() }
    }

    fn judge(&mut self, open: &mut OpenCall, forecast: &mut Forecast) {
        let Some(call) = open.unjudged.take() else { return };
        let (id, job) = (open.root.as_ref().unwrap_or(&open.id), open.job.clone().map(|(job, _)| job));
        open.fate =
            forecast.call_recorded(Recorded { call, id, job, is_work: open.is_work, starts_work: open.starts_work() });
        if let Some(program) = self.program_of(open).filter(|_| open.fate == Fate::Refused) {
            program.fate = Fate::Refused;
        }
    }

    fn close(&mut self, call: OpenCall, result: Option<CallResult>, forecast: &mut Forecast) {
        // In a guarded turn, only what the log shows counts as refused.
        let would_refuse = !forecast.tally.is_guarded() && matches!(call.fate, Fate::Refused | Fate::CutOff);
        let refused = would_refuse || call.mark == Some(Mark::Refused);
        let output = result.as_ref().filter(|_| refused).map(|result| excerpt(&result.text)).unwrap_or_default();
        let (jobs, time) = (&forecast.host.world.jobs, call.began.ms..forecast.host.world.now.ms);
        let job = call.job.as_ref().map(|(job, was_running)| (&**job, *was_running && !jobs.is_running(job)));
        forecast.result_recorded(&call.key(), call.wording, result, job);
        if call.root.is_none() {
            let would = match call.fate {
                _ if forecast.tally.is_guarded() => None,
                Fate::Made => None,
                Fate::Refused => Some(Mark::WouldRefuse),
                Fate::CutOff | Fate::Spared => Some(Mark::WouldSkip),
            };
            let stretch =
                CallGroup::new(call.label(), Span { time, activity: call.activity(), mark: call.mark.or(would) });
            let purpose = match () {
                _ if refused && !forecast.blames_waits && !call.is_wait() => Purpose::Loop,
                _ if refused || call.only_waits || call.fate == Fate::Spared => Purpose::Wait,
                _ if call.is_work => Purpose::Work,
                _ => Purpose::Repeat,
            };
            let stretch = CallGroup { waited_ms: call.waited_ms, input: call.input, output, ..stretch };
            forecast.tally.call_ended(stretch, purpose, refused);
        }
    }

    fn program_of(&mut self, call: &OpenCall) -> Option<&mut OpenCall> {
        let root = call.root.as_ref()?;
        self.open.iter_mut().find(|open| open.id == *root)
    }
}
