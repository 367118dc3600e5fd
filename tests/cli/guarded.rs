//! Logs that were recorded with the guard on: what they show, and what is only what it would have done.

use serde_json::{Value, json};

use crate::log::{Log, QUIET, blocks, wait_arguments};
use crate::{Scratch, long_waits, session, session_in};

const LOOK: &str = "tail -n 3 build.log";
const SECTION: &str = "Give your final answer only after every subagent you started has settled.";
const WAIT_SECTION: &str = "To wait for a background job, call job_output with wait: true and a timeout_ms of the longest that the job should take.";
const REFUSAL: &str = "Error: [wait-guard] Refused: nothing new.";

fn guarded() -> Log {
    let mut log = Log::new(4);
    log.prompt().system_prompt(SECTION);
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
    let closing = log.message(json!({"kind": "wait-guard"}), "[wait-guard] This turn is over: reply in words only.");
    log.step().event("user/message", closing).event("assistant/message", json!({"message": {"content": []}}));
    log.bash(LOOK, "Error: [wait-guard] Not run: only an answer was asked for, and this turn stops here.");
    log.step().event("assistant/message", json!({"message": {"content": []}, "usage": {"inputTokens": 0}})).end();
    log.wake(&log.message(json!({"kind": "wait-guard"}), "[wait-guard] Check-in")).say().end();
    let session = session(&log);
    assert_eq!(
        session["guardDid"],
        json!({"refusals": 3, "stoppedTurns": 1, "holds": 0, "pauses": 0, "moves": 0, "polls": 0, "hints": 1, "messages": 1})
    );
    assert_eq!(["requests", "netRequests", "netTokens", "freedMs"].map(|key| &session[key]), [8, 0, 0, 0]);
    let report = report(&log);
    let turn = "bash ×3 → bash ×3 (was refused) → bash (not run, as the turn had been stopped)\n   \
                What the guard did: 3 refused calls, 1 stopped turn, 1 hint.\n";
    assert!(report.contains(turn) && report.contains("3 model requests, 3,060 tokens"), "{report}");
    assert!(!report.contains("without the guard") && !report.contains("ould"), "{report}");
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
    assert!(report.contains("the logs show it doing nothing") && !report.contains("refused"), "{report}");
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
    assert!(report.contains("did: 1 turn kept open, 1 command moved") && !report.contains("ould"), "{report}");
}

#[test]
fn the_guards_own_reads_and_polls_are_counted_and_are_no_requests() {
    let mut log = Log::new(4);
    let section = "You will be woken. That is a pause and not your final answer, so just say what you wait for.";
    assert_eq!(session(log.prompt().system_prompt(section).say())["guarded"], true);
    log.bash("sleep 30; gh pr checks 7", "pass\n[wait-guard] This call was repeated 3 time(s) for you, at your pace.");
    let output = log.message(json!({"kind": "wait-guard"}), "[wait-guard] job_output has been called for you.");
    let session = session(log.event("user/message", output).say().end());
    assert_eq!(["polls", "hints", "messages"].map(|key| &session["guardDid"][key]), [3, 0, 1]);
    assert_eq!(session["requests"], 3);
    assert!(report(&log).contains("3 repeats of calls, 1 message to the model.\nIts repeats saved 3 model requests."));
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
         Model requests: the guard would save about 15 (71%).\n",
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

/// The turns with the guard, those without it, and how many of the latter are only assumed to be.
fn sides(session: &Value) -> [u64; 3] {
    [&session["withGuard"]["turns"], &session["withoutGuard"]["turns"], &session["turnsWithoutEvidence"]]
        .map(|turns| turns.as_u64().unwrap())
}

#[test]
fn a_turn_goes_by_the_system_prompt_that_its_requests_had() {
    for format in [0, 4] {
        let mut log = Log::new(format);
        log.prompt().system_prompt(SECTION).say().end();
        log.event("session/end-seed", json!({})).prompt().event("request/header", json!({"header": {}})).say().end();
        log.prompt().system_prompt("").repeat(20, |log| log.bash(LOOK, "Compiling")).say().end();
        log.prompt().system_prompt(SECTION).say().end();
        let session = session(&log);
        assert_eq!((sides(&session), &session["withoutGuard"]["loopRequests"]), ([3, 1, 0], &json!(17)));
    }
}

#[test]
fn a_prompt_without_the_section_is_evidence_only_where_the_guard_would_add_one() {
    let mut log = Log::new(4);
    log.prompt().system_prompt("Wait well.").say().end();
    assert_eq!(sides(&session(&log)), [0, 1, 0]);
    assert_eq!(sides(&session_in(log.text(), "policyText: Wait well.")), [1, 0, 0]);
    assert_eq!(sides(&session_in(log.text(), "policySection: false")), [0, 1, 1]);
    assert!(report(&long_waits(0)).contains("For 1 turn, the logs do not show whether the guard was on."));
}

#[test]
fn a_switch_in_the_strip_counts_from_its_time() {
    let mut log = Log::new(0);
    log.prompt().bash(LOOK, REFUSAL).say().end().pass(10);
    let switches = json!({"global": [{"session": "one", "input": "off", "time": log.time - 5}]});
    let scratch = Scratch::new();
    scratch.write("log", log.prompt().say().end().text());
    let replayed = || sides(&scratch.run(&["replay", "--json", "log"]).json()["sessions"][0]);
    assert_eq!(replayed(), [2, 0, 0]);
    scratch.write(".dsh/storages/wait_guard.json", switches.to_string());
    assert_eq!(replayed(), [1, 1, 0]);
}

#[test]
fn a_subagent_is_guarded_while_its_parent_is() {
    let descendant = |id: &str, parent: &str, depth: u64| {
        let header = json!({"id": id, "origin": "subagent", "parentSession": parent, "delegationDepth": depth});
        let mut log = Log::with_header(4, header);
        log.pass(2000).prompt().system_prompt("").say().end().pass(60_000).prompt().say().end().text()
    };
    let mut parent = guarded();
    parent.say().end().pass(30_000).event("command/run", json!({"name": "wait-guard", "args": "off"}));
    let scratch = Scratch::new();
    scratch.write("a.jsonl", descendant("grandchild", "child", 2)).write("b.jsonl", descendant("child", "one", 1));
    let replayed = || scratch.run(&["replay", "--json", "."]).json()["totals"].take();
    assert_eq!(sides(&replayed()), [0, 4, 4]);
    scratch.write("c.jsonl", parent.text());
    assert_eq!(sides(&replayed()), [3, 2, 0]);
}

#[test]
fn a_paused_wait_is_counted_once_and_not_as_a_hint() {
    let mut log = Log::new(4);
    log.prompt().system_prompt(WAIT_SECTION).background("bash-1");
    let hint =
        "[wait-guard] Job bash-1 was still running here, so the wait went on after this call: until the job ended.";
    log.call("job_output", wait_arguments("bash-1", 115_000), &format!("{QUIET}\n{hint}")).end().pass(50_000);
    let report = report(log.wake(&log.job_notice("bash-1")).say().end());
    assert!(report.contains("(paused the turn)\n   What the guard did: 1 wait that paused its turn.\n"), "{report}");
    assert!(!report.contains("without the guard"), "{report}");
}
