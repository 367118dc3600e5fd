use serde_json::{Value, json};

use super::{Guard, faults};
use crate::config::Config;
use crate::decision::Rule;
use crate::facts::JsonFacts;
use crate::protocol::Action;

fn send(guard: &mut Guard, agent: &str, event: &Value) -> Vec<Action> {
    guard.handle(0, agent, serde_json::from_str(&event.to_string()).unwrap(), &JsonFacts(&|_| String::new())).actions
}

#[test]
fn a_panic_in_any_rule_lets_the_agent_go_on_and_is_reported_once() {
    let call = |tool, arguments| json!({"call": {"id": "1", "tool": tool, "arguments": arguments}});
    let scenes = [
        (Rule::WaitBudget, vec![call("job_output", json!({"job_id": "j", "wait": true}))]),
        (Rule::ProbeBreaker, vec![call("bash", json!({"command": "true"}))]),
        (Rule::RunCode, vec![call("run_code", json!({"code": "f()"})), json!({"result": {"id": "1"}})]),
        (Rule::ExitGate, vec![json!({"stopping": {"turn": 1}})]),
        (Rule::WakeLedger, vec![json!({"inserted": {"message": {"source": "tool-jobs"}, "idle": true}})]),
    ];
    for (rule, events) in scenes {
        let mut guard = Guard::new(Config::default());
        faults::fail_in(Some(rule));
        let mut actions: Vec<_> =
            events.iter().cycle().take(10).flat_map(|event| send(&mut guard, "a", event)).collect();
        actions.retain(|action| !matches!(action, Action::Watch { .. } | Action::Release { message: None, .. }));
        assert!(
            matches!(&actions[..], [Action::Warn { text }] if text.contains(&format!("panic in {rule:?}"))),
            "{actions:?}"
        );
    }
}

#[test]
fn a_panic_while_a_child_ends_releases_its_parent() {
    let mut guard = Guard::new(Config::default());
    send(&mut guard, "child", &json!({"childStarted": {"parent": "a"}}));
    send(&mut guard, "a", &json!({"stopping": {"turn": 1}}));
    faults::fail_in(Some(Rule::ExitGate));
    let actions = send(&mut guard, "child", &json!({"childEnded": {}}));
    assert!(actions.contains(&Action::Release { agent: "a".into(), message: None }));
}
