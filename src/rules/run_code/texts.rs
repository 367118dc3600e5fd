//! What this rule says: to the person in both languages, and to the model.

use unicode_width::UnicodeWidthStr;

use super::syntax::{Cause, Diagnosis};
use crate::agent::WaitLimits;
use crate::decision::{Reason, reason};
use crate::protocol::ProgramLimits;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, is_unprintable, seconds};

const CARET_CONTEXT_CHARS: usize = 60;

pub(super) const TITLE: Sentence =
    sentence("run_code hints, which explain slow and failed programs", "run_code 提示，用于解释过慢或失败的程序");
pub(super) const INACTIVE_NO_PROGRAMS: Sentence =
    sentence("this host has no run_code tool", "此宿主没有 run_code 工具");

pub(super) const OUTLASTS_PROGRAM: Reason =
    reason("outlasts-program", "its timeout is longer than its program has left", "其超时长于程序的剩余时间");
pub(crate) const SLOW_PROGRAM: Reason = reason("slow-program", "a slow program", "程序运行过慢");
pub(crate) const PROGRAM_DEADLINE: Reason =
    reason("program-deadline", "the program hit its deadline", "程序到达截止时间");
pub(crate) const PARSE_FAILURE: Reason = reason("parse-failure", "the program did not parse", "程序无法解析");

/// What this agent can do with work that is too long for a program.
#[derive(Clone, Copy)]
pub(super) enum LongWork {
    Wait(WaitLimits),
    /// It has no job tools.
    Split,
}

fn use_the_background(way: LongWork) -> String {
    match way {
        LongWork::Wait(limits) => {
            format!(
                "Start long work with run_in_background: true, then make one long wait: {}.",
                limits.wait_call("ID")
            )
        }
        LongWork::Split => "Split long work over several programs.".into(),
    }
}

fn raise_deadline(limits: ProgramLimits, needed_ms: u64) -> String {
    let max = limits.max_ms.filter(|max| *max > needed_ms);
    max.map(|max| format!(" Or give run_code its own timeoutMs, up to {max}.")).unwrap_or_default()
}

pub(super) fn command_outlasts(asked_ms: u64, left_ms: u64, limits: ProgramLimits, way: LongWork) -> String {
    format!(
        "{TAG} Refused: timeoutMs {asked_ms} outlasts this program, which has {} s left of its {} s deadline. \
         The command would be aborted with it.\n{} If the command is short, lower or drop its timeoutMs.{}",
        seconds(left_ms),
        seconds(limits.deadline_ms),
        use_the_background(way),
        raise_deadline(limits, asked_ms),
    )
}

pub(super) fn slow_program(ran_ms: u64, limits: ProgramLimits, way: LongWork) -> String {
    format!(
        "{TAG} This program ran for {} s of its {} s budget. That is the program's budget, not a limit on the task.\n{}",
        seconds(ran_ms),
        seconds(limits.deadline_ms),
        use_the_background(way),
    )
}

pub(super) fn program_hit_deadline(was_busy: bool, limits: ProgramLimits, way: LongWork) -> String {
    let (limit, raise) = if was_busy {
        ("its limit on computing time".into(), String::new())
    } else {
        (format!("its {} s deadline", seconds(limits.deadline_ms)), raise_deadline(limits, limits.deadline_ms))
    };
    format!(
        "{TAG} This program hit {limit}. That is the program's budget, not a limit on the task, and its side effects remain.\n{}{raise}",
        use_the_background(way),
    )
}

pub(super) fn parse_failure(diagnosis: &Diagnosis) -> String {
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
            "A program is not a module, so a top-level import is not allowed. Use tools.*, or await import(…)."
        }
        Cause::Export => "A program is not a module, so export is not allowed. Leave it out.",
        Cause::Return => "On this host a top-level return is not allowed. Print the value with inspect(…).",
        Cause::Unknown => "Fix this place and keep the rest.",
    };
    let printable = |c: char| if is_unprintable(c) { ' ' } else { c };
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

#[test]
fn the_texts_are_current() {
    use Cause::*;
    let (end_turn, wait) = (
        LongWork::Wait(WaitLimits::USUAL),
        LongWork::Wait(WaitLimits { longest_wait_ms: 590_000, program_timeout_ms: Some(600_000), ..WaitLimits::USUAL }),
    );
    let limits = ProgramLimits { deadline_ms: 120_000, max_ms: Some(600_000) };
    let parse = |cause| parse_failure(&Diagnosis { line: 2, before: "run(`a", after: "`tb`);", cause });
    let causes = [
        ShellSubstitution,
        UnterminatedString,
        UnterminatedTemplate,
        UnclosedBracket,
        StrayBracket,
        Import,
        Export,
        Return,
        Unknown,
    ];
    let causes = causes.map(|cause| parse(cause).lines().last().unwrap().to_owned());
    let texts = [
        ("A command that outlasts its program", command_outlasts(300_000, 118_000, limits, end_turn)),
        ("A slow program", slow_program(50_000, limits, end_turn)),
        ("A deadline, where no notice will wake the agent", program_hit_deadline(false, limits, wait)),
        ("A parse failure", parse(EarlyBacktick { backticks: 3 })),
        ("Its other causes, one of which is given", causes.join("\n")),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
