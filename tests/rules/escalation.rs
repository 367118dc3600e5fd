use serde_json::{Value, json};

use crate::fake_host::{Fake, bash, program, tool, wait};

fn with_job(config: Value) -> Fake {
    let mut host = Fake::new(config);
    host.start_job("bash-1");
    host
}

fn outlasting() -> Value {
    tool("bash", json!({"command": "make", "timeoutMs": 999_000}), "")
}

#[test]
fn a_command_that_outlasts_its_program_ends_the_turn_if_it_is_sent_again_and_again() {
    let preparation = bash("mkdir -p out", "");
    for nested in [vec![outlasting()], vec![preparation, outlasting()]] {
        let calls = vec![program("await tools.bash(x)", &nested, ""); 5];
        assert_eq!(Fake::new(json!({"probeBreaker": false})).play_all(calls), "RRRRE");
    }
}

#[test]
fn a_wait_is_refused_once_for_each_job_and_never_stops_the_turn() {
    let mut host = Fake::new(json!({}));
    let waits = (0..10).flat_map(|n| {
        host.start_job(&format!("bash-{n}"));
        let mut call = wait(Some(115_000), 0);
        call["args"]["job_id"] = format!("bash-{n}").into();
        [call.clone(), call]
    });
    let waits: Vec<_> = waits.collect();
    assert_eq!(host.play_all(waits), "R.".repeat(10));
}

#[test]
fn a_pause_is_found_after_long_headers_and_does_not_last() {
    let headers = format!("HTTP/2 429\n{}Retry-After: 30\n{}", "x-pad: 1\n".repeat(1000), "body\n".repeat(2000));
    for command in ["curl -si https://example.test/a", "./sync.sh"] {
        let mut host = with_job(json!({}));
        assert_eq!(host.play_all([bash(command, &headers), bash("sleep 30", "")]), "..", "{command}");
        host.play(&bash(command, &headers));
        host.pass(3_600_000);
        assert_eq!(host.play_all([bash("sleep 30", "")]), "R", "{command}");
    }
}
