//! The strings and content blocks of a record.

use std::fmt;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

/// Far longer than any id that a host or a provider makes.
const MAX_NAME_BYTES: usize = 1024;

/// A JSON string. The host cuts output by UTF-16 unit, and `String` rejects the half of a pair that is left over.
#[derive(Debug, Default)]
pub(in crate::replay) struct Text(String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text {
    /// A copy that is short enough to keep.
    pub(in crate::replay) fn to_name(&self) -> String {
        name(self).to_owned()
    }
}

/// Clips an id or a label, since those are kept from one record to the next.
pub(in crate::replay) fn name(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_NAME_BYTES)]
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}

/// A list of content blocks.
#[derive(Default, Deserialize)]
pub(in crate::replay) struct Content(pub Vec<Box<RawValue>>);

impl Content {
    /// The text of each block. As in the adapter, an image stands for itself by its reference.
    pub(super) fn texts(&self) -> impl Iterator<Item = String> {
        #[derive(Deserialize)]
        struct Block {
            text: Text,
        }

        let text_of =
            |json: &str| serde_json::from_str(json).map_or_else(|_| json.to_owned(), |block: Block| block.text.0);
        self.0.iter().map(move |block| text_of(block.get()))
    }
}
