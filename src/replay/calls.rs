//! Follows each tool call from its record to its result's.

use std::collections::VecDeque;

use serde_json::Value;

use super::figures::Figures;
use super::forecast::PlayedCall;
use super::found::{Found, cuts_a_loop};
use super::log::{self, Ended, name};
use super::observer::{AGENT, Observer};
use super::timeline::{Activity, Span, Stretch};
use super::world::Moment;
use crate::decision::Measure;
use crate::dialect::Kind;
use crate::memory::push_bounded;
use crate::protocol::{Action, Call, CallResult, Event};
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
    /// The guard hears of the call only with its result, which tells what the host knew beforehand.
    postponed: Option<Call>,
    /// How much of the result the guard asked for.
    max_chars: Option<usize>,
    /// The live plugin refused one of its nested calls, so its result is not the program's own.
    was_cut_short: bool,
    would_be_refused: bool,
    /// The first measure that the guard would have taken.
    met: Option<Measure>,
    waited_ms: u64,
    /// For a program, the job that it read last.
    read_job: Option<String>,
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

    fn read_job(&self) -> Option<&str> {
        match &self.kind {
            Kind::JobWait { job, .. } | Kind::JobRead { job } => Some(job),
            _ => self.read_job.as_deref(),
        }
    }

    fn label(&self) -> String {
        match self.kind.job().map(name) {
            Some(job) if self.is_wait() => format!("wait {job}"),
            Some(job) => format!("{} {job}", self.tool),
            None => self.tool.clone(),
        }
    }
}

impl Calls {
    pub(super) fn began(&mut self, logged: &log::Call, observer: &mut Observer) {
        let root = logged.root_call_id.as_ref().map(|id| id.to_name());
        let (id, tool) = (logged.call_id.to_name(), logged.name.to_name());
        let mut call = OpenCall { id, root, tool, began: observer.world.now, ..OpenCall::default() };
        let arguments = logged.arguments();
        let json = arguments.as_ref().map_or("", |json| json.get());
        let parsed = Kind::depends_on_arguments(&call.tool).then(|| serde_json::from_str(json).ok()).flatten();
        call.kind = Kind::read(&call.tool, &parsed.unwrap_or(Value::Null));
        let input = match &call.kind {
            Kind::Command(command) => &command.line,
            Kind::Program { code, .. } => &**code,
            _ => json,
        };
        call.input = input[..input.floor_char_boundary(INPUT_BYTES)].to_owned();

        let program = self.program_of(&call).filter(|program| program.max_chars.is_some()).map(|program| program.key());
        // As in the adapter, a nested call is judged only where its program is.
        if call.root.is_none() || program.is_some() {
            let step = logged.turn.zip(logged.step).map(|(turn, step)| turn.wrapping_mul(STEPS_PER_TURN) ^ step);
            call.postponed = Some(Call { id: call.key(), tool: call.tool.clone(), arguments, program, step });
        }
        if call.root.is_none() {
            observer.tally.add(Figures { tool_calls: 1, ..Figures::default() });
        }
        // The live guard can ask whether a job exists, and on some hosts whether it has printed more.
        let world = &observer.world;
        if !call.read_job().is_some_and(|job| !world.jobs.knows(job) || (world.counts_output() && !call.is_wait())) {
            self.judge(&mut call, observer);
        }
        if self.open.len() == MAX_OPEN_CALLS {
            let oldest = self.open.remove(self.open.iter().position(|call| call.root.is_some()).unwrap_or(0));
            self.close(oldest, String::new(), observer);
        }
        self.open.push(call);
    }

    pub(super) fn nested_ended(&mut self, logged: &log::Call, result: Ended, observer: &mut Observer) {
        if !self.open.iter().any(|call| call.id == result.call_id) && logged.root_call_id.is_some() {
            self.began(logged, observer);
        }
        self.ended(result, observer);
    }

    pub(super) fn ended(&mut self, result: Ended, observer: &mut Observer) {
        let Some(index) = self.open.iter().position(|call| call.id == result.call_id) else { return };
        let mut call = self.open.remove(index);
        let was_refused = result.is_refusal();
        if !result.is_error && !was_refused {
            observer.world.call_ended(&call.tool, &call.kind, call.began, &result.text);
        }
        self.judge(&mut call, observer);
        let mut deeds = result.deeds(call.was_cut_short);
        if let Some(seq) = result.seq {
            push_bounded(&mut self.past, (seq, call.began.record), MAX_PAST_CALLS);
        }
        let is_foreign = matches!(call.kind, Kind::Other) && !Kind::relays_text(&call.tool);
        // The guard takes the text, and only then says whether the call earns a hint.
        let foreign_result =
            (is_foreign && call.max_chars.is_some() && !result.is_error && !was_refused).then(|| result.text.clone());
        let output = if call.would_be_refused { excerpt(&result.text) } else { String::new() };
        // A refused look showed nothing, but a refused wait must give back its share of the budget.
        if (was_refused && !call.is_wait()) || call.was_cut_short {
            if let Some(program) = self.program_of(&call) {
                program.was_cut_short = true;
            }
        } else if let Some(max_chars) = call.max_chars {
            let end = end_of_units(&result.text, max_chars);
            let (clipped, is_error) = (end < result.text.len(), result.is_error || was_refused);
            let text = if clipped { result.text[..end].to_owned() } else { result.text.into_owned() };
            let result = CallResult { id: call.key(), text, is_error, clipped, ..CallResult::default() };
            self.tell(Event::Result(result), &mut call, observer);
        }
        let clue =
            foreign_result.and_then(|text| observer.clues.foreign_call(&call.tool, &call.input, &text, call.met));
        observer.tally.found.extend(clue.map(Found::Clue));
        if call.root.is_none() {
            // A command may print a line like a hint, where the guard has no cause for one.
            deeds.hints *= u64::from(call.met.is_some() || observer.tally.is_guarded);
            observer.tally.guard_did(deeds);
        }
        self.close(call, output, observer);
    }

    pub(super) fn abandon(&mut self, observer: &mut Observer) {
        while !self.open.is_empty() {
            let mut call = self.open.remove(0);
            self.judge(&mut call, observer);
            self.close(call, String::new(), observer);
        }
    }

    /// The results with these sequence numbers have left the model's context.
    pub(super) fn compacted(&mut self, mut gone: Vec<u64>, observer: &mut Observer) {
        gone.sort_unstable();
        let left = self.past.iter().filter(|(seq, _)| gone.binary_search(seq).is_ok());
        observer.send(Event::Compacted { calls: left.map(|(_, record)| record.to_string()).collect() });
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

    fn judge(&mut self, call: &mut OpenCall, observer: &mut Observer) {
        let Some(event) = call.postponed.take() else { return };
        let now = std::mem::replace(&mut observer.world.now, call.began);
        self.tell(Event::Call(event), call, observer);
        observer.world.now = now;
    }

    fn tell(&mut self, event: Event, call: &mut OpenCall, observer: &mut Observer) {
        let (actions, decisions) = observer.ask(AGENT, event);
        for action in actions {
            if let Action::Watch { max_chars, .. } = action {
                call.max_chars = Some(max_chars);
            }
        }
        for decision in decisions {
            call.met.get_or_insert(decision.measure);
            match self.program_of(call) {
                Some(program) => program.would_be_refused |= cuts_a_loop(&decision),
                None => call.would_be_refused |= cuts_a_loop(&decision),
            }
            observer.decided(decision, Some(call.root.as_ref().unwrap_or(&call.id).clone()));
        }
    }

    fn close(&mut self, call: OpenCall, output: String, observer: &mut Observer) {
        if call.root.is_some() {
            if let Some((program, job)) = self.program_of(&call).zip(call.read_job()) {
                program.read_job = Some(name(job).to_owned());
            }
            return;
        }
        let (time, is_refused) = (call.began.ms..observer.world.now.ms, call.would_be_refused);
        let is_about_jobs = call.read_job().is_some() || matches!(call.kind, Kind::JobList | Kind::AgentWait);
        let (read_job, wording) = (call.read_job(), (&*call.tool, &*call.input));
        observer.forecast.call_ended(PlayedCall { time: time.clone(), is_refused, is_about_jobs, read_job, wording });
        observer.tally.call_ended(Stretch {
            label: call.label(),
            activity: call.activity(),
            calls: 1,
            waited_ms: call.waited_ms,
            refused: is_refused,
            spans: vec![Span { time, activity: call.activity(), refused: is_refused }],
            input: call.input,
            output,
        });
    }

    fn program_of(&mut self, call: &OpenCall) -> Option<&mut OpenCall> {
        let root = call.root.as_ref()?;
        self.open.iter_mut().find(|open| open.id == *root)
    }
}

/// Where the adapter's `slice(0, units)` would cut.
fn end_of_units(text: &str, units: usize) -> usize {
    if text.len() <= units {
        return text.len();
    }
    let mut counted = 0;
    let is_past = |(_, c): &(usize, char)| {
        counted += c.len_utf16();
        counted > units
    };
    text.char_indices().find(is_past).map_or(text.len(), |(at, _)| at)
}
