use serde_json::{Value, json};

use super::{Guard, faults};
use crate::config::Config;
use crate::protocol::{Action, JsonFacts};

fn send(guard: &mut Guard, agent: &str, event: &Value) -> Vec<Action> {
    guard
        .handle(0, agent, serde_json::from_str(&event.to_string()).unwrap(), &JsonFacts::new(&|_| String::new()))
        .actions
}

#[test]
fn a_panic_in_any_rule_lets_the_agent_go_on_and_is_reported_once() {
    let call = |tool, arguments| json!({"call": {"id": "1", "tool": tool, "arguments": arguments}});
    let scenes = [
        ("wait-budget", vec![call("job_output", json!({"job_id": "j", "wait": true}))]),
        ("probe-breaker", vec![call("bash", json!({"command": "true"}))]),
        ("run-code", vec![call("run_code", json!({"code": "f()"})), json!({"result": {"id": "1"}})]),
        ("exit-gate", vec![json!({"stopping": {"turn": 1}})]),
        ("wake-ledger", vec![json!({"inserted": {"message": {"source": "tool-jobs"}, "idle": true}})]),
    ];
    for (rule, events) in scenes {
        let mut guard = Guard::new(Config::default());
        faults::fail_in(Some(rule));
        let mut actions: Vec<_> =
            events.iter().cycle().take(10).flat_map(|event| send(&mut guard, "a", event)).collect();
        actions.retain(|action| !matches!(action, Action::Watch { .. } | Action::Release { message: None, .. }));
        assert!(
            matches!(&actions[..], [Action::Warn { text }] if text.contains(&format!("panic in {rule}"))),
            "{actions:?}"
        );
    }
}

#[test]
fn a_panic_while_a_child_ends_releases_its_parent() {
    let mut guard = Guard::new(Config::default());
    send(&mut guard, "child", &json!({"childStarted": {"parent": "a"}}));
    send(&mut guard, "a", &json!({"stopping": {"turn": 1}}));
    faults::fail_in(Some("exit-gate"));
    let actions = send(&mut guard, "child", &json!({"childEnded": {}}));
    assert!(actions.contains(&Action::Release { agent: "a".into(), message: None }));
}

#[test]
fn a_panic_for_one_agent_leaves_the_holds_of_the_others() {
    let mut guard = Guard::new(Config::default());
    for agent in ["a", "b"] {
        send(&mut guard, &format!("child of {agent}"), &json!({"childStarted": {"parent": agent}}));
        send(&mut guard, agent, &json!({"stopping": {"turn": 1}}));
    }
    faults::fail_in(Some("probe-breaker"));
    let actions = send(&mut guard, "a", &json!({"timer": {}}));
    faults::fail_in(None);
    let release = |agent: &str| Action::Release { agent: agent.into(), message: None };
    assert!(actions.contains(&release("a")) && !actions.contains(&release("b")), "{actions:?}");
    assert_eq!(send(&mut guard, "child of b", &json!({"childEnded": {}})), [release("b")]);
}
