//! A headless run or a subagent that ends its turn while a job runs. No test here depends on what it says.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, job_read, tool};

fn with_job(kind: &str) -> Fake {
    let mut host = Fake::basic(json!({"runReport": "json"}));
    host.world.session = json!({"kind": kind});
    host.tell("", json!({"host": {"can": ["intercept", "screen", "report", "inject", "keep"]}}));
    host.play(&start("bash-1"));
    host.start_job("bash-1");
    host
}

fn start(job: &str) -> Value {
    tool("bash", json!({"command": job, "run_in_background": true}), &format!("started background job {job}"))
}

fn edit() -> Value {
    tool("edit", json!({"file_path": "a"}), "updated")
}

fn timer(host: &mut Fake, ms: u64) -> Actions {
    host.pass(ms);
    host.tell(ROOT, json!({"timer": {}}))
}

fn screening(host: &Fake) -> Value {
    host.tell(ROOT, json!({"request": {}})).get("screen").map(|screen| screen["needsCall"].clone()).into()
}

fn report(host: &Fake) -> Value {
    let actions = host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    serde_json::from_str::<Value>(actions.text("report")).unwrap()["waitGuard"].take()
}

#[test]
fn it_is_held_only_if_it_has_not_worked_since_it_turned_to_that_job() {
    let other_job = tool("job_output", json!({"job_id": "bash-2"}), "done\n[status: completed]");
    for (calls, is_held) in [
        (vec![], true),
        (vec![edit(), job_read("")], true),
        (vec![start("bash-2")], true),
        (vec![edit()], false),
        (vec![edit(), start("bash-2"), other_job], false),
    ] {
        let mut host = with_job("headless");
        host.play_all(calls.clone());
        let closing = host.stop();
        assert_eq!(closing.get("hold").map(|hold| &hold["timerMs"]), is_held.then_some(&json!(60_000)), "{calls:?}");
        assert_eq!(closing.text("release").contains("will be killed"), !is_held, "{calls:?}");
    }
    for kind in ["interactive", "client"] {
        assert!(with_job(kind).stop().0.is_empty());
    }
}

#[test]
fn a_call_that_was_refused_is_no_work() {
    let mut host = with_job("headless");
    host.tell(ROOT, json!({"host": {"can": ["move"]}}));
    let in_step = |id: &str| json!({"call": {"id": id, "tool": "bash", "arguments": {"command": id}, "step": 99}});
    host.tell(ROOT, in_step("make"));
    host.start_job("bash-2");
    host.end("make", "[still running after 60000ms; moved to background job bash-2]");
    assert!(host.tell(ROOT, in_step("./check")).has("refuse") && host.stop().has("hold"));
}

#[test]
fn a_reminder_that_gets_no_call_ends_the_turn_and_abandons_the_job() {
    let mut host = with_job("headless");
    host.world.answer = Some("42");
    host.stop();
    assert!(timer(&mut host, 60_000).text("release").contains("will be killed"));
    assert_eq!(screening(&host), true);
    host.tell(ROOT, json!({"dropped": {"failed": false}}));
    assert!(host.stop().0.is_empty());
    let report = report(&host);
    assert_eq!((&report["abandonedJobs"][0]["id"], &report["earlierAnswers"]), (&json!("bash-1"), &json!([])));
}

#[test]
fn the_notice_of_a_job_that_was_just_given_up_brings_no_request_unless_other_news_comes_too() {
    for (sources, is_made) in [(vec!["tool-jobs"], false), (vec!["tool-jobs", "agent-message"], true)] {
        let mut host = with_job("subagent");
        host.play(&edit());
        host.stop();
        screening(&host);
        host.insert(json!({"source": "tool-jobs"}), false);
        host.tell(ROOT, json!({"dropped": {"failed": false}}));
        for source in sources {
            host.tell(ROOT, json!({"delivered": {"source": source}}));
        }
        assert_eq!(!host.tell(ROOT, json!({"request": {}})).has("answer"), is_made);
    }
}

#[test]
fn each_job_brings_one_reminder() {
    let mut host = with_job("subagent");
    host.play(&edit());
    assert!(host.stop().text("release").contains("bash-1"));
    host.play(&edit());
    assert_eq!(host.stop().text("release"), "");
    host.start_job("bash-2");
    assert!(host.stop().text("release").contains("bash-2"));
}

#[test]
fn a_reply_to_news_stands_even_beside_a_reminder_and_a_failure_is_reported() {
    let mut host = with_job("headless");
    host.play(&edit());
    host.stop();
    host.tell(ROOT, json!({"delivered": {"source": "tool-jobs"}}));
    assert_eq!(screening(&host), false);
    host.tell(ROOT, json!({"dropped": {"failed": true}}));
    assert_eq!(report(&host)["failedRequests"], json!([{"agent": ROOT}]));
}

#[test]
fn every_answer_that_was_replaced_is_reported_whole_and_once_even_after_a_reload() {
    let long: &str = "中".repeat(70_000).leak();
    let mut before = with_job("headless");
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
