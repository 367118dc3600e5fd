//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Reason, reason};
use crate::sentence::{Sentence, sentence};
use crate::text::TAG;

pub(super) const TITLE: Sentence = sentence(
    "wakeOnOutput, which resumes an agent when a job prints a given line",
    "wakeOnOutput，用于在任务输出指定的行时让代理继续",
);
pub(super) const WATCHING: Sentence = sentence(
    "A line of a job's output that matches wakeOnOutput will wake this agent.",
    "任务输出中与 wakeOnOutput 匹配的行会唤醒此代理。",
);
pub(super) const WOKEN: Sentence = sentence(
    "The output of {id} has woken it {count} of at most {most} times.",
    "{id} 的输出已唤醒它 {count} 次，最多 {most} 次。",
);
pub(super) const INACTIVE_NO_PEEK: Sentence = sentence(
    "this host cannot show a job's output without using it up; host 0.2 can",
    "此宿主无法在不消耗输出的情况下查看任务输出；0.2 版宿主可以",
);

pub(super) const LINE_MATCHED: Reason =
    reason("line-matched", "a job printed a line that matches wakeOnOutput", "任务输出了与 wakeOnOutput 匹配的行");

pub(super) fn printed(job: &str, is_last: bool) -> String {
    let last = if is_last { " Its later lines will not wake you." } else { "" };
    format!("{TAG} Job {job} is still running, and has printed a line that you are to be woken for.{last}")
}

#[test]
fn the_texts_are_current() {
    let texts = [("A matching line", printed("bash-1", false)), ("A job's last wake", printed("bash-1", true))];
    crate::generated::assert_texts(file!(), &texts);
}
