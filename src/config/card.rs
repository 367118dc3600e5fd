//! The settings card of the web client. It has a field for each setting that the phrasebook gives a label.

use serde::Serialize;
use serde_json::{Value, json};

use super::allowed::{Allowed, PHRASES};
use super::read::read;
use super::settings::{Config, SETTINGS, Setting};
use crate::locale::Locale;
use crate::text::one_line;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct CardField {
    pub key: &'static str,
    #[cfg_attr(test, ts(type = "'choice' | 'switch' | 'seconds' | 'lines'"))]
    kind: &'static str,
    label: &'static str,
    hint: &'static str,
    /// Each value that can be chosen, with its label.
    choices: Vec<(&'static str, String)>,
    /// The value that is in effect.
    value: Value,
}

/// The fields, in the order of the settings.
pub(crate) fn fields(config: &Config) -> Vec<CardField> {
    let values = json!(config);
    SETTINGS.iter().filter_map(|setting| field(setting, &values[setting.key], config.locale)).collect()
}

fn field(&Setting { key, allowed, .. }: &Setting, value: &Value, locale: Locale) -> Option<CardField> {
    // There is no kind of field for a file or a program, so a browser can never set one.
    let (kind, words): (_, &[_]) = match allowed {
        Allowed::Words(words) => ("choice", words),
        Allowed::Switch => ("switch", &["true", "false"]),
        Allowed::Millis(_) => ("seconds", &[]),
        Allowed::Patterns => ("lines", &[]),
        _ => return None,
    };
    let phrase = |name: &str| PHRASES.template(locale, &format!("fields.{key}.{name}"));
    let choices = words.iter().map(|word| (*word, phrase(word).unwrap_or(word).to_owned())).collect();
    Some(CardField { key, kind, label: phrase("label")?, hint: phrase("hint")?, choices, value: value.clone() })
}

/// The labels that the strip and the card need besides those of the fields.
pub(crate) fn labels(locale: Locale) -> &'static Value {
    PHRASES.group(locale, "labels")
}

/// Why a browser may not save these changed settings, if there is a reason.
pub(crate) fn refusal(edit: &Value, config: &Config) -> Option<String> {
    let (fields, locale) = (fields(config), config.locale);
    edit.as_object()?.iter().find_map(|(key, value)| {
        let Some(field) = fields.iter().find(|field| field.key == key) else {
            return Some(PHRASES.say(locale, "refusal.notOnCard", &[("key", &one_line(key, 60))]));
        };
        // A list is tried item by item, so that the refusal can name the line at fault.
        let is_bad = |value: &Value| !read(&json!({key: value})).1.is_empty();
        let bad_line = value.as_array().and_then(|lines| lines.iter().find(|line| is_bad(&json!([line]))));
        let found = bad_line.unwrap_or(value);
        let found = one_line(found.as_str().unwrap_or(&found.to_string()), 60);
        is_bad(value).then(|| PHRASES.say(locale, &format!("refusal.{}", field.kind), &[("found", &found)]))
    })
}

/// Each setting that is not at its default or is one of `also`, with its value. A list or a text is left out,
/// because it may be long or hold a secret.
pub(crate) fn changed(config: &Config, also: &[String]) -> Vec<(&'static str, Option<String>)> {
    let shown = |(setting, (key, value, default)): (&Setting, (_, Value, Option<_>))| {
        let text = match value {
            Value::String(word) => matches!(setting.allowed, Allowed::Words(_)).then_some(word),
            value => (!value.is_array()).then(|| value.to_string()),
        };
        (default.is_some() || also.iter().any(|other| other == key)).then_some((key, text))
    };
    SETTINGS.iter().zip(config.settings()).filter_map(shown).collect()
}
