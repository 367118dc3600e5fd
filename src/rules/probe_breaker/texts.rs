//! What this rule says: to the person in both languages, and to the model.

use super::repeats::Loop;
use crate::agent::{Advice, Means};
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

pub(super) fn reason_for(found: &Loop) -> Reason {
    match found {
        Loop::Failure { .. } | Loop::Lockout { .. } => FAILING,
        Loop::Repeat { .. } => REPEATING,
        Loop::Cycle { .. } => CYCLING,
    }
}

fn what_repeated(found: &Loop) -> String {
    match found {
        Loop::Failure { times } => format!("has failed {times} times in the same way"),
        Loop::Lockout { times } => {
            format!("has met the same authorisation failure {times} times, however it was worded")
        }
        Loop::Repeat { times } => format!("has given the same result {times} times, with nothing new in between"),
        Loop::Cycle { rounds, labels, .. } => {
            format!(
                "is part of a cycle (`{}`) that has gone round {rounds} times with the same results",
                labels.join("`, `")
            )
        }
    }
}

pub(super) fn loop_hint(found: &Loop, remedy: &str) -> String {
    let next = if matches!(found, Loop::Cycle { .. }) { "Another round" } else { "Another such call" };
    format!("{TAG} This call {}. {next} will be refused. {remedy}", what_repeated(found))
}

pub(super) fn loop_refused(found: &Loop, label: &str, remedy: &str) -> String {
    format!("{TAG} Refused: `{label}` {}.\n{remedy}", what_repeated(found))
}

pub(super) fn change_course(found: &Loop, can_ask: bool) -> String {
    let other_way = match found {
        Loop::Lockout { .. } => "Other arguments will not help. Fix the credentials or take a different approach",
        Loop::Failure { .. } => "Read the error and take a different approach",
        _ => "Take a different approach",
    };
    let help = if can_ask {
        "tell the user what blocks you and ask how to go on"
    } else {
        "say in your answer what blocks you and ask for what you need"
    };
    format!("{other_way}, or {help}.")
}

pub(super) fn go_on_or_wait(advice: &Advice) -> String {
    format!(
        "Use the result that you have and go on. To repeat a command on purpose, loop inside one shell call.\n\
         If you are waiting for it to change: {}",
        advice.text()
    )
}

pub(super) fn look_hint(reason: Reason, advice: &Advice) -> String {
    let seen = match reason {
        UNCHANGED => "Nothing has changed, and another such look will be refused.",
        POLLING => "You are polling, and each look costs a model request.",
        _ => "You have only checked status for many steps.",
    };
    format!("{TAG} {seen} {}", advice.text())
}

pub(super) fn job_has_settled(label: &str) -> String {
    format!("{TAG} This job has finished, so `{label}` will show nothing more. Go on with what it printed.")
}

pub(super) fn look_refused(reason: Reason, label: &str, known: &str, advice: &Advice) -> String {
    let why = match reason {
        POLLING => "polls a job that will report by itself",
        BUSY_LOOP => "is being repeated in a loop inside this program",
        _ => "repeats a look, and the last ones showed nothing new",
    };
    let known = if known.is_empty() { String::new() } else { format!("Already known: \"{known}\"\n") };
    format!("{TAG} Refused: `{label}` {why}.\n{known}{}", advice.text())
}

pub(super) fn no_op_hint(advice: &Advice) -> String {
    format!("{TAG} This call did nothing, and another like it will be refused. {}", advice.text())
}

pub(super) fn no_op_refused(earlier: u32, advice: &Advice) -> String {
    format!(
        "{TAG} Refused: this call can neither learn nor change anything, after {earlier} like it.\n{}",
        advice.text()
    )
}

pub(super) fn short_waits(job: &str, means: Means) -> String {
    format!("{TAG} Each short wait costs a model request. Make one long wait: {}.", means.long_wait(job))
}

#[test]
fn the_texts_are_current() {
    let advice = &Advice::EndTurnForSubagents;
    let job_looked = |reason| look_refused(reason, "job_output bash-1", "step 11 [status: running]", advice);
    let [failure, lockout, repeat] =
        [Loop::Failure { times: 5 }, Loop::Lockout { times: 5 }, Loop::Repeat { times: 7 }];
    let cycle = Loop::Cycle { rounds: 4, labels: vec!["write a.py".into(), "python a.py".into()], is_polling: false };
    let refused = |found, label, can_ask| loop_refused(found, label, &change_course(found, can_ask));
    let texts = [
        ("The failure before the limit", loop_hint(&failure, &change_course(&failure, true))),
        ("A refused failure", refused(&failure, "edit src/cart.js", true)),
        ("An authorisation failure, with nobody to ask", refused(&lockout, "mcp__wiki__search releases", false)),
        ("A refused repeat", loop_refused(&repeat, "./shipit status", &go_on_or_wait(advice))),
        ("The last round of a cycle", loop_hint(&cycle, &change_course(&cycle, true))),
        ("A refused cycle", refused(&cycle, "write a.py", true)),
        ("The look before the limit", look_hint(UNCHANGED, advice)),
        ("The first refusal", look_refused(UNCHANGED, "tail -n 3 build.log", "Compiling cli", advice)),
        ("The no-op before the limit", no_op_hint(advice)),
        ("A refused no-op", no_op_refused(2, advice)),
        ("Polling that shows new output", look_hint(POLLING, advice)),
        ("A chatty job, from three times the limit", job_looked(POLLING)),
        ("A loop inside a program", job_looked(BUSY_LOOP)),
        ("A run of status probes", look_hint(STATUS_RUN, advice)),
        ("Short waits", short_waits("bash-1", Means::USUAL)),
        ("A settled job, read again and again", job_has_settled("job_output bash-1")),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
