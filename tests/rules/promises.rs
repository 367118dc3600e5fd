//! Check-ins, goals and services: what stands behind "end the turn".

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, program, tool, wait};

fn able(config: Value) -> Fake {
    let mut host = Fake::new(config);
    host.tell("", json!({"host": {"can": ["alarm", "followUp", "inject", "pauseGoal", "keep", "a later one"]}}));
    host.start_job("bash-1");
    host
}

fn alarm_ms(actions: &Actions) -> Option<u64> {
    actions.get("alarm")?["ms"].as_u64()
}

fn ring(host: &mut Fake, after_ms: u64) -> Actions {
    host.pass(after_ms);
    host.tell(ROOT, json!({"alarm": {}}))
}

fn idle(host: &Fake, turn_end: &str) -> Actions {
    host.tell(ROOT, json!({"idle": {"turnEnd": turn_end}}))
}

#[test]
fn check_ins_begin_when_the_wait_would_have_returned_thin_out_and_leave_a_service() {
    let mut host = able(json!({}));
    let mut next = alarm_ms(&host.play(&wait(Some(115_000), 0)));
    let mut gaps = Vec::new();
    while let Some(ms) = next {
        let actions = ring(&mut host, ms);
        assert!(actions.text("followUp").contains("job bash-1 (make) is still running"));
        gaps.push(ms);
        next = alarm_ms(&actions);
    }
    assert_eq!(gaps, [115_000, 460_000, 1_840_000]);
    assert_eq!(host.play(&wait(Some(115_000), 0)).get("wait").unwrap()["ms"], 20_000);
}

#[test]
fn every_text_that_ends_the_turn_for_a_job_earns_one() {
    let first = |calls: Vec<Value>| {
        let mut host = able(json!({"checkInMs": 7000}));
        calls.iter().find_map(|call| alarm_ms(&host.play(call)))
    };
    assert_eq!(first(vec![bash("sleep 45", "")]), Some(45_000));
    assert_eq!(first(vec![wait(Some(9_000_000), 0)]), Some(600_000));
    assert_eq!(first(vec![job_read(""); 4]), Some(7000));
    assert_eq!(first(vec![bash("true", ""); 3]), Some(7000));
    assert_eq!(first(vec![wait(Some(1000), 1000), bash("make docs", "")]), None);

    let mut host = able(json!({}));
    host.play(&program("f()", &[], "Error: code run failed (timeout): x"));
    host.start_job("bash-2");
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(60_000));
    let text = ring(&mut host, 60_000).text("followUp").to_owned();
    assert!(text.contains("bash-2") && !text.contains("bash-1"), "{text}");
}

#[test]
fn an_agent_that_is_awake_is_woken_only_once_it_sleeps() {
    let mut host = able(json!({}));
    host.play(&wait(Some(30_000), 0));
    host.world.children.insert(ROOT.into(), "running");
    let actions = ring(&mut host, 30_000);
    assert_eq!((actions.has("followUp"), alarm_ms(&actions)), (false, Some(30_000)));
    host.world.children.clear();
    assert!(ring(&mut host, 30_000).has("followUp"));
}

#[test]
fn the_alarm_is_withdrawn_by_stop_another_mode_disposal_and_the_end_of_its_job() {
    let events =
        [json!({"idle": {"turnEnd": "aborted"}}), json!({"command": {"input": "observe"}}), json!({"gone": {}})];
    for event in events {
        let mut host = able(json!({}));
        host.play(&wait(Some(30_000), 0));
        assert_eq!(host.tell(ROOT, event.clone()).get("alarm").unwrap()["ms"], Value::Null, "{event}");
        assert!(!ring(&mut host, 30_000).has("followUp"), "{event}");
    }
    let mut host = able(json!({}));
    host.play(&wait(Some(30_000), 0));
    host.world.jobs[0]["status"] = "completed".into();
    assert_eq!(host.insert(json!({"source": "tool-jobs"}), false).get("alarm").unwrap()["ms"], Value::Null);
    assert!(!able(json!({"mode": "observe"})).play(&wait(Some(30_000), 0)).has("alarm"));
}

#[test]
fn a_goal_is_held_only_when_it_has_done_nothing_since_it_turned_to_its_job() {
    let edit = || tool("edit", json!({"file_path": "a"}), "updated");
    let start = tool(
        "bash",
        json!({"command": "make > build.log", "run_in_background": true}),
        "started background job bash-1",
    );
    for (calls, is_held) in [
        (vec![], true),
        (vec![edit(), start.clone(), tool("todo_write", json!({}), "ok")], true),
        (vec![edit(), job_read("")], true),
        (vec![edit(), bash("tail out/build.log", "compiling")], true),
        (vec![start, edit()], false),
        (vec![job_read(""), tool("read", json!({"file_path": "src/a.rs"}), "fn")], false),
        (vec![edit(), bash("ps -p 7", "")], false),
    ] {
        let mut host = able(json!({}));
        (host.world.has_goal, host.world.jobs[0]["label"]) = (true, "make > build.log".into());
        host.play_all(calls.clone());
        assert_eq!(host.stop().has("hold"), is_held, "{calls:?}");
    }
}

#[test]
fn a_goal_hold_is_bounded_without_check_ins_and_is_not_promised_without_the_gate() {
    let mut host = able(json!({"checkIn": false}));
    host.world.has_goal = true;
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 600_000);
    let mut host = able(json!({"exitGate": false}));
    host.world.has_goal = true;
    assert!(!host.play(&wait(Some(115_000), 0)).has("refuse"));
}

#[test]
fn a_goal_that_is_left_waiting_for_another_job_is_owed_a_check_in_for_that_one() {
    let mut host = able(json!({}));
    host.world.has_goal = true;
    host.start_job("bash-2");
    host.stop();
    host.world.jobs[1]["status"] = "killed".into();
    assert!(host.tell(ROOT, json!({"jobSettled": {}})).has("hold"));
    assert!(ring(&mut host, 60_000).text("release").contains("Check-in: job bash-1"));
}

#[test]
fn loop_counts_survive_into_the_next_round_and_no_other_turn() {
    for (source, expected) in [("goal", "R"), ("schedule", ".")] {
        let mut host = Fake::new(json!({}));
        host.play_all(vec![bash("tail a.log", "same"); 3]);
        idle(&host, "completed");
        host.tell(ROOT, json!({"delivered": {"source": source}}));
        assert_eq!(host.play_all([bash("tail a.log", "same")]), expected, "{source}");
    }
}

#[test]
fn advice_about_a_service_does_not_wait_for_its_end() {
    let mut host = able(json!({}));
    host.start_job("bash-2")["label"] = "cd web && npm run dev > dev.log 2>&1".into();
    assert!(!host.play(&bash("sleep 30; tail dev.log", "listening")).has("refuse"));
    assert!(host.play(&bash("sleep 30", "")).text("refuse").contains("job bash-1"));
    let texts: Vec<_> =
        (0..4).map(|_| host.play(&bash("tail web/dev.log", "listening")).text("refuse").to_owned()).collect();
    let refusal = texts.iter().find(|text| !text.is_empty()).unwrap();
    assert!(refusal.contains("That is a service") && !refusal.contains("bash-"), "{refusal}");
}

#[test]
fn a_refused_wait_that_comes_again_unchanged_ends_the_turn_and_is_then_let_be() {
    let mut host = able(json!({}));
    assert_eq!(host.play_all([115_000, 90_000, 60_000, 60_000].map(|ms| wait(Some(ms), 0))), "RRRE");
    host.stop();
    idle(&host, "completed");
    assert_eq!(host.play(&wait(Some(60_000), 0)).get("wait").unwrap()["ms"], 60_000);

    let mut host = able(json!({}));
    let takes = [20_000, 20_000, 0, 30_000, 60_000, 0];
    assert_eq!(host.play_all(takes.map(|ms| wait(None, ms))).replace('h', "."), "..R..E");
}
