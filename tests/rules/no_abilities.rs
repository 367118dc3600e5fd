//! A host that has declared no ability gets only the basic actions, and the rules stay correct with those.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, wait};

fn host(config: Value) -> Fake {
    Fake::with(dsh_wait_guard::abi::root_module(), config)
}

fn timer(host: &mut Fake, ms: u64) -> Actions {
    host.pass(ms);
    host.tell(ROOT, json!({"timer": {}}))
}

#[test]
fn a_loop_ends_its_turn_with_the_call_and_is_cancelled_if_the_turn_goes_on() {
    let look = bash("tail a.log", "");
    let mut stopped = host(json!({}));
    assert_eq!(stopped.play_all(vec![look.clone(); 5]), "..hRR");
    let last = stopped.play(&look);
    assert!(last.text("endTurn").contains("this turn stops here") && !last.has("refuse"), "{last:?}");
    let closing = stopped.stop();
    assert!(closing.text("show").contains("Turn ended") && !closing.has("release"), "{closing:?}");
    assert_eq!(host(json!({})).play_all(vec![look; 8]), "..hRREEC");
}

#[test]
fn a_long_wait_blocks_for_as_long_as_it_asked_until_the_person_writes() {
    let mut host = host(json!({}));
    host.start_job("bash-1");
    let (_, actions) = host.begin("job_output", &wait(Some(115_000), 0)["args"], None);
    let wait = actions.get("wait").unwrap();
    assert_eq!((&wait["ms"], &wait["pauseAfterMs"]), (&json!(115_000), &Value::Null));
    assert!(host.insert(json!({"source": "user"}), false).has("endWaits"));
}

#[test]
fn commands_and_paced_polls_run_as_they_are() {
    let mut host = host(json!({}));
    let mut poll = bash("sleep 30; gh pr checks 7", "pending");
    poll["takesMs"] = 30_000.into();
    for call in [bash("make", "made"), poll.clone(), poll.clone(), poll] {
        let actions = host.play(&call);
        assert!(actions.0.iter().all(|action| action["do"] == "watch" || action["do"] == "hint"), "{actions:?}");
    }
}

#[test]
fn a_run_that_leaves_a_job_is_reminded_and_a_loop_on_it_is_held_and_never_cancelled() {
    let mut host = host(json!({}));
    host.world.session = json!({"kind": "headless"});
    host.start_job("bash-1");
    let closing = host.stop();
    assert!(closing.text("release").contains("will be killed") && closing.0.len() == 1, "{closing:?}");
    assert!(host.play_all(vec![job_read(""); 9]).ends_with("EEEE"));
    assert_eq!(host.stop().get("hold").unwrap()["timerMs"], 1_800_000);
    assert!(timer(&mut host, 1_800_000).has("release"));
}

#[test]
fn the_hold_for_a_goals_job_is_bounded_since_no_check_in_can_end_it() {
    let mut host = host(json!({}));
    host.world.has_goal = true;
    host.start_job("bash-1");
    assert_eq!(host.stop().0, [json!({"do": "hold", "agent": ROOT, "timerMs": 600_000})]);
    assert!(timer(&mut host, 600_000).has("release"));
}

#[test]
fn idle_rounds_stay_at_the_longest_gap_since_the_goal_cannot_be_paused() {
    let mut host = host(json!({}));
    host.world.has_goal = true;
    let minutes = [1, 2, 3, 4, 5, 6, 7].map(|turn| {
        let closing = host.tell(ROOT, json!({"stopping": {"turn": turn}}));
        let held_ms = closing.get("hold").map_or(0, |hold| hold["timerMs"].as_u64().unwrap());
        timer(&mut host, held_ms);
        held_ms / 60_000
    });
    assert_eq!(minutes, [0, 0, 1, 4, 16, 16, 16]);
}

#[test]
fn a_stuck_subagent_that_cannot_be_ended_stops_holding_its_parent() {
    let mut host = host(json!({"nudge": false}));
    host.start_child("child", ROOT);
    host.world.children.insert("child".into(), "stuck");
    assert!(host.stop().has("hold"));
    assert!((0..3).any(|_| timer(&mut host, 5000).has("release")));
}
