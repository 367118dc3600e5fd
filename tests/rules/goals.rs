//! Turns under a goal, where going idle starts the next round at once.

use serde_json::json;

use crate::check_in::{alarm_ms, idle, ring};
use crate::fake_host::{Fake, ROOT, bash, job_read, tool, wait};

fn with_job(config: serde_json::Value) -> Fake {
    let mut host = Fake::new(config);
    host.start_job("bash-1");
    host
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
        let mut host = with_job(json!({}));
        (host.world.has_goal, host.world.jobs[0]["label"]) = (true, "make > build.log".into());
        host.play_all(calls.clone());
        assert_eq!(host.stop().has("hold"), is_held, "{calls:?}");
    }
}

#[test]
fn a_goal_hold_is_bounded_without_check_ins() {
    let mut host = with_job(json!({"checkIn": false}));
    host.world.has_goal = true;
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 600_000);
}

#[test]
fn a_turn_that_is_paused_under_a_goal_is_held_until_its_deadline_and_without_the_gate_it_blocks() {
    for has_gate in [true, false] {
        let mut host = with_job(json!({"exitGate": has_gate}));
        host.world.has_goal = true;
        let (id, actions) = host.begin("job_output", &wait(Some(115_000), 0)["args"], None);
        assert_eq!(actions.get("wait").unwrap()["pauseAfterMs"].is_u64(), has_gate);
        if has_gate {
            assert!(host.tell(ROOT, json!({"pausable": {"call": id}})).has("pause"));
            host.end(&id, "(no new output)\n[status: running]");
            assert_eq!(host.stop().get("hold").unwrap()["timerMs"], json!(null));
            assert!(!ring(&mut host, 114_000).has("release"));
            assert!(ring(&mut host, 1000).text("release").contains("bash-1"));
        }
    }
}

#[test]
fn a_goal_that_is_left_waiting_for_another_job_is_owed_a_check_in_for_that_one() {
    let mut host = with_job(json!({}));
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
fn a_goal_is_held_for_as_long_as_it_only_waits_with_check_ins_that_grow_to_half_an_hour() {
    let mut host = with_job(json!({}));
    host.world.has_goal = true;
    host.stop();
    // The first alarm only tells the person of the hold.
    let mut next = alarm_ms(&ring(&mut host, 5000)).map(|ms| ms + 5000);
    host.world.now -= 5000;
    let gaps = [(); 6].map(|()| {
        let gap = next.unwrap();
        assert!(ring(&mut host, gap).text("release").contains("Check-in"));
        let closing = host.stop();
        assert!(closing.has("hold"));
        next = alarm_ms(&closing);
        gap / 60_000
    });
    assert_eq!(gaps, [1, 4, 16, 30, 30, 30]);
}

/// Plays rounds of a goal, and gives for each the minutes that the next is put off, or `P` for a pause.
fn rounds(count: u64, mut play: impl FnMut(&mut Fake, u64)) -> String {
    let mut host = with_job(json!({}));
    (host.world.has_goal, host.world.jobs) = (true, Vec::new());
    let round = |turn| {
        host.tell(ROOT, json!({"delivered": {"source": "goal"}}));
        play(&mut host, turn);
        let closing = host.tell(ROOT, json!({"stopping": {"turn": turn}}));
        let held_ms = closing.get("hold").map_or(0, |hold| hold["timerMs"].as_u64().unwrap());
        host.pass(held_ms);
        assert_eq!(host.tell(ROOT, json!({"timer": {}})).has("release"), held_ms > 0);
        idle(&host, "completed");
        assert_eq!(closing.has("pauseGoal"), closing.text("show").contains("/goal resume"));
        if closing.has("pauseGoal") { "P".to_owned() } else { (held_ms / 60_000).to_string() }
    };
    (1..=count).map(round).collect::<Vec<_>>().join(" ")
}

#[test]
fn idle_rounds_come_at_growing_gaps_and_then_the_goal_is_paused() {
    assert_eq!(rounds(6, |_, _| {}), "0 0 1 4 16 P");
    assert_eq!(rounds(6, |host, n| _ = host.play(&tool("get_goal", json!({}), &format!("round {n}")))), "0 0 1 4 16 P");
    let failing = |n| bash("npm test", &format!("1 failing in 0.{n}s\n[exit code: 1]"));
    assert_eq!(rounds(6, |host, n| _ = host.play(&failing(n))), "0 0 1 4 16 P");
}

#[test]
fn new_work_a_message_or_a_paced_look_is_no_idle_round() {
    assert_eq!(rounds(6, |host, n| _ = host.play(&bash(&format!("make part-{n}"), "made"))), "0 0 0 0 0 0");
    assert_eq!(rounds(5, |host, _| _ = host.play(&bash("sleep 30; gh pr checks 7", "pending"))), "0 0 0 0 0");
    let writes_once =
        |host: &mut Fake, n| _ = (n == 4).then(|| host.tell(ROOT, json!({"delivered": {"source": "user"}})));
    assert_eq!(rounds(6, writes_once), "0 0 1 0 0 1");
}

#[test]
fn a_command_that_succeeds_is_work_and_no_repeat_whatever_it_prints() {
    let migrate = |host: &mut Fake, _| assert_eq!(host.play(&bash("./migrate-batch", "batch migrated")).letter(), '.');
    assert_eq!(rounds(30, migrate), ["0"; 30].join(" "));
}

#[test]
fn so_is_one_that_runs_as_a_job_unless_that_fails() {
    for (ending, is_refused) in [("exit code: 0", false), ("exit code: 1", true)] {
        let mut letters = String::new();
        rounds(12, |host, n| {
            let arguments = json!({"command": "./migrate-batch", "run_in_background": true});
            letters.push(host.play(&tool("bash", arguments, &format!("started background job bash-{n}"))).letter());
            let job = host.start_job(&format!("bash-{n}"));
            (job["status"], job["detail"]) = ("completed".into(), ending.into());
        });
        assert_eq!(letters.contains('R'), is_refused, "{letters}");
    }
}

#[test]
fn a_long_reply_is_work_unless_it_was_given_before() {
    let chapter = |n: u64| -> &'static str { format!("{} ", "x".repeat(n as usize)).repeat(300).leak() };
    assert_eq!(rounds(7, |host, n| host.world.answer = Some(chapter(n))), "0 0 0 0 0 0 0");
    assert_eq!(rounds(6, |host, _| host.world.answer = Some(chapter(1))), "0 0 1 4 16 P");
    assert_eq!(rounds(6, |host, n| host.world.answer = Some(&chapter(n)[..200])), "0 0 1 4 16 P");
    let with_a_call = |host: &mut Fake, n| {
        host.world.answer = Some(chapter(n));
        host.play(&tool("get_goal", json!({}), "active"));
        host.world.answer = Some("That was the next chapter.");
    };
    assert_eq!(rounds(7, with_a_call), "0 0 0 0 0 0 0");
}

#[test]
fn a_round_that_looks_outside_is_slowed_is_never_refused_and_pauses_the_goal_after_an_hour() {
    for look in [bash("gh pr checks 7", "pending\n[exit code: 8]"), tool("mcp__ci__state", json!({}), "pending")] {
        let played = rounds(19, |host, _| assert!(!host.play(&look).has("refuse")));
        assert_eq!(played, format!("0 0 1 {}P", "4 ".repeat(15)), "{look}");
    }
}

#[test]
fn a_listing_that_finds_no_subagent_leaves_the_turn_held_for_the_goals_job() {
    let mut host = with_job(json!({}));
    (host.world.has_goal, host.world.missing) = (true, vec!["liveAgents"]);
    assert!(host.stop().has("list"));
    let listed = host.tell(ROOT, json!({"listed": {"rows": []}}));
    assert!(listed.has("hold") && !listed.has("release"), "{listed:?}");
    assert!(host.insert(json!({"source": "tool-jobs"}), false).has("release"));
}

#[test]
fn a_pause_keeps_its_reason_over_a_restart_only_if_it_was_the_guards() {
    let phase = |phase: &str| json!({"goalPhase": phase});
    let note = |text: &str| json!({"isShown": true, "text": text});
    let stopped = note("等待守卫已暂停目标：连续两轮都只是重复已被拒绝的调用，且没有可等待的工作。");
    for (past, is_explained) in [
        (vec![phase("paused"), stopped.clone()], true),
        (vec![phase("paused"), note("Mode: on")], false),
        (vec![phase("paused"), stopped.clone(), phase("active"), phase("paused")], false),
        (vec![phase("paused"), stopped, json!({"message": {"source": "user"}})], false),
    ] {
        let host = Fake::new(json!({}));
        host.tell(ROOT, json!({"seen": {}}));
        host.tell(ROOT, json!({"resumed": {"past": past}}));
        assert_eq!(host.command("").text("reply").contains("only repeated a refused call"), is_explained, "{past:?}");
    }
}
