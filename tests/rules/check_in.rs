//! Check-ins, which wake an agent that rests beside a job without a deadline.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, job_read};
use crate::wait_budget::with_job;

pub fn alarm_ms(actions: &Actions) -> Option<u64> {
    actions.get("alarm")?["ms"].as_u64()
}

pub fn ring(host: &mut Fake, after_ms: u64) -> Actions {
    host.pass(after_ms);
    host.tell(ROOT, json!({"alarm": {}}))
}

pub fn idle(host: &Fake, turn_end: &str) -> Actions {
    host.tell(ROOT, json!({"idle": {"turnEnd": turn_end}}))
}

/// An agent that has ended its turn by itself, and is owed a check-in in five minutes.
fn resting() -> Fake {
    let host = with_job(json!({}));
    host.stop();
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(300_000));
    host
}

#[test]
fn an_agent_that_is_kept_from_polling_is_woken_each_time_as_a_repeated_wait_would_return() {
    let mut host = with_job(json!({}));
    for (age_ms, gap_ms) in [(0, 60_000), (1_000_000, 250_000)] {
        host.world.jobs[0]["startedAt"] = (host.world.now + 8000 - age_ms).min(host.world.now).into();
        assert!(host.play_all(vec![job_read(""); 4]).ends_with('R'));
        host.stop();
        assert_eq!(alarm_ms(&idle(&host, "completed")), Some(gap_ms));
        assert!(ring(&mut host, gap_ms).text("followUp").contains("job bash-1 (make) is still running"));
    }
}

#[test]
fn so_is_one_that_ends_its_turn_at_the_hint_after_its_one_check_in() {
    let mut host = resting();
    assert!(ring(&mut host, 300_000).has("followUp"));
    assert_eq!(host.play_all(vec![job_read(""); 3]), "..h");
    host.stop();
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(76_500));
}

#[test]
fn an_agent_that_is_awake_is_woken_only_some_time_after_it_rests_again() {
    let mut host = resting();
    host.world.children.insert(ROOT.into(), "running");
    assert!(ring(&mut host, 300_000).0.is_empty());
    host.world.children.clear();
    host.stop();
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(60_000));
    assert!(ring(&mut host, 60_000).has("followUp"));
    assert!(host.command("").text("reply").contains("so the agent was woken to look: `make`"));
}

#[test]
fn the_alarm_is_withdrawn_by_stop_another_mode_disposal_and_the_end_of_its_job() {
    let events =
        [json!({"idle": {"turnEnd": "aborted"}}), json!({"command": {"input": "observe"}}), json!({"gone": {}})];
    for event in events {
        let mut host = resting();
        assert_eq!(host.tell(ROOT, event.clone()).get("alarm").unwrap()["ms"], Value::Null, "{event}");
        assert!(!ring(&mut host, 300_000).has("followUp"), "{event}");
    }
    let mut host = resting();
    host.world.jobs[0]["status"] = "completed".into();
    assert_eq!(host.insert(json!({"source": "tool-jobs"}), false).get("alarm").unwrap()["ms"], Value::Null);
}

#[test]
fn a_job_that_was_left_unprompted_gets_one_check_in_and_a_service_none() {
    let mut host = with_job(json!({}));
    host.start_job("bash-2")["label"] = "npm run dev".into();
    host.stop();
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(300_000));
    let woken = ring(&mut host, 300_000);
    assert!(woken.text("followUp").contains("bash-1") && !woken.text("followUp").contains("bash-2"));
    assert_eq!([woken, idle(&host, "completed")].map(|actions| alarm_ms(&actions)), [None, None]);
}

#[test]
fn printing_puts_a_check_in_off_for_half_an_hour_at_most() {
    for (prints_for_ms, woken_after_ms) in [(0, 300_000), (600_000, 660_000), (u64::MAX, 1_800_000)] {
        let mut host = with_job(json!({}));
        host.world.jobs[0]["printed"] = 0.into();
        host.stop();
        let (mut actions, mut passed_ms) = (idle(&host, "completed"), 0);
        while let Some(ms) = alarm_ms(&actions) {
            passed_ms += ms;
            host.world.jobs[0]["printed"] = passed_ms.min(prints_for_ms).into();
            actions = ring(&mut host, ms);
        }
        assert_eq!((actions.has("followUp"), passed_ms), (true, woken_after_ms));
    }
}
