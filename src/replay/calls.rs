//! Follows each tool call from its record to its result's.

use serde_json::Value;

use super::log::{self, Ended, is_refusal, name};
use super::player::Player;
use super::timeline::Stretch;
use super::world::Moment;
use crate::decision::Outcome;
use crate::dialect::Kind;
use crate::protocol::{Action, Call, CallResult, Event};

/// Far more than a host runs at once. The oldest nested call gives way first.
const MAX_OPEN_CALLS: usize = 256;
const STEPS_PER_TURN: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct OpenCall {
    id: String,
    /// For a nested call, the id of its program.
    root: Option<String>,
    pub tool: String,
    pub began: Moment,
    pub kind: Kind,
    /// The guard hears of the call only with its result, which tells what the host knew beforehand.
    postponed: Option<Call>,
    /// How much of the result the guard asked for.
    max_chars: Option<usize>,
    /// The live plugin refused one of its nested calls, so its result is not the program's own.
    was_cut_short: bool,
    would_be_refused: bool,
    waited_ms: u64,
}

impl OpenCall {
    /// Providers reuse call ids, so the guard is given the number of the record.
    fn key(&self) -> String {
        self.began.record.to_string()
    }

    fn is_wait(&self) -> bool {
        matches!(self.kind, Kind::JobWait { .. } | Kind::MalformedWait)
    }

    fn into_stretch(self) -> Stretch {
        let label = match self.kind.job().map(name) {
            Some(job) if self.is_wait() => format!("wait {job}"),
            Some(job) => format!("{} {job}", self.tool),
            None => self.tool,
        };
        Stretch { label, calls: 1, waited_ms: self.waited_ms, refused: self.would_be_refused }
    }
}

impl Player {
    pub(super) fn call_began(&mut self, logged: &log::Call) {
        let root = logged.root_call_id.as_ref().map(|id| id.to_name());
        let (id, tool) = (logged.call_id.to_name(), logged.name.to_name());
        let mut call = OpenCall { id, root, tool, began: self.world.now, ..OpenCall::default() };
        let names_its_kind = Kind::depends_on_arguments(&call.tool);
        let arguments = logged.arguments();
        let parsed =
            arguments.as_ref().filter(|_| names_its_kind).and_then(|json| serde_json::from_str(json.get()).ok());
        call.kind = Kind::read(&call.tool, &parsed.unwrap_or(Value::Null));

        let program = self.program_of(&call).filter(|program| program.max_chars.is_some()).map(|program| program.key());
        // As in the adapter, a nested call is judged only where its program is.
        if call.root.is_none() || program.is_some() {
            let step = logged.turn.zip(logged.step).map(|(turn, step)| turn.wrapping_mul(STEPS_PER_TURN) ^ step);
            call.postponed = Some(Call { id: call.key(), tool: call.tool.clone(), arguments, program, step });
        }
        if call.root.is_none() {
            self.tally.call();
        }
        if !self.needs_result_first(&call) {
            self.judge(&mut call);
        }
        if self.open.len() == MAX_OPEN_CALLS {
            let oldest = self.open.remove(self.open.iter().position(|call| call.root.is_some()).unwrap_or(0));
            self.close(oldest);
        }
        self.open.push(call);
    }

    pub(super) fn nested_call_ended(&mut self, logged: &log::Call, result: Ended) {
        if !self.open.iter().any(|call| call.id == result.call_id) && logged.root_call_id.is_some() {
            self.call_began(logged);
        }
        self.call_ended(result);
    }

    pub(super) fn call_ended(&mut self, result: Ended) {
        let Some(index) = self.open.iter().position(|call| call.id == result.call_id) else { return };
        let mut call = self.open.remove(index);
        let was_refused = is_refusal(&result.text);
        if !result.is_error && !was_refused {
            self.world.call_ended(&call, &result.text);
        }
        self.judge(&mut call);
        // A refused look showed nothing, but a refused wait must give back its share of the budget.
        if (was_refused && !call.is_wait()) || call.was_cut_short {
            if let Some(program) = self.program_of(&call) {
                program.was_cut_short = true;
            }
        } else if let Some(max_chars) = call.max_chars {
            let end = end_of_units(&result.text, max_chars);
            let (clipped, is_error) = (end < result.text.len(), result.is_error || was_refused);
            let mut text = result.text;
            if clipped {
                text = text[..end].to_owned().into();
            }
            let result = CallResult { id: call.key(), text: text.into_owned(), is_error, clipped, waited_ms: None };
            let outcome = self.ask(Event::Result(result));
            self.note(outcome, &mut call);
        }
        self.close(call);
    }

    pub(super) fn abandon_calls(&mut self) {
        while !self.open.is_empty() {
            let mut call = self.open.remove(0);
            self.judge(&mut call);
            self.close(call);
        }
    }

    /// Time in which several waits overlap counts once.
    pub(super) fn charge_waits(&mut self, elapsed_ms: u64) {
        let Some(wait) = self.open.iter().position(OpenCall::is_wait) else { return };
        let root = &self.open[wait].root;
        let top = self.open.iter().position(|call| Some(&call.id) == root.as_ref()).unwrap_or(wait);
        self.open[top].waited_ms = self.open[top].waited_ms.saturating_add(elapsed_ms);
        self.tally.blocked(elapsed_ms);
    }

    /// The live guard can ask whether a job exists, and on some hosts whether it has printed more.
    fn needs_result_first(&self, call: &OpenCall) -> bool {
        let job = call.kind.job().filter(|_| !matches!(call.kind, Kind::JobKill { .. }));
        job.is_some_and(|job| !self.world.jobs.knows(job) || (self.world.counts_output() && !call.is_wait()))
    }

    fn judge(&mut self, call: &mut OpenCall) {
        let Some(event) = call.postponed.take() else { return };
        let now = std::mem::replace(&mut self.world.now, call.began);
        let outcome = self.ask(Event::Call(event));
        self.world.now = now;
        self.note(outcome, call);
    }

    fn note(&mut self, outcome: Outcome, call: &mut OpenCall) {
        for action in outcome.actions {
            if let Action::Watch { max_chars, .. } = action {
                call.max_chars = Some(max_chars);
            }
        }
        for decision in outcome.decisions {
            let top_id = call.root.as_ref().unwrap_or(&call.id).clone();
            if self.tally.decided(decision, Some(top_id), self.last_time) {
                match self.program_of(call) {
                    Some(program) => program.would_be_refused = true,
                    None => call.would_be_refused = true,
                }
            }
        }
    }

    fn close(&mut self, call: OpenCall) {
        if call.root.is_none() {
            self.tally.call_ended(call.into_stretch());
        }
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
