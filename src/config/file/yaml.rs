//! The host's dialect of YAML, as JSON.

use serde_json::{Value, json};
use serde_yaml::Value as Yaml;

const JS_TAG: &str = "!!js";
/// `serde_yaml` drops global tags and keeps local ones. This is as long, so error positions hold.
const LOCAL_JS_TAG: &str = "!~js";
/// The form that the host, too, gives an expression until it is evaluated.
const EXPRESSION_KEY: &str = "__jsExpr";

pub(super) fn parse(text: &str) -> Result<Value, serde_yaml::Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace(JS_TAG, LOCAL_JS_TAG);
    serde_yaml::from_str(&text).map(to_json)
}

/// The parser's errors name neither of the two mistakes that an editor does not show.
pub(super) fn unseen_cause(text: &str) -> Option<String> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let tab = line.trim_start_matches(' ').starts_with('\t').then_some("is indented with a tab");
        let cause = tab.or(line.contains('\u{a0}').then_some("has a no-break space"))?;
        Some(format!(" (line {number} {cause}; use plain spaces)"))
    })
}

pub(super) fn is_expression(value: &Value) -> bool {
    value.get(EXPRESSION_KEY).is_some()
}

pub(super) fn has_expression(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_expression),
        _ => is_expression(value),
    }
}

fn to_json(yaml: Yaml) -> Value {
    match yaml {
        Yaml::Null => Value::Null,
        Yaml::Bool(switch) => switch.into(),
        // JSON would turn `.inf` and `.nan` into null, which means "the default".
        Yaml::Number(number) if !number.is_finite() => number.to_string().into(),
        Yaml::Number(number) => json!(number),
        Yaml::String(text) => text.replace(LOCAL_JS_TAG, JS_TAG).into(),
        Yaml::Sequence(items) => items.into_iter().map(to_json).collect(),
        Yaml::Mapping(entries) => entries.into_iter().map(|(key, value)| (key_text(key), to_json(value))).collect(),
        Yaml::Tagged(tagged) if tagged.tag == LOCAL_JS_TAG => json!({ EXPRESSION_KEY: to_json(tagged.value) }),
        Yaml::Tagged(tagged) => to_json(tagged.value),
    }
}

fn key_text(key: Yaml) -> String {
    match to_json(key) {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
