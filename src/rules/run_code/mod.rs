//! Explains the `run_code` failures that models misread, and prevents one of them.
//!
//! ```text
//! code run failed (exception): Expected ',', got 'ident'     no position, so all is rewritten
//! code run failed (timeout): execution deadline reached      read as a limit on the task
//! ```

mod lexer;
mod syntax;
#[cfg(test)]
mod tests;
mod texts;

use texts::LongWork;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{OpenCall, View};
use crate::dialect::results::{self, ProgramFailure};
use crate::dialect::{Command, Kind};
use crate::protocol::{CallResult, Feature};
use crate::text::one_line;

pub(super) const RULE: RuleKind = RuleKind {
    name: "run-code",
    title: texts::TITLE,
    is_on: |config| config.run_code_hints,
    guarantees: None,
    new: || Box::new(RunCodeHints),
};

/// The model may need a few tries to find a timeout that fits.
const PATIENCE: u32 = 4;

#[derive(Debug)]
struct RunCodeHints;

impl Rule for RunCodeHints {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Call(open) => out.extend(outlasting_command(open, view).map(Proposal::Object)),
            RuleEvent::Result(open @ OpenCall { was_objected_to: false, .. }, result) if open.call.is_program() => {
                out.extend((!open.has_objection).then_some(Proposal::Forgive));
                out.extend(explain(open, result, view).map(Proposal::Hint));
            }
            // A program may do the same preparation each time before the command that is refused.
            RuleEvent::Running(open) if open.program.is_none() && !open.call.is_program() => {
                out.push(Proposal::Forgive)
            }
            _ => {}
        }
    }

    fn status(&self, view: &View) -> Status {
        Status {
            inactive: view.facts.lacks(Feature::Programs).then_some(texts::INACTIVE_NO_PROGRAMS),
            ..Status::default()
        }
    }
}

/// Objects to a nested foreground command that would be aborted with its program.
fn outlasting_command(open: &OpenCall, view: &View) -> Option<Objection> {
    let Kind::Command(Command { line, timeout_ms: Some(asked_ms), in_background: false, .. }) = &open.call.kind else {
        return None;
    };
    let program = view.program_of(open)?;
    let limits = view.program_limits(program);
    let left_ms = limits.deadline_ms.saturating_sub(view.ran_ms(program));
    // Asking for exactly the deadline is fair, although the program took a moment to start.
    let start_up_ms = limits.deadline_ms / 100;
    (*asked_ms > left_ms.saturating_add(start_up_ms).min(limits.deadline_ms)).then(|| {
        let text = texts::command_outlasts(*asked_ms, left_ms, limits, long_work(view));
        let note = Note::new(texts::OUTLASTS_PROGRAM, one_line(line, 80), text);
        Objection { note, what: "command", patience: PATIENCE, is_loop: false, ran: 0 }
    })
}

/// The note that a finished program has earned, if any.
fn explain(program: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
    let Kind::Program { code, .. } = &program.call.kind else { return None };
    let note = |reason, text| Some(Note::new(reason, String::new(), text));
    match results::program_failure(&result.text).filter(|_| result.is_error) {
        Some(ProgramFailure::Deadline { was_busy, stated_ms }) => {
            let mut limits = view.program_limits(program);
            limits.deadline_ms = stated_ms.unwrap_or(limits.deadline_ms);
            let text = texts::program_hit_deadline(was_busy, limits, long_work(view));
            return note(texts::PROGRAM_DEADLINE, text);
        }
        Some(ProgramFailure::Other { message }) if !program.made_calls => {
            if let Some(diagnosis) = syntax::diagnose(code, message, view.facts) {
                return Some(Note::new(
                    texts::PARSE_FAILURE,
                    format!("line {}", diagnosis.line),
                    texts::parse_failure(&diagnosis),
                ));
            }
        }
        _ => {}
    }
    let ran_ms = view.ran_ms(program);
    if ran_ms <= view.config.slow_program_ms {
        return None;
    }
    note(texts::SLOW_PROGRAM, texts::slow_program(ran_ms, view.program_limits(program), long_work(view)))
}

fn long_work(view: &View) -> LongWork {
    match view.has_job_tools() {
        true => LongWork::Wait(view.wait_limits()),
        false => LongWork::Split,
    }
}
