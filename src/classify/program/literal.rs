//! Reads TypeScript literals as JSON values.

use serde_json::{Map, Value};
use tree_sitter::Node;

use crate::classify::syntax::{parts, text};

const MAX_DEPTH: usize = 16;

/// The value of a literal; `other` gives the value of any part that is not one.
pub(super) fn value(node: Node, source: &str, other: &dyn Fn(Node) -> Option<Value>) -> Option<Value> {
    value_at_depth(node, source, other, 0)
}

fn value_at_depth(node: Node, source: &str, other: &dyn Fn(Node) -> Option<Value>, depth: usize) -> Option<Value> {
    if depth > MAX_DEPTH {
        return None;
    }
    let read = |node: Node| value_at_depth(node, source, other, depth + 1);
    let spelling = text(node, source);
    let operator = node.child_by_field_name("operator").map(|operator| operator.kind());
    match (node.kind(), operator) {
        ("null" | "undefined", _) => Some(Value::Null),
        ("true" | "false", _) => Some(Value::Bool(spelling == "true")),
        ("number", _) | ("unary_expression", Some("-")) => serde_json::from_str(&spelling.replace('_', "")).ok(),
        ("unary_expression", Some("void")) => read(node.named_child(0)?).map(|_| Value::Null),
        ("string_fragment" | "property_identifier", _) => Some(spelling.into()),
        ("escape_sequence", _) => Some(unescaped(spelling).into()),
        ("string" | "template_string", _) => {
            let pieces = parts(node).into_iter().map(|piece| read(piece).map(shown));
            pieces.collect::<Option<String>>().map(Value::String)
        }
        ("parenthesized_expression" | "template_substitution" | "as_expression", _) => read(*parts(node).first()?),
        ("binary_expression", Some("+")) => {
            let left = read(node.child_by_field_name("left")?)?;
            let right = read(node.child_by_field_name("right")?)?;
            (left.is_string() || right.is_string()).then(|| (shown(left) + &shown(right)).into())
        }
        ("array", _) => parts(node).into_iter().map(read).collect(),
        ("object", _) => {
            let field = |field: Node| match field.child_by_field_name("key") {
                Some(key) if field.kind() == "pair" => {
                    Some((shown(read(key)?), read(field.child_by_field_name("value")?)?))
                }
                _ => Some((text(field, source).to_owned(), other(field)?)),
            };
            parts(node).into_iter().map(field).collect::<Option<Map<_, _>>>().map(Value::Object)
        }
        _ => other(node),
    }
}

fn shown(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn unescaped(escape: &str) -> String {
    let body = escape.strip_prefix('\\').unwrap_or(escape);
    let code = body.strip_prefix(['u', 'x']).map(|hex| hex.trim_matches(['{', '}']));
    match (body, code.and_then(|hex| u32::from_str_radix(hex, 16).ok()).and_then(char::from_u32)) {
        (_, Some(character)) => character.into(),
        ("n", _) => "\n".into(),
        ("r", _) => "\r".into(),
        ("t", _) => "\t".into(),
        _ => body.into(),
    }
}
