//! What people read, from `locale/`.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::Value;

use super::{fill, one_line};
use crate::config::{Config, Locale};
use crate::decision::Reason;

pub(super) static EN: LazyLock<Value> = LazyLock::new(|| parse(include_str!("../../locale/en.json")));
pub(super) static ZH: LazyLock<Value> = LazyLock::new(|| parse(include_str!("../../locale/zh.json")));

fn parse(file: &str) -> Value {
    serde_json::from_str(file).expect("locale files are JSON")
}

/// The message `key` of `group`, filled in.
pub(crate) fn say(locale: Locale, group: &str, key: &str, values: &[(&str, &str)]) -> String {
    let messages = if locale == Locale::Zh { &ZH } else { &EN };
    fill(messages[group][key].as_str().unwrap_or_else(|| panic!("no message {group}.{key}")), values)
}

/// The message of `group` that is named after an enum's variant.
pub(crate) fn name(locale: Locale, group: &str, variant: impl Serialize) -> String {
    say(locale, group, serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default(), &[])
}

pub(crate) fn parked(config: &Config, notice: &str) -> String {
    let cap = config.max_consecutive_wakes.unwrap_or_default().to_string();
    say(config.locale, "notice", "parked", &[("notice", notice), ("cap", &cap)])
}

pub(crate) fn turn_ended(
    config: &Config,
    reason: Reason,
    target: &str,
    subagent: Option<&str>,
    is_held: bool,
) -> String {
    let key = match subagent {
        Some(_) => "endedSubagent",
        None if is_held => "held",
        None => "ended",
    };
    let (reason, subagent) = (name(config.locale, "reason", reason), one_line(subagent.unwrap_or_default(), 60));
    say(config.locale, "notice", key, &[("target", target), ("reason", &reason), ("subagent", &subagent)])
}
