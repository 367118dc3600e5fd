//! Settings that the logs speak for, as a block to paste.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::escape::json_text;
use super::words::{Words, printable};
use crate::config::file::{ConfigFile, ID};
use crate::replay::Figures;
use crate::sentence::said;

/// More would not be read before they were pasted.
const MAX_TOOLS: usize = 10;

#[derive(Default)]
pub(super) struct Suggestions {
    /// The tools whose repeated calls paid.
    tools: BTreeSet<String>,
    /// What differs from the defaults already. A row's config replaces all others, so the block repeats it.
    chosen: Vec<(&'static str, Value)>,
}

#[derive(Serialize)]
pub(super) struct Suggestion {
    key: &'static str,
    /// The setting's whole new value.
    value: Value,
    reason: String,
}

impl Suggestions {
    pub(super) fn new(file: &ConfigFile) -> Self {
        let chosen = file.config.changed().map(|(key, value, _)| (key, value));
        Self { tools: BTreeSet::new(), chosen: chosen.collect() }
    }

    pub(super) fn exempt(&mut self, tool: String) {
        if self.tools.len() < MAX_TOOLS {
            self.tools.insert(tool);
        }
    }

    pub(super) fn list(&self, totals: &Figures, words: Words) -> Vec<Suggestion> {
        let exempt = (!self.tools.is_empty()).then(|| {
            let earlier = self.chosen("exemptTools").and_then(Value::as_array).into_iter().flatten().cloned();
            let value = earlier.chain(self.tools.iter().map(|tool| json!(tool))).collect();
            Suggestion {
                key: "exemptTools",
                value,
                reason: words.say(
                    said!(
                        "A repeat would have been refused, and a later one gave a new result.",
                        "重复调用本会被拒绝，而之后的调用得到了新结果。"
                    ),
                    &[],
                ),
            }
        });
        let hold = (totals.net_requests_of_waits > 0 && self.chosen("longWaits").is_none()).then(|| {
            let requests = words.count(
                totals.net_requests_of_waits.unsigned_abs(),
                said!("model request|model requests", "次模型请求"),
            );
            Suggestion {
                key: "longWaits",
                value: json!("hold"),
                reason: words.say(
                    said!(
                        "If you pay by the request: refusing waits would cost about {requests} here.",
                        "如果按请求计费：拒绝等待在此处约多花 {requests}。"
                    ),
                    &[("requests", &requests)],
                ),
            }
        });
        exempt.into_iter().chain(hold).collect()
    }

    /// Values are written as JSON, which YAML reads, so that no text from a log can become a key.
    pub(super) fn block(&self, totals: &Figures, words: Words) -> Option<String> {
        let suggestions = Some(self.list(totals, words)).filter(|list| !list.is_empty())?;
        let mut block = format!("- id: {ID}\n  config:");
        for (key, value) in self.chosen.iter().filter(|(key, _)| suggestions.iter().all(|new| new.key != *key)) {
            block += &format!("\n    {key}: {}", json_text(value));
        }
        for Suggestion { key, value, reason } in suggestions {
            block += &format!("\n    # {}\n    {key}: {}", printable(&reason), json_text(&value));
        }
        Some(block)
    }

    fn chosen(&self, key: &str) -> Option<&Value> {
        self.chosen.iter().find(|(other, _)| *other == key).map(|(_, value)| value)
    }
}
