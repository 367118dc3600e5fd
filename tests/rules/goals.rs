//! Turns under a goal, where going idle starts the next round at once.

use serde_json::json;

use crate::check_in::{able, idle, ring};
use crate::fake_host::{Fake, ROOT, bash, job_read, tool, wait};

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
