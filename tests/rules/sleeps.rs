//! Long sleeps beside the agent's own work, which the guard makes in the call's place.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, program, tool};
use crate::wait_lengths::{ms, with_job};

fn finish(host: &mut Fake, job: usize) -> Actions {
    host.world.jobs[job]["status"] = "completed".into();
    let text = format!("background job {} (bash: make) finished", host.world.jobs[job]["id"].as_str().unwrap());
    host.insert(json!({"source": "tool-jobs", "text": text}), false)
}

/// Plays a sleep for as long as the guard makes it last, and gives that time.
fn slept(host: &mut Fake, command: &str, result: &str) -> Option<u64> {
    let (id, begun) = host.begin("bash", &json!({"command": command}), None);
    host.pass(ms(&begun, "sleep").unwrap_or(0));
    host.end(&id, result);
    ms(&begun, "sleep")
}

fn with_old_job() -> Fake {
    let mut host = with_job(json!({}), "interactive");
    host.world.jobs[0]["label"] = "make > b.log".into();
    host.pass(1_000_000);
    host
}

#[test]
fn a_repeated_sleep_for_a_job_grows_as_a_wait_does_and_is_never_refused_for_its_length() {
    let mut host = with_old_job();
    let sleeps = ["a", "b", "c", "d", "e"].map(|line| slept(&mut host, "sleep 30; tail b.log", line).unwrap());
    assert_eq!(sleeps, [30_000, 60_000, 120_000, 240_000, 362_500]);
}

#[test]
fn other_news_ends_only_the_time_that_was_added() {
    let mut host = with_old_job();
    host.start_job("bash-2");
    slept(&mut host, "sleep 30; tail b.log", "x");
    let (id, begun) = host.begin("bash", &json!({"command": "sleep 30; tail b.log"}), None);
    assert_eq!(ms(&begun, "sleep"), Some(60_000));
    host.pass(10_000);
    assert_eq!(ms(&finish(&mut host, 1), "alarm"), Some(20_000));
    host.pass(20_000);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("endWaits"));
    assert!(!host.end(&id, "y").has("hint"));
    assert!(!host.command("").text("reply").contains("lengthened"), "it took no longer than was asked");
}

#[test]
fn a_sleep_ends_with_its_own_job_though_another_runs_only_after_one_that_was_lengthened() {
    for (earlier_sleeps, ends_at_once) in [(&["x"][..], false), (&["x", "y"], true)] {
        let mut host = with_old_job();
        host.start_job("bash-2");
        earlier_sleeps.iter().for_each(|line| _ = slept(&mut host, "sleep 30; tail b.log", line));
        host.begin("bash", &json!({"command": "sleep 30; tail b.log"}), None);
        host.pass(10_000);
        assert_eq!(finish(&mut host, 0).has("endWaits"), ends_at_once);
    }
}

#[test]
fn a_sleep_ends_when_the_last_of_its_work_does() {
    let mut host = with_job(json!({}), "headless");
    host.start_child("audit", ROOT);
    let (id, begun) = host.begin("bash", &json!({"command": "sleep 50"}), None);
    assert_eq!(ms(&begun, "sleep"), Some(50_000));
    assert!(!finish(&mut host, 0).has("endWaits"));
    host.pass(7000);
    assert!(host.insert(json!({"source": "subagent-settled", "sender": "audit"}), false).has("endWaits"));
    let hint = host.end(&id, "(no output)");
    assert!(hint.text("hint").contains("after 7 s, as this has finished: job bash-1, subagent audit"), "{hint:?}");
}

#[test]
fn a_sleep_is_skipped_if_its_work_has_finished_and_the_model_has_yet_to_hear_of_that() {
    let code = "await new Promise((r) => setTimeout(r, 60000)); return tools.job_output({ job_id: 'bash-1' })";
    let read = tool("job_output", json!({"job_id": "bash-1"}), "built\n[status: completed]");
    for (call, arguments) in [
        (bash("sleep 60; tail build.log", "built"), json!({"command": "sleep 0; tail build.log"})),
        (program(code, &[read], "built"), json!({"code": code.replace("60000", "0")})),
    ] {
        let mut host = with_job(json!({}), "interactive");
        finish(&mut host, 0);
        let skipped = host.play(&call);
        assert_eq!(skipped.get("sleep"), Some(&json!({"do": "sleep", "ms": 0, "arguments": arguments})));
        assert!(skipped.text("hint").contains("has finished: job bash-1"));
        host.world.inbox.clear();
        assert!(!host.play(&call).has("sleep"));
    }
}

#[test]
fn the_end_of_a_job_does_not_end_a_sleep_for_something_else_or_one_that_other_calls_follow() {
    for (command, has_siblings) in [("sleep 30; gh pr checks 7", false), ("sleep 30", true)] {
        let mut host = with_job(json!({}), "interactive");
        host.world.has_siblings = has_siblings;
        assert_eq!(ms(&host.begin("bash", &json!({"command": command}), None).1, "sleep"), Some(30_000));
        assert!(!finish(&mut host, 0).has("endWaits"), "{command}");
    }
}

#[test]
fn a_sleep_is_left_to_the_host_if_it_is_short_precedes_work_or_was_asked_for_by_a_server() {
    let limited = bash("curl -si https://example.test/a", "HTTP/2 429\nRetry-After: 60");
    for calls in
        [vec![bash("sleep 3", "")], vec![bash("sleep 60; ./deploy.sh", "")], vec![limited, bash("sleep 60", "")]]
    {
        let mut host = with_job(json!({}), "interactive");
        assert!(calls.iter().all(|call| !host.play(call).has("sleep")), "{calls:?}");
    }
    assert!(!Fake::new(Value::Null).play(&bash("sleep 60; tail a.log", "ok")).has("sleep"), "no work is running");
}

#[test]
fn a_servers_request_for_a_pause_is_found_after_long_headers_and_does_not_last() {
    let headers = format!("HTTP/2 429\n{}Retry-After: 30\n{}", "x-pad: 1\n".repeat(1000), "body\n".repeat(2000));
    for command in ["curl -si https://example.test/a", "./sync.sh"] {
        for (later_ms, sleep_ms) in [(0, None), (3_600_000, Some(30_000))] {
            let mut host = with_job(json!({}), "interactive");
            host.play(&bash(command, &headers));
            host.pass(later_ms);
            assert_eq!(slept(&mut host, "sleep 30", ""), sleep_ms, "{command}");
        }
    }
}

#[test]
fn a_programs_own_sleep_is_taken_over_only_if_the_program_then_just_looks() {
    let look = "return tools.job_output({ job_id: 'bash-1' })";
    let helper = "const sleep = (ms) => new Promise((done) => setTimeout(done, ms));";
    for (code, is_taken_over) in [
        (format!("await new Promise((r) => setTimeout(r, 115000)); {look}"), true),
        (format!("// give it time\n{helper} await sleep(15 * 1000); {look}"), true),
        (format!("{helper} await sleep(3000); {look}"), false),
        (format!("{helper} sleep(115000); {look}"), false),
        (format!("{helper} if (slow) await sleep(115000); {look}"), false),
        (format!("{helper} await sleep(115000); await tools.job_kill({{ job_id: 'bash-1' }})"), false),
        (format!("{helper} await sleep(115000); await fetch('http://localhost/', {{ method: 'POST' }})"), false),
    ] {
        assert_eq!(
            with_job(json!({}), "interactive").play(&program(&code, &[], "")).has("sleep"),
            is_taken_over,
            "{code}"
        );
    }
}
