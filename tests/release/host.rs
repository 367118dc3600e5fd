//! A host that knows only the interface of 0.1.0.

use std::collections::HashMap;

use abi_stable::std_types::{RStr, RString};
use serde_json::{Map, Value};

use crate::old_host::abi::{Context, Hook, Host, OTHER_EVENTS};

#[derive(Default)]
pub struct OldHost {
    hooks: HashMap<String, Hook>,
    pub now: u64,
    /// The answer to each kind of question.
    facts: Map<String, Value>,
}

impl OldHost {
    pub fn new(config: &Value) -> Self {
        let mut host = Self::default();
        crate::old_host::load().apply(&mut host, &config.to_string()).unwrap();
        host
    }

    pub fn learn(&mut self, facts: &Value) {
        self.facts.extend(facts.as_object().cloned().unwrap_or_default());
    }

    /// Sends an event through its own hook, where it has one.
    pub fn send(&self, agent: &str, event: &Value) -> Vec<Value> {
        let own =
            [("call", "tools/pre-execute"), ("result", "tools/post-execute"), ("stopping", "agent/turn-stopping")];
        let own = own.into_iter().find_map(|(name, hook)| Some((hook, event.get(name)?)));
        let (hook, payload) = own.unwrap_or((OTHER_EVENTS, event));
        serde_json::from_str(&self.hooks[hook].call(agent, &payload.to_string(), self)).unwrap()
    }
}

impl Context for OldHost {
    fn on(&mut self, event: RStr<'_>, hook: Hook) {
        self.hooks.insert(event.into(), hook);
    }

    fn warn(&mut self, line: RStr<'_>) {
        eprintln!("{line}");
    }
}

impl Host for OldHost {
    fn now_ms(&self) -> u64 {
        self.now
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        let question: Value = serde_json::from_str(&question).unwrap_or_default();
        question["ask"].as_str().and_then(|ask| self.facts.get(ask)).unwrap_or(&Value::Null).to_string().into()
    }
}
