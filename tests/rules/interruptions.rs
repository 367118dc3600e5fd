//! What ends a held call, and what becomes of the other calls of its request.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, wait};
use crate::wait_budget::{RUNNING, begin_wait};
use crate::wait_lengths::{lengths, ms, with_job};

fn holding() -> Fake {
    with_job(json!({"longWaits": "hold"}), "interactive")
}

/// Every kind of call in which the guard does the waiting.
fn waits() -> [(&'static str, Value); 4] {
    [
        ("job_output", wait(Some(115_000), 0)["args"].clone()),
        ("bash", json!({"command": "sleep 50"})),
        ("wait_agent", json!({})),
        ("terminal_send", json!({"sessionId": "pty-1", "text": ""})),
    ]
}

fn in_step(host: &Fake, id: &str, step: u64, tool: &str, arguments: &Value) -> Actions {
    host.tell(
        ROOT,
        json!({"call": {"id": id, "tool": tool, "arguments": arguments, "step": step, "hasSiblings": true}}),
    )
}

#[test]
fn the_same_causes_end_every_kind_of_wait() {
    type Cause = fn(&mut Fake) -> Actions;
    let causes: [(Cause, bool); 8] = [
        (|host| host.insert(json!({"source": "user"}), false), true),
        (|host| host.insert(json!({"source": "user", "nextTurn": true}), false), true),
        (|host| host.insert(json!({"source": "agent-message"}), false), true),
        (|host| host.insert(json!({"source": "subagent-report"}), false), true),
        (|host| host.command("off"), true),
        (|host| host.tell(ROOT, json!({"leaving": {}})), true),
        (|host| host.tell(ROOT, json!({"unloading": {}})), false),
        (|host| host.insert(json!({"source": "tool-jobs"}), false), false),
    ];
    for (tool, arguments) in waits() {
        for (index, (cause, ends_it)) in causes.into_iter().enumerate() {
            let mut host = holding();
            host.begin(tool, &arguments, None);
            assert_eq!(cause(&mut host).has("endWaits"), ends_it, "{tool}, cause {index}");
        }
    }
}

#[test]
fn a_message_that_is_already_there_ends_a_wait_as_it_begins() {
    for (tool, arguments) in waits() {
        let mut host = holding();
        host.insert(json!({"source": "user"}), false);
        let (_, begun) = host.begin(tool, &arguments, None);
        let is_at_once = |action: &Value| action["atOnce"] == true || action["do"] != "alarm" && action["ms"] == 0;
        assert!(begun.0.iter().any(is_at_once), "{tool}: {begun:?}");
    }
}

#[test]
fn a_queued_message_ends_the_waits_of_one_request_and_the_model_is_told_of_it() {
    for (tool, arguments) in waits() {
        let mut host = holding();
        let (id, _) = host.begin(tool, &arguments, None);
        host.insert(json!({"source": "user", "nextTurn": true}), false);
        assert!(host.end(&id, RUNNING).text("hint").contains("End the turn to read it"), "{tool}");
        assert_eq!(lengths(&mut host, 30_000), [30_000], "{tool}");
    }
}

#[test]
fn other_news_ends_only_the_time_that_was_added_to_a_wait() {
    let mut host = with_job(json!({}), "headless");
    lengths::<3>(&mut host, 1000);
    let (id, _) = begin_wait(&mut host, Some(1000));
    host.pass(400);
    assert_eq!(ms(&host.insert(json!({"source": "subagent-settled"}), false), "alarm"), Some(600));
    host.pass(600);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("endWaits"));
    host.end(&id, RUNNING);
    assert_eq!(lengths(&mut host, 1000), [1000], "that news is still unread");
}

#[test]
fn no_call_overtakes_a_wait_that_a_message_has_ended_but_further_waits_return_at_once() {
    let (long_wait, ship) = (&wait(Some(115_000), 0)["args"], &json!({"command": "./ship"}));
    for (tool, arguments) in waits() {
        for next_turn in [false, true] {
            let mut host = holding();
            in_step(&host, "first", 1, tool, &arguments);
            host.insert(json!({"source": "user", "nextTurn": next_turn}), false);
            host.end("first", RUNNING);
            assert_eq!(ms(&in_step(&host, "second", 1, "job_output", long_wait), "wait"), Some(0), "{tool}");
            assert!(in_step(&host, "third", 1, "bash", ship).text("refuse").contains("Not run"), "{tool}");
            assert!(!in_step(&host, "again", 2, "bash", ship).has("refuse"), "{tool}");
        }
    }
}

#[test]
fn a_call_runs_after_a_wait_that_ran_out_or_whose_job_ended_as_the_message_came() {
    for (result, is_ended_by_message) in [(RUNNING, false), ("built\n[status: completed]", true)] {
        let mut host = holding();
        in_step(&host, "first", 1, "job_output", &wait(Some(1000), 0)["args"]);
        host.pass(if is_ended_by_message { 999 } else { 1000 });
        host.insert(json!({"source": "user"}), false);
        host.end("first", result);
        assert!(!in_step(&host, "second", 1, "bash", &json!({"command": "./ship"})).has("refuse"), "{result}");
    }
}

#[test]
fn a_program_does_not_go_on_past_a_wait_that_a_message_has_ended() {
    let mut host = holding();
    let (program, _) = host.begin("run_code", &json!({"code": "await build(); await ship()"}), None);
    let (id, _) = host.begin("job_output", &wait(Some(60_000), 0)["args"], Some(&program));
    host.insert(json!({"source": "user"}), false);
    host.end(&id, RUNNING);
    assert!(host.begin("job_output", &wait(Some(60_000), 0)["args"], Some(&program)).1.has("refuse"));
    assert!(host.begin("bash", &json!({"command": "./ship"}), Some(&program)).1.has("refuse"));
}

#[test]
fn a_guard_that_leaves_lets_a_wait_go_on_if_other_calls_follow_it() {
    let host = holding();
    in_step(&host, "first", 1, "job_output", &wait(Some(115_000), 0)["args"]);
    assert!(!host.command("off").has("endWaits"));
}

#[test]
fn a_message_still_ends_a_wait_that_began_before_a_reload() {
    let mut before = holding();
    begin_wait(&mut before, Some(115_000));
    let kept = before.tell(ROOT, json!({"unloading": {}}));
    let mut host = holding();
    host.tell(ROOT, json!({"seen": {}}));
    host.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
    assert!(host.insert(json!({"source": "user"}), false).has("endWaits"));
}
