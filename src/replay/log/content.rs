//! The strings and content blocks of a record.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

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

impl<'a> Block<'a> {
    /// An image counts by its reference, as in the adapter.
    pub(super) fn into_text(self) -> Cow<'a, str> {
        self.text.map_or_else(|| self.rest.iter().map(|value| value.get()).collect(), |Text(text)| text)
    }
}
