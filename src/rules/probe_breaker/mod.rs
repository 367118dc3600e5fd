//! Cuts loops of looks that learn nothing, and of calls that do nothing.
//!
//! ```text
//! bash "tail -n 3 build.log"            Compiling ledger-cli
//! bash "sleep 5; tail -n 10 build.log"  Compiling ledger-cli     and 45 more
//! ```
//!
//! Matching repeated arguments misses this loop, and refuses a test that is rerun after each edit.
//! So the breaker counts progress: a look is fruitless when its target shows what it showed before.

mod counts;
mod look;
mod programs;
mod targets;
mod texts;
mod trace;

use counts::Breaker;
use look::Look;
use trace::Trace;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{OpenCall, View};
use crate::classify::Effect;
use crate::dialect::Kind;
use crate::memory::ByCall;
use crate::protocol::CallResult;

pub(super) const RULE: RuleKind = RuleKind {
    name: "probe-breaker",
    title: texts::TITLE,
    is_on: |config| config.probe_breaker,
    new: || Box::<ProbeBreaker>::default(),
};

const PATIENCE: u32 = 2;
const MAX_TRACES: usize = 16;

#[derive(Debug, Default)]
struct ProbeBreaker {
    breaker: Breaker,
    /// For each running program whose calls are judged.
    traces: ByCall<Trace, MAX_TRACES>,
}

impl Rule for ProbeBreaker {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        let proposal = match *event {
            RuleEvent::Call(open) => self.refusal(open, view).map(|note| {
                let what = if note.reason == texts::NO_OP { "call" } else { "look" };
                Proposal::Object(Objection { note, what, patience: PATIENCE, is_loop: true })
            }),
            RuleEvent::Running(open) => self.running(open, view).map(Proposal::Hint),
            RuleEvent::Result(open, result) => self.ended(open, result, view).map(Proposal::Hint),
            RuleEvent::News | RuleEvent::Compacted([_, ..]) => {
                self.breaker.clear();
                None
            }
            RuleEvent::Idle(_) => {
                self.traces.clear();
                None
            }
            _ => None,
        };
        let forgiveness = std::mem::take(&mut self.breaker.has_progressed).then_some(Proposal::Forgive);
        forgiveness.into_iter().chain(proposal).collect()
    }
}

impl ProbeBreaker {
    fn refusal(&mut self, open: &OpenCall, view: &View) -> Option<Note> {
        let trace = match &open.program {
            Some(program) => Some(self.traces.get_mut(program)?),
            None => None,
        };
        match (&open.call.effect, trace) {
            (Effect::NoOp { .. }, _) if open.is_asked_pause => None,
            (Effect::NoOp { .. }, Some(trace)) => self.breaker.nested_no_op(&open.call.tool, trace, view),
            (Effect::NoOp { .. }, None) => self.breaker.refuse_no_op(&open.call.tool, view),
            (_, trace) => self.breaker.before_look(&Look::of(open)?, trace, view),
        }
    }

    fn running(&mut self, open: &OpenCall, view: &View) -> Option<Note> {
        let trace = open.program.as_ref().and_then(|program| self.traces.get_mut(program));
        match (&open.call.kind, &open.call.effect) {
            _ if open.call.is_work() => {
                self.breaker.clear();
                trace?.note_work();
            }
            _ if open.call.is_wait() => trace?.note_wait(),
            (_, Effect::NoOp { .. }) if open.is_asked_pause => trace?.note_wait(),
            (_, Effect::NoOp { sleep_ms }) if open.program.is_none() && !open.was_objected_to => {
                return self.breaker.no_op(*sleep_ms, &open.call.tool, view);
            }
            (Kind::Program { code, .. }, Effect::Work) => _ = self.traces.put(&open.id, Trace::new(code.clone())),
            _ => {}
        }
        None
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        if let Some(trace) = self.traces.take(&open.id) {
            // A refusal has been counted already.
            let hint = (!open.has_denial).then(|| self.breaker.after_program(trace, &open.call.tool, result, view))?;
            return hint.filter(|_| !open.has_objection);
        }
        let Some(look) = Look::of(open) else { return self.breaker.after_wait(open, result, view) };
        let trace = match &open.program {
            Some(program) => Some(self.traces.get_mut(program)?),
            None => None,
        };
        self.breaker.after_look(&look, result, trace, view)
    }
}
