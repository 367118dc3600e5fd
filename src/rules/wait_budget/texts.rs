//! What this rule says: to the person in both languages, and to the model.

use crate::agent::Means;
use crate::config::Config;
use crate::decision::{Reason, reason};
use crate::protocol::Job;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, name_list, seconds};

pub(super) const TITLE: Sentence =
    sentence("wait budget, which limits how long an agent waits on a job", "等待预算，用于限制代理等待任务的时长");
pub(super) const WAITING_FOR: Sentence =
    sentence("Waiting for {label}, {seconds} s", "正在等待 {label}，已运行 {seconds} 秒");
pub(super) const JOBS: Sentence = sentence("Running jobs:", "运行中的任务：");
pub(super) const NO_JOBS: Sentence = sentence("Running jobs: none", "运行中的任务：无");
pub(super) const JOB: Sentence = sentence(
    "{id} ({label}): running for {age} s, {left} s of wait budget left",
    "{id}（{label}）：已运行 {age} 秒，等待预算剩余 {left} 秒",
);
pub(super) const UNBUDGETED_JOB: Sentence = sentence(
    "{id} ({label}): running for {age} s, and the agent may wait on it without limit",
    "{id}（{label}）：已运行 {age} 秒，代理可以不限时地等待它",
);
pub(super) const SERVICE_JOB: Sentence = sentence(
    "{id} ({label}): running for {age} s, taken for a service such as a server, so nothing waits for it to end",
    "{id}（{label}）：已运行 {age} 秒，视为常驻服务，不等待其结束",
);
pub(super) const INACTIVE_NO_JOBS: Sentence = sentence("this host has no background jobs", "此宿主不支持后台任务");
pub(super) const INACTIVE_NO_WAKE: Sentence =
    sentence("this agent would not go on by itself when the job ended", "任务结束时此代理不会自行继续");

pub(crate) const WAIT_TOO_LONG: Reason = reason("wait-too-long", "longer than one wait may last", "超过单次等待的上限");
pub(crate) const JOB_TOO_OLD: Reason =
    reason("job-too-old", "the job is too old to wait on", "任务已运行太久，不宜再等");
pub(crate) const BUDGET_SPENT: Reason =
    reason("budget-spent", "the job's wait budget is spent", "该任务的等待预算已用完");
pub(crate) const PERSON_WAITING: Reason = reason("person-waiting", "your message is queued", "你的消息正在排队");
pub(crate) const DISGUISED_WAIT: Reason =
    reason("disguised-wait", "a long sleep while a job runs", "任务运行期间长时间休眠");
pub(crate) const SERVICE: Reason =
    reason("service", "the job is a service, and will not end", "该任务是常驻服务，不会结束");
pub(crate) const OVER_BUDGET: Reason = reason("over-budget", "longer than the budget allows", "超出预算允许的时长");
pub(crate) const KNOWN_TO_BE_SHORT: Reason =
    reason("known-to-be-short", "the same command finished quickly before", "同一命令此前很快就结束了");
pub(crate) const REPEATED_WAIT: Reason =
    reason("repeated-wait", "the last wait on this job ran out", "对该任务的上一次等待已超时");
pub(crate) const WORK_FINISHED: Reason =
    reason("work-finished", "the work that it slept for had finished", "它所等待的工作已经结束");
pub(crate) const PERSON_WROTE: Reason = reason("person-wrote", "you wrote while it waited", "它等待时你发来了消息");

pub(super) fn wait_refused(reason: Reason, job: &Job, config: &Config, means: Means) -> String {
    let (id, age, per_call) = (&job.id, seconds(job.age_ms), seconds(config.per_call_max_ms));
    let why = match reason {
        JOB_TOO_OLD => format!("a job older than {} s is not waited on", seconds(config.young_ms)),
        BUDGET_SPENT => format!("its wait budget of {} s is spent", seconds(config.total_budget_ms)),
        DISGUISED_WAIT => format!("a sleep of over {per_call} s is a wait on it"),
        _ => "there is no need to block on it".into(),
    };
    let mut text = format!(
        "{TAG} Wait refused: job {id} has run for {age} s, and {why}.\n\
         Say that it is still running and end the turn{}",
        means.wake()
    );
    if reason == DISGUISED_WAIT {
        text.push_str(" If it is a server that never finishes, use a loop that exits as soon as it is ready.");
    }
    text
}

pub(super) fn wait_shortened(job: &str, waited_ms: u64, means: Means) -> String {
    format!(
        "{TAG} This wait was shortened to {} s, and job {job} has not finished.\n\
         Say that it is still running and end the turn{}",
        seconds(waited_ms),
        means.wake()
    )
}

pub(super) fn slept_for_finished_work(slept_ms: u64, names: &[String]) -> String {
    format!(
        "{TAG} The sleep was ended after {} s, as this has finished: {}. If it was for something else, sleep again.",
        seconds(slept_ms),
        name_list(names)
    )
}

pub(super) fn slept_until_message(slept_ms: u64, is_queued: bool) -> String {
    let next = if is_queued { " Their message is queued behind this turn: end the turn to read it." } else { "" };
    format!("{TAG} The sleep was ended after {} s, as the user has written.{next}", seconds(slept_ms))
}

pub(super) fn message_queued(job: Option<&str>) -> String {
    let work = job.map_or("the work".to_owned(), |job| format!("job {job}"));
    format!("{TAG} A message from the user is queued behind this turn. End the turn to read it: {work} goes on.")
}

#[test]
fn the_texts_are_current() {
    let config = &Config::default();
    let refused = |reason, age_ms| wait_refused(reason, &Job::running("bash-1", age_ms), config, Means::USUAL);
    let texts = [
        ("Too long", refused(WAIT_TOO_LONG, 8000)),
        ("Too old", refused(JOB_TOO_OLD, 150_000)),
        ("Budget spent", refused(BUDGET_SPENT, 48_000)),
        ("Added to a wait while the person is waiting", message_queued(Some("bash-1"))),
        ("A wait in disguise", refused(DISGUISED_WAIT, 8000)),
        ("Added to a wait that was shortened in place of a refusal", wait_shortened("bash-1", 20_000, Means::USUAL)),
        ("Added to a sleep whose work has finished", slept_for_finished_work(8000, &["job bash-1 (make)".into()])),
        ("Added to a sleep that a queued message ended", slept_until_message(8000, true)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
