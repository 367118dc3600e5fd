//! Settings that are lists of patterns. Each is compiled when it is first needed.

use std::sync::OnceLock;

use regex::RegexSet;
use serde::{Deserialize, Serialize};

/// Regular expressions, which may match anywhere in a text. With `WILDCARDS` they are names instead, which must match
/// the whole text, and in which `*` stands for anything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Patterns<const WILDCARDS: bool = false> {
    sources: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Option<RegexSet>>,
}

pub(crate) type Wildcards = Patterns<true>;

impl<const WILDCARDS: bool> Patterns<WILDCARDS> {
    pub(crate) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub(crate) fn sources(&self) -> &[String] {
        &self.sources
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        let regex = |source: &String| {
            if WILDCARDS { format!("^{}$", regex::escape(source).replace(r"\*", ".*")) } else { source.clone() }
        };
        let compile = || RegexSet::new(self.sources.iter().map(regex)).ok();
        !self.is_empty() && self.compiled.get_or_init(compile).as_ref().is_some_and(|set| set.is_match(text))
    }
}
