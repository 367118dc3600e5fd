//! The strings and content blocks of a record.

use std::ops::Deref;

use serde::Deserialize;
use serde_bytes::ByteBuf;
use serde_json::{Map, Value};

/// Far longer than any id that a host or a provider makes.
const MAX_NAME_BYTES: usize = 1024;

/// A JSON string. A plain `String` will not do: the host cuts output by UTF-16 unit, and `serde_json` rejects the
/// half of a surrogate pair that this can leave.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "ByteBuf")]
pub(crate) struct Text(String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text {
    pub(in crate::replay) fn to_name(&self) -> String {
        clip_name(self).to_owned()
    }
}

/// Ids and labels are kept from one record to the next, so their length must be bounded.
pub(in crate::replay) fn clip_name(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_NAME_BYTES)]
}

/// Replaces whatever is not UTF-8. Nearly all text is valid, and checking for that is much faster than repairing.
pub(super) fn lossy_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

impl From<ByteBuf> for Text {
    fn from(bytes: ByteBuf) -> Self {
        Self(lossy_string(bytes.into_vec()))
    }
}

/// A message, or one block of a message's content. One type reads both, because a tool's result is a message in
/// format 4, and a block of a message in the formats before it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Block {
    pub r#type: Text,
    text: Option<Text>,
    pub content: Vec<Block>,
    #[serde(alias = "subCallId")]
    pub tool_call_id: Option<Text>,
    pub is_error: Option<bool>,
    /// Named so that a call's arguments, which may be long, are not kept with the other fields.
    arguments: serde::de::IgnoredAny,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

impl Block {
    /// As in the adapter, a block without text, such as an image, is represented by its JSON.
    pub(super) fn text(&self) -> String {
        self.text.as_ref().map_or_else(|| Value::from(self.other_fields.clone()).to_string(), |text| text.0.clone())
    }
}
