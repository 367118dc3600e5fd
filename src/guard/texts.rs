//! What is said when refusals are ignored: to the person in both languages, and to the model.

use crate::protocol::Notice;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, one_line};

pub(super) const ENDED: Sentence = sentence(
    "Turn ended by the wait guard: the agent kept repeating a refused call.\nCall: {target} ({reason}). Send a message to go on.",
    "等待守卫结束了本轮：代理反复发起已被拒绝的调用。\n调用：{target}（{reason}）。发送消息即可继续。",
);
pub(super) const ENDED_SUBAGENT: Sentence = sentence(
    "Subagent stopped by the wait guard: \"{subagent}\" kept repeating a refused call.\nCall: {target} ({reason}). It may end without an answer.",
    "等待守卫中止了子代理：“{subagent}”反复发起已被拒绝的调用。\n调用：{target}（{reason}）。它可能不会给出答复。",
);
pub(super) const HELD: Sentence = sentence(
    "Loop stopped by the wait guard: the agent kept repeating a refused call.\nCall: {target} ({reason}). The turn stays open for what is still running.",
    "等待守卫中止了循环：代理反复发起已被拒绝的调用。\n调用：{target}（{reason}）。本轮将继续等待仍在运行的工作。",
);

pub(super) const PAUSED_GOAL: Sentence = sentence(
    "Goal paused by the wait guard: two rounds in a row only repeated a refused call, with nothing to wait for.\nCall: {target}. Tell the agent what to try instead, and type /goal resume.",
    "等待守卫已暂停目标：连续两轮都只是重复已被拒绝的调用，且没有可等待的工作。\n调用：{target}。请告诉代理改试什么，再输入 /goal resume 继续。",
);

pub(super) fn child_stopped(name: &str, call: &str) -> Notice {
    Notice::new(format!(
        "{TAG} Subagent {name} was stopped for looping: it kept repeating `{}`. Its task may be unfinished.",
        one_line(call, 100),
    ))
}

pub(super) fn refused_again(refusal: &str, what: &str) -> String {
    format!("{refusal}\nEvery further such {what} will be refused.")
}

pub(super) fn turn_ended(refusal: &str) -> String {
    format!("{refusal}\nThe refusals were ignored, so this turn stops here.")
}

pub(super) fn carry_on() -> Notice {
    Notice::new(format!("{TAG} That step also did real work, so the turn goes on. Leave out the refused call."))
}

#[test]
fn the_texts_are_current() {
    let texts = [
        ("Added to the second refusal", refused_again("", "look")),
        ("Added when the turn ends", turn_ended("")),
        ("To the parent of a stopped subagent", child_stopped("audit (a1)", "tail build.log").text),
        ("If that step also did work", carry_on().text),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
