//! Reads a config block into usable settings plus named problems.

use serde_json::{Map, Value};

use super::allowed::{Allowed, names};
use super::settings::{Config, SETTINGS, Setting};
use crate::locale::Locale;
use crate::sentence::{Sentence, sentence};
use crate::text::one_line;

/// Keys that earlier plugins of this name had. They may still be in people's files, and are ignored without a warning.
const RETIRED: [&str; 5] = ["waitFactor", "maxWaitMs", "maxNudgesPerTurn", "giveUpAfterMs", "giveUpText"];
/// This limits what a session can spend, so a bad value must not fall back to the default, which is no limit.
const SPENDING_CAP: &str = "maxConsecutiveWakes";
pub(super) const QUOTED_CHARS: usize = 60;
/// The sources of messages that `releaseOn` is known to take. Any other name may be a plugin's.
const KNOWN_SOURCES: [&str; 8] =
    ["user", "agent-message", "subagent-report", "coordinator", "subagent-settled", "tool-jobs", "goal", "plugin"];

const NOT_A_BLOCK: Sentence = sentence(
    "config must be a block of keys, not {found}; using the defaults",
    "config 应是一组键值，实际为 {found}；已使用默认设置",
);
const UNKNOWN_KEY: Sentence = sentence(
    "unknown config key \"{key}\" is ignored; the nearest known key is {nearest} ({allowed})",
    "未知的配置项“{key}”已被忽略；最接近的配置项是 {nearest}（{allowed}）",
);
const BAD_VALUE: Sentence = sentence(
    "config key {key} must be {allowed}, not {found}; using its default",
    "配置项 {key} 的取值应为：{allowed}，实际为 {found}；已使用默认值",
);
const BAD_CAP: Sentence = sentence(
    "config key {key} must be {allowed}, not {found}; leave it out for no cap",
    "配置项 {key} 的取值应为：{allowed}，实际为 {found}；如不设上限，请删去此项",
);
const LIKELY_TYPO: Sentence = sentence(
    "config key {key} has \"{found}\", which is taken as written; did you mean \"{known}\"?",
    "配置项 {key} 中的“{found}”将按原样使用；你是否想写“{known}”？",
);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", self.say(Locale::En))]
pub(crate) enum Problem {
    NotABlock(String),
    UnknownKey {
        key: String,
        nearest: &'static str,
        allowed: Allowed,
    },
    BadValue {
        key: &'static str,
        allowed: Allowed,
        found: String,
    },
    /// The name is one typo away from a known one. It may be intended, so it is still used.
    LikelyTypo {
        key: &'static str,
        found: String,
        known: &'static str,
    },
}

impl Problem {
    pub(crate) fn fails_the_load(&self) -> bool {
        matches!(self, Self::BadValue { key: SPENDING_CAP, .. })
    }

    pub(crate) fn say(&self, locale: Locale) -> String {
        match self {
            Self::NotABlock(found) => NOT_A_BLOCK.say(locale, &[("found", found)]),
            Self::UnknownKey { key, nearest, allowed } => {
                UNKNOWN_KEY.say(locale, &[("key", key), ("nearest", nearest), ("allowed", &allowed.say(locale))])
            }
            Self::BadValue { key, allowed, found } => {
                let sentence = if self.fails_the_load() { BAD_CAP } else { BAD_VALUE };
                sentence.say(locale, &[("key", key), ("allowed", &allowed.say(locale)), ("found", found)])
            }
            Self::LikelyTypo { key, found, known } => {
                LIKELY_TYPO.say(locale, &[("key", key), ("found", found), ("known", known)])
            }
        }
    }
}

pub(crate) fn read(block: &Value) -> (Config, Vec<Problem>) {
    let entries = match block {
        Value::Object(entries) => entries,
        Value::Null => return (Config::default(), Vec::new()),
        other => return (Config::default(), vec![Problem::NotABlock(quoted(other))]),
    };
    let mut admitted = Map::new();
    let mut problems = Vec::new();
    for (key, value) in entries {
        match Setting::named(key) {
            None if RETIRED.contains(&key.as_str()) => {}
            None => problems.push(unknown_key(key)),
            Some(setting) if value.is_null() && setting.key != SPENDING_CAP => {}
            Some(setting) => match setting.allowed.admit(value) {
                Some(value) => {
                    problems.extend(likely_typos(setting.key, &value));
                    admitted.insert(key.clone(), value);
                }
                None => problems.push(Problem::BadValue {
                    key: setting.key,
                    allowed: setting.allowed,
                    found: quoted(value),
                }),
            },
        }
    }
    let config = serde_json::from_value(Value::Object(admitted)).expect("allowed values fit their fields");
    (config, problems)
}

fn unknown_key(key: &str) -> Problem {
    let key = one_line(key, QUOTED_CHARS);
    let typed = key.to_lowercase();
    let likeness = |setting: &Setting| strsim::normalized_damerau_levenshtein(&typed, &setting.key.to_lowercase());
    let nearest = SETTINGS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).expect("there are settings");
    Problem::UnknownKey { key, nearest: nearest.key, allowed: nearest.allowed }
}

fn likely_typos(key: &'static str, value: &Value) -> Vec<Problem> {
    let as_typo = |name: &str| {
        let found = one_line(name, QUOTED_CHARS);
        let typed = found.to_lowercase();
        let known = KNOWN_SOURCES.iter().find(|known| strsim::osa_distance(&typed, known) <= 1)?;
        Some(Problem::LikelyTypo { key, found, known })
    };
    let sources = names(value).filter(|_| key == "releaseOn").unwrap_or_default();
    sources.into_iter().filter(|name| !KNOWN_SOURCES.contains(name)).filter_map(as_typo).collect()
}

fn quoted(value: &Value) -> String {
    one_line(&value.to_string(), QUOTED_CHARS)
}
