//! Logs that were recorded with the guard on: what they show, and what is only what it would have done.

use serde_json::json;

use crate::log::{Log, QUIET, blocks, wait_arguments};
use crate::{Scratch, long_waits, session};

const LOOK: &str = "tail -n 3 build.log";
const REFUSAL: &str = "Error: [wait-guard] Refused: nothing new.";

fn guarded() -> Log {
    let mut log = Log::new(4);
    let policy = "Give your final answer only after every subagent you started has settled.";
    log.prompt().event("system/message", json!({ "text": policy }));
    log
}

fn report(log: &Log) -> String {
    Scratch::new().write("log", log.text()).run(&["replay", "log"]).stdout
}

#[test]
fn a_stopped_turn_counts_each_denied_call_but_none_in_its_closing_reply() {
    let mut log = Log::new(4);
    let failed = "No such file\n[exit code: 1]";
    log.prompt().bash(LOOK, failed).bash(LOOK, failed);
    log.bash(LOOK, "No such file\n[wait-guard] Nothing has changed.\n[exit code: 1]");
    log.bash(LOOK, REFUSAL).bash(LOOK, REFUSAL);
    log.bash(LOOK, &format!("{REFUSAL}\nThe refusals were ignored, so this turn stops here."));
    log.step().event("assistant/message", json!({"message": {"content": []}}));
    log.bash(LOOK, "Error: [wait-guard] Not run: only an answer was asked for, and this turn stops here.");
    log.step().event("assistant/message", json!({"message": {"content": []}, "usage": {"inputTokens": 0}})).end();
    log.wake(&log.message(json!({"kind": "wait-guard"}), "[wait-guard] Check-in")).say().end();
    let session = session(&log);
    assert_eq!(
        session["guardDid"],
        json!({"refusals": 3, "stoppedTurns": 1, "moves": 0, "polls": 0, "hints": 1, "messages": 1})
    );
    assert_eq!(["requests", "netRequests", "netTokens", "freedMs"].map(|key| &session[key]), [8, 0, 0, 0]);
    let report = report(&log);
    assert!(report.contains("The guard left 3 refusals, 1 stopped turn, 1 hint, 1 message to the model."), "{report}");
    assert!(!report.contains("without the guard") && !report.contains("would save"), "{report}");
}

#[test]
fn each_call_that_is_denied_in_a_program_is_one_refusal() {
    let mut log = guarded();
    log.begin("run_code", &json!({"code": "poll()"}));
    log.repeat(3, |log| log.nested("bash", json!({ "command": LOOK }), 0, REFUSAL)).result(REFUSAL).say().end();
    assert_eq!(session(&log)["guardDid"]["refusals"], 3);
}

#[test]
fn a_wait_that_ran_is_not_said_to_have_been_refused() {
    let mut log = guarded();
    log.background("bash-1").wait("bash-1", 88_000).say().end();
    let report = report(&log);
    let finding = "With this replay's settings, it would have refused `job_output bash-1`";
    for part in ["(1 min 28 s, would be refused)", "left no refusal", finding] {
        assert!(report.contains(part), "no {part} in {report}");
    }
    assert!(!report.contains("was refused"), "{report}");
}

#[test]
fn holds_and_moves_are_shown_as_what_they_are() {
    let mut log = guarded();
    log.begin("bash", &json!({"command": "make"})).pass(60_000);
    log.result("[still running after 60000ms; moved to background job j]\nIt was not stopped: do not start it again.");
    log.say().event("step/end", json!({})).pass(30_000).say().event("step/end", json!({})).pass(5).end();
    let session = session(&log);
    assert_eq!([&session["heldMs"], &session["guardDid"]["moves"]], [30_000, 1]);
    let report = report(&log);
    assert!(report.contains("bash (was moved to the background) → reply (30 s, the turn was kept open)"), "{report}");
}

#[test]
fn the_guards_own_reads_and_polls_are_counted_and_are_no_requests() {
    let mut log = Log::new(4);
    let section = "You will be woken. That is a pause and not your final answer, so just say what you wait for.";
    assert_eq!(session(log.prompt().event("system/message", json!({ "text": section })))["guarded"], true);
    log.bash("sleep 30; gh pr checks 7", "pass\n[wait-guard] This call was repeated 3 time(s) for you, at your pace.");
    let output = log.message(json!({"kind": "wait-guard"}), "[wait-guard] job_output has been called for you.");
    let session = session(log.event("user/message", output).say().end());
    assert_eq!(["polls", "hints", "messages"].map(|key| &session["guardDid"][key]), [1, 0, 1]);
    assert_eq!(session["requests"], 2);
}

#[test]
fn turns_with_and_without_the_guard_are_reported_over_their_own_totals() {
    let mut log = guarded();
    log.repeat(3, |log| log.say().end().prompt()).say().end();
    log.event("command/run", json!({"name": "wait-guard", "args": " observe"}));
    log.prompt().repeat(20, |log| log.bash(LOOK, "Compiling")).say().end();
    let session = session(&log);
    assert_eq!([&session["withGuard"]["requests"], &session["withoutGuard"]["requests"]], [4, 21]);
    let report = report(&log);
    for part in [
        "Recorded without the guard: 1 turn, 21 model requests, 21,420 tokens\n\
         The guard would save about 15 model requests: 6 instead of 21.\n",
        "Recorded with the guard: 4 turns, 4 model requests, 4,080 tokens\nThe guard was on",
    ] {
        assert!(report.contains(part), "no {part} in {report}");
    }
}

#[test]
fn only_the_plugin_itself_marks_a_log_as_guarded_and_only_until_a_restart() {
    let mut log = Log::new(0);
    log.prompt().begin("bash", &json!({"command": "cat err"})).answer(1, blocks("[wait-guard] unknown key"), false);
    assert_eq!(session(log.bash("cat out", "Listening\n[wait-guard] unknown key"))["guarded"], false);
    assert_eq!(session(&long_waits(0))["guarded"], false);

    log.call("job_output", wait_arguments("bash-1", 60_000), "Error: [wait-guard] Wait refused").say().end();
    log.event("session/end-seed", json!({})).prompt().repeat(5, |log| log.bash(LOOK, "Compiling"));
    let session = session(log.call("job_output", json!({"job_id": "gone"}), QUIET).say().end());
    assert_eq!((&session["guarded"], &session["netRequests"]), (&json!(true), &json!(-1)));
}
