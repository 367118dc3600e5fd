//! The calls that the guarded agent is in. Each ends when the log says, unless the guard changes its length.

use super::host::Host;
use crate::decision::Measure;
use crate::dialect::results;
use crate::protocol::{Action, Call, CallResult, Event};
use crate::replay::world::AGENT;

/// What the host says of a wait in which nothing has happened.
const QUIET: &str = "(no new output)\n[status: running]";

#[derive(Default)]
pub(super) struct Underway {
    key: String,
    /// The log's id of the model's own call.
    logged_id: String,
    program: Option<String>,
    /// The job that it reads, or that it has become.
    pub job: Option<String>,
    max_chars: usize,
    asks_at_timeout: bool,
    /// How long the guard lets it wait or sleep, as a time on the session's clock.
    pub waits_until: Option<u64>,
    is_wait: bool,
    /// It returns at that time, whether or not the recorded call has.
    pub is_cut: bool,
    pub result: Option<CallResult>,
    /// The guard wants to see its result before it ends.
    is_repeatable: bool,
    /// The guard is repeating it, and the log's next call of this wording gives the next result.
    repeats: Option<u64>,
}

impl Underway {
    pub(super) fn deadline(&self) -> Option<u64> {
        self.waits_until.filter(|_| self.is_cut || self.result.is_some())
    }

    pub(super) fn end_wait(&mut self, now: u64) {
        self.waits_until = self.waits_until.map(|until| until.min(now));
        (self.is_cut, self.repeats) = (self.is_wait, None);
    }
}

impl Host {
    /// Makes a call, which is taken to have begun `late_ms` ago. Returns false if the guard refuses it.
    pub(super) fn call(&mut self, call: Call, logged_id: &str, job: Option<String>, late_ms: u64) -> bool {
        let (key, program, logged_id) = (call.id.clone(), call.program.clone(), logged_id.to_owned());
        let (began, earlier) = (self.world.now.ms.saturating_sub(late_ms), self.decisions.len());
        let actions = self.send_about(AGENT, Some(logged_id.clone()), Event::Call(call));
        let is_cut = self.decisions[earlier..].iter().any(|(decision, _)| decision.measure == Measure::Shorten);
        let mut underway = Underway { key, logged_id, program, job, is_cut, ..Underway::default() };
        for action in actions {
            match action {
                Action::Refuse { text, .. } => {
                    // The refusal is thrown in a program, which is taken not to catch it.
                    if let Some(program) = &underway.program {
                        self.finish(program, Some(CallResult { is_error: true, ..CallResult::new("", text) }));
                    }
                    return false;
                }
                Action::Watch { max_chars, .. } => underway.max_chars = max_chars,
                Action::Repeatable => underway.is_repeatable = true,
                Action::Movable { asks_at_timeout, .. } => underway.asks_at_timeout = asks_at_timeout,
                Action::Wait { ms, .. } | Action::Sleep { ms, .. } => {
                    underway.waits_until = Some(began.saturating_add(ms));
                    underway.is_wait = matches!(action, Action::Wait { .. });
                }
                _ => {}
            }
        }
        self.calls.push(underway);
        true
    }

    pub(super) fn is_in(&self, key: &str) -> bool {
        self.calls.iter().any(|call| call.key == key && call.result.is_none())
    }

    /// The recorded call has ended. Without a result, the log does not show what it would have given.
    pub(super) fn finish(&mut self, key: &str, result: Option<CallResult>) {
        let Some(result) = result else { return self.calls.retain(|call| call.key != key) };
        let asks = self.calls.iter().any(|call| call.key == key && call.asks_at_timeout);
        if asks && results::timed_out_after_ms(&result.text).is_some() {
            self.send(Event::TimedOut { call: key.to_owned() });
        }
        if let Some(call) = self.calls.iter_mut().find(|call| call.key == key) {
            call.result.get_or_insert(result);
        }
    }

    /// Shows the guard a result of a call that it may repeat, or is repeating.
    pub(super) fn look(&mut self, key: &str, wording: u64, result: &CallResult) {
        let is_it = |call: &Underway| call.is_repeatable && call.key == key || call.repeats == Some(wording);
        let Some(index) = self.calls.iter().position(is_it) else { return };
        let copy = |id: &str| CallResult { is_error: result.is_error, ..CallResult::new(id, &result.text) };
        let actions = self.send(Event::Looked(copy(&self.calls[index].key)));
        let repeats = actions.iter().any(|action| matches!(action, Action::Repeat { .. })).then_some(wording);
        (self.calls[index].repeats, self.calls[index].result) = (repeats, Some(copy("")));
    }

    pub(super) fn move_to_job(&mut self, key: &str, marker: &str) {
        let (job, now) = (moved_job(key), self.world.now);
        self.world.jobs.start(&job, Some("bash"), "", now, now);
        if let Some(call) = self.calls.iter_mut().find(|call| call.key == key) {
            (call.result, call.job) = (Some(CallResult::new("", marker.replace("{job}", &job))), Some(job));
            (call.waits_until, call.is_cut) = (None, true);
        }
    }

    /// Gives the guard the result of one call whose time has come, and returns that call.
    pub(super) fn return_one(&mut self) -> Option<Underway> {
        let (now, jobs) = (self.world.now.ms, &self.world.jobs);
        let is_over = |call: &Underway| {
            let has_ended = call.is_wait && call.job.as_ref().is_some_and(|job| !jobs.is_running(job));
            let is_time = has_ended || call.waits_until.is_none_or(|until| until <= now);
            let runs_a_wait = self.calls.iter().any(|nested| nested.program.as_ref() == Some(&call.key));
            is_time && !runs_a_wait && call.repeats.is_none() && (call.result.is_some() || call.is_cut && !has_ended)
        };
        let mut call = self.calls.remove(self.calls.iter().position(is_over)?);
        let mut result = call.result.take().unwrap_or_else(|| CallResult::new("", QUIET));
        let end = result.text.floor_char_boundary(call.max_chars);
        (result.id, result.clipped) = (call.key.clone(), end < result.text.len());
        result.text.truncate(end);
        self.send_about(AGENT, Some(call.logged_id.clone()), Event::Result(result));
        if let Some(program) = call.program.as_ref().filter(|_| call.is_cut) {
            self.finish(program, Some(CallResult::new("", QUIET)));
        }
        Some(call)
    }
}

/// The id of the job that the call with this key becomes if the guard moves it.
pub(super) fn moved_job(key: &str) -> String {
    format!("moved-{key}")
}
