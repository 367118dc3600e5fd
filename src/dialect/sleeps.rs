//! Takes the sleep out of a call that begins with one, so that the guard can do the sleeping.

use regex::Match;
use serde_json::{Value, json};

use super::calls::Kind;
use crate::text::{Pattern, pattern};

/// A sleep this long is a wait. Cutting a shorter one could cost a request, and would save little.
pub(crate) const LONG_SLEEP_MS: u64 = 10_000;

/// Only a change of folder or a fixed message may come first: nothing whose answer the sleep could change.
static LEADING_SLEEP: Pattern = pattern!({
    let before = r#"(?:(?:cd|echo)[ \t](?:[\w \t./~:,!-]|'[^']*'|"[^"$`\\]*")*(?:;|&&|\n)\s*)*"#;
    let sleep = r"(?:sleep|(?i:start-sleep(?:[ \t]+-s(?:econds)?)?))[ \t]+";
    let time = r"(?<time>(?<count>[0-9]+(?:\.[0-9]+)?)(?<unit>[smh]?))";
    format!(r"^\s*{before}{sleep}{time}[ \t]*(?:;|&&|\n|$)")
});

/// A timer, or a helper around one, that is given a number or a product of numbers.
static TIMER: Pattern =
    pattern!(r"(?:setTimeout\(\s*\w+\s*,|await\s+\w+\()\s*(?<time>[0-9_]+(?:\s*\*\s*[0-9_]+)*)\s*\)");

/// For a call that is known to sleep `ms` in all: the arguments that set that time to zero.
pub(crate) fn without_sleep(kind: &Kind, ms: u64) -> Option<Value> {
    match kind {
        Kind::Program { code, .. } => Some(json!({"code": in_program(code, ms)?})),
        _ => Some(json!({"command": in_command(kind.whole_command()?, ms)?})),
    }
}

fn in_command(line: &str, ms: u64) -> Option<String> {
    let found = LEADING_SLEEP.captures(line)?;
    let unit_ms = match &found["unit"] {
        "h" => 3_600_000.0,
        "m" => 60_000.0,
        _ => 1000.0,
    };
    let is_all = (found["count"].parse::<f64>().ok()? * unit_ms).round() as u64 == ms;
    Some(zeroed(line, found.name("time").filter(|_| is_all)?))
}

/// With a second timer in it, even in a comment, there is no telling which one runs.
fn in_program(code: &str, ms: u64) -> Option<String> {
    let mut timers = TIMER.captures_iter(code);
    let time = timers.next().filter(|_| timers.next().is_none())?.name("time")?;
    let times = |product: u64, factor: &str| product.checked_mul(factor.trim().replace('_', "").parse().ok()?);
    (time.as_str().split('*').try_fold(1, times)? == ms).then(|| zeroed(code, time))
}

fn zeroed(source: &str, time: Match) -> String {
    format!("{}0{}", &source[..time.start()], &source[time.end()..])
}

#[test]
fn only_a_sleep_that_comes_first_and_is_all_of_the_time_is_taken_out() {
    for (line, expected) in [
        ("sleep 60", Some("sleep 0")),
        ("sleep 1.0m && tail a.log", Some("sleep 0 && tail a.log")),
        ("cd app; echo 'one; two'\nsleep 60; ls", Some("cd app; echo 'one; two'\nsleep 0; ls")),
        ("Start-Sleep -Seconds 60; Get-Content a", Some("Start-Sleep -Seconds 0; Get-Content a")),
        ("sleep 30; sleep 30", None),
        ("tail a.log; sleep 60; tail a.log", None),
        ("echo $(date); sleep 60; date", None),
        ("echo 'a; sleep 60; b'", None),
        ("sleep 60 & ls", None),
    ] {
        assert_eq!(in_command(line, 60_000).as_deref(), expected, "{line}");
    }
    for (code, expected) in [
        ("await new Promise((r) => setTimeout(r, 60_000))", Some("await new Promise((r) => setTimeout(r, 0))")),
        ("await sleep(60 * 1000); look()", Some("await sleep(0); look()")),
        ("await seconds(60)", None),
        ("await sleep(60000); // await sleep(60000)", None),
    ] {
        assert_eq!(in_program(code, 60_000).as_deref(), expected, "{code}");
    }
}
