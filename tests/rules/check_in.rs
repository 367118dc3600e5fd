//! Check-ins, which stand behind the advice to end the turn for a job.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, program, wait};

pub fn able(config: Value) -> Fake {
    let mut host = Fake::basic(config);
    host.tell("", json!({"host": {"can": ["alarm", "followUp", "inject", "pauseGoal", "keep", "a later one"]}}));
    host.start_job("bash-1");
    host
}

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

#[test]
fn check_ins_begin_when_the_wait_would_have_returned_and_thin_out() {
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
    assert_eq!(host.play(&wait(Some(115_000), 0)).get("wait").unwrap()["ms"], 115_000, "it is no service");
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
fn a_job_that_was_left_unprompted_gets_one_check_in_and_a_service_none() {
    let mut host = able(json!({}));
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
        let mut host = able(json!({}));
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

#[test]
fn check_ins_after_a_short_refused_wait_still_reach_past_a_quarter_of_an_hour() {
    let mut host = able(json!({"youngMs": 0}));
    let first = alarm_ms(&host.play(&wait(Some(5000), 0)));
    let gaps: Vec<_> = std::iter::successors(first, |ms| alarm_ms(&ring(&mut host, *ms))).collect();
    assert_eq!(gaps, [5000, 240_000, 960_000]);
}
