//! The fields of the settings card, and everything that it says.

use serde::Serialize;

use crate::sentence::{Sentence, said, sentence};

/// How a field is filled in.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) enum Control {
    Choice,
    /// A time that the setting has in milliseconds.
    Seconds,
    /// A list, with one item on each line.
    Lines,
}

/// The card has no field for a file or a program, so a browser can never set one.
pub(super) fn offers(key: &str) -> bool {
    FIELDS.iter().any(|field| field.key == key)
}

pub(super) struct Field {
    pub key: &'static str,
    pub control: Control,
    pub label: Sentence,
    pub hint: Sentence,
    /// Each word that the setting takes, with its meaning.
    pub choices: &'static [(&'static str, Sentence)],
}

pub(super) const FIELDS: &[Field] = &[
    Field {
        key: "mode",
        control: Control::Choice,
        label: sentence("Mode", "模式"),
        hint: sentence(
            "Sessions use this mode unless you switch it for one of them.",
            "未单独切换过模式的会话都使用此模式。",
        ),
        choices: &[
            ("on", sentence("guard every session", "守卫所有会话")),
            ("observe", sentence("only record what it would do", "只记录本会采取的措施")),
            ("off", sentence("do nothing", "完全停用")),
        ],
    },
    Field {
        key: "locale",
        control: Control::Choice,
        label: sentence("Language", "语言"),
        hint: sentence(
            "The language in which the guard speaks to you. The model is always addressed in English.",
            "守卫向你显示内容时使用的语言。对模型始终使用英文。",
        ),
        choices: &[
            ("auto", sentence("the language of this page", "跟随本页面的语言")),
            ("en", sentence("English", "English")),
            ("zh", sentence("中文", "中文")),
        ],
    },
    Field {
        key: "longWaits",
        control: Control::Choice,
        label: sentence("Long waits", "长时间等待"),
        hint: sentence(
            "What happens when an agent wants to wait a long time for a background job.",
            "代理想长时间等待后台任务时如何处理。",
        ),
        choices: &[
            ("refuse", sentence("pause the turn at once", "立即暂停本轮")),
            ("shorten", sentence("wait briefly, then pause the turn", "短暂等待后暂停本轮")),
            ("hold", sentence("wait until the job ends or you write", "一直等到任务结束或你发来消息")),
        ],
    },
    Field {
        key: "checkIn",
        control: Control::Choice,
        label: sentence("Check-ins", "定时回访"),
        hint: sentence(
            "If an agent ends its turn while a job runs on, a check-in later wakes it to look, in case the job hangs.",
            "代理结束本轮后任务仍在运行时，稍后唤醒它去查看，以防任务卡住。",
        ),
        choices: &[("true", sentence("check in", "定时回访")), ("false", sentence("never check in", "从不回访"))],
    },
    Field {
        key: "checkInMs",
        control: Control::Seconds,
        label: sentence("Seconds until a check-in", "多少秒后回访"),
        hint: sentence(
            "The first check-in comes after this long under a goal or after a refused poll, and otherwise after five times this.",
            "在目标进行中或轮询被拒绝后，经过这么久首次回访；其他情况下为此时长的五倍。",
        ),
        choices: &[],
    },
    Field {
        key: "serviceCommands",
        control: Control::Lines,
        label: sentence("Servers and watchers", "服务器和监视程序"),
        hint: sentence(
            "Commands that never end, so that nothing waits for them. Common ones are known already. Write one regular expression on each line.",
            "不会自行结束的命令，守卫不会等待它们。常见的已内置。每行写一个正则表达式。",
        ),
        choices: &[],
    },
    Field {
        key: "exemptCommands",
        control: Control::Lines,
        label: sentence("Commands that may repeat", "允许重复的命令"),
        hint: sentence(
            "The guard never takes these for a loop. Write one regular expression on each line.",
            "守卫不会把这些命令当作循环。每行写一个正则表达式。",
        ),
        choices: &[],
    },
];

/// The card's other labels, each with the name that `client/index.js` uses for it.
pub(super) const LABELS: &[(&str, Sentence)] = &[
    ("title", sentence("Wait guard", "等待守卫")),
    (
        "about",
        sentence(
            "How agents wait for their work, and when their loops are cut.",
            "代理如何等待工作完成，以及何时中止循环。",
        ),
    ),
    ("save", sentence("Save", "保存")),
    ("saved", sentence("Saved, and in effect now.", "已保存，现已生效。")),
    ("reset", sentence("Reset", "重置")),
    ("refused", sentence("Nothing was saved.", "未保存任何内容。")),
    ("failed", sentence("Nothing was saved: {cause}", "未保存任何内容：{cause}")),
    (
        "unanswered",
        sentence(
            "The host did not answer ({cause}). Save again when it is back.",
            "宿主没有响应（{cause}）。请在恢复后重新保存。",
        ),
    ),
];

pub(super) const NOT_ON_CARD: Sentence =
    sentence("{found} cannot be set from a browser.", "不能通过浏览器设置 {found}。");

pub(super) fn refusal(control: Control) -> Sentence {
    match control {
        Control::Choice => said!("\"{found}\" is not one of the choices.", "“{found}”不是可选的值。"),
        Control::Seconds => said!("\"{found}\" is not a number of seconds above zero.", "“{found}”不是大于零的秒数。"),
        Control::Lines => said!(
            "\"{found}\" is not a regular expression that the guard can use.",
            "“{found}”不是守卫可用的正则表达式。"
        ),
    }
}
