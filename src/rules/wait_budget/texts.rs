//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Alert, Measure, Reason, reason};
use crate::protocol::Job;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, one_line, seconds};

pub(super) const TITLE: Sentence =
    sentence("wait budget, which pauses a turn at a long wait", "等待预算，用于在长时间等待时暂停本轮");
pub(super) const WAITING_FOR: Sentence =
    sentence("Waiting for {label}, {seconds} s", "正在等待 {label}，已运行 {seconds} 秒");
pub(super) const PAUSED: Sentence = sentence(
    "Paused, and goes on by itself. Waiting for {label}, {seconds} s",
    "已暂停，稍后会自行继续。正在等待 {label}，已运行 {seconds} 秒",
);
/// A client shows only the first line until it is opened.
pub(super) const PAUSED_NOTE: Sentence = sentence(
    "Paused, not finished. Waiting for {label}.\nThe agent goes on by itself when that ends, or in {left} s at the latest. You can write at any time.",
    "已暂停，尚未完成。正在等待 {label}。\n它结束后代理会自行继续，最迟在 {left} 秒后。你可以随时发消息。",
);
pub(super) const JOBS: Sentence = sentence("Running jobs:", "运行中的任务：");
pub(super) const NO_JOBS: Sentence = sentence("Running jobs: none", "运行中的任务：无");
pub(super) const JOB_THAT_PAUSES: Sentence = sentence(
    "{id} ({label}): running for {age} s, and a wait of over {left} s pauses the turn",
    "{id}（{label}）：已运行 {age} 秒，超过 {left} 秒的等待会暂停本轮",
);
pub(super) const JOB_THAT_BLOCKS: Sentence = sentence(
    "{id} ({label}): running for {age} s, and a wait on it keeps the turn open",
    "{id}（{label}）：已运行 {age} 秒，等待它时本轮保持开启",
);
pub(super) const SERVICE_JOB: Sentence = sentence(
    "{id} ({label}): running for {age} s, taken for a service such as a server, so nothing waits for it to end",
    "{id}（{label}）：已运行 {age} 秒，视为常驻服务，不等待其结束",
);
pub(super) const INACTIVE_NO_JOBS: Sentence = sentence("this host has no background jobs", "此宿主不支持后台任务");
pub(super) const INACTIVE_NO_WAKE: Sentence =
    sentence("this agent would not go on by itself when the job ended", "任务结束时此代理不会自行继续");

pub(super) const WAIT_TOO_LONG: Reason =
    reason("wait-too-long", "longer than one wait may block", "超过单次阻塞等待的上限");
pub(super) const JOB_TOO_OLD: Reason =
    reason("job-too-old", "the job is too old to block on", "任务已运行太久，不宜再阻塞等待");
pub(super) const BUDGET_SPENT: Reason =
    reason("budget-spent", "the job's wait budget is spent", "该任务的等待预算已用完");
pub(super) const SERVICE: Reason =
    reason("service", "the job is a service, and will not end", "该任务是常驻服务，不会结束");
pub(super) const REPEATED_WAIT: Reason =
    reason("repeated-wait", "the last wait on this job ran out", "对该任务的上一次等待已超时");
pub(super) const DEADLINE: Reason = reason(
    "deadline",
    "the agent's timeout had passed, and the job was still running",
    "代理设定的超时已到，任务仍在运行",
)
.alerts_on(Measure::Wake, Alert::JobStalled);

/// The model reads this only once the turn has been continued, so it speaks of the past.
pub(super) fn paused(job: &str, left_ms: u64) -> String {
    format!(
        "{TAG} Job {job} was still running here, so the wait went on after this call: \
         until the job ended, {} s had passed or a message came. What follows says which.",
        seconds(left_ms)
    )
}

pub(super) fn deadline_passed(job: &Job) -> String {
    let (id, label, age) = (&job.id, one_line(&job.label, 60), seconds(job.age_ms));
    format!("{TAG} The timeout of your wait has passed, and job {id} ({label}) has not ended. It has run for {age} s.")
}

pub(super) fn ended_without_notice(job: &str) -> String {
    format!("{TAG} Job {job} was stopped or has ended during your wait, and sent no notice.")
}

pub(super) fn service_wait_shortened(job: &str, waited_ms: u64) -> String {
    format!(
        "{TAG} This wait was ended after {} s, before its timeout, as job {job} looks like a server. \
         If it is meant to end, wait again: that wait is not shortened.",
        seconds(waited_ms)
    )
}

pub(super) fn pause_ended_early(job: &str) -> String {
    format!("{TAG} Your wait on job {job} was ended early, because this plugin was switched off. The job goes on.")
}

pub(super) fn refused_in_program(job: &Job, asked_ms: u64) -> String {
    format!(
        "{TAG} Wait refused: job {} has run for {} s, and a program need not block on it.\n\
         Say that it is still running and end the turn: you are woken when it ends, or in {} s at the latest.",
        job.id,
        seconds(job.age_ms),
        seconds(asked_ms)
    )
}

#[test]
fn the_texts_are_current() {
    let job = |age_ms| Job { label: "npm test".into(), ..Job::running("bash-1", age_ms) };
    let texts = [
        ("Added to a wait that pauses the turn", paused("bash-1", 115_000)),
        ("When its timeout has passed", deadline_passed(&job(117_000))),
        ("The same, if another plugin has ended the job", ended_without_notice("bash-1")),
        ("Added to a first long wait on a server", service_wait_shortened("bash-1", 20_000)),
        ("When the guard is switched off meanwhile", pause_ended_early("bash-1")),
        ("A long wait inside a program", refused_in_program(&job(8000), 115_000)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
