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
fn a_long_wait_ends_the_turn_with_or_without_the_breaker() {
    for breaker in [true, false] {
        let mut host = with_job(json!({"probeBreaker": breaker}));
        assert_eq!(host.play_all(vec![wait(Some(115_000), 0); 8]), "RRRRRRRE", "{breaker}");
        assert!(host.stop().text("show").contains("bash-1"));
    }
}

#[test]
fn refused_waits_between_pieces_of_work_do_not_add_up() {
    for breaker in [true, false] {
        let calls = (0..12).flat_map(|n| [wait(Some(115_000), 0), bash(&format!("cat src/{n}.rs"), "fn")]);
        assert_eq!(with_job(json!({"probeBreaker": breaker})).play_all(calls), "R.".repeat(12), "{breaker}");
    }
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
