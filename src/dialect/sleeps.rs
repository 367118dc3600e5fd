//! Takes the sleep out of a call that begins with one, so that the guard can do the sleeping.

use serde_json::{Value, json};

use super::calls::Kind;
use crate::classify::{program, without_opening_sleep};

/// A sleep this long is a wait. Cutting a shorter one could cost a request, and would save little.
pub(crate) const LONG_SLEEP_MS: u64 = 10_000;

/// For a call that is known to sleep `ms` in all: the arguments that set that time to zero.
pub(crate) fn without_sleep(kind: &Kind, ms: u64) -> Option<Value> {
    match kind {
        Kind::Program { code, .. } => Some(json!({"code": program::without_timer(code, ms)?})),
        _ => Some(json!({"command": without_opening_sleep(kind.whole_command()?, ms)?})),
    }
}

#[test]
fn only_a_sleep_that_comes_first_and_is_all_of_the_time_is_taken_out() {
    for (line, expected) in [
        ("sleep 60", Some("sleep 0")),
        ("sleep 1.0m && tail a.log", Some("sleep 0 && tail a.log")),
        ("cd app; echo 'one; two'\nsleep 60; ls", Some("cd app; echo 'one; two'\nsleep 0; ls")),
        ("Start-Sleep -Seconds 60; Get-Content a", Some("Start-Sleep 0; Get-Content a")),
        ("sleep 30; sleep 30", None),
        ("tail a.log; sleep 60; tail a.log", None),
        ("echo $(date); sleep 60; date", None),
        ("echo 'a; sleep 60; b'", None),
        ("sleep 60 & ls", None),
    ] {
        assert_eq!(without_opening_sleep(line, 60_000).as_deref(), expected, "{line}");
    }
    for (code, expected) in [
        ("await new Promise((r) => setTimeout(r, 60_000))", Some("await new Promise((r) => setTimeout(r, 0))")),
        (
            "const sleep = (ms) => new Promise((r) => setTimeout(r, ms)); await sleep(60 * 1000); look()",
            Some("const sleep = (ms) => new Promise((r) => setTimeout(r, ms)); await sleep(0); look()"),
        ),
        ("await seconds(60)", None),
        ("look(); await new Promise((r) => setTimeout(r, 60_000))", None),
    ] {
        assert_eq!(program::without_timer(code, 60_000).as_deref(), expected, "{code}");
    }
}
