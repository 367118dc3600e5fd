//! What `/wait-guard` says, apart from each rule's own lines.

use crate::agent::Wake;
use crate::config::Mode;
use crate::decision::Measure;
use crate::sentence::{Sentence, sentence};

pub(crate) const DESCRIPTION: Sentence = sentence(
    "Show what the wait guard is doing, or set its mode for this session",
    "查看等待守卫的状态，或设置本会话的模式",
);
pub(super) const UNKNOWN: Sentence = sentence(
    "\"{word}\" is not a mode. Use /wait-guard on, observe or off, or /wait-guard alone for the status.",
    "“{word}”不是有效的模式。请使用 /wait-guard on、observe 或 off；不带参数则显示状态。",
);
pub(super) const MODE: Sentence = sentence("Mode: {mode}.", "模式：{mode}。");
pub(super) const TOTALS: Sentence = sentence("Totals: {totals}", "合计：{totals}");
pub(super) const OBSERVED_TOTALS: Sentence = sentence("Totals, observed only: {totals}", "合计（仅观察）：{totals}");
pub(super) const TOTAL: Sentence = sentence("{count} {measure}", "{measure} {count} 次");
pub(super) const NO_DECISIONS: Sentence = sentence("Decisions: none yet", "决定：暂无");
pub(super) const DECISIONS: Sentence = sentence("Last decisions:", "最近的决定：");
pub(super) const DECISION_ON_CALL: Sentence =
    sentence("{age} s ago, {measure} {subject}: {reason}", "{age} 秒前，已{measure} {subject}：{reason}");
pub(super) const DECISION: Sentence =
    sentence("{age} s ago, {measure}: {reason} ({subject})", "{age} 秒前，已{measure}：{reason}（{subject}）");
pub(super) const OBSERVED_DECISION_ON_CALL: Sentence =
    sentence("{age} s ago, would have {measure} {subject}: {reason}", "{age} 秒前，本会{measure} {subject}：{reason}");
pub(super) const OBSERVED_DECISION: Sentence = sentence(
    "{age} s ago, would have {measure}: {reason} ({subject})",
    "{age} 秒前，本会{measure}：{reason}（{subject}）",
);
pub(super) const INACTIVE: Sentence = sentence("Inactive: {rule} ({why})", "未生效：{rule}（{why}）");
pub(super) const SEPARATOR: Sentence = sentence(", ", "，");
pub(super) const SWITCHED_OFF: Sentence = sentence("switched off in config", "已在配置中关闭");

pub(super) fn mode_set(of: Mode) -> Sentence {
    match of {
        Mode::On => {
            const {
                sentence("Wait guard is on for this session and its subagents.", "已为本会话及其子代理开启等待守卫。")
            }
        }
        Mode::Observe => {
            const {
                sentence(
                    "Wait guard only observes this session and its subagents. /wait-guard lists what it would have done.",
                    "等待守卫只观察本会话及其子代理。输入 /wait-guard 可查看它本会采取的措施。",
                )
            }
        }
        Mode::Off => {
            const {
                sentence("Wait guard is off for this session and its subagents.", "已为本会话及其子代理关闭等待守卫。")
            }
        }
    }
}

pub(super) fn mode(of: Mode) -> Sentence {
    match of {
        Mode::On => const { sentence("on", "on（开启）") },
        Mode::Observe => const { sentence("observe (records only)", "observe（只记录）") },
        Mode::Off => const { sentence("off", "off（关闭）") },
    }
}

pub(super) fn wake(of: Wake) -> Sentence {
    match of {
        Wake::Comes => {
            const { sentence("A job's notice will wake this agent.", "任务的完成通知会唤醒此代理。") }
        }
        Wake::Headless => {
            const {
                sentence(
                    "No notice will wake this agent: the run is headless.",
                    "通知不会唤醒此代理：当前为 headless 运行。",
                )
            }
        }
        Wake::Subagent => {
            const {
                sentence("No notice will wake this agent: it is a subagent.", "通知不会唤醒此代理：它是子代理。")
            }
        }
        Wake::Client => {
            const {
                sentence(
                    "No notice will wake this agent in time: an ACP or SDK client drives it.",
                    "通知不会及时唤醒此代理：它由 ACP 或 SDK 客户端驱动。",
                )
            }
        }
        Wake::Quiet => {
            const {
                sentence(
                    "No notice will wake this agent: the host's delivery is quiet.",
                    "通知不会唤醒此代理：宿主的投递方式为 quiet。",
                )
            }
        }
        Wake::CapSpent => {
            const {
                sentence(
                    "No notice will wake this agent: the wake cap is spent.",
                    "通知不会唤醒此代理：唤醒上限已用完。",
                )
            }
        }
        Wake::Goal => {
            const {
                sentence(
                    "This agent waits for its jobs itself: a goal is active and the exit gate is off.",
                    "此代理自行等待任务：目标正在进行，且退出闸门已关闭。",
                )
            }
        }
        Wake::Configured => {
            const {
                sentence(
                    "No notice will wake this agent: noticeWakes is never.",
                    "通知不会唤醒此代理：noticeWakes 设为 never。",
                )
            }
        }
        Wake::Unknown => {
            const {
                sentence(
                    "The host does not tell whether a notice will wake this agent.",
                    "无法从宿主得知通知是否会唤醒此代理。",
                )
            }
        }
    }
}

pub(super) fn measure(of: Measure) -> Sentence {
    match of {
        Measure::Refuse => const { sentence("refused", "拒绝") },
        Measure::Shorten => const { sentence("shortened", "缩短") },
        Measure::Hint => const { sentence("hinted", "提示") },
        Measure::EndTurn => const { sentence("ended the turn", "结束本轮") },
        Measure::Hold => const { sentence("held", "保持本轮") },
        Measure::Wake => const { sentence("woken", "唤醒") },
        Measure::Park => const { sentence("parked", "暂存") },
    }
}
