//! Reads the host's dialect of YAML as JSON: the core types, anchors without merging, and `!!js` expressions.

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MergeKeyPolicy, MessageFormatter, NonFiniteFloatPolicy, Spanned, Tagged};

use super::remarks::Remark;
use super::{texts, typos};
use crate::config::read::QUOTED_CHARS;
use crate::text::one_line;

/// The limit on a file's size, and on the text that its aliases expand to.
pub(super) const MAX_BYTES: usize = 1 << 20;
/// The host's own limit on nesting.
pub(super) const MAX_DEPTH: usize = 100;
/// This counts the values that aliases expand to as well.
const MAX_VALUES: usize = 50_000;
/// The host has no merging, so this reaches a plugin as a key like any other.
pub(super) const MERGE_KEY: &str = "<<";
/// The host, too, keeps an expression under this key until it is evaluated.
const EXPRESSION_KEY: &str = "__jsExpr";
/// What `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

pub(super) fn parse(text: &str) -> Result<Value, Remark> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            // This limit would otherwise be met first, and its error does not say that it is about depth.
            flow_nesting_limit: MAX_BYTES,
            max_nodes: MAX_VALUES,
            max_total_scalar_bytes: MAX_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        merge_keys: MergeKeyPolicy::AsOrdinary,
        strict_booleans: true,
        allow_numeric_underscores: false,
        // JSON would make `.inf` null, which stands for a setting's default.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    to_json(serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(&error, text))?)
}

fn explain(error: &Error, text: &str) -> Remark {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
    let at = |sentence| Remark::at(sentence, line);
    match error.original_error() {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => at(texts::TOO_DEEP).with("depth", MAX_DEPTH),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => at(texts::TOO_MANY_ALIASES),
        Error::UnknownAnchor { .. } | Error::RecursiveReferencesRequireWeakTypes { .. } => at(texts::UNKNOWN_ALIAS),
        Error::DuplicateMappingKey { key, .. } => {
            at(texts::DUPLICATE_KEY).with("found", one_line(key.as_deref().unwrap_or("…"), QUOTED_CHARS))
        }
        other => typos::likely_cause(text).unwrap_or_else(|| match other {
            Error::MultipleDocuments { .. } => at(texts::SECOND_DOCUMENT),
            _ => at(texts::YAML)
                .with("column", column)
                .with("cause", serde_saphyr::UserMessageFormatter.format_message(other)),
        }),
    }
}

/// A value with its tag and its place in the file. A plain [`Value`] would lose the tags.
type Node = Spanned<Tagged<Content>>;

enum Content {
    Scalar(Value),
    List(Vec<Node>),
    Block(indexmap::IndexMap<Value, Node>),
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

/// A derived untagged enum would buffer its input, which also loses the tags.
struct ContentVisitor;

macro_rules! visit_scalars {
    ($($method:ident($($value:ident: $type:ty)?)),+) => {$(
        fn $method<E>(self, $($value: $type)?) -> Result<Content, E> {
            Ok(Content::Scalar(json!(($($value)?))))
        }
    )+};
}

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_unit(), visit_bool(v: bool), visit_i64(v: i64), visit_u64(v: u64), visit_f64(v: f64), visit_str(v: &str));

    fn visit_u128<E: serde::de::Error>(self, huge: u128) -> Result<Content, E> {
        self.visit_f64(huge as f64)
    }

    fn visit_i128<E: serde::de::Error>(self, huge: i128) -> Result<Content, E> {
        self.visit_f64(huge as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Content, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(items)).map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Content, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(entries)).map(Content::Block)
    }
}

fn to_json(node: Node) -> Result<Value, Remark> {
    let Tagged(content, tag) = node.value;
    let tag = tag.map(|tag| tag.replace(STANDARD_TAGS, "!!"));
    match (content, tag.as_deref().unwrap_or("!")) {
        (Content::Scalar(code), "!!js") => Ok(json!({ EXPRESSION_KEY: code })),
        (Content::Scalar(value), "!" | "!!str" | "!!int" | "!!float" | "!!bool" | "!!null") => Ok(value),
        (Content::List(items), "!" | "!!seq") => items.into_iter().map(to_json).collect(),
        (Content::Block(entries), "!" | "!!map") => {
            let name = |key: Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            entries.into_iter().map(|(key, value)| Ok((name(key), to_json(value)?))).collect()
        }
        // The host refuses the whole file for any other tag.
        (_, tag) => Err(Remark::at(texts::TAG, node.defined.line()).with("found", one_line(tag, QUOTED_CHARS))),
    }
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
