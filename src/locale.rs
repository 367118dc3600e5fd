//! The languages that people are addressed in, and the sentences of each.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Locale {
    En,
    Zh,
}

/// The same sentences in each language, as JSON groups of templates. A file is parsed when it is first needed.
pub(crate) struct Phrasebook {
    files: [(&'static str, OnceLock<Value>); 2],
}

impl Phrasebook {
    pub(crate) const fn new(en: &'static str, zh: &'static str) -> Self {
        Self { files: [(en, OnceLock::new()), (zh, OnceLock::new())] }
    }

    /// The sentence `group.key`, filled in.
    pub(crate) fn say(&self, locale: Locale, path: &str, values: &[(&str, &str)]) -> String {
        fill(self.template(locale, path).unwrap_or_else(|| panic!("no message {path}")), values)
    }

    pub(crate) fn template(&self, locale: Locale, path: &str) -> Option<&str> {
        path.split('.').fold(self.groups(locale), |group, key| &group[key]).as_str()
    }

    pub(crate) fn group(&self, locale: Locale, name: &str) -> &Value {
        &self.groups(locale)[name]
    }

    fn groups(&self, locale: Locale) -> &Value {
        let (text, parsed) = &self.files[locale as usize];
        parsed.get_or_init(|| serde_json::from_str(text).expect("locale files are JSON"))
    }

    /// Fails unless both languages have the same sentences, with the same placeholders.
    #[cfg(test)]
    pub(crate) fn assert_complete(&self) {
        fn outline(value: &Value) -> Value {
            let Some(template) = value.as_str() else {
                return value.as_object().unwrap().iter().map(|(key, value)| (key.clone(), outline(value))).collect();
            };
            let names = template.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
            names.map(|(name, _)| (name, true)).collect()
        }
        assert_eq!(outline(self.groups(Locale::En)), outline(self.groups(Locale::Zh)));
    }
}
