//! Switching one rule off changes no other rule's decisions.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, job_read, program, tool, wait};

/// Each rule's switch, and the words by which its actions are known.
const RULES: [(&str, &[&str]); 6] = [
    ("foregroundToJob", &["movable"]),
    ("waitBudget", &["Wait refused", "\"wait\"", "endWaits", "is queued behind"]),
    ("probeBreaker", &[]),
    ("runCodeHints", &["This program", "outlasts this program"]),
    ("exitGate", &["\"hold\"", "\"release\""]),
    ("wakeLedger", &["\"wake\""]),
];

fn owner(action: &Value) -> &'static str {
    let json = action.to_string();
    RULES.iter().find(|(_, words)| words.iter().any(|word| json.contains(word))).map_or("probeBreaker", |(key, _)| key)
}

/// Runs of calls that each concern one rule, with the pauses and looks that the rules share.
fn session(seed: u64) -> Vec<Value> {
    let rng = &mut Rng::with_seed(seed);
    let limited = bash("./sync.sh", "HTTP/2 429\nRetry-After: 30");
    let runs = [
        vec![wait(Some(115_000), 0); 3],
        vec![wait(Some(1000), 1000); 4],
        vec![bash("tail a.log", "compiling"); 5],
        vec![job_read(""); 2],
        vec![limited, bash("sleep 30", "")],
        vec![program("await tools.bash(x)", &[tool("bash", json!({"command": "make", "timeoutMs": 999_000}), "")], "")],
        vec![program("f()", &[], "Error: code run failed (timeout): x")],
    ];
    let mut calls = Vec::new();
    for n in 0..8 {
        calls.extend(rng.choice(&runs).unwrap().clone());
        // A call that one rule lets run is seen by the others, so new work parts the runs.
        calls.push(bash(&format!("make part-{n}"), "made"));
    }
    calls
}

fn actions(off: Option<&str>, calls: &[Value]) -> Vec<(usize, Value)> {
    let mut config = json!({"youngMs": 9_000_000});
    off.inspect(|key| config[key] = false.into());
    let mut host = Fake::new(config);
    host.tell("", json!({"host": {"can": ["move"]}}));
    host.start_job("bash-1");
    host.start_child("child", ROOT);
    let mut all = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        host.world.now = 1_000_000 + index as u64 * 5000;
        all.extend(host.play(call).0.into_iter().map(|action| (index, action)));
    }
    all.extend(host.stop().0.into_iter().chain(host.insert(json!({"source": "tool-jobs"}), true).0).map(|a| (0, a)));
    all.retain(|(_, action)| action["do"] != "watch" && action["do"] != "movable");
    all
}

#[test]
fn switching_one_rule_off_changes_no_other() {
    for seed in 0..20 {
        let calls = session(seed);
        let with_all = actions(None, &calls);
        for (key, _) in RULES {
            let others: Vec<_> = with_all.iter().filter(|(_, action)| owner(action) != key).cloned().collect();
            assert_eq!(actions(Some(key), &calls), others, "seed {seed} without {key}");
        }
    }
}
