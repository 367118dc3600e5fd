//! `--since`.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::log::Log;
use crate::{Ran, Scratch};

const HOUR_MS: u64 = 3_600_000;
/// 2025-03-01T00:00Z
const MARCH: u64 = 1_740_787_200_000;

/// A session with one long wait in a turn at each of these times.
fn active_at(id: &str, times: &[u64]) -> String {
    let mut log = Log::with_header(0, json!({"id": id, "createdAt": times[0]}));
    for (job, time) in times.iter().enumerate() {
        log.time = *time;
        log.prompt().background(&format!("bash-{job}")).wait(&format!("bash-{job}"), 60_000).end();
    }
    log.text()
}

fn turns_since(scratch: &Scratch, when: &str, zone: &str) -> Value {
    let json = Ran::of(scratch.command(&["replay", "--json", "--since", when, "."]).env("TZ", zone)).json();
    let sessions = json["sessions"].as_array().unwrap().iter();
    sessions.map(|session| (session["id"].as_str().unwrap(), session["turns"].clone())).collect()
}

#[test]
fn a_span_counts_back_from_now() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    let scratch = Scratch::new();
    scratch.write("a.jsonl", active_at("old", &[now - 240 * HOUR_MS]));
    scratch.write("b.jsonl", active_at("long", &[now - 240 * HOUR_MS, now - 30 * HOUR_MS, now - HOUR_MS]));
    for week in ["7d", "1w", "7 days", "7 days ago", " 168h"] {
        assert_eq!(turns_since(&scratch, week, "UTC"), json!({"long": 2}), "{week}");
    }
    assert_eq!(turns_since(&scratch, "90m", "UTC"), json!({"long": 1}));
    assert_eq!(turns_since(&scratch, "1y", "UTC"), json!({"old": 1, "long": 3}));
    let none = scratch.run(&["replay", "--since", "5m", "."]);
    assert_eq!((none.code, &*none.stdout), (0, "Nothing happened in that time, in any of 2 sessions.\n"));
}

#[test]
fn a_date_is_local_unless_it_has_an_offset() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", active_at("a", &[MARCH - 20 * HOUR_MS, MARCH - 2 * HOUR_MS, MARCH + HOUR_MS]));
    for (when, zone, turns) in [
        ("2025-03-01", "UTC", 1),
        ("2025-03-01", "CST-8", 2),
        ("2025-02-28 21:00", "UTC", 2),
        ("2025-03-01T00:00Z", "CST-8", 1),
        ("1960-01-01", "UTC", 3),
    ] {
        assert_eq!(turns_since(&scratch, when, zone), json!({ "a": turns }), "{when} in {zone}");
    }
}

#[test]
fn a_turn_that_spans_the_moment_counts_from_it_with_what_came_before_known() {
    let mut log = Log::new(0);
    log.time = MARCH - 202_000;
    log.prompt().background("bash-1").wait("bash-1", 240_000).wait("bash-1", 5000).end();
    let json = Scratch::new()
        .write("log", log.text())
        .run(&["replay", "--json", "--since", "2025-03-01T00:00Z", "log"])
        .json();
    assert_eq!(["turns", "toolCalls", "blockedWaitMs"].map(|key| &json["totals"][key]), [1, 1, 45_000]);
    assert_eq!(crate::findings(&json["sessions"][0])[..2], ["- wake deadline", "call-3 lengthen repeated-wait"]);
}

#[test]
fn an_ambiguous_value_is_refused_with_the_forms_that_work() {
    for when in ["01/02/2025", "7", "2025-02-30", "soon", "", "99999y"] {
        let ran = Scratch::new().run(&["replay", "--since", when, "."]);
        assert!(ran.code == 2 && ran.stderr.contains("a span as 90m, 12h, 7d or 2w"), "{when}: {}", ran.stderr);
    }
}
