//! A host that knows only the interface of an earlier release, and fails on any action that it could not read.

use std::collections::HashMap;

use abi_stable::std_types::{RStr, RString};
use serde_json::{Map, Value, json};

use crate::actions::assert_is_known;
use crate::old_host::abi::{Context, Hook, Host, OTHER_EVENTS};

#[derive(Default)]
pub struct OldHost {
    hooks: HashMap<String, Hook>,
    config: String,
    abilities: Vec<Value>,
    pub now: u64,
    /// The answer to each kind of question.
    facts: Map<String, Value>,
    /// What the guard asked it to keep, and for which agent.
    kept: Vec<(String, Value)>,
}

impl OldHost {
    pub fn new(config: &Value, abilities: Vec<Value>) -> Self {
        let mut host = Self { config: config.to_string(), abilities, ..Self::default() };
        host.load();
        host
    }

    /// Loads the guard, in place of any that was loaded before.
    pub fn load(&mut self) {
        let config = self.config.clone();
        crate::old_host::load().apply(self, &config).unwrap();
        if !self.abilities.is_empty() {
            self.send("root", &json!({"host": {"can": self.abilities}}));
        }
        for (agent, state) in std::mem::take(&mut self.kept) {
            self.send(&agent, &json!({"seen": {}}));
            self.send(&agent, &json!({"kept": {"state": state}}));
        }
    }

    pub fn learn(&mut self, facts: &Value) {
        self.facts.extend(facts.as_object().cloned().unwrap_or_default());
    }

    /// Sends an event through its own hook, where it has one. A number lets that many milliseconds pass.
    pub fn send(&mut self, agent: &str, event: &Value) -> Vec<Value> {
        if let Some(ms) = event.as_u64() {
            self.now += ms;
            return Vec::new();
        }
        let own =
            [("call", "tools/pre-execute"), ("result", "tools/post-execute"), ("stopping", "agent/turn-stopping")];
        let own = own.into_iter().find_map(|(name, hook)| Some((hook, event.get(name)?)));
        let (hook, payload) = own.unwrap_or((OTHER_EVENTS, event));
        let actions: Vec<Value> =
            serde_json::from_str(&self.hooks[hook].call(agent, &payload.to_string(), self)).unwrap();
        for action in &actions {
            assert_is_known(action, &self.abilities);
            if action["do"] == "keep" {
                self.kept.push((agent.to_owned(), action["state"].clone()));
            }
        }
        actions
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
