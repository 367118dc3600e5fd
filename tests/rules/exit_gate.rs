use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, tool};

fn held(config: Value) -> Fake {
    let mut host = Fake::new(config);
    host.start_child("child", ROOT);
    assert!(host.stop().has("hold"));
    host
}

fn timer(host: &mut Fake, ms: u64) -> Actions {
    host.pass(ms);
    host.tell(ROOT, json!({"timer": {}}))
}

#[test]
fn a_child_holds_until_its_end_event_whatever_its_status() {
    assert!(Fake::new(json!({})).stop().0.is_empty());
    let mut host = held(json!({}));
    host.world.children.insert("child".into(), "idle");
    host.pass(10_000);
    assert!(!host.tell("child", json!({"idle": {}})).has("release"));
    assert!(!host.tell("child", json!({"gone": {}})).has("release"));
    assert!(host.end_child("child").has("release"));
}

#[test]
fn a_grandchild_holds_after_its_parent_has_ended() {
    let mut host = held(json!({}));
    host.start_child("grandchild", "child");
    assert!(!host.end_child("child").has("release"));
    assert!(host.end_child("grandchild").has("release"));
}

#[test]
fn a_child_that_never_started_holds_only_briefly() {
    let mut host = Fake::new(json!({"nudge": false}));
    host.world.children.insert("dormant".into(), "idle");
    host.tell("dormant", json!({"seen": {"parent": ROOT}}));
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 3000);
    assert!(timer(&mut host, 3000).has("release") && host.stop().0.is_empty());
}

#[test]
fn a_fork_holds_from_its_job_to_its_notice_and_counts_once() {
    let mut host = Fake::new(json!({}));
    host.start_job("subagent-1")["kind"] = "subagent".into();
    assert!(host.stop().has("hold"));
    host.start_child("fork", ROOT);
    assert!(timer(&mut host, 60_000).text("release").contains("1 subagent(s) still running: make (subagent-1)."));
    host.stop();
    assert!(!host.end_child("fork").has("release"));
    host.world.jobs[0]["status"] = "killed".into();
    assert!(host.tell(ROOT, json!({"jobSettled": {}})).has("release"));
}

#[test]
fn release_on_takes_the_same_words_for_both_generations() {
    for (words, source, releases) in [
        (json!(["*"]), "schedule", true),
        (json!(["user", "agent-message"]), "subagent-report", true),
        (json!(["user", "agent-message"]), "coordinator", true),
        (json!(["subagent-report"]), "agent-message", true),
        (json!(["user", "agent-message"]), "subagent-settled", false),
        (json!(["plugin"]), "tool-jobs", true),
        (json!(["schedule"]), "goal", false),
        (json!(["schedule"]), "user", false),
    ] {
        let mut host = held(json!({"releaseOn": words}));
        let actions = host.insert(json!({"source": source}), false);
        assert_eq!((actions.has("release"), actions.text("release")), (releases, ""), "{words} {source}");
        assert_eq!(host.stop().has("hold"), !releases, "when it was queued before the hold");
    }
}

#[test]
fn each_attempt_has_its_own_timer_and_one_nudge() {
    let mut host = held(json!({"nudgeBackoff": false, "nudgeText": "{n}|{s}|{list}|{{n}}|{x}"}));
    (1..=9).for_each(|n| host.start_child(&format!("c{n}"), ROOT));
    assert_eq!(timer(&mut host, 59_000).get("hold").unwrap()["timerMs"], 1000);
    assert_eq!(timer(&mut host, 1000).text("release"), "10|60|c1, c2, c3, c4, c5, c6, c7, c8 (+2 more)|{{n}}|{x}");
    assert!(timer(&mut host, 60_000).0.is_empty());
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 60_000);

    let mut silent = held(json!({"nudge": false}));
    assert_eq!(timer(&mut silent, 9_000_000).get("hold").unwrap()["timerMs"], Value::Null);
}

#[test]
fn the_companion_line_goes_with_progress_only_and_twice_a_turn() {
    let mut host = held(json!({"companionReminder": true}));
    let mut has_line = |message: Value| {
        let has_line = host.insert(message, false).text("release").contains("progress, not the result");
        host.world.inbox.clear();
        host.stop();
        has_line
    };
    assert!(!has_line(json!({"source": "user", "nextTurn": true})));
    assert!(!has_line(json!({"source": "subagent-settled", "sender": "child"})), "that was the last one");
    assert_eq!(
        [(); 3].map(|()| has_line(json!({"source": "subagent-report", "sender": "child"}))),
        [true, true, false]
    );
}

#[test]
fn a_child_without_a_known_parent_is_found_by_listing() {
    let mut host = Fake::new(json!({}));
    host.tell("remote", json!({"childStarted": {}}));
    let listed = |host: &Fake, rows: Value| host.tell(ROOT, json!({"listed": {"rows": rows}}));
    assert!(host.stop().has("list"));
    assert!(listed(&host, json!([{"id": "stored", "running": true}])).has("release"));
    host.stop();
    assert_eq!(listed(&host, json!([{"id": "remote"}])).get("hold").unwrap()["timerMs"], 250);
    assert!(timer(&mut host, 250).has("list"));
    assert!(host.end_child("remote").has("release"));
    assert!(host.stop().0.is_empty());
}

#[test]
fn an_unreadable_listing_follows_the_config() {
    for (choice, expected) in [("open", "release"), ("closed", "hold")] {
        let mut host = Fake::new(json!({"onProbeError": choice}));
        host.world.missing = vec!["liveAgents"];
        assert!(host.stop().has("list"));
        assert!(host.tell(ROOT, json!({"listed": {"rows": null}})).has(expected));
    }
}

#[test]
fn nudges_that_change_nothing_come_less_and_less_often() {
    let mut host = held(json!({"firstWaitMs": 1000}));
    let gap = |host: &mut Fake| {
        let ms = host.stop().get("hold").unwrap()["timerMs"].as_u64().unwrap();
        assert!(timer(host, ms).text("release").contains("still running"));
        host.play(&tool("list_agents", json!({}), "child [running]"));
        ms
    };
    assert_eq!([(); 6].map(|()| gap(&mut host)), [1000, 2000, 4000, 8000, 10_000, 10_000]);
    host.insert(json!({"source": "subagent-report"}), false);
    host.world.inbox.clear();
    assert_eq!([(); 2].map(|()| gap(&mut host)), [1000, 2000]);
    host.play(&bash("make", "made"));
    assert_eq!(gap(&mut host), 1000);
}

#[test]
fn an_agent_that_was_told_to_stop_is_held_quietly_and_may_look_after_a_nudge() {
    let mut host = Fake::new(json!({}));
    host.start_child("child", ROOT);
    let list = tool("list_agents", json!({}), "child [running]");
    assert_eq!(host.play_all(vec![list.clone(); 4]), "..hR");
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 600_000);
    assert!(timer(&mut host, 600_000).has("release"));
    assert_eq!(host.play_all([list]), ".");
}

#[test]
fn without_the_gate_no_ending_is_forced_that_would_lose_work() {
    let starts: [fn(&mut Fake); 2] = [|host| _ = host.start_job("bash-1"), |host| host.start_child("child", ROOT)];
    for start in starts {
        for (kind, expected) in [("headless", "..hRRRR"), ("interactive", "..hRREE")] {
            let mut host = Fake::new(json!({"exitGate": false}));
            host.world.session = json!({"kind": kind});
            start(&mut host);
            assert_eq!(host.play_all(vec![bash("tail a.log", "compiling"); 7]), expected, "{kind}");
        }
    }
}

#[test]
fn advice_counts_only_on_children_that_will_report() {
    for will_report in [true, false] {
        let mut host = Fake::new(json!({}));
        host.start_child("child", ROOT);
        if !will_report {
            host.end_child("child");
        }
        let list = tool("list_agents", json!({}), "child");
        host.play_all(vec![list.clone(); 3]);
        assert_eq!(host.play(&list).text("refuse").contains("their results will reach you"), will_report);
    }
}

#[test]
fn a_nudge_is_only_for_a_child_that_has_stopped_finishing_calls_and_names_its_call() {
    let call = |host: &Fake, id: u32, tool: &str, arguments: Value| {
        host.tell("child", json!({"call": {"id": id.to_string(), "tool": tool, "arguments": arguments}}));
    };
    for is_fixed in [false, true] {
        let mut host = held(json!({"nudgeBackoff": !is_fixed}));
        let nudged = (0..6).any(|id| {
            call(&host, id, "bash", json!({"command": format!("make part-{id}")}));
            host.tell("child", json!({"result": {"id": id.to_string()}}));
            timer(&mut host, 30_000).has("release")
        });
        assert_eq!(nudged, is_fixed);
    }
    let mut host = held(json!({}));
    call(&host, 1, "job_output", json!({"job_id": "bash-1", "wait": true}));
    assert!(!timer(&mut host, 500_000).has("release"), "that wait will end by itself");
    host.tell("child", json!({"result": {"id": "1"}}));
    call(&host, 2, "bash", json!({"command": "./migrate"}));
    assert!(timer(&mut host, 70_000).text("release").contains("in this call for 70 s: bash ./migrate"));
}
