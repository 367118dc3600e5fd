//! A host gets only the actions that its release had and that it declared, whatever happens in it.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::actions::known_to;
use crate::conversations::{items, releases};
use crate::host::OldHost;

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

/// Mixes one release's conversations at random, and gives the names of the actions that came. The host
/// checks each of them.
fn sweep(recorded: &Value) -> BTreeSet<String> {
    let conversations: Vec<_> = items(&recorded["conversations"]).collect();
    let mut met = BTreeSet::new();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        println!("seed {seed}");
        let config = if rng.bool() { json!({"maxConsecutiveWakes": 1}) } else { json!({}) };
        let mut host = OldHost::new(&config, items(&recorded["can"]).filter(|_| rng.u8(..4) > 0).cloned().collect());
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
                met.extend(host.send(agent, &event).iter().map(|action| action["do"].as_str().unwrap().to_owned()));
            }
        }
    }
    met
}

#[test]
fn a_host_of_0_1_0_gets_only_the_basic_actions() {
    let basic = known_to(&[]).map(|known| known.name.to_owned()).collect();
    assert_eq!(sweep(&releases()[0]), basic, "the sweep must reach every action");
}

#[test]
fn a_host_of_0_2_0_gets_only_the_actions_that_it_declared() {
    let met = sweep(&releases()[1]);
    for name in ["alarm", "followUp", "intercept", "answer", "fallback", "report", "move", "sleep"] {
        assert!(met.contains(name), "the sweep must reach {name}");
    }
}
