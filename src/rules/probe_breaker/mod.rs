//! Cuts loops by their results, and refuses no real work.
//!
//! ```text
//! bash "tail -n 3 build.log"            Compiling ledger-cli
//! bash "sleep 5; tail -n 10 build.log"  Compiling ledger-cli     and 45 more
//! ```
//!
//! Matching repeated arguments misses this loop, and refuses a test that is rerun after each edit.
//! So the breaker counts progress. `repeats` does that for every call. `counts` acts sooner on the
//! calls that are known to only look or to do nothing, however they are worded.

mod counts;
mod familiar;
mod look;
mod programs;
mod repeats;
mod targets;
mod texts;
mod trace;

use counts::Breaker;
use familiar::Familiar;
use look::Look;
use repeats::{Loop, Repeats, Verdict};
use trace::Trace;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{OpenCall, View};
use crate::classify::{Effect, program};
use crate::dialect::{Kind, results};
use crate::memory::ByCall;
use crate::protocol::{CallResult, SessionKind};

pub(super) const RULE: RuleKind = RuleKind {
    name: "probe-breaker",
    title: texts::TITLE,
    is_on: |config| config.probe_breaker,
    new: || Box::<ProbeBreaker>::default(),
};

const PATIENCE: u32 = 2;
/// A call that succeeds is refused late, so its turn is ended sooner.
const REPEAT_PATIENCE: u32 = 1;
const MAX_TRACES: usize = 16;

#[derive(Debug, Default)]
struct ProbeBreaker {
    repeats: Repeats,
    breaker: Breaker,
    familiar: Familiar,
    /// For each running program whose calls are judged.
    traces: ByCall<Trace, MAX_TRACES>,
    /// When the agent's last call or sleep ended, from which silence is measured.
    busy_until: u64,
}

impl Rule for ProbeBreaker {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        match *event {
            RuleEvent::Call(open) => {
                self.note_silence(open, view);
                proposals.extend(self.objection(open, view).map(Proposal::Object));
            }
            RuleEvent::Running(open) => self.running(open, view, &mut proposals),
            RuleEvent::Result(open, result) => {
                self.busy_until = self.busy_until.max(view.now);
                proposals.extend(self.ended(open, result, view).map(Proposal::Hint));
            }
            RuleEvent::News => {
                self.breaker.clear();
                self.repeats.start_afresh();
                self.familiar = Familiar::default();
            }
            RuleEvent::Compacted(calls) if self.repeats.compacted(calls, view) => self.breaker.forget_shown_in(calls),
            RuleEvent::Idle(_) => self.traces.clear(),
            _ => {}
        }
        if std::mem::take(&mut self.repeats.has_progressed) {
            proposals.insert(0, Proposal::Forgive);
        }
        proposals
    }
}

impl ProbeBreaker {
    fn note_silence(&mut self, open: &OpenCall, view: &View) {
        if open.program.is_none() && view.since(self.busy_until) > view.config.probe_window_ms {
            self.breaker.clear();
            self.repeats.note_progress();
        }
        self.busy_until = view.now;
    }

    fn objection(&mut self, open: &OpenCall, view: &View) -> Option<Objection> {
        let mut trace = match &open.program {
            Some(program) => Some(self.traces.get_mut(program)?),
            None => None,
        };
        let verdict = self.repeats.before(open, view);
        let sooner = match (&open.call.effect, trace.as_deref_mut()) {
            _ if verdict.is_excused => None,
            (Effect::NoOp { .. }, Some(trace)) => self.breaker.nested_no_op(&open.call.tool, trace, view),
            (Effect::NoOp { .. }, None) => self.breaker.refuse_no_op(&open.call.tool, view),
            (_, trace) => Look::of(open, &verdict).and_then(|look| self.breaker.before_look(&look, trace, view)),
        };
        if let Some(note) = sooner {
            let what = if note.reason == texts::NO_OP { "call" } else { "look" };
            return Some(Objection { note, what, patience: PATIENCE, is_loop: true, ran: self.breaker.runs_of(open) });
        }
        let (found, label) = verdict.looping?;
        if trace.is_some_and(|trace| trace.may_be_doubted() && self.familiar.may_go_further(trace)) {
            return None;
        }
        let patience = if matches!(found, Loop::Repeat { .. }) { REPEAT_PATIENCE } else { PATIENCE };
        let note = loop_note(&found, &label, view, |remedy| texts::loop_refused(&found, &label, remedy));
        let (Loop::Failure { times }
        | Loop::Lockout { times }
        | Loop::Repeat { times }
        | Loop::Cycle { rounds: times, .. }) = found;
        Some(Objection { note, what: "call", patience, is_loop: true, ran: times })
    }

    fn running(&mut self, open: &OpenCall, view: &View, proposals: &mut Vec<Proposal>) {
        let is_work = open.call.is_work() && !self.repeats.is_filler(open);
        let (verdict, watch) = self.repeats.running(open, view);
        self.busy_until = view.now.saturating_add(verdict.sleep_ms);
        let mut trace = open.program.as_ref().and_then(|program| self.traces.get_mut(program));
        if let (Some(trace), Some(key)) = (&mut trace, verdict.key) {
            trace.note_call(key, self.repeats.has_progressed);
        }
        let mut hint = None;
        match (&open.call.kind, &open.call.effect, trace) {
            (_, _, trace) if is_work => {
                self.breaker.clear();
                trace.into_iter().for_each(Trace::note_work);
            }
            (_, _, Some(trace)) if open.call.is_wait() => trace.note_wait(),
            (_, Effect::NoOp { .. }, Some(trace)) if verdict.is_excused => trace.note_wait(),
            (_, Effect::NoOp { sleep_ms }, None) if open.program.is_none() => {
                let counts = !verdict.is_excused && !open.was_objected_to;
                hint = counts.then(|| self.breaker.no_op(*sleep_ms, &open.call.tool, view)).flatten();
            }
            (Kind::Program { code, .. }, Effect::Work, _) => {
                self.repeats.note_sleep(program::opening_sleep(code).unwrap_or(0));
                self.traces.put(&open.id, Trace::new(code.clone()));
            }
            _ => {}
        }
        proposals.extend(hint.or_else(|| loop_hint(verdict, open, view)).map(Proposal::Hint).into_iter().chain(watch));
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        if open.call.is_wait() && !result.is_error {
            if !results::is_quiet_and_running(&result.text) {
                self.repeats.note_progress();
            }
            return self.breaker.after_wait(open, result, view);
        }
        let verdict = self.repeats.ended(open, result, view);
        let sooner = if let Some(mut trace) = self.traces.take(&open.id) {
            // A refusal has been counted already.
            if open.has_denial {
                return None;
            }
            if self.familiar.is_news(&mut trace, result) {
                self.repeats.note_progress();
            }
            self.breaker.after_program(trace, &open.call.tool, result, view).filter(|_| !open.has_objection)
        } else {
            let mut trace = match &open.program {
                Some(program) => Some(self.traces.get_mut(program)?),
                None => None,
            };
            if let Some(trace) = &mut trace {
                trace.note_result(&result.text, self.repeats.has_progressed);
            }
            Look::of(open, &verdict).and_then(|look| self.breaker.after_look(&look, result, trace, view))
        };
        sooner.or_else(|| loop_hint(verdict, open, view))
    }
}

fn loop_hint(verdict: Verdict, open: &OpenCall, view: &View) -> Option<Note> {
    let (found, label) = verdict.looping.filter(|_| !open.was_objected_to)?;
    Some(loop_note(&found, &label, view, |remedy| texts::loop_hint(&found, remedy)))
}

fn loop_note(found: &Loop, label: &str, view: &View, say: impl FnOnce(&str) -> String) -> Note {
    let reason = texts::reason_for(found);
    // Only a call that succeeds may be a wait in disguise.
    if matches!(found, Loop::Repeat { .. } | Loop::Cycle { is_polling: true, .. }) {
        let advice = view.advice(label);
        return Note::advising(reason, label, say(&texts::go_on_or_wait(&advice)), &advice);
    }
    Note::new(reason, label, say(&texts::change_course(found, view.is(SessionKind::Interactive))))
}
