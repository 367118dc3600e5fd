//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Reason, reason};
use crate::protocol::Notice;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, name_list, seconds};

pub(super) const TITLE: Sentence = sentence("moving commands to the background", "把命令转入后台");
pub(super) const MOVED: Sentence = sentence("Commands moved to the background:", "已转入后台的命令：");
pub(super) const MOVED_JOB: Sentence = sentence("{id}, {label}, {state}", "{id}，{label}，{state}");
pub(super) const MOVED_HEADLINE: Sentence =
    sentence("{label} was moved to the background, and {state}", "{label} 已转入后台，{state}");
pub(super) const STILL_RUNNING: Sentence = sentence("is still running after {seconds} s", "已运行 {seconds} 秒");
pub(super) const HAS_ENDED: Sentence = sentence("has ended ({how})", "已结束（{how}）");
pub(super) const INACTIVE_CANNOT_MOVE: Sentence =
    sentence("this host cannot keep a command running as a job", "此宿主无法让命令作为任务继续运行");

pub(super) const PERSON_STEERED: Reason = reason("person-steered", "you wrote while it ran", "它运行时你发来了消息");
pub(super) const PERSON_QUEUED: Reason =
    reason("person-queued", "your message was queued behind it", "你的消息排在它之后");
pub(crate) const DEFAULT_TIMEOUT: Reason =
    reason("default-timeout", "the host's timeout would have killed it", "宿主的超时本会终止它");
pub(super) const SERVER: Reason = reason("server", "it is a server, and will not end", "它是常驻服务，不会结束");
pub(crate) const WOULD_OVERTAKE: Reason =
    reason("would-overtake", "the command before it has not finished", "它前面的命令尚未结束");
pub(super) const ALREADY_RUNNING: Reason =
    reason("already-running", "the same command is already running", "同一命令已在运行");

/// Follows the host's marker, where the host has no such result of its own.
pub(super) fn goes_on(kills_at_ms: Option<u64>) -> String {
    let limit = kills_at_ms.map(|ms| format!(" It is killed once it has run for {} s in all.", seconds(ms)));
    let limit = limit.unwrap_or_default();
    format!("It was not stopped: do not start it again. job_output gives the rest, and job_kill stops it.{limit}")
}

pub(super) fn why_moved(reason: Reason, job: &str) -> String {
    if reason == PERSON_QUEUED {
        format!("{TAG} A message from the user is queued behind this turn. End the turn to read it: job {job} goes on.")
    } else {
        format!("{TAG} The user has written, so this call returned early. Answer them first: job {job} goes on.")
    }
}

pub(super) fn killed_by_stop(jobs: &[String]) -> Notice {
    Notice::new(format!(
        "{TAG} The user pressed Stop, which killed what was moved to the background: {}.",
        name_list(jobs)
    ))
}

pub(super) fn not_run(job: &str) -> String {
    format!(
        "{TAG} Not run: an earlier call of this step is still running, as background job {job}. \
         Make this call again once that job has finished, or now if it does not depend on it."
    )
}

pub(super) fn already_running(job: &str) -> String {
    format!(
        "{TAG} This command was already running as your background job {job}, so this was a second copy. \
         Read that job with job_output, or stop it with job_kill, before you start another."
    )
}

#[test]
fn the_texts_are_current() {
    let marker = crate::dialect::results::moved_marker(60_000, "bash-1");
    let texts = [
        ("After the output of a moved call, on host 0.1", format!("{marker}\n{}", goes_on(Some(600_000)))),
        ("With the next message after Stop", killed_by_stop(&["bash-1".into()]).text),
        ("Added when the person steered", why_moved(PERSON_STEERED, "bash-1")),
        ("Added when their message is queued", why_moved(PERSON_QUEUED, "bash-1")),
        ("A later call of the same step", not_run("bash-1")),
        ("A command that is already running", already_running("bash-1")),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
