//! The languages that people are addressed in.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Locale {
    /// No language has been chosen. Text is in English, unless the reader's own language is known.
    #[default]
    Auto,
    En,
    Zh,
}

impl Locale {
    /// The language to use for a tag such as `zh-CN` or `en_US.UTF-8`.
    pub(crate) fn of_tag(tag: &str) -> Self {
        if tag.starts_with("zh") { Self::Zh } else { Self::En }
    }

    /// This language if one has been chosen, and otherwise the reader's.
    pub(crate) fn or(self, readers: Self) -> Self {
        if self == Self::Auto { readers } else { self }
    }
}

/// A finished text in both languages, for when it is not yet known who will read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Translated {
    en: String,
    zh: String,
}

impl Translated {
    pub(crate) fn new(say: impl Fn(Locale) -> String) -> Self {
        Self { en: say(Locale::En), zh: say(Locale::Zh) }
    }

    pub(crate) fn text(&self, locale: Locale) -> &str {
        if locale == Locale::Zh { &self.zh } else { &self.en }
    }
}
