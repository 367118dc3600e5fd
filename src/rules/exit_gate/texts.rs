//! What this rule says: to the person in both languages, and to the model.

use crate::agent::long_wait;
use crate::config::Config;
use crate::decision::{Reason, reason};
use crate::protocol::{Job, Notice};
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, fill, name_list, one_line};

pub(super) const TITLE: Sentence = sentence("exit gate", "退出闸门");
pub(super) const HELD: Sentence =
    sentence("Turn held for {seconds} s by: {names}", "本轮已保持 {seconds} 秒，正在等待：{names}");
pub(super) const DESCENDANTS: Sentence = sentence("Unsettled subagents: {names}", "未结束的子代理：{names}");
pub(super) const NO_DESCENDANTS: Sentence = sentence("Unsettled subagents: none", "未结束的子代理：无");
pub(super) const UNREADABLE: Sentence = sentence("subagents that cannot be listed", "无法列出的子代理");
pub(super) const INACTIVE_NO_SUBAGENTS: Sentence =
    sentence("this host has no subagent service", "此宿主没有子代理服务");

pub(crate) const DESCENDANTS_RUNNING: Reason =
    reason("descendants-running", "subagents were still running", "子代理仍在运行");
pub(crate) const SILENCE: Reason = reason("silence", "no word from the subagents", "子代理长时间没有消息");
pub(crate) const ONLY_PROGRESS: Reason =
    reason("only-progress", "other subagents were still running", "其他子代理仍在运行");
pub(crate) const JOB_WOULD_DIE: Reason =
    reason("job-would-die", "the job would die with the agent", "任务会随代理一同终止");

/// The system-prompt section, where there is one.
pub(super) fn policy(config: &Config) -> Option<String> {
    let built_in = "Give your final answer only after every subagent you started has settled. \
        To wait for them, end your turn: it is held open and resumes when a result arrives. Do not poll or sleep.";
    config.policy_section.then(|| config.policy_text.as_deref().unwrap_or(built_in).to_owned())
}

pub(super) fn nudge(config: &Config, running: &[String], waited_ms: u64) -> Notice {
    let built_in = if running.is_empty() {
        "[wait-guard] The state of your subagents has been unreadable for {s} s. \
         Check on them with list_agents, or end the turn to keep waiting."
    } else {
        "[wait-guard] After {s} s, {n} subagent(s) still running: {list}.\n\
         Check on one with list_agents, stop it if it is stuck (interrupt_agent, or job_kill for a job), or end the turn to keep waiting."
    };
    about_subagents(config.nudge_text.as_deref().unwrap_or(built_in), running, waited_ms)
}

pub(super) fn companion(config: &Config, running: &[String], waited_ms: u64) -> Notice {
    let built_in = "[wait-guard] This is progress, not the result: {n} subagent(s) still running: {list}.";
    about_subagents(config.companion_text.as_deref().unwrap_or(built_in), running, waited_ms)
}

fn about_subagents(template: &str, running: &[String], waited_ms: u64) -> Notice {
    let (count, waited) = (running.len().to_string(), (waited_ms.saturating_add(500) / 1000).to_string());
    Notice::new(fill(template, &[("n", &count), ("s", &waited), ("list", &name_list(running))]))
}

pub(super) fn jobs_would_die(jobs: &[&Job], longest_ms: u64) -> Notice {
    let names: Vec<_> = jobs.iter().map(|job| format!("{} ({})", job.id, one_line(&job.label, 60))).collect();
    Notice::new(format!(
        "{TAG} Still running, and will be killed when you finish: {}.\n\
         If you need the result, make one long wait: {}. Otherwise use job_kill, or just give your final answer again.",
        name_list(&names),
        long_wait(jobs.first().map_or("", |job| &job.id), longest_ms),
    ))
}

#[test]
fn the_texts_are_current() {
    let (config, names) = (&Config::default(), &["audit (a1)".to_owned()]);
    let job = &Job { label: "npm test".into(), ..Job::running("bash-1", 8000) };
    let texts = [
        ("The system-prompt section, in every request", policy(config).unwrap()),
        ("The nudge", nudge(config, names, 60_000).text),
        ("The nudge under `onProbeError: closed`", nudge(config, &[], 60_000).text),
        ("The companion line", companion(config, names, 0).text),
        ("A job that will die", jobs_would_die(&[job], 600_000).text),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
