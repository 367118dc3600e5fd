//! What this rule says: to the person in both languages, and to the model.

use super::failures::Scope;
use super::limits::{Loop, LoopKind};
use crate::agent::{Advice, WaitLimits};
use crate::decision::{Reason, reason};
use crate::sentence::{Sentence, sentence};
use crate::text::TAG;

pub(super) const TITLE: Sentence =
    sentence("probe-loop breaker, which stops repeated calls", "轮询断路器，用于阻止重复调用");

pub(crate) const UNCHANGED: Reason = reason("unchanged", "earlier results showed nothing new", "之前的结果没有新信息");
pub(crate) const NO_OP: Reason = reason("no-op", "the call does nothing", "该调用什么也不做");
pub(crate) const POLLING: Reason = reason("polling", "checking again and again", "反复查看进度");
pub(crate) const BUSY_LOOP: Reason = reason("busy-loop", "a loop inside one program", "同一程序内的循环");
pub(crate) const STATUS_RUN: Reason = reason("status-run", "a long run of status checks", "连续多次只查看状态");
pub(crate) const SHORT_WAITS: Reason = reason("short-waits", "short waits that show nothing", "多次短暂等待且没有结果");
pub(crate) const FAILING: Reason = reason("same-failure", "the same failure each time", "每次都以同样的方式失败");
pub(crate) const REPEATING: Reason = reason("same-result", "the same result each time", "每次结果都相同");
pub(crate) const CYCLING: Reason = reason("cycle", "a cycle of calls with the same results", "结果不变的循环调用");
pub(crate) const ONLY_WAY_TO_WAIT: Reason = reason(
    "only-way-to-wait",
    "the agent is polling, and nothing else would resume it",
    "代理正在轮询，且没有其他方式能唤醒它",
);

pub(super) fn reason_for(kind: &LoopKind) -> Reason {
    match kind {
        LoopKind::NoOps => NO_OP,
        LoopKind::Unchanged => UNCHANGED,
        LoopKind::Polling => POLLING,
        LoopKind::Busy => BUSY_LOOP,
        LoopKind::Failure | LoopKind::RewordedFailure(_) => FAILING,
        LoopKind::Repeat | LoopKind::Relaunch => REPEATING,
        LoopKind::Cycle { .. } => CYCLING,
    }
}

fn what_repeated(Loop { kind, times }: &Loop) -> String {
    match kind {
        LoopKind::NoOps => format!("can neither learn nor change anything, after {times} like it"),
        LoopKind::Unchanged => "repeats a look, and the last ones showed nothing new".into(),
        LoopKind::Polling => "polls a job that will report by itself".into(),
        LoopKind::Busy => "is being repeated in a loop inside this program".into(),
        LoopKind::Failure => format!("has failed {times} times in the same way"),
        LoopKind::RewordedFailure(_) => format!("has failed {times} times in the same way, however it was worded"),
        LoopKind::Repeat => format!("has given the same result {times} times, with nothing new in between"),
        LoopKind::Relaunch => format!("has been started {times} times, and nothing new has come of it"),
        LoopKind::Cycle { labels, .. } => {
            let calls = labels.join("`, `");
            format!("is part of a cycle (`{calls}`) that has gone round {times} times with the same results")
        }
    }
}

pub(super) fn warning(found: &Loop, remedy: &str) -> String {
    let warning = match found.kind {
        LoopKind::NoOps => "This call did nothing, and another like it".into(),
        LoopKind::Unchanged => "Nothing has changed, and another such look".into(),
        LoopKind::Cycle { .. } => format!("This call {}. Another round", what_repeated(found)),
        _ => format!("This call {}. Another such call", what_repeated(found)),
    };
    format!("{TAG} {warning} will be refused. {remedy}")
}

/// `known` is the end of what the call showed before, or empty.
pub(super) fn refused(found: &Loop, label: &str, known: &str, remedy: &str) -> String {
    let call = if found.kind == LoopKind::NoOps { "this call".into() } else { format!("`{label}`") };
    let known = if known.is_empty() { String::new() } else { format!("Already known: \"{known}\"\n") };
    format!("{TAG} Refused: {call} {}.\n{known}{remedy}", what_repeated(found))
}

pub(super) fn change_course(kind: &LoopKind, can_ask: bool) -> String {
    let other_way = match kind {
        LoopKind::RewordedFailure(Scope::Credentials) => {
            "Other arguments will not help. Fix the credentials or take a different approach"
        }
        LoopKind::RewordedFailure(_) => "Stop guessing: read the error and check the present state first",
        LoopKind::Failure => "Read the error and take a different approach",
        _ => "Take a different approach",
    };
    let help = if can_ask {
        "tell the user what blocks you and ask how to go on"
    } else {
        "say in your answer what blocks you and ask for what you need"
    };
    format!("{other_way}, or {help}.")
}

pub(super) const JOB_HAS_FINISHED: &str =
    "This job has finished and will show nothing more. Go on with what it printed.";
/// In place of the advice to make one long wait, for a call that is one.
pub(super) const STOP_WAITING: &str = "Answer with what you know, and say what is still pending.";

pub(super) fn go_on_or_wait(is_command: bool, advice: &str) -> String {
    let on_purpose = if is_command { " To repeat a command on purpose, loop inside one shell call." } else { "" };
    format!("Use the result that you have and go on.{on_purpose}\nIf you are waiting for it to change: {advice}")
}

pub(super) fn habit(reason: Reason, advice: &Advice) -> String {
    let seen = match reason {
        POLLING => "You are polling, and each look costs a model request.",
        _ => "You have only checked status for many steps.",
    };
    format!("{TAG} {seen} {}", advice.text())
}

pub(super) fn short_waits(job: &str, limits: WaitLimits) -> String {
    format!("{TAG} Each short wait costs a model request. Make one long wait: {}.", limits.wait_call(job))
}

#[test]
fn the_texts_are_current() {
    use LoopKind::*;
    let advice = &Advice::EndTurnForSubagents;
    let wait = &advice.text();
    let job_read = |kind: LoopKind| refused(&kind.after(11), "job_output bash-1", "step 11 [status: running]", wait);
    let cycle = Cycle { labels: vec!["write a.py".into(), "python a.py".into()], is_polling: false }.after(4);
    let stuck = |found: &Loop, label, can_ask| refused(found, label, "", &change_course(&found.kind, can_ask));
    let texts = [
        ("The failure before the limit", warning(&Failure.after(5), &change_course(&Failure, true))),
        ("A refused failure", stuck(&Failure.after(5), "edit src/cart.js", true)),
        (
            "An authorisation failure, with nobody to ask",
            stuck(&RewordedFailure(Scope::Credentials).after(5), "mcp__wiki__search releases", false),
        ),
        (
            "One failure under changing arguments",
            stuck(&RewordedFailure(Scope::Target).after(5), "edit src/cart.js", true),
        ),
        ("A refused repeat", refused(&Repeat.after(7), "./shipit status", "", &go_on_or_wait(true, wait))),
        (
            "A tool that waits, repeated",
            refused(&Repeat.after(7), "mcp__ci__wait", "", &go_on_or_wait(false, STOP_WAITING)),
        ),
        ("A refused relaunch", stuck(&Relaunch.after(7), "bundle exec sidekiq", true)),
        ("The last round of a cycle", warning(&cycle, &change_course(&cycle.kind, true))),
        ("A refused cycle", stuck(&cycle, "write a.py", true)),
        ("The look before the limit", warning(&Unchanged.after(3), wait)),
        ("The first refusal", refused(&Unchanged.after(3), "tail -n 3 build.log", "Compiling cli", wait)),
        ("The no-op before the limit", warning(&NoOps.after(2), wait)),
        ("A refused no-op", refused(&NoOps.after(2), "bash", "", wait)),
        ("Polling that shows new output", habit(POLLING, advice)),
        ("A chatty job, from three times the limit", job_read(Polling)),
        ("A loop inside a program", job_read(Busy)),
        ("A run of status probes", habit(STATUS_RUN, advice)),
        ("Short waits", short_waits("bash-1", WaitLimits::USUAL)),
        ("A finished job, read again and again", warning(&Unchanged.after(4), JOB_HAS_FINISHED)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
