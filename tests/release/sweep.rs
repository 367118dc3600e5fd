//! A host that declares no actions gets only those of 0.1.0, whatever happens in it.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::conversations::{items, recorded};
use crate::host::OldHost;

type Shape = &'static [(&'static str, fn(&Value) -> bool)];

const TEXT: (&str, fn(&Value) -> bool) = ("text", Value::is_string);
const AGENT: (&str, fn(&Value) -> bool) = ("agent", Value::is_string);
const ACTIONS: [(&str, Shape); 17] = [
    ("watch", &[("maxChars", Value::is_u64)]),
    ("refuse", &[TEXT]),
    ("hint", &[TEXT]),
    ("endTurn", &[TEXT]),
    ("cutProgram", &[]),
    ("cancelTurn", &[]),
    ("wait", &[("ms", Value::is_u64)]),
    ("endWaits", &[]),
    ("hold", &[AGENT, ("timerMs", |ms| ms.is_null() || ms.is_u64())]),
    ("list", &[AGENT]),
    ("release", &[AGENT, ("message", |it| it.is_null() || it["text"].is_string() && it["summary"].is_string())]),
    ("wake", &[("message", Value::is_string)]),
    ("park", &[]),
    ("show", &[AGENT, TEXT]),
    ("reply", &[("ok", Value::is_boolean), TEXT]),
    ("section", &[TEXT]),
    ("warn", &[TEXT]),
];

fn assert_is_known(action: &Value, seed: u64) -> &'static str {
    let known = ACTIONS.iter().find(|(name, _)| action["do"] == *name);
    let (name, shape) = known.unwrap_or_else(|| panic!("seed {seed}: 0.1.0 cannot carry out {action}"));
    assert!(shape.iter().all(|(key, is_right)| action.get(key).is_some_and(is_right)), "seed {seed}: {action}");
    // The old driver takes any action that names an agent for an order about its hold.
    assert_eq!(action["agent"].is_string(), shape.iter().any(|(key, _)| *key == "agent"), "seed {seed}: {action}");
    name
}

fn any_facts(rng: &mut Rng) -> Value {
    let job = json!({
        "id": "bash-1",
        "label": rng.choice(["make", "npm run dev"]),
        "status": rng.choice(["running", "running", "completed"]),
        "ageMs": rng.choice([0, 30_000, 900_000]),
    });
    let kind = rng.choice(["interactive", "interactive", "headless", "subagent", "client"]);
    json!({"job": job, "jobs": [job], "session": {"kind": kind}, "child": rng.choice(["running", "idle", "parked"])})
}

/// Calls that 0.1.0 left alone, and later rules may not.
fn other_call(rng: &mut Rng) -> Value {
    let calls = [
        ("bash", json!({"command": "make"})),
        ("bash", json!({"command": "sleep 90; ls"})),
        ("job_output", json!({"job_id": "bash-1", "wait": true, "timeout_ms": 1000})),
        ("wait_agent", json!({})),
        ("subagent", json!({"prompt": "audit"})),
    ];
    let (tool, arguments) = rng.choice(calls).unwrap();
    json!({"call": {"id": "1", "tool": tool, "arguments": arguments}})
}

#[test]
fn an_old_host_gets_only_the_actions_that_it_knows() {
    let recorded = recorded();
    let conversations: Vec<_> = items(&recorded["conversations"]).collect();
    let mut met = BTreeSet::new();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut host = OldHost::new(&if rng.bool() { json!({"maxConsecutiveWakes": 1}) } else { json!({}) });
        for _ in 0..12 {
            let conversation = rng.choice(&conversations).unwrap();
            host.learn(&recorded["facts"]);
            host.learn(&conversation["facts"]);
            let mut events = Vec::new();
            for step in items(&conversation["steps"]) {
                let agent = step["agent"].as_str().unwrap_or("root");
                for _ in 0..step["times"].as_u64().unwrap_or(1) {
                    events.extend(items(&step["events"]).map(|event| (agent, event.clone())));
                }
                if rng.u8(..3) == 0 {
                    events.push(("root", other_call(rng)));
                }
            }
            if rng.bool() {
                host.learn(&any_facts(rng));
            }
            let typed = json!({"inserted": {"message": {"id": "typed", "source": "user", "nextTurn": rng.bool()}}});
            let endings = [typed, json!({"stopping": {"turn": 1}}), json!({"idle": {"turnEnd": "completed"}})];
            events.extend([("root", rng.choice(endings).unwrap()), ("root", json!({"timer": {}}))]);
            for (agent, event) in events {
                host.now += if rng.u8(..12) == 0 { rng.choice([3000, 70_000, 700_000]).unwrap() } else { 1 };
                met.extend(host.send(agent, &event).iter().map(|action| assert_is_known(action, seed)));
            }
        }
    }
    assert_eq!(met, ACTIONS.iter().map(|(name, _)| *name).collect(), "the sweep must reach every action");
}
