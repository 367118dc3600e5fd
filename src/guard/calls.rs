//! Takes a tool call through the three rules that judge calls.

use std::sync::Arc;

use serde_json::Value;

use super::open_calls::{Awaited, OpenCall, Program};
use super::turns::Ending;
use super::{Desk, checkpoint};
use crate::classify::{self, Effect, program};
use crate::config::Mode;
use crate::decision::{Measure, Reason, Remark, Rule};
use crate::protocol::{Action, Call};
use crate::rules::probe_breaker::{COMPARED_CHARS, Look, SCANNED_CHARS, Strike, Trace, Wait};
use crate::rules::run_code::{self, Run};
use crate::rules::wait_budget::{self, Admission, WaitRequest};
use crate::text::model;

/// Refusals that a program may catch and ignore before it is stopped.
const MAX_CAUGHT_REFUSALS: u32 = 8;

/// One call under judgement, with the program that made it.
struct Case<'a> {
    call: &'a Call,
    arguments: &'a Value,
    step: u64,
    program: Option<&'a mut Program>,
}

impl Case<'_> {
    fn trace(&mut self) -> Option<&mut Trace> {
        self.program.as_mut()?.trace.as_mut()
    }
}

impl Desk<'_> {
    pub(super) fn call(&mut self, call: Call) {
        if self.agent.mode == Mode::Off {
            return;
        }
        let arguments =
            call.arguments.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        let mut program = call.program.as_ref().and_then(|id| self.agent.calls.take_program(id));
        self.agent.calls.made += 1;
        let step = program.as_ref().map(|program| program.step).or(call.step).unwrap_or(self.agent.calls.made);
        self.agent.ending.take_if(|ending| ending.step != step);
        if let Some(program) = &mut program {
            program.made_calls = true;
        }
        let mut case = Case { call: &call, arguments: &arguments, step, program: program.as_mut() };
        match call.tool.as_str() {
            "run_code" => self.judge_program(&mut case),
            "job_output" if arguments["wait"] == true => self.judge_wait(&mut case),
            _ => self.judge_call(&mut case),
        }
        self.agent.calls.open_program(program);
    }

    fn breaker_judges(&self, tool: &str) -> bool {
        self.scene.config.probe_breaker && !self.exemptions.exempts_tool(tool)
    }

    fn judge_program(&mut self, case: &mut Case) {
        let Some(code) = case.arguments["code"].as_str() else { return self.note_work(case) };
        let code: Arc<str> = code.into();
        let mut program = Program {
            id: case.call.id.clone(),
            step: case.step,
            run: Run { started_at: self.scene.now, own_timeout_ms: run_code::timeout_ms(case.arguments) },
            trace: None,
            code,
            made_calls: false,
            hint: None,
            refusal: None,
            caught_refusals: 0,
        };
        checkpoint(Rule::ProbeBreaker);
        if self.exemptions.exempts_tool("run_code") {
            self.note_work(case);
        } else if let Some(sleep_ms) = program::no_op(&program.code) {
            match self.judge_no_op(case, sleep_ms) {
                Err(refusal) => return self.refuse(case, refusal),
                Ok(hint) => program.hint = hint,
            }
        } else {
            if let Some(refusal) = self.sleep_before_looks(&program.code) {
                self.refuse(case, refusal);
                if self.out.enforcing {
                    return;
                }
            }
            program.trace = self.scene.config.probe_breaker.then(|| Trace::new(program.code.clone()));
        }
        self.agent.calls.open_program(Some(program));
        self.out.actions.push(Action::Watch { max_chars: COMPARED_CHARS });
    }

    fn judge_wait(&mut self, case: &mut Case) {
        checkpoint(Rule::WaitBudget);
        if let Some(trace) = case.trace() {
            trace.note_wait();
        }
        let scene = self.scene;
        let Some(request) = WaitRequest::read(case.arguments) else { return };
        let job = scene.facts.job(scene.agent, request.job).filter(|job| !job.is_settled());
        let admission = match &job {
            Some(job) if scene.config.wait_budget => self.agent.budget.admit(&request, job, scene),
            _ => Admission::Unbudgeted,
        };
        let (ms, budgeted) = match admission {
            Admission::Granted { ms, shortened } => {
                if shortened {
                    self.out.record(Measure::Shorten, Reason::OverBudget, &case.call.tool, request.job);
                }
                (ms, true)
            }
            Admission::Refused(refusal) => {
                self.refuse(case, refusal);
                if self.out.enforcing {
                    return;
                }
                (0, true)
            }
            Admission::Unbudgeted => {
                let host_default = || scene.session()?.host_default_wait_ms;
                let asked = request.timeout_ms.or_else(host_default).unwrap_or(scene.config.default_wait_ms);
                (asked.min(scene.longest_wait_ms()), false)
            }
        };
        if job.is_some() && scene.config.wait_budget && self.out.enforcing {
            let person_wrote = self.agent.budget.hear_pending(scene);
            self.out.actions.push(Action::Wait { ms: if person_wrote { 0 } else { ms.min(scene.longest_wait_ms()) } });
        }
        let target = match classify::call("job_output", &serde_json::json!({ "job_id": request.job })) {
            Effect::Probe(probe) => Some(probe.target),
            _ => None,
        };
        let wait = Wait { job: request.job.to_owned(), target, ms, budgeted };
        self.watch(case, Awaited::Wait { wait, started_at: scene.now }, COMPARED_CHARS);
    }

    fn judge_call(&mut self, case: &mut Case) {
        let (tool, scene) = (case.call.tool.as_str(), self.scene);
        let is_shell = classify::is_shell(tool);
        if let Some(program) = case.program.as_mut().filter(|_| is_shell && scene.config.run_code_hints) {
            checkpoint(Rule::RunCode);
            if let Some(refusal) = run_code::outlasting_command(case.arguments, &program.run, scene) {
                self.out.record(Measure::Refuse, refusal.reason, tool, &refusal.target);
                self.out.enforce(Action::Refuse { text: refusal.text.clone() });
                program.refusal = Some((refusal, Strike::First));
                if self.out.enforcing {
                    return;
                }
            }
        }
        checkpoint(Rule::ProbeBreaker);
        match self.exemptions.effect(tool, case.arguments) {
            Effect::Work => {
                self.note_work(case);
                if is_shell {
                    self.watch(case, Awaited::Work, SCANNED_CHARS);
                }
            }
            Effect::NoOp { sleep_ms } => match self.judge_no_op(case, sleep_ms) {
                Err(refusal) => self.refuse(case, refusal),
                Ok(Some(hint)) => self.watch(case, Awaited::Hint(hint), 0),
                Ok(None) => {}
            },
            Effect::Probe(probe) => {
                let job_id = case.arguments["job_id"].as_str().filter(|_| tool == "job_output").map(str::to_owned);
                let job = job_id.as_ref().and_then(|id| scene.facts.job(scene.agent, id));
                let look = Look { probe, job_id, job };
                let is_judged =
                    self.breaker_judges(tool) && case.program.as_ref().is_none_or(|program| program.trace.is_some());
                let refusal = self.disguised_wait(look.probe.sleep_ms).or_else(|| {
                    is_judged.then(|| self.agent.breaker.before_look(&look, case.trace(), scene)).flatten()
                });
                let runs = refusal.is_none() || !self.out.enforcing;
                if let Some(refusal) = refusal {
                    self.refuse(case, refusal);
                }
                if runs && is_judged {
                    self.watch(case, Awaited::Look(look), COMPARED_CHARS);
                }
            }
        }
    }

    fn judge_no_op(&mut self, case: &mut Case, sleep_ms: u64) -> Result<Option<Remark>, Remark> {
        if let Some(refusal) = self.disguised_wait(sleep_ms) {
            return Err(refusal);
        }
        let tool = &case.call.tool;
        match &mut case.program {
            _ if !self.breaker_judges(tool) => Ok(None),
            Some(program) => {
                let refusal = program
                    .trace
                    .as_mut()
                    .and_then(|trace| self.agent.breaker.nested_no_op(sleep_ms, tool, trace, self.scene));
                refusal.map_or(Ok(None), Err)
            }
            None => self.agent.breaker.no_op(sleep_ms, tool, self.scene),
        }
    }

    fn disguised_wait(&self, sleep_ms: u64) -> Option<Remark> {
        let is_judged = self.scene.config.wait_budget && !self.agent.breaker.is_asked_pause(sleep_ms);
        is_judged.then(|| wait_budget::disguised_wait(sleep_ms, self.scene)).flatten()
    }

    /// A program's own form of `sleep 115; tail build.log`.
    fn sleep_before_looks(&self, code: &str) -> Option<Remark> {
        let refusal = self.disguised_wait(program::opening_sleep(code)?)?;
        let traits = program::traits(code);
        (!traits.opaque && traits.actions.is_empty()).then_some(refusal)
    }

    fn note_work(&mut self, case: &mut Case) {
        self.agent.breaker.clear();
        if let Some(program) = &mut case.program {
            program.caught_refusals = 0;
        }
        if let Some(trace) = case.trace() {
            trace.note_work();
        }
    }

    fn watch(&mut self, case: &Case, awaited: Awaited, max_chars: usize) {
        let Call { id, tool, program, .. } = case.call;
        let call = OpenCall { id: id.clone(), tool: tool.clone(), program: program.clone(), awaited };
        self.agent.calls.open(call);
        self.out.actions.push(Action::Watch { max_chars });
    }

    /// Refuses a look, a no-op or a wait, more firmly each time.
    fn refuse(&mut self, case: &mut Case, mut refusal: Remark) {
        let tool = &case.call.tool;
        let strike = match self.scene.config.probe_breaker.then(|| self.agent.breaker.strike(refusal.reason, case.step))
        {
            Some(Strike::EndTurn | Strike::CancelTurn) if self.scene.ending_loses_work() => Strike::Again,
            strike => strike.unwrap_or(Strike::First),
        };
        if strike != Strike::First {
            refusal.text = model::refused_again(&refusal.text, refusal.reason);
        }
        let Some(program) = &mut case.program else {
            return self.refuse_directly(tool, refusal, strike, case.step);
        };
        program.caught_refusals += 1;
        if program.caught_refusals == 1 {
            self.out.record(Measure::Refuse, refusal.reason, tool, &refusal.target);
        }
        self.out.enforce(Action::Refuse { text: refusal.text.clone() });
        if program.caught_refusals >= MAX_CAUGHT_REFUSALS {
            self.out.enforce(Action::CutProgram);
        }
        program.refusal = Some((refusal, strike));
    }

    fn refuse_directly(&mut self, tool: &str, refusal: Remark, strike: Strike, step: u64) {
        if matches!(strike, Strike::First | Strike::Again) {
            self.out.record(Measure::Refuse, refusal.reason, tool, &refusal.target);
            self.out.enforce(Action::Refuse { text: refusal.text });
        } else {
            self.end_turn(tool, &refusal.text, Ending { step, reason: refusal.reason, target: refusal.target }, strike);
        }
    }
}
