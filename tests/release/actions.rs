//! The actions that the hosts of earlier releases can read, and the fields that they insist on.
//!
//! A host built against 0.2.0 reads a list of actions as a whole, so one missing field loses it all of them.

use serde_json::Value;

type Field = (&'static str, fn(&Value) -> bool);

pub struct Known {
    pub name: &'static str,
    /// What a host must have declared to be sent it. Hosts of 0.1.0 declare nothing.
    ability: Option<&'static str>,
    fields: &'static [Field],
}

const fn basic(name: &'static str, fields: &'static [Field]) -> Known {
    Known { name, ability: None, fields }
}

const fn needing(ability: &'static str, name: &'static str, fields: &'static [Field]) -> Known {
    Known { name, ability: Some(ability), fields }
}

fn is_notice(message: &Value) -> bool {
    message["text"].is_string() && message["summary"].is_string()
}

const TEXT: Field = ("text", Value::is_string);
const AGENT: Field = ("agent", Value::is_string);
const NOTICE: Field = ("message", is_notice);
const AT_ONCE: Field = ("atOnce", Value::is_boolean);

const ACTIONS: [Known; 32] = [
    basic("watch", &[("maxChars", Value::is_u64)]),
    basic("refuse", &[TEXT]),
    basic("hint", &[TEXT]),
    basic("endTurn", &[TEXT]),
    basic("cutProgram", &[]),
    basic("cancelTurn", &[]),
    basic("wait", &[("ms", Value::is_u64)]),
    basic("endWaits", &[]),
    basic("hold", &[AGENT, ("timerMs", |ms| ms.is_null() || ms.is_u64())]),
    basic("list", &[AGENT]),
    basic("release", &[AGENT, ("message", |message| message.is_null() || is_notice(message))]),
    basic("wake", &[("message", Value::is_string)]),
    basic("park", &[]),
    basic("show", &[AGENT, TEXT]),
    basic("reply", &[("ok", Value::is_boolean), TEXT]),
    basic("section", &[TEXT]),
    basic("warn", &[TEXT]),
    needing("alarm", "alarm", &[AGENT, ("ms", |ms| ms.is_null() || ms.is_u64())]),
    needing("followUp", "followUp", &[AGENT, NOTICE]),
    needing("inject", "inject", &[AGENT, NOTICE]),
    needing("pauseGoal", "pauseGoal", &[AGENT]),
    needing("endChild", "endChild", &[AGENT]),
    needing("keep", "keep", &[("state", Value::is_string)]),
    needing("intercept", "intercept", &[AGENT, ("withoutTools", Value::is_boolean)]),
    needing("intercept", "answer", &[TEXT]),
    needing("intercept", "fallback", &[TEXT]),
    needing("report", "report", &[TEXT, ("exitCode", |code| code.as_u64().is_some_and(|code| code < 256))]),
    needing("move", "movable", &[("asksAtTimeout", Value::is_boolean)]),
    needing("move", "move", &[("call", Value::is_string), ("marker", Value::is_string), ("ranMs", Value::is_u64)]),
    needing("sleep", "sleep", &[("ms", Value::is_u64), ("arguments", Value::is_object)]),
    needing("abortableWait", "abortableWait", &[("value", |value| !value.is_null()), AT_ONCE]),
    needing("terminalWait", "terminalWait", &[("terminal", Value::is_string), AT_ONCE]),
];

/// The actions that a host with these abilities can carry out.
pub fn known_to(abilities: &[Value]) -> impl Iterator<Item = &'static Known> {
    ACTIONS.iter().filter(|known| known.ability.is_none_or(|needed| abilities.iter().any(|it| it == needed)))
}

pub fn assert_is_known(action: &Value, abilities: &[Value]) {
    let known = known_to(abilities).find(|known| action["do"] == known.name);
    let Known { fields, .. } = known.unwrap_or_else(|| panic!("a host that can {abilities:?} was sent {action}"));
    assert!(fields.iter().all(|(key, is_right)| action.get(key).is_some_and(is_right)), "{action} lacks a field");
    // The driver of 0.1.0 takes any action that names an agent for an order about its hold.
    assert_eq!(action["agent"].is_string(), fields.iter().any(|(key, _)| *key == "agent"), "{action}");
}
