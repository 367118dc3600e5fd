//! Switching one rule off changes no other rule's decisions.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, program, tool, wait};

/// Each rule's switch, and the words by which its actions are known. Any other action is the breaker's.
const RULES: [(&str, &[&str]); 7] = [
    ("foregroundToJob", &["\"movable\""]),
    ("checkIn", &["Check-in"]),
    ("waitBudget", &["\"wait\"", "was shortened", "endWaits", "is queued behind"]),
    ("runCodeHints", &["This program", "outlasts this program"]),
    ("exitGate", &["\"hold\"", "\"release\""]),
    ("wakeLedger", &["\"wake\""]),
    ("probeBreaker", &[""]),
];

fn owner(action: &Value) -> &'static str {
    let json = action.to_string();
    RULES.iter().find(|(_, words)| words.iter().any(|word| json.contains(word))).unwrap().0
}

/// Runs of calls that each concern one rule, with the delays that the rules share.
fn session(seed: u64) -> Vec<Value> {
    let rng = &mut Rng::with_seed(seed);
    let limited = bash("./sync.sh", "HTTP/2 429\nRetry-After: 30");
    let runs = [
        vec![wait(Some(115_000), 0); 2],
        vec![wait(Some(1000), 1000); 2],
        vec![bash("tail a.log", "compiling"); 5],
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
    // The waits are on the first job, and the breaker's advice is about the second.
    host.start_job("bash-1");
    host.start_job("bash-2")["label"] = "make > a.log".into();
    host.start_child("child", ROOT);
    let mut all = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        host.world.now = 1_000_000 + index as u64 * 5000;
        let actions = host.play(call);
        // A command that one rule refuses is not made movable by another.
        let is_contested = call["args"]["command"].as_str().is_some_and(|line| !line.starts_with("make part"));
        all.extend(actions.0.into_iter().filter(|it| !is_contested || it["do"] != "movable").map(|it| (index, it)));
    }
    let mut last = host.stop().0;
    last.extend(host.insert(json!({"source": "tool-jobs"}), true).0);
    host.world.inbox.clear();
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    // A job that the agent has just started is owed a check-in whichever other rules are on.
    host.world.jobs.clear();
    host.start_job("bash-3");
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    host.pass(9_000_000);
    last.extend(host.tell(ROOT, json!({"alarm": {}})).0);
    all.extend(last.into_iter().map(|action| (calls.len(), action)));
    // These follow from the other actions, whichever rule those come from.
    all.retain(|(_, action)| ["watch", "alarm", "publish", "intercept"].iter().all(|name| action["do"] != *name));
    // Without check-ins, advice no longer promises a wake for a job that hangs.
    let promises = [
        ": its completion notice will wake you.",
        ". You hear of it again only if it finishes: a job that hangs sends no notice.",
    ];
    let plain = |action: Value| serde_json::from_str(&action.to_string().replace(promises[1], promises[0])).unwrap();
    all.into_iter().map(|(index, action)| (index, plain(action))).collect()
}

#[test]
fn switching_one_rule_off_changes_no_other() {
    let mut owners = BTreeSet::new();
    for seed in 0..20 {
        let calls = session(seed);
        let with_all = actions(None, &calls);
        owners.extend(with_all.iter().map(|(_, action)| owner(action)));
        for (key, _) in RULES {
            let others: Vec<_> = with_all.iter().filter(|(_, action)| owner(action) != key).cloned().collect();
            assert_eq!(actions(Some(key), &calls), others, "seed {seed} without {key}");
        }
    }
    assert_eq!(owners, RULES.map(|(key, _)| key).into(), "every rule must have acted");
}
