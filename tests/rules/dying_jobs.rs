//! A headless run or a subagent that ends its turn while a job runs. No test here depends on what it says.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, tool};

fn with_job(kind: &str) -> Fake {
    let mut host = Fake::new(json!({"runReport": "json"}));
    host.world.session = json!({"kind": kind});
    host.play(&tool("bash", json!({"command": "make", "run_in_background": true}), "started background job bash-1"));
    host.start_job("bash-1");
    host
}

fn edit() -> Value {
    tool("edit", json!({"file_path": "a"}), "updated")
}

/// What the guard does with a request that has new messages from these sources.
fn request(host: &Fake, sources: &[&str]) -> Actions {
    for source in sources {
        host.tell(ROOT, json!({"delivered": {"source": source}}));
    }
    host.tell(ROOT, json!({"request": {}}))
}

fn let_the_reminder_pass(host: &Fake, has_failed: bool) {
    assert!(host.stop().text("release").contains("will be killed"));
    assert_eq!(request(host, &["wait-guard"]).0, [json!({"do": "screen", "needsCall": true})]);
    host.tell(ROOT, json!({"dropped": {"failed": has_failed}}));
}

fn loop_until_stopped(host: &mut Fake) -> Actions {
    assert!((0..12).any(|_| host.play(&bash("tail a.log", "")).has("intercept")));
    request(host, &[]);
    host.stop()
}

fn report(host: &Fake) -> Value {
    let actions = host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    serde_json::from_str::<Value>(actions.text("report")).unwrap()["waitGuard"].take()
}

#[test]
fn it_is_reminded_at_once_whatever_it_did_last() {
    for calls in [vec![], vec![edit(), job_read("")], vec![edit()]] {
        let mut host = with_job("headless");
        host.play_all(calls.clone());
        let closing = host.stop();
        assert!(closing.text("release").contains("will be killed") && !closing.has("hold"), "{calls:?}");
    }
    for kind in ["interactive", "client"] {
        assert!(with_job(kind).stop().0.is_empty());
    }
}

#[test]
fn a_reminder_that_gets_no_call_or_fails_ends_the_turn_and_abandons_the_job() {
    for has_failed in [false, true] {
        let mut host = with_job("headless");
        host.world.answer = Some("42");
        let_the_reminder_pass(&host, has_failed);
        assert!(!host.stop().has("hold"));
        let report = report(&host);
        assert_eq!((&report["abandonedJobs"][0]["id"], &report["earlierAnswers"]), (&json!("bash-1"), &json!([])));
        assert_eq!(report["failedRequests"], if has_failed { json!([{"agent": ROOT}]) } else { json!([]) });
    }
}

#[test]
fn a_server_brings_no_reminder_and_is_still_reported() {
    let mut host = with_job("headless");
    host.world.jobs[0]["label"] = "npm run dev".into();
    assert!(host.stop().0.is_empty());
    assert_eq!(report(&host)["abandonedJobs"][0]["label"], "npm run dev");
}

#[test]
fn a_request_with_any_message_beside_the_reminder_is_left_alone() {
    for other in ["answer-checker", "tool-jobs", "user", "wait-guard"] {
        let host = with_job("headless");
        host.stop();
        assert!(request(&host, &["wait-guard", other]).0.is_empty(), "{other}");
    }
}

#[test]
fn a_nudge_is_dropped_if_it_fails_but_the_request_with_a_subagents_report_is_left_alone() {
    let mut host = Fake::new(json!({"nudgeBackoff": false}));
    (host.world.session, host.world.answer) = (json!({"kind": "headless"}), Some("Waiting."));
    host.start_child("child", ROOT);
    host.stop();
    host.pass(60_000);
    assert!(host.tell(ROOT, json!({"timer": {}})).has("intercept"));
    assert_eq!(request(&host, &["wait-guard"]).0, [json!({"do": "screen", "needsCall": false})]);
    assert!(!host.tell(ROOT, json!({"dropped": {"failed": true}})).has("intercept"));
    assert!(host.stop().has("hold"));
    assert!(!host.insert(json!({"source": "subagent-settled"}), false).has("intercept"));
    assert!(request(&host, &["wait-guard", "subagent-settled"]).0.is_empty());
}

#[test]
fn only_a_request_with_nothing_but_the_notice_of_a_job_that_was_given_up_is_left_out() {
    for (sources, is_left_out) in [
        (&["tool-jobs"][..], true),
        (&["tool-jobs", "agent-message"], false),
        (&["tool-jobs", "answer-checker"], false),
        (&["tool-jobs", "tool-jobs"], false),
        (&[], false),
    ] {
        let mut host = with_job("headless");
        let_the_reminder_pass(&host, false);
        (host.world.jobs[0]["status"], host.world.jobs[0]["detail"]) = ("completed".into(), "exit code: 2".into());
        assert_eq!(request(&host, sources).has("answer"), is_left_out, "{sources:?}");
        assert!(request(&host, &["tool-jobs"]).0.is_empty(), "the decision is for one request only");
        assert_eq!(report(&host)["abandonedJobs"][0]["detail"] == "exit code: 2", is_left_out);
    }
}

#[test]
fn each_job_brings_one_reminder() {
    let mut host = with_job("subagent");
    assert!(host.stop().text("release").contains("bash-1"));
    host.play(&edit());
    assert_eq!(host.stop().text("release"), "");
    host.start_job("bash-2");
    assert!(host.stop().text("release").contains("bash-2"));
}

#[test]
fn a_turn_that_loops_on_after_the_reminder_is_held_with_check_ins_for_longer_if_its_job_prints() {
    for (printed, expected_minutes) in [(0, 30), (1, 120)] {
        let mut host = with_job("headless");
        let reminded = loop_until_stopped(&mut host);
        assert!(reminded.text("release").contains("will be killed") && !reminded.has("intercept"));
        assert!(loop_until_stopped(&mut host).has("hold"));
        let mut check_ins = 0;
        let minutes = (1..200).find(|minute| {
            host.pass(60_000);
            host.world.jobs[0]["printed"] = (minute * printed).into();
            if host.tell(ROOT, json!({"timer": {}})).text("release").contains("This turn is over") {
                return true;
            }
            if host.tell(ROOT, json!({"alarm": {}})).text("release").contains("Check-in") {
                check_ins += 1;
                return !loop_until_stopped(&mut host).has("hold");
            }
            false
        });
        // Each look at the job takes a few seconds too.
        assert!(minutes.is_some_and(|it| (expected_minutes - 5..=expected_minutes).contains(&it)), "{minutes:?}");
        assert!((8..20).contains(&check_ins), "{check_ins}");
    }
}

#[test]
fn another_plugins_message_waits_for_the_job_of_a_stopped_turn() {
    let mut host = with_job("headless");
    host.stop();
    host.world.inbox.push(json!({"id": "m", "source": "answer-checker"}));
    let closing = loop_until_stopped(&mut host);
    assert!(closing.has("hold") && !closing.has("release"), "{closing:?}");
    assert!(host.insert(json!({"source": "tool-jobs"}), false).has("release"));
}

#[test]
fn every_answer_that_was_replaced_is_reported_whole_and_once_even_after_a_reload() {
    let long: &str = "中".repeat(70_000).leak();
    let mut before = with_job("headless");
    before.start_child("child", ROOT);
    for answer in [long, "Noted.", long, "Done."] {
        before.world.answer = Some(answer);
        assert!(before.stop().has("hold"));
    }
    let kept = before.tell(ROOT, json!({"unloading": {}}));
    let mut after = with_job("headless");
    after.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
    after.world.answer = Some("Done.");
    assert_eq!(
        report(&after)["earlierAnswers"],
        json!([{"agent": ROOT, "text": long}, {"agent": ROOT, "text": "Noted."}])
    );
}
