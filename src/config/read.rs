//! Reads a config block into usable settings plus named problems.

use serde_json::{Map, Value};

use super::{Config, SETTINGS, Setting};
use crate::text::one_line;

/// Keys that earlier plugins of this name once had.
const RETIRED: [&str; 5] = ["waitFactor", "maxWaitMs", "maxNudgesPerTurn", "giveUpAfterMs", "giveUpText"];
const SPENDING_CAP: &str = "maxConsecutiveWakes";
pub(super) const QUOTED_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("config must be a block of keys, not {0}; using the defaults")]
    NotABlock(String),
    #[error("unknown config key \"{key}\" is ignored; the nearest known key is {nearest} ({allowed})")]
    UnknownKey { key: String, nearest: &'static str, allowed: String },
    #[error("config key {key} must be {allowed}, not {found}; using its default")]
    BadValue { key: &'static str, allowed: String, found: String },
    #[error("config key {SPENDING_CAP} must be {allowed}, not {found}; leave it out for no cap")]
    BadCap { allowed: String, found: String },
}

impl Problem {
    /// A spending cap must not quietly become no cap.
    pub(crate) fn fails_the_load(&self) -> bool {
        matches!(self, Self::BadCap { .. })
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
        match SETTINGS.iter().find(|setting| setting.key == key) {
            None if RETIRED.contains(&key.as_str()) => {}
            None => problems.push(unknown_key(key)),
            Some(setting) if value.is_null() && setting.key != SPENDING_CAP => {}
            Some(setting) => match setting.allowed.admit(value) {
                Some(value) => drop(admitted.insert(key.clone(), value)),
                None => problems.push(bad_value(setting, value)),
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
    Problem::UnknownKey { key, nearest: nearest.key, allowed: nearest.allowed.to_string() }
}

fn bad_value(setting: &Setting, value: &Value) -> Problem {
    let (allowed, found) = (setting.allowed.to_string(), quoted(value));
    match setting.key {
        SPENDING_CAP => Problem::BadCap { allowed, found },
        key => Problem::BadValue { key, allowed, found },
    }
}

fn quoted(value: &Value) -> String {
    one_line(&value.to_string(), QUOTED_CHARS)
}
