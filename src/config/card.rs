//! The settings card of the web client: its fields, and how what is typed in them becomes saved values.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::allowed::Allowed;
use super::card_fields::{self as texts, Control, FIELDS, Field};
use super::layers::{Layers, Source};
use super::settings::Setting;
use crate::locale::Locale;
use crate::sentence::Sentence;
use crate::text::one_line;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Card {
    pub fields: Vec<CardField>,
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    labels: BTreeMap<&'static str, &'static str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct CardField {
    pub key: &'static str,
    #[cfg_attr(test, ts(inline))]
    control: Control,
    label: &'static str,
    hint: &'static str,
    /// Each word that can be chosen, with what the list shows for it.
    choices: Vec<(&'static str, String)>,
    /// The value that is in effect, as it would be typed.
    pub text: String,
    /// The value was saved from the card, so the card can reset it.
    pub is_saved: bool,
}

/// What has been typed in each changed field, by key. `None` resets the field.
pub(crate) type Edits = BTreeMap<String, Option<String>>;

/// Why nothing was saved, and the key of the field at fault.
#[derive(Debug, Serialize)]
pub(crate) struct Refusal {
    key: String,
    pub text: String,
}

/// `client` is the language of the page, which is used unless the settings choose one.
pub(crate) fn draw(layers: &Layers, client: Locale) -> Card {
    let config = layers.in_effect().0;
    let (locale, values) = (config.locale.or(client), json!(config));
    let field = |&Field { key, control, label, hint, choices }| CardField {
        key,
        control,
        label: label.text(locale),
        hint: hint.text(locale),
        choices: choices.iter().map(|(word, meaning)| (*word, format!("{word}: {}", meaning.text(locale)))).collect(),
        text: as_typed(&values[key]),
        is_saved: layers.source(key) != Source::Block,
    };
    let labels = texts::LABELS.iter().map(|(name, label)| (*name, label.text(locale))).collect();
    Card { fields: FIELDS.iter().map(field).collect(), labels }
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::Number(ms) => (ms.as_f64().unwrap_or_default() / 1000.0).to_string(),
        Value::Array(lines) => Vec::from_iter(lines.iter().map(as_typed)).join("\n"),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The card's layer after these edits. One bad edit refuses them all.
pub(crate) fn edited(layers: &Layers, edits: &Edits, client: Locale) -> Result<Map<String, Value>, Refusal> {
    let locale = layers.in_effect().0.locale.or(client);
    let mut saved = layers.card.clone();
    for (key, typed) in edits {
        let refuse = |sentence: Sentence, found: &str| Refusal {
            key: key.clone(),
            text: sentence.say(locale, &[("found", &one_line(found, 60))]),
        };
        let field = FIELDS.iter().find(|field| field.key == key).zip(Setting::named(key));
        let (field, setting) = field.ok_or_else(|| refuse(texts::NOT_ON_CARD, key))?;
        let value = typed.as_deref().map(|typed| parse(typed.trim(), field.control, setting.allowed)).transpose();
        match value.map_err(|found| refuse(texts::refusal(field.control), found))? {
            Some(value) => saved.insert(key.clone(), value),
            None if layers.earlier_card.contains_key(key) => saved.insert(key.clone(), Value::Null),
            None => saved.remove(key),
        };
    }
    Ok(saved)
}

/// Turns what was typed in a field into the value of its setting. The error is the part of the text that is wrong.
fn parse(typed: &str, control: Control, allowed: Allowed) -> Result<Value, &str> {
    let value = match control {
        Control::Choice => typed.parse().map_or_else(|_| typed.into(), Value::Bool),
        Control::Seconds => typed.parse().map_or(Value::Null, |seconds: f64| (seconds * 1000.0).into()),
        Control::Lines => {
            let lines = typed.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.map(|line| allowed.admit(&json!([line])).map(|_| line).ok_or(line)).collect::<Result<_, _>>()?
        }
    };
    allowed.admit(&value).ok_or(typed)
}
