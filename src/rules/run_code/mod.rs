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

use serde_json::Value;

pub(crate) use syntax::{Cause, Diagnosis};

use crate::decision::{Reason, Remark};
use crate::facts::ProgramLimits;
use crate::protocol::CallResult;
use crate::scene::Scene;
use crate::text::{model, one_line};

/// When a program began, and the deadline that its call asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub started_at: u64,
    pub own_timeout_ms: Option<u64>,
}

impl Run {
    fn limits(&self, scene: &Scene) -> ProgramLimits {
        let fallback = ProgramLimits { deadline_ms: scene.config.program_deadline_ms, max_ms: None };
        let host = scene.facts.program_limits().unwrap_or(fallback);
        let own = self.own_timeout_ms.zip(host.max_ms).map(|(own, max)| own.min(max));
        ProgramLimits { deadline_ms: own.unwrap_or(host.deadline_ms), ..host }
    }
}

pub(crate) fn timeout_ms(arguments: &Value) -> Option<u64> {
    arguments["timeoutMs"].as_f64().filter(|ms| *ms > 0.0).map(|ms| ms.ceil() as u64)
}

/// Refuses a nested foreground command that would be aborted with its program.
pub(crate) fn outlasting_command(arguments: &Value, run: &Run, scene: &Scene) -> Option<Remark> {
    let (asked_ms, command) = (timeout_ms(arguments)?, arguments["command"].as_str()?);
    if arguments["run_in_background"] == true {
        return None;
    }
    let limits = run.limits(scene);
    let left_ms = limits.deadline_ms.saturating_sub(scene.since(run.started_at));
    // Asking for exactly the deadline is fair, although the program took a moment to start.
    let start_up_ms = limits.deadline_ms / 100;
    (asked_ms > left_ms.saturating_add(start_up_ms).min(limits.deadline_ms)).then(|| Remark {
        reason: Reason::OutlastsProgram,
        target: one_line(command, 80),
        text: model::command_outlasts(asked_ms, left_ms, limits, scene.will_wake()),
    })
}

/// The limit that the host names in its message, as in `deadline reached (120000ms)`.
fn stated_ms(message: &str) -> Option<u64> {
    message.lines().next()?.split_once('(')?.1.split_once("ms)")?.0.parse().ok()
}

/// The note that a finished program has earned, if any.
pub(crate) fn explain(code: &str, run: &Run, made_calls: bool, result: &CallResult, scene: &Scene) -> Option<Remark> {
    let remark = |reason, target, text| Some(Remark { reason, target, text });
    let ran_ms = scene.since(run.started_at);
    // The kind leads the host's own message, where a program's output cannot stand.
    let failure = result.text.strip_prefix("Error: ").unwrap_or(&result.text).strip_prefix("code run failed (");
    match failure.filter(|_| result.is_error).and_then(|rest| rest.split_once("): ")) {
        Some(("timeout", message)) => {
            let was_busy = message.starts_with("compute budget");
            let mut limits = run.limits(scene);
            limits.deadline_ms = stated_ms(message).unwrap_or(limits.deadline_ms);
            let text = model::program_hit_deadline(was_busy, limits, scene.will_wake());
            return remark(Reason::ProgramDeadline, String::new(), text);
        }
        Some((_, message)) if !made_calls => {
            if let Some(diagnosis) = syntax::diagnose(code, message, scene.facts) {
                return remark(
                    Reason::ParseFailure,
                    format!("line {}", diagnosis.line),
                    model::parse_failure(&diagnosis),
                );
            }
        }
        _ => {}
    }
    if ran_ms <= scene.config.slow_program_ms {
        return None;
    }
    remark(Reason::SlowProgram, String::new(), model::slow_program(ran_ms, run.limits(scene), scene.will_wake()))
}
