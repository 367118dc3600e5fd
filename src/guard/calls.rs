//! Takes a tool call, and later its result, through the three rules that judge calls.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use super::turns::Ending;
use super::{Desk, checkpoint};
use crate::classify::{self, Effect, program};
use crate::config::Mode;
use crate::decision::{Measure, Reason, Remark, Rule};
use crate::protocol::{Action, Call, CallResult};
use crate::rules::probe_breaker::{COMPARED_CHARS, Look, SCANNED_CHARS, Strike, Trace, Wait};
use crate::rules::run_code::{self, Run};
use crate::rules::wait_budget::{self, Admission, WaitRequest};
use crate::text::model;

/// A host may never report a result, so the oldest entries give way.
const MAX_OPEN_CALLS: usize = 128;
const MAX_OPEN_PROGRAMS: usize = 16;
/// Refusals that a program may catch and ignore before it is stopped.
const MAX_CAUGHT_REFUSALS: u32 = 8;

#[derive(Debug)]
enum Awaited {
    Look(Look),
    Wait { wait: Wait, started_at: u64 },
    Work,
    Hint(Remark),
}

#[derive(Debug)]
struct OpenCall {
    id: String,
    tool: String,
    program: Option<String>,
    awaited: Awaited,
}

#[derive(Debug)]
struct Program {
    id: String,
    step: u64,
    code: Arc<str>,
    run: Run,
    /// `None` when the breaker has nothing more to judge.
    trace: Option<Trace>,
    made_calls: bool,
    /// A program gets values, not texts, so these wait for its own result.
    hint: Option<Remark>,
    refusal: Option<(Remark, Strike)>,
    caught_refusals: u32,
}

#[derive(Debug, Default)]
pub(super) struct Calls {
    open: VecDeque<OpenCall>,
    programs: VecDeque<Program>,
    made: u64,
}

impl Calls {
    pub(super) fn is_waiting(&self) -> bool {
        self.open.iter().any(|call| matches!(call.awaited, Awaited::Wait { .. }))
    }

    pub(super) fn forget_open(&mut self) {
        self.open.clear();
        self.programs.clear();
    }

    fn take_program(&mut self, id: &str) -> Option<Program> {
        self.programs.remove(self.programs.iter().position(|program| program.id == id)?)
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, max: usize) {
    if queue.len() == max {
        queue.pop_front();
    }
    queue.push_back(item);
}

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
        self.agent.calls.programs.extend(program);
    }

    pub(super) fn result(&mut self, result: &CallResult) {
        if let Some(program) = self.agent.calls.take_program(&result.id) {
            return self.program_ended(program, result);
        }
        let open = &mut self.agent.calls.open;
        let Some(call) = open.iter().position(|call| call.id == result.id).and_then(|at| open.remove(at)) else {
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
                scene.config.probe_breaker.then(|| breaker.after_wait(&wait, result, scene)).flatten()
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
        self.agent.calls.programs.extend(program);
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
        } else if self.scene.config.probe_breaker {
            program.trace = Some(Trace::new(program.code.clone()));
        }
        push_bounded(&mut self.agent.calls.programs, program, MAX_OPEN_PROGRAMS);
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
        push_bounded(&mut self.agent.calls.open, call, MAX_OPEN_CALLS);
        self.out.actions.push(Action::Watch { max_chars });
    }

    /// Refuses a look, a no-op or a wait, more firmly each time.
    fn refuse(&mut self, case: &mut Case, mut refusal: Remark) {
        let tool = &case.call.tool;
        let strike = if self.scene.config.probe_breaker {
            self.agent.breaker.strike(refusal.reason, case.step)
        } else {
            Strike::First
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
