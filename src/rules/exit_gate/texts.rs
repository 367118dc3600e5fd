//! What this rule says: to the person in both languages, and to the model.

use crate::agent::WHOLE_ANSWER;
use crate::config::Config;
use crate::decision::{Alert, Measure, Reason, reason};
use crate::protocol::Notice;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, fill, name_list, printable, seconds};

pub(super) const TITLE: Sentence =
    sentence("exit gate, which keeps a turn open for running work", "退出闸门，用于在仍有工作运行时让本轮保持开启");
pub(super) const WAITING_FOR_ONE: Sentence =
    sentence("Waiting for subagent {name}, {seconds} s", "正在等待子代理 {name}，已等 {seconds} 秒");
pub(super) const WAITING_FOR_MORE: Sentence = sentence(
    "Waiting for subagent {name} and {more} more, {seconds} s",
    "正在等待子代理 {name} 及另外 {more} 个，已等 {seconds} 秒",
);
pub(super) const DESCENDANTS: Sentence = sentence("Subagents still at work: {names}", "仍在工作的子代理：{names}");
pub(super) const NO_DESCENDANTS: Sentence = sentence("Subagents still at work: none", "仍在工作的子代理：无");
pub(super) const UNREADABLE: Sentence = sentence("subagents that cannot be listed", "无法列出的子代理");
pub(super) const INACTIVE_NO_SUBAGENTS: Sentence = sentence("this host has no subagents", "此宿主不支持子代理");

pub(crate) const DESCENDANTS_RUNNING: Reason =
    reason("descendants-running", "subagents were still running", "子代理仍在运行");
pub(crate) const SILENCE: Reason = reason("silence", "no word from the subagents", "子代理长时间没有消息")
    .alerts_on(Measure::Hint, Alert::SubagentStalled);
pub(crate) const ONLY_PROGRESS: Reason =
    reason("only-progress", "other subagents were still running", "其他子代理仍在运行");
pub(crate) const CHILD_STUCK: Reason =
    reason("child-stuck", "a subagent had stopped with a message unread", "子代理已停止，但仍有未读消息");
pub(crate) const JOB_WOULD_DIE: Reason =
    reason("job-would-die", "the job would be killed when the agent finished", "代理结束时该任务会被终止");

pub(super) fn stuck_in_call(subagent: &str, call: &str, ms: u64) -> String {
    format!("\nSubagent {subagent} has been in this call for {} s: {call}", seconds(ms))
}

/// `detail` is added to the built-in text, but not to one that the person has set.
pub(super) fn nudge(config: &Config, running: &[String], waited_ms: u64, detail: &str) -> Notice {
    let built_in = if running.is_empty() {
        "[wait-guard] The state of your subagents has been unreadable for {s} s. \
         Check on them with list_agents, or end the turn to keep waiting."
    } else {
        "[wait-guard] After {s} s, {n} subagent(s) still running: {list}.\n\
         Check on one with list_agents, stop it if it is stuck (interrupt_agent, or job_kill for a job), or end the turn to keep waiting."
    };
    match &config.nudge_text {
        Some(own) => about_subagents(own, running, waited_ms),
        None => Notice::new(about_subagents(built_in, running, waited_ms).text + detail),
    }
}

pub(super) fn companion(config: &Config, running: &[String], waited_ms: u64) -> Notice {
    let built_in = "[wait-guard] This is progress, not the result: {n} subagent(s) still running: {list}.";
    about_subagents(config.companion_text.as_deref().unwrap_or(built_in), running, waited_ms)
}

fn about_subagents(template: &str, running: &[String], waited_ms: u64) -> Notice {
    let (count, waited) = (running.len().to_string(), (waited_ms.saturating_add(500) / 1000).to_string());
    Notice::new(fill(template, &[("n", &count), ("s", &waited), ("list", &name_list(running))]))
}

pub(super) fn jobs_would_die(names: &str, how_to_wait: &str) -> Notice {
    Notice::new(format!(
        "{TAG} Still running, and will be killed when you finish: {names}.\n\
         To keep it, wait for it with a call now: {how_to_wait}. A reply without a call ends the turn.\n\
         {WHOLE_ANSWER}"
    ))
}

/// Asks for the whole answer again: at the end of `notice` if there is one, and otherwise in a message of its own.
pub(super) fn whole_answer(notice: Option<Notice>) -> Notice {
    match notice {
        Some(notice) => Notice::new(format!("{}\n{WHOLE_ANSWER}", notice.text)),
        None => Notice { leads: true, ..Notice::new(format!("{TAG} {WHOLE_ANSWER}")) },
    }
}

pub(super) fn child_stuck(subagent: &str, unread: &[String]) -> Notice {
    let quoted: Vec<_> = unread.iter().map(|text| format!("\n> {}", printable(text))).collect();
    Notice::new(format!(
        "{TAG} Subagent {subagent} was interrupted or failed with a message still queued, so it was ended. \
         Send it again if it still matters. It never read:{}",
        quoted.concat(),
    ))
}

#[test]
fn the_texts_are_current() {
    let (config, names) = (&Config::default(), &["audit (a1)".to_owned()]);
    let how_to_wait = crate::agent::WaitLimits::USUAL.wait_call("bash-1");
    let texts = [
        ("The nudge", nudge(config, names, 60_000, &stuck_in_call("audit (a1)", "bash make", 64_000)).text),
        ("The nudge under `onProbeError: closed`", nudge(config, &[], 60_000, "").text),
        ("The companion line", companion(config, names, 0).text),
        ("A job that will die", jobs_would_die("bash-1 (npm test)", &how_to_wait).text),
        ("With what ends the hold of a headless run or a subagent", whole_answer(None).text),
        ("To the parent of a stuck subagent", child_stuck("audit (a1)", &["Check the tests too.".into()]).text),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
