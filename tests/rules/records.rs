//! The records of decisions, and the alerts for a person who is away.

use serde_json::{Value, json};

use crate::check_in::{alarm_ms, idle, ring};
use crate::fake_host::{Actions, Fake, ROOT, bash};
use crate::strip::end_stopped_turn;

fn publishing(config: Value) -> Fake {
    let host = Fake::new(config);
    host.tell(ROOT, json!({"seen": {}}));
    host
}

fn published(actions: &Actions, is_alert: bool) -> Vec<Value> {
    let records = actions.0.iter().filter(|action| action["do"] == "publish" && action["isAlert"] == is_alert);
    records.map(|action| action["fields"].clone()).collect()
}

/// Each alert as its event and its text.
fn alerts(actions: &Actions) -> Vec<String> {
    let line = |alert: &Value| format!("{}: {}", alert["event"].as_str().unwrap(), alert["text"].as_str().unwrap());
    published(actions, true).iter().map(line).collect()
}

fn events(actions: &Actions) -> Vec<Value> {
    published(actions, true).iter().map(|alert| alert["event"].clone()).collect()
}

/// Everything that a turn leads to in which the model loops until it would be stopped.
fn looping_turn(host: &mut Fake, source: &str) -> Actions {
    let mut all = host.tell(ROOT, json!({"delivered": {"source": source}}));
    for _ in 0..10 {
        all.0.extend(host.play(&bash("tail a.log", "")).0);
        if published(&all, false).iter().any(|decision| decision["action"] == "end-turn") {
            break;
        }
    }
    all.0.extend(end_stopped_turn(host, ROOT).0);
    all
}

#[test]
fn each_decision_is_published_and_says_whether_it_was_only_observed() {
    for (mode, observed) in [("on", false), ("observe", true)] {
        let turn = looping_turn(&mut publishing(json!({"mode": mode})), "user");
        let record = |action| {
            let subject = "bash tail a.log";
            json!({"rule": "probe-breaker", "action": action, "reason": "unchanged", "subject": subject, "observed": observed})
        };
        assert_eq!(published(&turn, false), ["hint", "refuse", "refuse", "end-turn"].map(record));
        assert_eq!(alerts(&turn).len(), usize::from(!observed));
    }
}

#[test]
fn stopped_rounds_raise_an_alert_each_and_one_for_the_pause() {
    let mut host = publishing(json!({}));
    host.world.has_goal = true;
    assert_eq!(events(&looping_turn(&mut host, "goal")), ["turn-stopped"]);
    let second = looping_turn(&mut host, "goal");
    assert_eq!(events(&second), ["turn-stopped", "goal-paused"]);
    assert_eq!(published(&second, false).last().unwrap()["action"], "pause");
}

#[test]
fn a_goal_that_is_paused_for_idle_rounds_raises_one() {
    let mut host = publishing(json!({}));
    host.world.has_goal = true;
    let mut all = Actions::default();
    for turn in 1..=6 {
        host.tell(ROOT, json!({"delivered": {"source": "goal"}}));
        let stop = host.tell(ROOT, json!({"stopping": {"turn": turn}}));
        if let Some(hold) = stop.get("hold") {
            host.pass(hold["timerMs"].as_u64().unwrap());
            all.0.extend(host.tell(ROOT, json!({"timer": {}})).0);
        }
        all.0.extend(stop.0.into_iter().chain(idle(&host, "completed").0));
    }
    assert_eq!(events(&all), ["goal-paused"]);
}

#[test]
fn a_job_raises_one_alert_however_many_check_ins_it_gets_and_through_a_reload() {
    let mut host = publishing(json!({}));
    host.start_job("bash-1");
    host.world.has_goal = true;
    let due_in = alarm_ms(&host.stop()).unwrap();
    let first = ring(&mut host, due_in.max(60_000));
    assert!(alerts(&first)[0].starts_with("job-stalled: The job `make` has not ended"), "{first:?}");

    let mut reloaded = publishing(json!({}));
    let kept = host.tell(ROOT, json!({"unloading": {}}));
    reloaded.world = host.world;
    reloaded.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
    reloaded.stop();
    let second = ring(&mut reloaded, 1_800_000);
    assert!(second.text("release").contains("Check-in") && alerts(&second).is_empty(), "{second:?}");
}

#[test]
fn a_silent_subagent_raises_one_alert_however_often_its_parent_is_nudged() {
    let mut host = publishing(json!({}));
    host.start_child("audit", ROOT);
    let nudges = [(); 2].map(|()| {
        host.stop();
        host.pass(600_000);
        let nudge = host.tell(ROOT, json!({"timer": {}}));
        assert!(nudge.has("release"), "{nudge:?}");
        alerts(&nudge)
    });
    assert!(nudges[0][0].starts_with("subagent-stalled: ") && nudges[0][0].contains("audit"), "{nudges:?}");
    assert!(nudges[1].is_empty());
}

#[test]
fn a_result_that_waits_for_the_next_message_raises_one() {
    let mut host = publishing(json!({"maxConsecutiveWakes": 0}));
    host.start_job("bash-1")["status"] = "completed".into();
    let mut all = host.insert(json!({"source": "tool-jobs", "summary": "make"}), true);
    all.0.extend(host.tell(ROOT, json!({"turnOpening": {"messages": host.world.inbox}})).0);
    let expected = "wake-parked: A job has ended, but the agent will not hear of it until you send a message: make";
    assert_eq!(alerts(&all), [expected]);
}

#[test]
fn ten_alerts_of_a_kind_pass_in_ten_minutes() {
    let mut host = publishing(json!({}));
    let raised: Vec<_> = (0..12).map(|_| alerts(&looping_turn(&mut host, "user")).len()).collect();
    assert_eq!(raised, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0]);
    host.pass(600_000);
    assert_eq!(alerts(&looping_turn(&mut host, "user")).len(), 1);
}
