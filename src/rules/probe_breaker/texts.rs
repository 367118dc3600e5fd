//! What this rule says: to the person in both languages, and to the model.

use crate::agent::{Advice, Means};
use crate::decision::{Reason, reason};
use crate::sentence::{Sentence, sentence};
use crate::text::TAG;

pub(super) const TITLE: Sentence = sentence("probe-loop breaker", "轮询断路器");

pub(crate) const UNCHANGED: Reason = reason("unchanged", "nothing new", "没有新信息");
pub(crate) const NO_OP: Reason = reason("no-op", "the call does nothing", "该调用什么也不做");
pub(crate) const POLLING: Reason = reason("polling", "polling", "正在轮询");
pub(crate) const BUSY_LOOP: Reason = reason("busy-loop", "a loop inside one program", "同一程序内的循环");
pub(crate) const STATUS_RUN: Reason = reason("status-run", "a long run of status checks", "连续多次只查看状态");
pub(crate) const SHORT_WAITS: Reason = reason("short-waits", "short waits that show nothing", "多次短暂等待且没有结果");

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
    let texts = [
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
