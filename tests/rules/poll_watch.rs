use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash};

const POLL: &str = "sleep 30; gh pr checks 7";

/// Makes one call, which the guard may repeat. Gives the pauses before the repeats, and what its end led to.
fn call(host: &mut Fake, command: &str, mut look: impl FnMut(&mut Fake) -> String) -> (Vec<u64>, Actions) {
    let (id, begun) = host.begin("bash", &json!({"command": command}), None);
    host.pass(if command.starts_with("sleep 30") { 30_000 } else { 0 });
    let (mut pauses, mut text) = (Vec::new(), look(host));
    while begun.has("repeatable") {
        let answer = host.tell(ROOT, json!({"looked": {"id": id, "text": text}}));
        let Some(repeat) = answer.get("repeat") else { break };
        assert_eq!(
            repeat["arguments"]["command"],
            if command == POLL { json!("sleep 0; gh pr checks 7") } else { Value::Null }
        );
        host.pass(*pauses.push_mut(repeat["afterMs"].as_u64().unwrap()));
        text = look(host);
    }
    (pauses, host.end(&id, &text))
}

fn repeats<const N: usize>(host: &mut Fake, command: &str, text: &str) -> [usize; N] {
    [(); N].map(|()| call(host, command, |_| text.to_owned()).0.len())
}

#[test]
fn repeats_begin_at_the_second_equal_result_and_double_until_a_call_would_last_ten_minutes() {
    assert_eq!(repeats(&mut Fake::new(json!({})), POLL, "pending"), [0, 4, 8, 16, 19]);
}

#[test]
fn a_change_ends_the_call_and_noise_does_not() {
    let (host, mut looks) = (&mut Fake::new(json!({})), 0);
    let mut look = |_: &mut Fake| {
        looks += 1;
        if looks < 6 { format!("pending at 10:00:0{looks}") } else { "merged".to_owned() }
    };
    // The second look may show the very change that the model is waiting for, so it is never taken for noise.
    assert_eq!([(); 2].map(|()| call(host, POLL, &mut look).0.len()), [0; 2]);
    let (pauses, ended) = call(host, POLL, &mut look);
    assert_eq!(pauses, [30_000; 3]);
    assert!(ended.text("hint").contains("repeated 3 time(s) for you, at your pace, until its result changed"));
}

#[test]
fn the_pace_may_come_from_a_separate_sleep_and_a_server_may_slow_it() {
    let host = &mut Fake::new(json!({}));
    let mut after_a_sleep = |text: &'static str| {
        host.play(&bash("sleep 20", ""));
        call(host, "curl -si https://example.test/status", |_| text.to_owned()).0
    };
    assert_eq!([(); 2].map(|()| after_a_sleep("HTTP/2 202")), [vec![], vec![20_000; 4]]);
    assert_eq!([(); 2].map(|()| after_a_sleep("HTTP/2 429\nRetry-After: 90")), [vec![], vec![90_000; 4]]);
    let dated = "HTTP/2 503\nDate: Mon, 09 Mar 2026 14:05:03 GMT\nRetry-After: Mon, 09 Mar 2026 14:07:03 GMT";
    assert_eq!([(); 2].map(|()| after_a_sleep(dated)), [vec![], vec![120_000; 4]]);
}

#[test]
fn nothing_is_repeated_that_is_unknown_unpaced_approved_switched_off_or_followed_by_work() {
    assert_eq!(repeats(&mut Fake::new(json!({})), "sleep 30; ./check.sh", "pending"), [0; 3]);
    assert_eq!(repeats(&mut Fake::new(json!({})), "gh pr checks 7", "pending"), [0; 3]);
    assert_eq!(repeats(&mut Fake::new(json!({"watchPolls": false})), POLL, "pending"), [0; 3]);
    let meanwhile: [fn(&mut Fake); 3] = [
        |host| {
            [true, false].into_iter().for_each(|pending| _ = host.tell(ROOT, json!({"approval": {"pending": pending}})))
        },
        |host| _ = host.insert(json!({"source": "tool-jobs"}), false),
        |host| _ = host.play(&bash("git push", "pushed")),
    ];
    for (index, happen) in meanwhile.into_iter().enumerate() {
        let host = &mut Fake::new(json!({}));
        call(host, POLL, |_| "pending".to_owned());
        assert!(call(host, POLL, |host| (happen(host), "pending".to_owned()).1).0.is_empty(), "{index}");
    }
}

#[test]
fn nothing_is_repeated_after_a_timeout_a_failed_login_or_a_rate_limit_without_a_time() {
    for result in [
        "(no output)\n[timed out after 60000ms]\n[killed by signal: SIGTERM]",
        "curl: (28) Operation timed out after 5001 milliseconds",
        "HTTP 401: Bad credentials\n[exit code: 1]",
        "To get started with GitHub CLI, please run:  gh auth login\n[exit code: 4]",
        "(no output)\n[exit code: 22]",
        "Gateway Time-out",
        r#"{"error":"quota exceeded"}"#,
        "403",
        "429",
        "API rate limit exceeded\n[exit code: 1]",
        "HTTP/2 429\nRetry-After: Mon, 09 Mar 2026 14:07:03 GMT",
    ] {
        assert_eq!(repeats(&mut Fake::new(json!({})), POLL, result), [0; 3], "{result}");
    }
}

#[test]
fn a_slow_command_is_repeated_only_if_it_is_known_to_block() {
    let repeats_of = |command| {
        let host = &mut Fake::new(json!({}));
        let slow_look =
            |host: &mut Fake| (host.pass(30_000), "error: timed out waiting for the condition".to_owned()).1;
        [(); 2].map(|()| call(host, command, slow_look).0.len())
    };
    assert_eq!(repeats_of("kubectl rollout status deploy/api --timeout=30s"), [0, 4]);
    assert_eq!(repeats_of("kubectl get deploy/api"), [0, 0]);
}

#[test]
fn a_call_with_others_in_its_request_is_not_repeated() {
    let host = &mut Fake::new(json!({}));
    host.world.has_siblings = true;
    assert_eq!(repeats(host, POLL, "pending"), [0; 3]);
}

#[test]
fn a_time_stamp_that_stood_still_between_the_models_looks_is_a_change_when_it_moves() {
    let (host, mut looks) = (&mut Fake::new(json!({})), 0);
    let mut look = |_: &mut Fake| {
        looks += 1;
        format!(r#"{{"deployed":"09:{}:00","now":"10:00:0{looks}"}}"#, if looks < 5 { 10 } else { 55 })
    };
    assert_eq!([(); 2].map(|()| call(host, POLL, &mut look).0.len()), [0; 2]);
    let (pauses, ended) = call(host, POLL, &mut look);
    assert_eq!(pauses.len(), 2);
    assert!(ended.text("hint").contains("until its result changed"));
}

#[test]
fn beside_a_job_a_call_lasts_at_most_a_quarter_of_the_age_of_that_job() {
    let host = &mut Fake::new(json!({}));
    host.start_job("bash-1");
    host.pass(360_000);
    // The second call begins when the job is 390 s old, which leaves time for three looks of 30 s.
    assert_eq!(repeats(host, POLL, "pending"), [0, 2]);
}
