//! The values that a setting accepts.

use serde::Deserialize;
use serde_json::Value;

use crate::locale::Locale;
use crate::sentence::said;

/// The largest whole number that a JavaScript host holds exactly.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Allowed {
    /// Milliseconds, and the least that is allowed.
    Millis(u64),
    /// A whole number, and the least that is allowed.
    Whole(u32),
    ExitCode,
    Switch,
    Words(&'static [&'static str]),
    Text,
    Names,
    NonEmptyNames,
    Patterns,
    /// A program and its arguments.
    Command,
}

impl Allowed {
    /// Returns the value if it is allowed, in the form that the settings struct can deserialize.
    pub(super) fn admit(&self, value: &Value) -> Option<Value> {
        let fits = match *self {
            Self::Millis(least) => {
                let ms = value.as_f64().filter(|ms| (least as f64..=MAX_SAFE_INTEGER).contains(ms));
                return ms.map(|ms| (ms.round() as u64).into());
            }
            Self::Whole(least) => {
                let whole = |n: &f64| n.fract() == 0.0 && (f64::from(least)..=MAX_SAFE_INTEGER).contains(n);
                return value.as_f64().filter(whole).map(|n| (n as u32).into());
            }
            Self::ExitCode => return Self::Whole(0).admit(value).filter(|code| code.as_u64() <= Some(255)),
            Self::Text if value.as_str().is_some_and(|text| text.trim().is_empty()) => {
                return Some(Value::Null);
            }
            Self::Text => value.is_string(),
            Self::Switch => value.is_boolean(),
            Self::Words(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Self::Names => names(value).is_some(),
            Self::NonEmptyNames => names(value).is_some_and(|names| !names.is_empty()),
            Self::Command => Vec::<String>::deserialize(value).is_ok_and(|words| words.first() != Some(&String::new())),
            Self::Patterns => names(value).is_some_and(|all| regex::RegexSet::new(all).is_ok()),
        };
        fits.then(|| value.clone())
    }

    pub(super) fn say(&self, locale: Locale) -> String {
        let sentence = match self {
            Self::Millis(_) => said!("a number of milliseconds, {limit} or more", "不小于 {limit} 的毫秒数"),
            Self::Whole(_) => said!("a whole number, {limit} or more", "不小于 {limit} 的整数"),
            Self::Words(_) => said!("one of {limit}", "{limit} 之一"),
            Self::ExitCode => said!("a whole number from 0 to 255", "0 到 255 之间的整数"),
            Self::Switch => said!("true or false", "true 或 false"),
            Self::Text => said!("text", "文本"),
            Self::Names => said!("a list of names", "名称列表"),
            Self::NonEmptyNames => said!("a list of one or more names", "至少含一个名称的列表"),
            Self::Patterns => said!("a list of regular expressions", "正则表达式列表"),
            Self::Command => said!("a list of a program and its arguments", "由程序及其参数组成的列表"),
        };
        let limit = match self {
            Self::Millis(least) => least.to_string(),
            Self::Whole(least) => least.to_string(),
            Self::Words(words) => words.join(", "),
            _ => String::new(),
        };
        sentence.say(locale, &[("limit", &limit)])
    }
}

pub(super) fn names(value: &Value) -> Option<Vec<&str>> {
    let items = value.as_array()?.iter();
    items.map(|item| item.as_str().filter(|name| !name.is_empty())).collect()
}
