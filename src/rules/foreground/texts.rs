//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Reason, reason};
use crate::protocol::Notice;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, name_list};

pub(super) const TITLE: Sentence = sentence("moving commands to the background", "把命令转入后台");
pub(super) const MOVED: Sentence = sentence("Commands moved to the background:", "已转入后台的命令：");
pub(super) const MOVED_JOB: Sentence = sentence("{id}, {label}: {state}", "{id}，{label}：{state}");
pub(super) const MOVED_HEADLINE: Sentence =
    sentence("{state}, moved to the background: {label}", "{state}，已转入后台：{label}");
pub(super) const RUNNING: Sentence = sentence("Still running after {seconds} s", "已运行 {seconds} 秒");
pub(super) const ENDED: Sentence = sentence("Ended ({how})", "已结束（{how}）");
pub(super) const INACTIVE_CANNOT_MOVE: Sentence =
    sentence("this host cannot keep a command running as a job", "此宿主无法让命令作为任务继续运行");

pub(super) const ALREADY_RUNNING: Reason =
    reason("already-running", "the same command is already running", "同一命令已在运行");

pub(super) fn killed_by_stop(jobs: &[String]) -> Notice {
    Notice::new(format!(
        "{TAG} The user pressed Stop, which killed what was moved to the background: {}.",
        name_list(jobs)
    ))
}

pub(super) fn already_running(job: &str) -> String {
    format!(
        "{TAG} This command was already running as your background job {job}, so this was a second copy. \
         Read that job with job_output, or stop it with job_kill, before you start another."
    )
}

#[test]
fn the_texts_are_current() {
    let texts = [
        ("With the next message after Stop", killed_by_stop(&["bash-1".into()]).text),
        ("A command that is already running", already_running("bash-1")),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
