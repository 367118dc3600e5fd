//! What `/wait-guard` says, apart from each rule's own lines.

use crate::agent::{Cap, Resumption};
use crate::config::Mode;
use crate::decision::{Alert, Measure};
use crate::sentence::{Sentence, said, sentence};

pub(crate) const DESCRIPTION: Sentence =
    sentence("Show the wait guard's status or set its mode", "查看等待守卫的状态或设置模式");
pub(super) const HELP: Sentence = sentence(
    "The wait guard stops an agent from waiting in vain or repeating a call, and keeps its turn open for work that still runs.\n\
     /wait-guard status: what is running, and what the guard has done. /wait-guard alone does the same.\n\
     /wait-guard on: let the guard act, in this session and its subagents.\n\
     /wait-guard observe: change nothing, and list in the status what the guard would have done.\n\
     /wait-guard off: do nothing.\n\
     /wait-guard help: show this.",
    "等待守卫会阻止代理空等或重复同一调用，并在仍有工作运行时让本轮保持开启。\n\
     /wait-guard status：查看正在运行的工作和守卫采取过的措施。只输入 /wait-guard 效果相同。\n\
     /wait-guard on：让守卫在本会话及其子代理中生效。\n\
     /wait-guard observe：不做任何干预，只在状态中列出守卫本会采取的措施。\n\
     /wait-guard off：完全停用。\n\
     /wait-guard help：显示本说明。",
);
pub(super) const UNKNOWN: Sentence = sentence(
    "\"{word}\" is not a mode. Use /wait-guard on, observe or off to set one, or /wait-guard status or help.",
    "“{word}”不是有效的模式。请用 /wait-guard on、observe 或 off 设置模式，或使用 /wait-guard status 或 help。",
);
pub(super) const MODE: Sentence = sentence("Mode: {mode}.", "模式：{mode}。");
pub(super) const PROBLEM: Sentence = sentence("Problem in the settings: {problem}", "设置有问题：{problem}");
pub(super) const REJECTED: Sentence = sentence(
    "An edit of the settings was rejected, so the earlier ones still apply: {problem}",
    "对设置的一次修改未被接受，仍沿用之前的设置：{problem}",
);
pub(super) const LOOP_HELD: Sentence = sentence(
    "The guard stopped the agent from repeating {code}. It goes on by itself when the running work ends.",
    "守卫阻止了代理继续重复 {code}。正在运行的工作结束后，它会自行继续。",
);
pub(super) const SUBAGENT_STILL_RUNS: Sentence = sentence("Still running: subagent {name}", "仍在运行：子代理 {name}");
pub(super) const SUBAGENTS_STILL_RUN: Sentence =
    sentence("Still running: subagent {name} and {more} more", "仍在运行：子代理 {name} 及另外 {more} 个");
pub(super) const JOB_STILL_RUNS: Sentence = sentence("Running in the background: {command}", "正在后台运行：{command}");
pub(super) const RUNNING_FOR: Sentence = sentence("Running for {age}", "已运行 {age}");
pub(super) const ONE_JOB: Sentence = sentence("{count} job", "{count} 个任务");
pub(super) const JOB_COUNT: Sentence = sentence("{count} jobs", "{count} 个任务");
pub(super) const JOB_STOPPED: Sentence = sentence("Job {id} was stopped.", "已停止任务 {id}。");
pub(super) const NO_SUCH_JOB: Sentence =
    sentence("this session has no running job {id}", "本会话没有正在运行的任务 {id}");
pub(super) const SECONDS: Sentence = sentence("{count} s", "{count} 秒");
pub(super) const MINUTES: Sentence = sentence("{count} min", "{count} 分钟");
pub(super) const HOURS: Sentence = sentence("{count} h", "{count} 小时");
pub(super) const SETTINGS: Sentence =
    sentence("Settings have their defaults, except:", "除以下各项外，设置均为默认值：");
pub(super) const ALL_DEFAULTS: Sentence = sentence("Every setting has its default.", "所有设置均为默认值。");
pub(super) const FROM_BLOCK: Sentence =
    sentence("{setting}, from the plugin's config block", "{setting}，来自插件的 config 配置块");
pub(super) const FROM_CARD: Sentence = sentence("{setting}, from the settings card", "{setting}，来自设置卡片");
pub(super) const FROM_EARLIER_CARD: Sentence =
    sentence("{setting}, from the settings card, saved in {path}", "{setting}，来自设置卡片，保存在 {path}");
pub(super) const VERSION: Sentence = sentence("Version: {version}", "版本：{version}");
pub(super) const SETTINGS_FILE: Sentence = sentence("Settings file: {path}", "设置文件：{path}");
pub(super) const SUBAGENTS: Sentence = sentence("What subagents are waiting for:", "子代理正在等待的工作：");
pub(super) const OF_SUBAGENT: Sentence = sentence("Subagent \"{subagent}\": {line}", "子代理“{subagent}”：{line}");
pub(super) const SUBAGENT_JOB: Sentence =
    sentence("job {id} ({label}), running for {age} s", "任务 {id}（{label}），已运行 {age} 秒");
pub(super) const MORE: Sentence = sentence("and {count} more", "另有 {count} 项");
pub(super) const TOTALS: Sentence = sentence("Totals: {totals}", "合计：{totals}");
pub(super) const OBSERVED_TOTALS: Sentence = sentence("Totals, observed only: {totals}", "合计（仅观察）：{totals}");
pub(super) const SUBAGENT_TOTALS: Sentence = sentence("Totals in subagents: {totals}", "子代理合计：{totals}");
pub(super) const OBSERVED_SUBAGENT_TOTALS: Sentence =
    sentence("Totals in subagents, observed only: {totals}", "子代理合计（仅观察）：{totals}");
pub(super) const TOTAL: Sentence = sentence("{count} {measure}", "{measure} {count} 次");
pub(super) const NO_DECISIONS: Sentence =
    sentence("Decisions: none since this list began, {age} ago", "守卫采取的措施：自 {age}前开始记录以来暂无");
pub(super) const DECISIONS: Sentence = sentence(
    "Last decisions (this list and the totals began {age} ago):",
    "最近的措施（本列表与合计自 {age}前开始记录）：",
);
pub(super) const DECISION_ON_CALL: Sentence =
    sentence("{age} ago, {measure} {subject}: {reason}", "{age}前，已{measure} {subject}：{reason}");
pub(super) const DECISION: Sentence =
    sentence("{age} ago, {measure}: {reason}{subject}", "{age}前，已{measure}：{reason}{subject}");
pub(super) const OBSERVED_DECISION_ON_CALL: Sentence =
    sentence("{age} ago, would have {measure} {subject}: {reason}", "{age}前，本会{measure} {subject}：{reason}");
pub(super) const OBSERVED_DECISION: Sentence =
    sentence("{age} ago, would have {measure}: {reason}{subject}", "{age}前，本会{measure}：{reason}{subject}");
pub(super) const IN_BRACKETS: Sentence = sentence(" ({text})", "（{text}）");
pub(super) const UNUSED: Sentence = sentence("Not in use here: {rule} ({why})", "此处不起作用：{rule}（{why}）");
pub(super) const MISSING_INTERNALS: Sentence = sentence(
    "The guard does without these parts of the host, which it cannot find: {names}",
    "守卫找不到宿主的以下部分，相关功能不会生效：{names}",
);
pub(super) const SEPARATOR: Sentence = sentence(", ", "，");
pub(super) const SWITCHED_OFF: Sentence = sentence("switched off in config", "已在设置中关闭");

/// This is added to the line of observed totals.
pub(super) const CALLS_AFTER_END: Sentence =
    sentence(". Calls after the turn would have ended: {count}", "。在本该结束本轮之后，又有 {count} 次调用。");

/// The strip's labels, each with the name that `client/index.js` uses for it. That script fills in `{cause}`
/// itself, since the cause may be that the host is out of reach.
pub(super) const STRIP_LABELS: &[(&str, Sentence)] = &[
    ("title", sentence("Wait guard", "等待守卫")),
    ("status", sentence("Status", "状态")),
    ("jobs", sentence("Running jobs", "正在运行的任务")),
    ("stop", sentence("Stop", "停止")),
    ("mode", sentence("Mode in this session", "本会话的模式")),
    ("on", sentence("On", "开启")),
    ("observe", sentence("Observe", "观察")),
    ("off", sentence("Off", "关闭")),
    ("modeFailed", sentence("Switching the mode failed: {cause}", "切换模式失败：{cause}")),
    (
        "storeFailed",
        sentence(
            "The mode is switched, but only until the plugin next loads: {cause}",
            "模式已切换，但插件下次加载时会恢复：{cause}",
        ),
    ),
    ("stopFailed", sentence("Stopping the job failed: {cause}", "停止任务失败：{cause}")),
];

/// The text of an alert that follows from a rule's decision. A stopped turn brings its own.
pub(super) fn alert(of: Alert) -> Option<Sentence> {
    Some(match of {
        Alert::TurnStopped => return None,
        Alert::JobStalled => said!(
            "The job {subject} has not ended yet, so the guard has woken the agent to check on it.",
            "任务 {subject} 仍未结束，守卫已唤醒代理去查看。"
        ),
        Alert::SubagentStalled => said!(
            "A subagent may be stuck, so the guard has asked the agent to check. It is waiting for {subject}.",
            "有子代理可能卡住了，守卫已请代理去查看。它正在等待 {subject}。"
        ),
        Alert::WakeParked => said!(
            "A job has ended, but the agent will not hear of it until you send a message: {subject}",
            "有任务已结束，但代理要等你发送消息后才会得知：{subject}"
        ),
        Alert::GoalPaused => said!(
            "The goal is paused, because its last rounds did nothing new. Answer the agent, then type /goal resume.",
            "目标已暂停，因为最近几轮都没有新进展。请先答复代理，再输入 /goal resume。"
        ),
    })
}

pub(super) fn mode_set(of: Mode) -> Sentence {
    match of {
        Mode::On => said!("Wait guard is on for this session and its subagents.", "已为本会话及其子代理开启等待守卫。"),
        Mode::Observe => said!(
            "Wait guard only observes this session and its subagents. The status lists what it would have done.",
            "等待守卫只观察本会话及其子代理。状态中会列出它本会采取的措施。"
        ),
        Mode::Off => {
            said!("Wait guard is off for this session and its subagents.", "已为本会话及其子代理关闭等待守卫。")
        }
    }
}

pub(super) fn mode(of: Mode) -> Sentence {
    match of {
        Mode::On => said!("on", "on（开启）"),
        Mode::Observe => said!("observe (records only)", "observe（只记录）"),
        Mode::Off => said!("off", "off（关闭）"),
    }
}

/// Whether the agent goes on by itself when a job ends, and if it does not, why.
pub(super) fn resumption(of: Resumption, cap: Cap) -> Sentence {
    match of {
        Resumption::OnNotice => {
            said!("This agent goes on by itself when a background job ends.", "后台任务结束时，此代理会自行继续。")
        }
        Resumption::Headless => said!(
            "This agent must wait for its jobs within its turn: a headless run exits when the turn ends.",
            "此代理必须在本轮内等待任务：headless 运行会在本轮结束时退出。"
        ),
        Resumption::Subagent => said!(
            "This agent must wait for its jobs within its turn: it is a subagent, and they end with it.",
            "此代理必须在本轮内等待任务：它是子代理，任务会随它一同结束。"
        ),
        Resumption::Client => said!(
            "This agent must wait for its jobs within its turn: its ACP or SDK client stops listening when the turn ends.",
            "此代理必须在本轮内等待任务：本轮结束后，ACP 或 SDK 客户端就不再接收结果。"
        ),
        Resumption::Quiet => said!(
            "When a job ends, this agent hears of it only with your next message: the host has completionDelivery: quiet.",
            "任务结束后，此代理要等到你的下一条消息才会得知：宿主设置了 completionDelivery: quiet。"
        ),
        Resumption::CapSpent if matches!(cap, Cap::Hosts) => said!(
            "When a job ends, this agent hears of it only with your next message: it has gone on by itself as often as the host allows.",
            "任务结束后，此代理要等到你的下一条消息才会得知：它自行继续的次数已达到宿主的上限。"
        ),
        Resumption::CapSpent => said!(
            "When a job ends, this agent hears of it only with your next message: it has gone on by itself as often as maxConsecutiveWakes allows.",
            "任务结束后，此代理要等到你的下一条消息才会得知：它自行继续的次数已达到 maxConsecutiveWakes 的上限。"
        ),
        Resumption::Goal => said!(
            "This agent must wait for its jobs within its turn: a goal is active, and the settings have exitGate: false.",
            "此代理必须在本轮内等待任务：目标正在进行，且设置中为 exitGate: false。"
        ),
        Resumption::Configured => said!(
            "This agent is told to wait for its jobs within its turn: the settings have noticeWakes: never.",
            "此代理会被告知在本轮内等待任务：设置中为 noticeWakes: never。"
        ),
        Resumption::Unknown => said!(
            "The host does not tell whether this agent goes on by itself when a job ends.",
            "无法从宿主得知任务结束时此代理是否会自行继续。"
        ),
    }
}

pub(super) fn measure(of: Measure) -> Sentence {
    match of {
        Measure::Refuse => said!("refused", "拒绝"),
        Measure::Shorten => said!("shortened", "缩短"),
        Measure::Lengthen => said!("lengthened", "延长"),
        Measure::Move => said!("moved to the background", "转入后台"),
        Measure::Repeat => said!("repeated", "代为重复"),
        Measure::Pause => said!("paused the goal", "暂停目标"),
        Measure::PauseTurn => said!("paused the turn", "暂停本轮"),
        Measure::Hint => said!("hinted", "提示"),
        Measure::EndTurn => said!("ended the turn", "结束本轮"),
        Measure::Hold => said!("held", "保持本轮开启"),
        Measure::Wake => said!("resumed the agent", "让代理继续"),
        Measure::Park => said!("kept for your next message", "留到你的下一条消息"),
    }
}

/// The words for a measure when the call that it was taken on follows them.
pub(super) fn measure_on_call(of: Measure) -> Sentence {
    match of {
        Measure::Move => said!("made a background job of", "转入后台"),
        Measure::Hint => said!("added a hint to", "附加提示于"),
        Measure::EndTurn => said!("ended the turn at", "结束本轮，起因是"),
        Measure::PauseTurn => said!("paused the turn at", "暂停本轮，起因是"),
        other => measure(other),
    }
}
