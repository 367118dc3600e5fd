//! What is said about stopped turns and abandoned jobs: to the person in both languages, and to the model.

use serde_json::json;

use crate::config::Config;
use crate::decision::{ReportList, Reported};
use crate::protocol::{Job, Notice};
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, one_line, seconds};

// A client shows only the first line until it is opened.
pub(super) const ENDED: Sentence = sentence(
    "Turn ended by the wait guard: the agent tried {call} {times} times.\nThe last {refused} were refused: {reason}.\nSend a message to go on, and say what to try instead. If the repeats are meant, type /wait-guard off first.",
    "等待守卫结束了本轮：代理尝试了 {times} 次 {call}。\n最后 {refused} 次被拒绝：{reason}。\n发送消息即可继续，并可告诉它改试什么。如果确实需要这样重复，请先输入 /wait-guard off。",
);
pub(super) const ENDED_SUBAGENT: Sentence = sentence(
    "Subagent stopped by the wait guard: \"{subagent}\" tried {call} {times} times.\nThe last {refused} were refused: {reason}.\nIts task may be unfinished. You can ask the agent to delegate it again in another way.",
    "等待守卫中止了子代理：“{subagent}”尝试了 {times} 次 {call}。\n最后 {refused} 次被拒绝：{reason}。\n它的任务可能尚未完成。你可以让代理换一种方式重新委派。",
);
pub(super) const HELD: Sentence = sentence(
    "Loop stopped by the wait guard: the agent tried {call} {times} times.\nThe last {refused} were refused: {reason}.\nThe turn stays open for what is still running, and goes on when that ends. You can write meanwhile.",
    "等待守卫中止了循环：代理尝试了 {times} 次 {call}。\n最后 {refused} 次被拒绝：{reason}。\n本轮保持开启，等仍在运行的工作结束后继续。在此期间你可以照常发消息。",
);
pub(super) const HELD_SUBAGENT: Sentence = sentence(
    "Loop stopped by the wait guard: subagent \"{subagent}\" tried {call} {times} times.\nThe last {refused} were refused: {reason}.\nIt goes on by itself when the work that it started ends.",
    "等待守卫中止了循环：子代理“{subagent}”尝试了 {times} 次 {call}。\n最后 {refused} 次被拒绝：{reason}。\n它启动的工作结束后，它会自行继续。",
);
pub(super) const PAUSED_GOAL: Sentence = sentence(
    "Goal paused by the wait guard: two rounds in a row only repeated a refused call, with nothing to wait for.\nThe agent tried {call} {times} times.\nTell it what to try instead, and type /goal resume.",
    "等待守卫已暂停目标：连续两轮都只是重复已被拒绝的调用，且没有可等待的工作。\n代理尝试了 {times} 次 {call}。\n请告诉它改试什么，再输入 /goal resume 继续。",
);

// The strip and the alerts have room for one line.
pub(super) const ENDED_IN_BRIEF: Sentence = sentence(
    "Turn stopped: the agent tried {code} {times} times. Send a message that says what to try instead.",
    "本轮已中止：代理尝试了 {times} 次 {code}。请发送消息，告诉它改试什么。",
);
pub(super) const ENDED_SUBAGENT_IN_BRIEF: Sentence = sentence(
    "Subagent \"{subagent}\" was stopped: it tried {code} {times} times. Check whether its task is done.",
    "子代理“{subagent}”已被中止：它尝试了 {times} 次 {code}。请确认它的任务是否已完成。",
);
pub(super) const PAUSED_GOAL_IN_BRIEF: Sentence = sentence(
    "Goal paused: the agent only repeated {code}. Tell it what to try instead, and type /goal resume.",
    "目标已暂停：代理只是在重复 {code}。请告诉它改试什么，再输入 /goal resume 继续。",
);

/// This stands where the model's answer would, so it is read as Markdown. The call is an indented block.
pub(super) const SUMMARY: Sentence = sentence(
    "[wait-guard] This turn was stopped, and the task may be unfinished. The agent tried this {times} times, and the last {refused} were refused ({reason}):\n\n{block}\n\nIt gave no closing answer of its own.",
    "[wait-guard] 本轮已被中止，任务可能尚未完成。代理尝试了 {times} 次以下调用，最后 {refused} 次被拒绝（{reason}）：\n\n{block}\n\n代理没有给出自己的收尾答复。",
);
pub(super) const NEXT_IN_SESSION: Sentence = sentence(
    " To go on, send a message that says what to try instead. If the repeats are meant, type /wait-guard off first.",
    "如需继续，请发送消息，告诉它改试什么。如果确实需要这样重复，请先输入 /wait-guard off。",
);
pub(super) const NEXT_UNATTENDED: Sentence = sentence(
    " To go on, give the task again and say what to try instead. If the repeats are meant, list the call in the setting exemptCommands or exemptTools.",
    "如需继续，请重新下达任务，并说明改试什么。如果确实需要这样重复，请把该调用加入 exemptCommands 或 exemptTools 设置。",
);
pub(super) const SUMMARY_JOBS: Sentence = sentence(" Still running: {jobs}.", "仍在运行：{jobs}。");

pub(super) const REPORTED_TURN: Sentence = sentence(
    "Turn ended by the wait guard: the agent tried {call} {times} times, and the last {refused} were refused ({reason}). The task may be unfinished: run it again with other instructions.",
    "等待守卫结束了本轮：代理尝试了 {times} 次 {call}，最后 {refused} 次被拒绝（{reason}）。任务可能尚未完成，请调整指令后重新运行。",
);
pub(super) const REPORTED_SUBAGENT: Sentence = sentence(
    "Subagent stopped by the wait guard: \"{subagent}\" tried {call} {times} times, and the last {refused} were refused ({reason}).",
    "等待守卫中止了子代理：“{subagent}”尝试了 {times} 次 {call}，最后 {refused} 次被拒绝（{reason}）。",
);
pub(super) const REPORTED_LOOP: Sentence = sentence(
    "Loop refused by the wait guard: an agent tried {call} {times} times ({reason}), and then ended its turn. The task may be unfinished.",
    "等待守卫拒绝了一个循环：代理尝试了 {times} 次 {call}（{reason}），随后结束了本轮。任务可能尚未完成。",
);
const REPORTED_JOB: Sentence = sentence(
    "Job abandoned: {id} ({label}) had run for {age} s, and was still running when its agent finished.",
    "任务被遗弃：{id}（{label}）已运行 {age} 秒，在其代理结束时仍未完成。",
);
const REPORTED_ENDED_JOB: Sentence = sentence(
    "Job abandoned: {id} ({label}) ended after its agent had answered ({ending}). The answer does not take that into account.",
    "任务被遗弃：{id}（{label}）在其代理答复之后才结束（{ending}），答复中未考虑这一结果。",
);
pub(super) const REPORTED_REQUEST: Sentence = sentence(
    "The request that carried the guard's reminder failed, and was dropped. The agent's answer stands.",
    "携带守卫提醒的请求失败，已被丢弃。代理的答复保持不变。",
);
pub(super) const EARLIER_ANSWER: Sentence =
    sentence("Before its last message, the agent had said:\n{answer}", "在最后一条消息之前，代理曾说过：\n{answer}");
pub(super) const NOTHING_TO_REPORT: Sentence =
    sentence("No turn was stopped, and no job was abandoned.", "没有被中止的轮次，也没有被遗弃的任务。");

pub(super) const TURN_STOPS: &str = "The refusals were ignored, so this turn stops here.";

pub(super) fn child_stopped(name: &str, call: &str) -> Notice {
    Notice::new(format!(
        "{TAG} Subagent {name} was stopped for looping: it kept repeating `{}`. Its task may be unfinished.",
        one_line(call, 100),
    ))
}

pub(super) fn earlier_answer(name: &str, answer: &str) -> Notice {
    Notice::new(format!("{TAG} Before its closing message, subagent {name} had said:\n{answer}"))
}

pub(super) fn job_stopped(job: &str) -> Notice {
    Notice::new(format!("{TAG} The user stopped background job {job}. Do not start it again unless they ask."))
}

pub(super) fn job_ended_unread(name: &str, job: &Job) -> Notice {
    Notice::new(format!(
        "{TAG} Subagent {name} answered before its job ({}) ended: {}.",
        one_line(&job.label, 60),
        job_ending(job),
    ))
}

/// A job whose result its agent never read: it is still running, or it ended after the agent had answered.
pub(super) fn abandoned_job(agent: &str, job: &Job, config: &Config) -> Reported {
    let (id, label, age) = (one_line(&job.id, 60), one_line(&job.label, 100), seconds(job.age_ms));
    let sentence = if job.is_settled() { REPORTED_ENDED_JOB } else { REPORTED_JOB };
    let values = [("id", &*id), ("label", &label), ("age", &age), ("ending", &job_ending(job))];
    let json = json!({
        "agent": agent, "id": job.id, "kind": job.kind, "label": job.label, "ageMs": job.age_ms,
        "status": job.status, "detail": job.detail,
    });
    Reported { list: ReportList::AbandonedJobs, json, line: sentence.say(config.locale, &values) }
}

/// How a job ended, in the host's words.
fn job_ending(job: &Job) -> String {
    one_line(&job.detail.as_ref().map_or_else(|| job.status.clone(), |how| format!("{}, {how}", job.status)), 100)
}

pub(super) fn refused_again(refusal: &str, what: &str) -> String {
    format!("{refusal}\nEvery further such {what} will be refused.")
}

pub(super) fn turn_ended(refusal: &str) -> String {
    format!("{refusal}\n{TURN_STOPS}")
}

pub(super) fn closing_request() -> Notice {
    Notice::new(format!(
        "{TAG} This turn is over: reply in words only, as no call will be run. \
         Say what you did, what you were waiting for and what is left. Include any results, as this may be all that is read."
    ))
}

pub(super) fn no_more_calls() -> String {
    format!("{TAG} Not run: only an answer was asked for, and this turn stops here.")
}

pub(super) fn carry_on() -> Notice {
    Notice::new(format!("{TAG} That step also did real work, so the turn goes on. Leave out the refused call."))
}

#[test]
fn the_texts_are_current() {
    let (label, status, detail) = ("npm test".into(), "completed".into(), Some("exit code: 1".into()));
    let job = Job { label, status, detail, ..Job::default() };
    let texts = [
        ("Added to the second refusal", refused_again("", "look")),
        ("Added when the turn ends", turn_ended("")),
        ("The request for a closing answer", closing_request().text),
        ("To a call in that answer", no_more_calls()),
        ("To the parent of a stopped subagent", child_stopped("audit (a1)", "tail build.log").text),
        ("To the parent, with an answer that a later one replaced", earlier_answer("audit (a1)", "All clear.").text),
        ("With the next message, after a job's Stop button was pressed", job_stopped("bash-1").text),
        ("To the parent, if a job that was given up ends first", job_ended_unread("audit (a1)", &job).text),
        ("If that step also did work", carry_on().text),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
