//! Plays `conversations.json` through the stable ABI.

use serde_json::{Value, json};

use crate::host::OldHost;

pub fn recorded() -> Value {
    serde_json::from_str(include_str!("conversations.json")).unwrap()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn fits(actual: &Value, expected: &Value) -> bool {
    match (expected, expected.as_str().and_then(|text| text.strip_prefix('*'))) {
        (_, Some(words)) => !actual.is_null() && actual.to_string().contains(words),
        (Value::Object(fields), _) => fields.iter().all(|(key, part)| actual.get(key).is_some_and(|it| fits(it, part))),
        _ => actual == expected,
    }
}

#[test]
fn every_conversation_goes_as_it_did() {
    let recorded = recorded();
    for conversation in items(&recorded["conversations"]) {
        let mut host = OldHost::new(conversation.get("config").unwrap_or(&json!({})));
        host.learn(&recorded["facts"]);
        host.learn(&conversation["facts"]);
        for step in items(&conversation["steps"]) {
            host.learn(&step["facts"]);
            host.now += step["afterMs"].as_u64().unwrap_or(0);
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
