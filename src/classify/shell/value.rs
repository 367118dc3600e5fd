//! What is known about a word or an output without running anything.

use crate::classify::mask::{DATA, VOLATILE};

/// In a value's text, stands for a random number.
pub(super) const RANDOM: char = '\u{3}';
/// Separates the words of a question, so that `a b` differs from `"a b"`.
pub(super) const SEPARATOR: &str = "\u{1f}";
/// Characters that a command must not contain, since they have a meaning here.
pub(super) const MARKS: [char; 3] = [VOLATILE, DATA, RANDOM];

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// What identifies it: the text of a constant, or else the command or operation that produced it.
    pub text: String,
    /// How it prints, with a mark for each part that is not known in advance.
    pub shown: String,
}

impl Value {
    pub fn constant(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { shown: text.clone(), text }
    }

    /// Something that the command reads from outside, and that is therefore not known in advance.
    pub fn data(text: impl Into<String>) -> Self {
        Self { text: text.into(), shown: DATA.into() }
    }

    /// Something that changes by itself: a clock or a loop counter.
    pub fn volatile(text: impl Into<String>) -> Self {
        Self { text: text.into(), shown: VOLATILE.into() }
    }

    pub fn random() -> Self {
        Self::volatile(RANDOM)
    }

    pub fn join(values: &[Self], separator: &str) -> Self {
        let join = |part: fn(&Self) -> &str| values.iter().map(part).collect::<Vec<_>>().join(separator);
        Self { text: join(|value| &value.text), shown: join(|value| &value.shown) }
    }

    pub fn push(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.shown.push_str(&other.shown);
    }

    pub fn push_str(&mut self, constant: &str) {
        self.text.push_str(constant);
        self.shown.push_str(constant);
    }

    pub fn has_data(&self) -> bool {
        self.shown.contains(DATA)
    }

    pub fn is_volatile(&self) -> bool {
        self.shown.contains(VOLATILE)
    }

    pub fn is_constant(&self) -> bool {
        !self.has_data() && !self.is_volatile()
    }

    /// Its text, unless part of it is only known once the command runs.
    pub fn known(&self) -> Option<&str> {
        self.is_constant().then_some(&self.text)
    }

    /// Its text as a URL that leaves out the parameters which only defeat a cache.
    pub fn url(&self) -> String {
        let volatile_names: Vec<&str> = (self.shown.split(['?', '&']).skip(1))
            .filter(|parameter| parameter.contains(VOLATILE))
            .map(|parameter| parameter.split('=').next().unwrap_or_default())
            .collect();
        crate::classify::text::plain_url(&self.text, |parameter| {
            let name = parameter.split('=').next().unwrap_or_default();
            // A volatile value with `..` in it is a loop's range, which may be paging.
            parameter.contains(RANDOM) || volatile_names.contains(&name) && !parameter.contains("..")
        })
    }
}

/// A number, or a product of numbers such as `5*60`.
pub(super) fn product(text: &str) -> Option<f64> {
    text.split('*').map(|factor| factor.trim().parse::<f64>().ok()).product()
}
