//! What the model reads. A text advises ending the turn only where something will resume it.

use unicode_width::UnicodeWidthStr;

use super::{fill, one_line, seconds};
use crate::config::Config;
use crate::decision::Reason;
use crate::facts::{Job, ProgramLimits};
use crate::protocol::Notice;
use crate::rules::run_code::{Cause, Diagnosis};
use crate::scene::Advice;

pub(crate) const TAG: &str = "[wait-guard]";
const SUMMARY_CHARS: usize = 120;
const LISTED_NAMES: usize = 8;
const CARET_CONTEXT_CHARS: usize = 60;

fn long_wait(job: &str, ms: u64) -> String {
    format!("job_output {{job_id: \"{job}\", wait: true, timeout_ms: {ms}}}")
}

pub(super) fn advise(advice: &Advice) -> String {
    let otherwise = |is_guess: bool, remedy: &str| {
        if is_guess { format!(" If you are waiting for something else, {remedy}.") } else { String::new() }
    };
    match advice {
        Advice::EndTurnForJob { job, is_guess } => format!(
            "Answer with what you know, say that job {job} is still running, and end the turn: \
             its completion notice will wake you.{}",
            otherwise(*is_guess, "first start a background job that exits when it happens"),
        ),
        Advice::WaitLongForJob { job, is_guess, ms } => format!(
            "Nothing resumes this session when job {job} finishes, so make one long wait: {}.{}",
            long_wait(job, *ms),
            otherwise(*is_guess, "run a single command that blocks until it happens"),
        ),
        Advice::EndTurnForSubagents => {
            "Say which subagents are still running, and end the turn: their results will reach you as messages.".into()
        }
        Advice::WatchInBackground => "Answer with what you know, say what is still pending, and end the turn. \
            To hear when it changes, first start a background job that exits at that point."
            .into(),
        Advice::WatchInForeground => "Answer with what you know and say what is still pending, \
            or make one long wait: a single command that blocks until it changes."
            .into(),
    }
}

pub(crate) fn wait_refused(reason: Reason, job: &Job, config: &Config) -> String {
    let (id, age, per_call) = (&job.id, seconds(job.age_ms), seconds(config.per_call_max_ms));
    let why = match reason {
        Reason::JobTooOld => format!("a job older than {} s is not waited on", seconds(config.young_ms)),
        Reason::BudgetSpent => format!("its wait budget of {} s is spent", seconds(config.total_budget_ms)),
        Reason::PersonWaiting => "a message from the user is queued behind this turn".into(),
        Reason::DisguisedWait => format!("a sleep of over {per_call} s is a wait on it"),
        _ => format!("one wait may last {per_call} s at most (timeout_ms {})", config.per_call_max_ms),
    };
    let mut text = format!(
        "{TAG} Wait refused: job {id} has run for {age} s, and {why}.\n\
         Say that it is still running and end the turn: its completion notice will wake you."
    );
    if reason == Reason::DisguisedWait {
        text.push_str(" If it is a server that never finishes, use a loop that exits as soon as it is ready.");
    }
    text
}

pub(crate) fn message_queued(job: &str) -> String {
    format!("{TAG} A message from the user is queued behind this turn. End the turn to read it: job {job} goes on.")
}

pub(crate) fn look_hint(reason: Reason, advice: &Advice) -> String {
    let seen = match reason {
        Reason::Unchanged => "Nothing has changed, and another such look will be refused.",
        Reason::Polling => "You are polling, and each look costs a model request.",
        _ => "You have only checked status for many steps.",
    };
    format!("{TAG} {seen} {}", advise(advice))
}

pub(crate) fn job_has_settled(label: &str) -> String {
    format!("{TAG} This job has finished, so `{label}` will show nothing more. Go on with what it printed.")
}

pub(crate) fn look_refused(reason: Reason, label: &str, known: &str, advice: &Advice) -> String {
    let why = match reason {
        Reason::Polling => "polls a job that will report by itself",
        Reason::BusyLoop => "is being repeated in a loop inside this program",
        _ => "repeats a look, and the last ones showed nothing new",
    };
    format!("{TAG} Refused: `{label}` {why}.\nAlready known: \"{known}\"\n{}", advise(advice))
}

pub(crate) fn no_op_hint(advice: &Advice) -> String {
    format!("{TAG} This call did nothing, and another like it will be refused. {}", advise(advice))
}

pub(crate) fn no_op_refused(earlier: u32, advice: &Advice) -> String {
    format!(
        "{TAG} Refused: this call can neither learn nor change anything, after {earlier} like it.\n{}",
        advise(advice)
    )
}

pub(crate) fn refused_again(refusal: &str, reason: Reason) -> String {
    let what = match reason {
        Reason::NoOp => "call",
        Reason::Unchanged | Reason::Polling | Reason::BusyLoop => "look",
        _ => "wait",
    };
    format!("{refusal}\nEvery further such {what} will be refused.")
}

pub(crate) fn turn_ended(refusal: &str) -> String {
    format!("{refusal}\nThe refusals were ignored, so this turn stops here.")
}

pub(crate) fn carry_on() -> Notice {
    notice(format!("{TAG} That step also did real work, so the turn goes on. Leave out the refused call."))
}

pub(crate) fn short_waits(job: &str, longest_ms: u64) -> String {
    format!("{TAG} Each short wait costs a model request. Make one long wait: {}.", long_wait(job, longest_ms))
}

fn use_the_background(will_wake: bool) -> &'static str {
    if will_wake {
        "Start long work with run_in_background: true and end the turn: its completion notice will wake you."
    } else {
        "Start long work with run_in_background: true, then make one long wait on it with job_output."
    }
}

fn raise_deadline(limits: ProgramLimits, needed_ms: u64) -> String {
    let max = limits.max_ms.filter(|max| *max > needed_ms);
    max.map(|max| format!(" Or give run_code its own timeoutMs, up to {max}.")).unwrap_or_default()
}

pub(crate) fn command_outlasts(asked_ms: u64, left_ms: u64, limits: ProgramLimits, will_wake: bool) -> String {
    format!(
        "{TAG} Refused: timeoutMs {asked_ms} outlasts this program, which has {} s left of its {} s deadline. \
         The command would be aborted with it.\n{} If the command is short, lower or drop its timeoutMs.{}",
        seconds(left_ms),
        seconds(limits.deadline_ms),
        use_the_background(will_wake),
        raise_deadline(limits, asked_ms),
    )
}

pub(crate) fn slow_program(ran_ms: u64, limits: ProgramLimits, will_wake: bool) -> String {
    format!(
        "{TAG} This program ran for {} s of its {} s budget. That is the program's budget, not a limit on the task.\n{}",
        seconds(ran_ms),
        seconds(limits.deadline_ms),
        use_the_background(will_wake),
    )
}

pub(crate) fn program_hit_deadline(was_busy: bool, limits: ProgramLimits, will_wake: bool) -> String {
    let (limit, raise) = if was_busy {
        ("its limit on computing time".into(), String::new())
    } else {
        (format!("its {} s deadline", seconds(limits.deadline_ms)), raise_deadline(limits, limits.deadline_ms))
    };
    format!(
        "{TAG} This program hit {limit}. That is the program's budget, not a limit on the task, and its side effects remain.\n{}{raise}",
        use_the_background(will_wake),
    )
}

pub(crate) fn parse_failure(diagnosis: &Diagnosis) -> String {
    let cause = match diagnosis.cause {
        Cause::EarlyBacktick { backticks } => &format!(
            "This backtick ends the template literal early (the program has {backticks} backticks). \
             Write each one that is text, such as a PowerShell escape or Markdown, as \\`."
        ),
        Cause::ShellSubstitution => {
            "In a template literal ${…} is JavaScript. Write \\${…} to pass it on to the shell."
        }
        Cause::UnterminatedString => {
            "This string is unterminated: close it on its line, and escape quotes and line breaks in it."
        }
        Cause::UnterminatedTemplate => "This template literal is unterminated: its closing backtick is missing.",
        Cause::UnclosedBracket => "This bracket is never closed.",
        Cause::StrayBracket => "This bracket closes nothing.",
        Cause::Import => {
            "A program is a function body, so a top-level import is not allowed. Use tools.*, or await import(…)."
        }
        Cause::Export => "A program is a function body, so export is not allowed. Use return.",
        Cause::Unknown => "Fix this place and keep the rest.",
    };
    let printable = |c: char| if super::is_unprintable(c) { ' ' } else { c };
    let skipped = diagnosis.before.chars().count().saturating_sub(CARET_CONTEXT_CHARS);
    let mut before: String = diagnosis.before.chars().skip(skipped).map(printable).collect();
    if skipped > 0 {
        before.insert(0, '…');
    }
    let mut after: String = diagnosis.after.chars().take(CARET_CONTEXT_CHARS).map(printable).collect();
    if diagnosis.after.chars().nth(CARET_CONTEXT_CHARS).is_some() {
        after.push('…');
    }
    let (line, indent) = (diagnosis.line, " ".repeat(before.width()));
    format!("{TAG} The program did not parse, so none of it ran. At line {line}:\n{before}{after}\n{indent}^\n{cause}")
}

pub(crate) fn name_list(names: &[String]) -> String {
    let shown = names[..names.len().min(LISTED_NAMES)].join(", ");
    match names.len().saturating_sub(LISTED_NAMES) {
        0 => shown,
        left => format!("{shown} (+{left} more)"),
    }
}

/// The system-prompt section, where there is one.
pub(crate) fn policy(config: &Config) -> Option<String> {
    let built_in = "Give your final answer only after every subagent you started has settled. \
        To wait for them, end your turn: it is held open and resumes when a result arrives. Do not poll or sleep.";
    (config.exit_gate && config.policy_section).then(|| config.policy_text.as_deref().unwrap_or(built_in).to_owned())
}

pub(crate) fn nudge(config: &Config, running: &[String], waited_ms: u64) -> Notice {
    let built_in = if running.is_empty() {
        "[wait-guard] The state of your subagents has been unreadable for {s} s. \
         Check on them with list_agents, or end the turn to keep waiting."
    } else {
        "[wait-guard] After {s} s, {n} subagent(s) still running: {list}.\n\
         Check on one with list_agents, stop it if it is stuck (interrupt_agent, or job_kill for a job), or end the turn to keep waiting."
    };
    about_subagents(config.nudge_text.as_deref().unwrap_or(built_in), running, waited_ms)
}

pub(crate) fn companion(config: &Config, running: &[String], waited_ms: u64) -> Notice {
    let built_in = "[wait-guard] This is progress, not the result: {n} subagent(s) still running: {list}.";
    about_subagents(config.companion_text.as_deref().unwrap_or(built_in), running, waited_ms)
}

fn about_subagents(template: &str, running: &[String], waited_ms: u64) -> Notice {
    let (count, waited) = (running.len().to_string(), (waited_ms.saturating_add(500) / 1000).to_string());
    notice(fill(template, &[("n", &count), ("s", &waited), ("list", &name_list(running))]))
}

pub(crate) fn jobs_would_die(jobs: &[&Job], longest_ms: u64) -> Notice {
    let names: Vec<_> = jobs.iter().map(|job| format!("{} ({})", job.id, one_line(&job.label, 60))).collect();
    notice(format!(
        "{TAG} Still running, and will be killed when you finish: {}.\n\
         If you need the result, make one long wait: {}. Otherwise use job_kill, or just give your final answer again.",
        name_list(&names),
        long_wait(jobs.first().map_or("", |job| &job.id), longest_ms),
    ))
}

fn notice(text: String) -> Notice {
    // The host counts a summary in UTF-16 units, where an emoji takes two.
    let fits = |summary: &String| summary.encode_utf16().count() <= SUMMARY_CHARS;
    let summary = (1..=SUMMARY_CHARS).rev().map(|max| one_line(&text, max)).find(fits).unwrap_or_default();
    Notice { text, summary }
}
