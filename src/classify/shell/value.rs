//! What is known about a word or an output without running anything.

use crate::classify::mask::{DATA, MOVING};

/// In a value's text, stands for a random number.
pub(super) const RANDOM: char = '\u{3}';
/// Separates the words of a question, so that `a b` differs from `"a b"`.
pub(super) const SEPARATOR: &str = "\u{1f}";
/// Characters that a command must not contain, since they have a meaning here.
pub(super) const MARKS: [char; 3] = [MOVING, DATA, RANDOM];

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// Identifies it in a target: the text of a constant, or else how it was obtained.
    pub text: String,
    /// How it prints, with a mark for each part that is not known in advance.
    pub shown: String,
}

impl Value {
    pub fn constant(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { shown: text.clone(), text }
    }

    /// Something found out.
    pub fn data(text: impl Into<String>) -> Self {
        Self { text: text.into(), shown: DATA.into() }
    }

    /// A clock or a loop counter.
    pub fn moving(text: impl Into<String>) -> Self {
        Self { text: text.into(), shown: MOVING.into() }
    }

    pub fn random() -> Self {
        Self::moving(RANDOM)
    }

    pub fn join(values: &[Self], separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                joined.push_str(separator);
            }
            joined.push(value);
        }
        joined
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

    pub fn moves(&self) -> bool {
        self.shown.contains(MOVING)
    }

    pub fn is_constant(&self) -> bool {
        !self.has_data() && !self.moves()
    }

    /// Its text, unless part of it is only known once the command runs.
    pub fn known(&self) -> Option<&str> {
        self.is_constant().then_some(&self.text)
    }

    /// Its text as a URL that keeps only the parameters which ask something.
    pub fn url(&self) -> String {
        let moving_names: Vec<&str> = (self.shown.split(['?', '&']).skip(1))
            .filter(|parameter| parameter.contains(MOVING))
            .map(|parameter| parameter.split('=').next().unwrap_or_default())
            .collect();
        crate::classify::text::plain_url(&self.text, |parameter| {
            let name = parameter.split('=').next().unwrap_or_default();
            // A moving value with `..` in it is a loop's range, which may be paging.
            parameter.contains(RANDOM) || moving_names.contains(&name) && !parameter.contains("..")
        })
    }
}

/// A number, or a product of numbers such as `5*60`.
pub(super) fn product(text: &str) -> Option<f64> {
    text.split('*').map(|factor| factor.trim().parse::<f64>().ok()).product()
}
