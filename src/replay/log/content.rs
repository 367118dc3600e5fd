//! The strings and content blocks of a record.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::text::TAG;

/// Far longer than any id that a host or a provider makes.
const MAX_NAME_BYTES: usize = 1024;

/// A JSON string. The host cuts output by UTF-16 unit, and `String` rejects the half pair left over.
#[derive(Debug, Default)]
pub(in crate::replay) struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text<'_> {
    /// A copy that is short enough to keep.
    pub(in crate::replay) fn to_name(&self) -> String {
        name(self).to_owned()
    }
}

/// Clips an id or a label, since those are kept from one record to the next.
pub(in crate::replay) fn name(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_NAME_BYTES)]
}

/// The same as `String::from_utf8_lossy`, which is several times slower on valid text.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> Visitor<'de> for Bytes {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text(decode(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text(decode(bytes).into_owned().into()))
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}

/// A content block, or a tool's message: formats before 4 nest one in the other, with the same fields.
#[derive(Debug, Default)]
pub(in crate::replay) struct Block<'a> {
    pub text: Option<Text<'a>>,
    pub tool_call_id: Option<Text<'a>>,
    pub is_error: bool,
    pub content: Vec<Block<'a>>,
    /// The other fields' values, by which one image differs from the next.
    rest: Vec<&'a RawValue>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Block<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Block<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a content block")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut block = Block::default();
                while let Some(key) = map.next_key::<Text>()? {
                    match &*key {
                        "text" => block.text = map.next_value()?,
                        "toolCallId" => block.tool_call_id = map.next_value()?,
                        "isError" => block.is_error = map.next_value::<Option<bool>>()?.unwrap_or_default(),
                        "content" => block.content = map.next_value::<Option<_>>()?.unwrap_or_default(),
                        _ => block.rest.push(map.next_value()?),
                    }
                }
                Ok(block)
            }
        }

        deserializer.deserialize_map(Fields)
    }
}

/// The text that the adapter would give the core, so without the hints that it adds afterwards.
pub(super) fn text_of(blocks: Vec<Block<'_>>) -> Cow<'_, str> {
    let is_hint = |text: &str| text.strip_prefix('\n').is_some_and(|text| text.starts_with(TAG));
    let texts = blocks.into_iter().map(|block| match block.text {
        Some(Text(text)) => without_inner_hint(text),
        None => block.rest.iter().map(|value| value.get()).collect(),
    });
    let joined = texts.filter(|text| !is_hint(text)).reduce(|mut all, text| {
        all.to_mut().extend(["\n", &text]);
        all
    });
    joined.unwrap_or_default()
}

/// A failed command's hint stands before its last line, which gives the exit status.
fn without_inner_hint(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_status = |line: &str| line.starts_with("[exit code: ") || line.starts_with("[killed by signal: ");
    let parts = text.ends_with(']').then(|| text.rsplit_once('\n')).flatten().filter(|(_, last)| is_status(last));
    let unhinted = parts.and_then(|(body, status)| Some([body.split_once(&format!("\n{TAG}"))?.0, status].join("\n")));
    unhinted.map_or(text, Cow::Owned)
}

/// Whether the live plugin answered this call in the tool's place.
pub(in crate::replay) fn is_refusal(result: &str) -> bool {
    result.strip_prefix("Error: ").unwrap_or(result).starts_with(TAG)
}
