//! Plays each release's `conversations.json` through the stable ABI.

use serde_json::{Value, json};

use crate::host::OldHost;

/// The file of each release, oldest first.
pub fn releases() -> [Value; 2] {
    [include_str!("0.1.0/conversations.json"), include_str!("0.2.0/conversations.json")]
        .map(|text| serde_json::from_str(text).unwrap())
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

pub fn fits(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::String(pattern)) if pattern == "#" => actual.is_number(),
        (_, Value::String(pattern)) if pattern.starts_with('*') => {
            !actual.is_null() && actual.to_string().contains(&pattern[1..])
        }
        (Value::String(json), Value::Object(_)) => serde_json::from_str(json).is_ok_and(|it| fits(&it, expected)),
        (_, Value::Object(fields)) => fields.iter().all(|(key, part)| actual.get(key).is_some_and(|it| fits(it, part))),
        (Value::Array(list), Value::Array(parts)) => {
            list.len() == parts.len() && list.iter().zip(parts).all(|(it, part)| fits(it, part))
        }
        _ => actual == expected,
    }
}

fn play_all(recorded: &Value) {
    for conversation in items(&recorded["conversations"]) {
        let mut host =
            OldHost::new(conversation.get("config").unwrap_or(&json!({})), items(&recorded["can"]).cloned().collect());
        host.learn(&recorded["facts"]);
        host.learn(&conversation["facts"]);
        for step in items(&conversation["steps"]) {
            host.learn(&step["facts"]);
            host.now += step["afterMs"].as_u64().unwrap_or(0);
            if step["reloads"] == true {
                host.load();
            }
            let agent = step["agent"].as_str().unwrap_or("root");
            let events = (0..step["times"].as_u64().unwrap_or(1)).flat_map(|_| items(&step["events"]));
            let actions: Vec<_> = events.flat_map(|event| host.send(agent, event)).collect();
            let gives = |expected: &Value| actions.iter().any(|action| fits(action, expected));
            let is_kept = items(&step["gives"]).all(gives)
                && !items(&step["never"]).any(|name| gives(&json!({"do": name})))
                && gives(&json!({"do": "warn"})) == (step["gives"][0]["do"] == "warn");
            assert!(is_kept, "{}: {step} gave {}", conversation["name"], json!(actions));
        }
    }
}

#[test]
fn every_conversation_goes_as_it_did() {
    releases().iter().for_each(play_all);
}

#[test]
fn the_conversations_ask_for_every_action() {
    let releases = releases();
    let conversations = releases.iter().flat_map(|recorded| items(&recorded["conversations"]));
    let given = conversations.flat_map(|it| items(&it["steps"])).flat_map(|step| items(&step["gives"]));
    let abilities: Vec<_> = releases.iter().flat_map(|recorded| items(&recorded["can"])).cloned().collect();
    for known in crate::actions::known_to(&abilities) {
        assert!(given.clone().any(|action| action["do"] == known.name), "{}", known.name);
    }
}
