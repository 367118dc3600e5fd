//! Reads a config block into usable settings plus named problems.

use serde_json::{Map, Value};

use super::allowed::names;
use super::settings::{Config, SETTINGS, Setting};
use crate::locale::{Locale, Translated};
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

/// Something that is wrong with a config block, or that may be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub kind: ProblemKind,
    text: Translated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProblemKind {
    /// An unknown key, or a block that has no keys, is ignored.
    Ignored,
    /// A setting has its default in place of the value that was given.
    BadValue,
    /// The cap on wakes has a bad value, so the plugin does not load.
    BadCap,
    /// A name is one typo away from a known one. It may be intended, so it is still used.
    LikelyTypo,
}

impl Problem {
    fn new(kind: ProblemKind, say: impl Fn(Locale) -> String) -> Self {
        Self { kind, text: Translated::new(say) }
    }

    pub(crate) fn fails_the_load(&self) -> bool {
        self.kind == ProblemKind::BadCap
    }

    pub(super) fn is_about_a_value(&self) -> bool {
        matches!(self.kind, ProblemKind::BadValue | ProblemKind::BadCap)
    }

    pub(crate) fn say(&self, locale: Locale) -> String {
        self.text.text(locale).to_owned()
    }
}

/// The entries of a config block. An empty block has none, and anything but a block is a problem.
pub(super) fn entries(block: &Value) -> Result<Map<String, Value>, Problem> {
    let not_a_block = |locale| NOT_A_BLOCK.say(locale, &[("found", &quoted(block))]);
    match block {
        Value::Object(entries) => Ok(entries.clone()),
        Value::Null => Ok(Map::new()),
        _ => Err(Problem::new(ProblemKind::Ignored, not_a_block)),
    }
}

/// Makes the settings from the entries that are good, and names a problem for each of the others.
pub(super) fn read(entries: Map<String, Value>) -> (Config, Vec<Problem>) {
    let mut admitted = Map::new();
    let mut problems = Vec::new();
    for (key, value) in entries {
        match Setting::named(&key) {
            None if RETIRED.contains(&key.as_str()) => {}
            None => problems.push(unknown_key(&key)),
            Some(setting) if value.is_null() && setting.key != SPENDING_CAP => {}
            Some(setting) => match setting.allowed.admit(&value) {
                Some(value) => {
                    problems.extend(likely_typos(&key, &value));
                    admitted.insert(key, value);
                }
                None => problems.push(bad_value(setting, &value)),
            },
        }
    }
    let config = serde_json::from_value(Value::Object(admitted)).expect("allowed values fit their fields");
    (config, problems)
}

fn bad_value(&Setting { key, allowed, .. }: &Setting, value: &Value) -> Problem {
    let (kind, sentence) =
        if key == SPENDING_CAP { (ProblemKind::BadCap, BAD_CAP) } else { (ProblemKind::BadValue, BAD_VALUE) };
    Problem::new(kind, |locale| {
        sentence.say(locale, &[("key", key), ("allowed", &allowed.say(locale)), ("found", &quoted(value))])
    })
}

fn unknown_key(key: &str) -> Problem {
    let key = one_line(key, QUOTED_CHARS);
    let typed = key.to_lowercase();
    let likeness = |setting: &Setting| strsim::normalized_damerau_levenshtein(&typed, &setting.key.to_lowercase());
    let nearest = SETTINGS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).expect("there are settings");
    Problem::new(ProblemKind::Ignored, |locale| {
        UNKNOWN_KEY.say(locale, &[("key", &key), ("nearest", nearest.key), ("allowed", &nearest.allowed.say(locale))])
    })
}

/// `releaseOn` takes the name of any plugin, so a misspelt source cannot be rejected, and is only pointed out.
fn likely_typos(key: &str, value: &Value) -> Vec<Problem> {
    let as_typo = |name: &str| {
        let found = one_line(name, QUOTED_CHARS);
        let known = KNOWN_SOURCES.iter().find(|known| strsim::osa_distance(&found.to_lowercase(), known) <= 1)?;
        let say = |locale| LIKELY_TYPO.say(locale, &[("key", key), ("found", &found), ("known", known)]);
        Some(Problem::new(ProblemKind::LikelyTypo, say))
    };
    let sources = names(value).filter(|_| key == "releaseOn").unwrap_or_default();
    sources.into_iter().filter(|name| !KNOWN_SOURCES.contains(name)).filter_map(as_typo).collect()
}

fn quoted(value: &Value) -> String {
    one_line(&value.to_string(), QUOTED_CHARS)
}
