//! The host's dialect of YAML, as JSON: the core types, anchors without merging, and `!!js`.
//!
//! It is built from the parser's events, so a file is refused the moment that it passes a limit.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};

use libyaml_safer::{EventData as Event, Parser, ScalarStyle};
use serde_json::{Map, Value, json};

use super::remarks::Remark;
use super::texts;
use crate::config::read::QUOTED_CHARS;
use crate::sentence::Sentence;
use crate::text::one_line;

/// Of a file, and of what its aliases stand for.
pub(super) const MAX_BYTES: usize = 1 << 20;
/// The host's own limit.
pub(super) const MAX_DEPTH: usize = 100;
/// The host has no merging, so this reaches a plugin as a key like any other.
pub(super) const MERGE_KEY: &str = "<<";
/// The form that the host, too, gives an expression until it is evaluated.
const EXPRESSION_KEY: &str = "__jsExpr";
/// What `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";
/// They pass for a space or a colon in an editor, and come from web pages and input methods.
const LOOK_ALIKES: [char; 3] = ['\u{a0}', '\u{3000}', '：'];

pub(super) fn parse(text: &str) -> Result<Value, Remark> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    // The host ends the last line too, and the parser needs it ended.
    let ended = format!("{text}{}", if text.ends_with('\n') { "" } else { "\n" });
    let mut reader = Reader { events: Parser::new(), line: 1, anchors: HashMap::new(), bytes: 0 };
    reader.events.set_input(ended.as_bytes());
    // The parser panics at a tag with a comma straight after it, as in `[!a, b]`.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let document = panic::catch_unwind(AssertUnwindSafe(|| reader.document()));
    panic::set_hook(hook);
    document.unwrap_or_else(|_| Err(quoting(texts::TAG, reader.line, "!…"))).map_err(|error| {
        let is_vague = error.is(texts::YAML) || error.is(texts::SECOND_DOCUMENT);
        unseen_cause(text).filter(|_| is_vague).unwrap_or(error)
    })
}

/// The mistakes that the parser's errors do not name.
fn unseen_cause(text: &str) -> Option<Remark> {
    let line_where = |test: fn(&str) -> bool| text.lines().position(test).map(|index| index + 1);
    let has_rows = line_where(|line| {
        line.trim_start_matches(['[', ']', ' ']).starts_with(|c: char| c == '-' || c.is_alphabetic())
    });
    let stock_list =
        has_rows.and(line_where(|line| line.starts_with("[]"))).map(|line| Remark::at(texts::STOCK_LIST_KEPT, line));
    let tab =
        || line_where(|line| line.trim_start_matches(' ').starts_with('\t')).map(|line| Remark::at(texts::TAB, line));
    let fence = || line_where(|line| line.starts_with("```")).map(|line| Remark::at(texts::FENCE, line));
    stock_list.or_else(fence).or_else(tab).or_else(|| look_alike(text))
}

/// The first of them in a line's indentation, or where its key ends.
pub(super) fn look_alike(text: &str) -> Option<Remark> {
    text.lines().zip(1..).find_map(|(text, line)| {
        let key_and_rest = text.trim_start_matches([' ', '-']);
        let after_key = key_and_rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let found = after_key.strip_prefix(':').unwrap_or(after_key).chars().next()?;
        LOOK_ALIKES
            .contains(&found)
            .then_some(Remark::at(if found == '\u{a0}' { texts::NO_BREAK_SPACE } else { texts::FULL_WIDTH }, line))
    })
}

fn quoting(sentence: Sentence, line: usize, found: &str) -> Remark {
    Remark::at(sentence, line).with("found", one_line(found, QUOTED_CHARS))
}

fn too_deep(line: usize) -> Remark {
    Remark::at(texts::TOO_DEEP, line).with("depth", MAX_DEPTH)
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

struct Reader<'a> {
    events: Parser<&'a [u8]>,
    /// Of the latest event.
    line: usize,
    anchors: HashMap<String, Value>,
    /// What anchors and aliases have copied.
    bytes: usize,
}

impl Reader<'_> {
    fn document(&mut self) -> Result<Value, Remark> {
        let mut document = None;
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(document.unwrap_or_default()),
                Event::DocumentStart { .. } if document.is_some() => {
                    return Err(Remark::at(texts::SECOND_DOCUMENT, self.line));
                }
                Event::DocumentStart { .. } => document = self.node(0)?,
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Event, Remark> {
        let event = self.events.parse().map_err(|error| {
            let (line, column) =
                error.problem_mark().map_or((self.line, 1), |at| (at.line as usize + 1, at.column + 1));
            Remark::at(texts::YAML, line).with("column", column).with("cause", error.problem())
        })?;
        self.line = event.start_mark.line as usize + 1;
        Ok(event.data)
    }

    /// The next value, or `None` at the end of the list or block that it would be in.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, Remark> {
        let event = self.next()?;
        let line = self.line;
        let (value, anchor) = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if depth == MAX_DEPTH => {
                return Err(too_deep(line));
            }
            Event::Scalar { value, style, anchor, tag, .. } => (scalar(&value, style, tag.as_deref(), line)?, anchor),
            Event::SequenceStart { anchor, tag, .. } => {
                admit_tag(tag.as_deref(), "seq", line)?;
                (std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?, anchor)
            }
            Event::MappingStart { anchor, tag, .. } => {
                admit_tag(tag.as_deref(), "map", line)?;
                (self.mapping(depth + 1)?.into(), anchor)
            }
            Event::Alias { anchor } => {
                let value = self.anchors.get(&anchor).ok_or_else(|| quoting(texts::UNKNOWN_ALIAS, line, &anchor))?;
                return copy(value, depth, &mut self.bytes, line).map(Some);
            }
            _ => return Ok(None),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, copy(&value, depth, &mut self.bytes, line)?);
        }
        Ok(Some(value))
    }

    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, Remark> {
        let mut entries = Map::new();
        while let Some(key) = self.node(depth)? {
            // A key that is a list or a block is no setting. Written out, it would double at each level.
            let key = match key {
                Value::String(key) => key,
                Value::Array(_) | Value::Object(_) => "[…]".to_owned(),
                scalar => scalar.to_string(),
            };
            if entries.contains_key(&key) {
                return Err(quoting(texts::DUPLICATE_KEY, self.line, &key));
            }
            entries.insert(key, self.node(depth)?.unwrap_or_default());
        }
        Ok(entries)
    }
}

/// Copies `value` to a place at `depth`, within both limits.
fn copy(value: &Value, depth: usize, bytes: &mut usize, line: usize) -> Result<Value, Remark> {
    let mut waiting = vec![(value, depth)];
    while let Some((part, depth)) = waiting.pop() {
        *bytes += 1 + part.as_str().map_or(0, str::len);
        match part {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => return Err(too_deep(line)),
            Value::Array(items) => waiting.extend(items.iter().map(|item| (item, depth + 1))),
            Value::Object(entries) => {
                *bytes += entries.keys().map(String::len).sum::<usize>();
                waiting.extend(entries.values().map(|item| (item, depth + 1)));
            }
            _ => {}
        }
    }
    if *bytes > MAX_BYTES {
        Err(Remark::at(texts::TOO_MANY_ALIASES, line).with("mib", MAX_BYTES >> 20))
    } else {
        Ok(value.clone())
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>, line: usize) -> Result<Value, Remark> {
    let Some(tag) = tag else { return Ok(if style == ScalarStyle::Plain { plain(text) } else { text.into() }) };
    let (kind, value) = match (tag.strip_prefix(STANDARD_TAGS).unwrap_or_default(), plain(text)) {
        ("js", _) => ("js", json!({ EXPRESSION_KEY: text })),
        typed @ (("null", Value::Null) | ("bool", Value::Bool(_)) | ("int" | "float", Value::Number(_))) => typed,
        _ => ("str", text.into()),
    };
    admit_tag(Some(tag), kind, line).map(|()| value)
}

/// The host refuses the whole file for any tag but the standard one of the value's kind, or a bare `!`.
fn admit_tag(tag: Option<&str>, kind: &str, line: usize) -> Result<(), Remark> {
    let refused = tag.filter(|tag| *tag != "!" && tag.strip_prefix(STANDARD_TAGS) != Some(kind));
    refused.map_or(Ok(()), |tag| Err(quoting(texts::TAG, line, &tag.replace(STANDARD_TAGS, "!!"))))
}

/// `.inf` and `.nan` stay text: JSON would make them null, which means "the default".
fn plain(text: &str) -> Value {
    let in_radix = |(prefix, radix)| i64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => {
            let whole = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)].into_iter().find_map(in_radix).map(Value::from);
            let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::from);
            whole.or_else(real).unwrap_or_else(|| text.into())
        }
    }
}
