//! Takes a call's result back to the rules that asked for it.

use super::open_calls::{Awaited, Program};
use super::turns::Ending;
use super::{Desk, checkpoint};
use crate::decision::{Measure, Remark, Rule};
use crate::protocol::{Action, CallResult};
use crate::rules::probe_breaker::Strike;
use crate::rules::{run_code, wait_budget};

impl Desk<'_> {
    pub(super) fn result(&mut self, result: &CallResult) {
        if let Some(program) = self.agent.calls.take_program(&result.id) {
            return self.program_ended(program, result);
        }
        let Some(call) = self.agent.calls.take(&result.id) else {
            return;
        };
        let mut program = call.program.as_ref().and_then(|id| self.agent.calls.take_program(id));
        let (breaker, scene) = (&mut self.agent.breaker, self.scene);
        let hint = match call.awaited {
            Awaited::Look(look) => {
                checkpoint(Rule::ProbeBreaker);
                breaker.after_look(&look, result, program.as_mut().and_then(|program| program.trace.as_mut()), scene)
            }
            Awaited::Wait { wait, started_at } => {
                if wait.budgeted {
                    self.agent.budget.charge(&wait.job, wait.ms, result.waited_ms.unwrap_or(scene.since(started_at)));
                }
                let loop_hint = scene.config.probe_breaker.then(|| breaker.after_wait(&wait, result, scene)).flatten();
                let may_repeat = scene.config.wait_budget && !wait.budgeted && !result.is_error;
                may_repeat
                    .then(|| wait_budget::person_is_waiting(&wait.job, &result.text, scene))
                    .flatten()
                    .or(loop_hint)
            }
            Awaited::Work => {
                breaker.after_work(result, scene);
                None
            }
            Awaited::Hint(hint) => Some(hint),
        };
        match (&mut program, hint) {
            (Some(program), Some(hint)) => program.hint = Some(hint),
            (None, Some(hint)) => self.hint(&call.tool, hint),
            (_, None) => {}
        }
        self.agent.calls.open_program(program);
    }

    fn program_ended(&mut self, program: Program, result: &CallResult) {
        let scene = self.scene;
        let was_refused = program.refusal.is_some() && self.out.enforcing;
        checkpoint(Rule::ProbeBreaker);
        let loop_hint =
            program.trace.and_then(|trace| self.agent.breaker.after_program(trace, was_refused, result, scene));
        if let Some((refusal, strike)) = program.refusal {
            if matches!(strike, Strike::EndTurn | Strike::CancelTurn) && self.agent.breaker.has_strikes() {
                let ending = Ending { step: program.step, reason: refusal.reason, target: refusal.target };
                return self.end_turn("run_code", &refusal.text, ending, strike);
            }
            // The program caught the error, so the model has not seen it.
            if !result.text.contains(&refusal.text) {
                self.out.enforce(Action::Hint { text: refusal.text });
            }
        } else if let Some(hint) = loop_hint.or(program.hint) {
            self.hint("run_code", hint);
        }
        if scene.config.run_code_hints {
            checkpoint(Rule::RunCode);
            if let Some(note) = run_code::explain(&program.code, &program.run, program.made_calls, result, scene) {
                self.hint("run_code", note);
            }
        }
    }

    fn hint(&mut self, tool: &str, hint: Remark) {
        self.out.record(Measure::Hint, hint.reason, tool, &hint.target);
        self.out.enforce(Action::Hint { text: hint.text });
    }
}
