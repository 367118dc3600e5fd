//! Text for people, written in both languages side by side, so that the compiler finds a missing translation.

use crate::locale::Locale;
use crate::text::fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sentence {
    en: &'static str,
    zh: &'static str,
}

/// When it is used for a constant, it fails to compile unless both languages have the same `{placeholders}`.
pub(crate) const fn sentence(en: &'static str, zh: &'static str) -> Sentence {
    assert!(placeholder_sum(en) == placeholder_sum(zh), "the two languages have different placeholders");
    Sentence { en, zh }
}

/// Writes a sentence inside a function, with the same check at compile time as a constant gets.
macro_rules! said {
    ($en:literal, $zh:literal $(,)?) => {
        const { $crate::sentence::sentence($en, $zh) }
    };
}
pub(crate) use said;

/// A checksum of the placeholders, whatever their order.
const fn placeholder_sum(text: &str) -> u64 {
    let (bytes, mut at, mut sum, mut name) = (text.as_bytes(), 0, 0_u64, None::<u64>);
    while at < bytes.len() {
        name = match (bytes[at], name) {
            (b'{', _) => Some(1),
            (b'}', Some(hash)) => {
                sum = sum.wrapping_add(hash);
                None
            }
            (byte, Some(hash)) => Some(hash.wrapping_mul(257).wrapping_add(byte as u64)),
            (_, None) => None,
        };
        at += 1;
    }
    sum
}

impl Sentence {
    pub(crate) fn text(self, locale: Locale) -> &'static str {
        if locale == Locale::Zh { self.zh } else { self.en }
    }

    pub(crate) fn say(self, locale: Locale, values: &[(&str, &str)]) -> String {
        fill(self.text(locale), values)
    }
}

#[test]
fn placeholders_must_match_in_any_order() {
    assert_eq!(sentence("{a} of {b}", "{b}中的{a}").say(Locale::Zh, &[("a", "1"), ("b", "2")]), "2中的1");
    assert_ne!(placeholder_sum("{ab}"), placeholder_sum("{ba}"));
}
