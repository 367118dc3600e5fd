use serde_json::{Value, json};

use crate::fake_host::{Fake, bash, program, tool};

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
