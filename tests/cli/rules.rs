//! What replay makes of a session's events.

use serde_json::{Value, json};

use crate::log::{Log, QUIET, blocks, wait_arguments};
use crate::{findings, findings_at_calls, long_waits, session, session_in};

const POLLING: [&str; 2] = ["call-3 hint unchanged", "call-4 refuse unchanged"];

/// Plays one turn in both formats, checks its findings, and gives the session.
#[track_caller]
fn check(play: impl Fn(&mut Log) -> &mut Log, expected: &[&str]) -> Value {
    let [_, last] = [0, 4].map(|format| session(play(Log::new(format).prompt()).end())).map(|session| {
        assert_eq!(findings_at_calls(&session), expected, "in format {}", session["format"]);
        session
    });
    last
}

fn delegate<'a>(log: &'a mut Log, child: &str) -> &'a mut Log {
    log.call("subagent", json!({"description": "audit"}), &format!("started subagent {child}"))
}

fn receive(log: &mut Log, message: Value) -> &mut Log {
    log.insert("next-step", &message).claim("next-step", &message)
}

#[test]
fn long_waits_pause_until_their_deadlines_and_are_added_up() {
    for format in [0, 4] {
        let session = session(&long_waits(format));
        let [first, second] = ["call-2", "call-3"].map(|call| format!("{call} pause-turn wait-too-long"));
        assert_eq!(findings(&session), [&*first, "- wake deadline", &second, "- wake deadline"]);
        assert_eq!(session["findings"][0]["rule"], "wait-budget");
        let figures =
            ["toolCalls", "blockedWaitMs", "refusedWaitMs", "loopCalls", "waitRequests"].map(|key| &session[key]);
        assert_eq!(figures, [3, 230_000, 230_000, 0, 2]);
    }
}

#[test]
fn a_wait_without_a_timeout_lasts_the_hosts_default() {
    let arguments = json!({"job_id": "bash-1", "wait": true});
    let session = check(
        |log| log.background("bash-1").begin("job_output", &arguments).pass(30_000).result(QUIET),
        &["call-2 pause-turn wait-too-long"],
    );
    assert_eq!([&session["blockedWaitMs"], &session["loopCalls"]], [30_000, 0]);
}

#[test]
fn a_polling_loop_is_hinted_then_refused_then_ended() {
    let expected = ["call-5 refuse unchanged", "call-6 end-turn unchanged"];
    let log = |format| session(Log::new(format).prompt().repeat(6, |log| log.bash("tail -n 3 build.log", "Compiling")));
    for format in [0, 4] {
        let mut found = findings(&log(format));
        found.retain(|finding| finding == POLLING[0] || !finding.contains("hint"));
        assert_eq!(found, [POLLING, expected].concat());
        assert_eq!([1, 2].map(|n| log(format)["findings"][n]["afterRefusal"] == true), [false, true]);
    }
}

#[test]
fn nested_calls_are_charged_to_their_program_once() {
    let session = check(
        |log| {
            log.background("bash-1").begin("run_code", &json!({"code": "await tools.job_output(wait)"}));
            log.repeat(2, |log| log.nested("job_output", wait_arguments("bash-1", 21_000), 21_000, QUIET).pass(500))
                .result("")
        },
        &["call-2 refuse wait-too-long"],
    );
    assert_eq!(["toolCalls", "blockedWaitMs", "refusedWaitMs"].map(|key| &session[key]), [2, 42_000, 42_000]);
}

#[test]
fn overlapping_waits_count_once_and_a_cut_off_wait_does_not_count() {
    let mut log = Log::new(0);
    log.prompt().background("bash-1").background("bash-2").begin("job_output", &wait_arguments("bash-1", 5000));
    log.announce("job_output", &wait_arguments("bash-2", 5000))
        .pass(5000)
        .answer(3, blocks(QUIET), false)
        .result(QUIET);
    log.begin("job_output", &wait_arguments("bash-1", 5000)).pass(86_400_000).event("session/end-seed", json!({}));
    assert_eq!(session(&log)["blockedWaitMs"], 5000);
}

#[test]
fn a_job_is_known_from_whatever_shows_it() {
    let paused = ["call-2 pause-turn wait-too-long"];
    check(|log| log.wait("bash-9", 60_000), &["call-1 pause-turn wait-too-long"]);
    for (tool, result) in [
        ("job_list", "bash-1 [bash] running — make"),
        ("bash", "Compiling\n[still running after 60000ms; moved to background job bash-1]"),
    ] {
        let mut log = Log::new(4);
        log.prompt().call(tool, json!({"command": "make"}), result).say().end().pass(400_000);
        assert_eq!(findings(&session(log.prompt())), ["- wake check-in"]);
    }
    let mut log = Log::new(4);
    log.prompt().bash("echo $words", "started background job bash-1").say().end().pass(400_000);
    assert_eq!(findings(&session(log.prompt())), [""; 0]);
    check(|log| log.bash("make", "").event("job/registered", json!({"jobId": "j"})).wait("j", 60_000), &paused);
}

#[test]
fn a_job_that_has_settled_may_be_waited_on() {
    let endings: [fn(&mut Log) -> &mut Log; 4] = [
        |log| receive(log, log.job_notice("bash-1")),
        |log| log.event("job/settled", json!({"jobId": "bash-1", "status": "completed"})),
        |log| log.call("job_kill", json!({"job_id": "bash-1"}), "requested cancellation of job bash-1"),
        |log| log.call("job_output", json!({"job_id": "bash-1"}), "done\n[status: completed, exit code: 0]"),
    ];
    for end in endings {
        let read = |log: &mut Log| _ = log.call("job_output", wait_arguments("bash-1", 60_000), "[status: completed]");
        let mut log = Log::new(0);
        read(end(log.prompt().background("bash-1")));
        assert_eq!(findings(&session(&log)), [""; 0]);
    }
}

#[test]
fn a_notice_may_come_before_the_result_that_starts_its_job_or_child() {
    check(
        |log| {
            let (notice, settlement) = (log.job_notice("bash-1"), log.settlement("kid"));
            log.begin("bash", &json!({"command": "true", "run_in_background": true})).insert("next-step", &notice);
            log.result("started background job bash-1").claim("next-step", &notice);
            log.call("job_output", wait_arguments("bash-1", 60_000), "[status: completed]");
            log.begin("subagent", &json!({})).insert("next-step", &settlement);
            log.result("started subagent kid").claim("next-step", &settlement)
        },
        &[],
    );
}

#[test]
fn a_resumed_session_has_lost_its_jobs_and_children() {
    let mut log = Log::new(0);
    delegate(log.prompt().background("bash-1").wait("bash-1", 20_000).wait("bash-1", 20_000), "kid");
    log.pass(600_000).event("session/end-seed", json!({})).prompt().background("bash-1").wait("bash-1", 20_000).end();
    assert_eq!(findings(&session(&log)), [""; 0]);
}

#[test]
fn a_turn_is_held_while_a_child_runs() {
    let held = ["- hold descendants-running"];
    let session = check(|log| delegate(log, "kid"), &held);
    assert_eq!(session["findings"][0]["subject"], "audit");
    assert_eq!(session["turnsWithChildrenRunning"], 1);
    check(|log| log.call("subagent_fork", json!({}), "started background subagent job subagent-1"), &held);

    fn settled(log: &mut Log) -> &mut Log {
        let settlement = log.settlement("kid");
        receive(delegate(log, "kid"), settlement)
    }
    check(settled, &[]);
    check(
        |log| settled(log).call("send_message", json!({}), "message queued as the next turn for subagent kid"),
        &held,
    );
    check(|log| settled(log).call("send_message", json!({}), "message delivered to agent parent"), &[]);
}

#[test]
fn a_child_with_a_short_name_settles_under_its_id() {
    for (name, handle) in [(None, "agent-1"), (Some("agent-1"), "agent-1"), (Some("agent-1"), "agent-2/agent-1")] {
        let mut log = Log::new(4);
        log.prompt().begin("subagent", &json!({"description": "audit"}));
        log.event("subagent/catalog", json!({"childId": "kid", "name": name, "label": "audit"}));
        log.result(&format!("started subagent {handle}"));
        let settlement = log.settlement("kid");
        receive(&mut log, settlement).end();
        assert_eq!(findings(&session(&log)), [""; 0], "{handle}");
    }
}

#[test]
fn a_notice_that_woke_no_one_is_found_and_one_that_did_is_not() {
    let mut log = Log::new(0);
    let docs = json!({"command": "make docs", "run_in_background": true});
    log.prompt().background("bash-1").call("bash", docs, "started background job bash-2").end();
    log.wake(&log.job_notice("bash-1")).end();
    log.insert("next-step", &log.job_notice("bash-2"));
    let uncapped = session(&log);
    assert_eq!(findings(&uncapped), ["- wake notice-stranded"]);
    assert_eq!(uncapped["noticesThatWokeNoOne"], 1);

    let capped = session_in(log.text(), "maxConsecutiveWakes: 1");
    assert_eq!(findings(&capped), ["- hold cap-spent"]);
    assert_eq!(capped["findings"][0]["rule"], "wake-ledger");
}

#[test]
fn waits_are_not_budgeted_where_no_notice_wakes() {
    let runners_id = "session-0b1f6c2e-7d44-4a0e-9c57-3e8a5d21f7b9";
    let play = |header: Value, source: Value| {
        let mut log = Log::with_header(0, header);
        log.wake(&log.message(source, "Go."));
        log.event("request/header", json!({"header": {"system": "You are a coding agent powered by the x model."}}));
        log.background("bash-1").wait("bash-1", 115_000);
        log
    };
    let (typed, sent) = (json!({"kind": "user"}), json!({"kind": "user", "rpcId": "1"}));
    for (header, source, kind) in [
        (json!({"origin": "subagent", "parentSession": "p"}), &typed, "subagent"),
        (json!({"id": runners_id}), &typed, "headless"),
        (json!({"id": runners_id}), &sent, "interactive"),
        (json!({"id": runners_id, "agentPreset": "standard"}), &typed, "interactive"),
        (json!({}), &typed, "interactive"),
    ] {
        let log = play(header, source.clone());
        let session = session(&log);
        assert_eq!(session["kind"], kind);
        assert_eq!(findings_at_calls(&session).len(), usize::from(kind == "interactive"));
        assert_eq!(
            findings_at_calls(&session_in(log.text(), "noticeWakes: always")).len(),
            usize::from(kind != "subagent")
        );
        assert_eq!(findings(&session_in(log.text(), "noticeWakes: never")).len(), 0);
    }
}

#[test]
fn the_config_switches_rules_but_not_the_mode() {
    let log = long_waits(0).text();
    assert_eq!(findings(&session_in(&log, "mode: off")).len(), 4);
    let without = session_in(&log, "waitBudget: false");
    assert_eq!((findings(&without).len(), &without["blockedWaitMs"]), (0, &json!(230_000)));
}

#[test]
fn a_hint_inside_a_result_is_not_new_output() {
    for status in ["", "\n[exit code: 2]"] {
        let results =
            ["", "", "\n[wait-guard] Nothing new.\nEnd the turn.", ""].map(|hint| format!("Compiling{hint}{status}"));
        check(|log| results.iter().fold(log, |log, result| log.bash("tail -n 3 build.log", result)), &POLLING[..2]);
    }
}

#[test]
fn what_the_live_plugin_wrote_is_not_new_output() {
    let hinted =
        json!([{"type": "text", "text": "Compiling"}, {"type": "text", "text": "\n[wait-guard] Nothing new."}]);
    let refusal = "Error: [wait-guard] Refused: nothing new.";
    check(
        |log| {
            let command = "tail -n 3 build.log";
            log.repeat(2, |log| log.bash(command, "Compiling"));
            log.begin("bash", &json!({"command": command})).answer(3, hinted.clone(), false).bash(command, refusal);
            log.begin("run_code", &json!({"code": "return tools.bash({ command: 'tail -n 3 build.log' })"}));
            log.nested("bash", json!({"command": command}), 0, refusal)
                .result("Error: code run failed (exception): refused");
            log.bash(command, "[wait-guard] Refused. This turn stops here.")
        },
        &[POLLING[0], POLLING[1], "call-5 refuse unchanged", "call-6 end-turn unchanged"],
    );
}

#[test]
fn a_result_too_long_to_compare_or_a_new_image_counts_as_new() {
    let long = "word ".repeat(60_000);
    check(|log| log.repeat(4, |log| log.call("read", json!({"file_path": "a.txt"}), &long)), &[]);
    let look = |log: &mut Log, n: u64, picture: &str| {
        let image = json!([{"type": "image", "attachment": {"name": picture}}]);
        log.begin("read_image", &json!({"file_path": "a.png"})).answer(n, image, false);
    };
    for (pictures, refusals) in [(["cat", "dog", "hen", "owl"], 0), (["cat"; 4], 1)] {
        let mut log = Log::new(0);
        (1..).zip(pictures).for_each(|(n, picture)| look(&mut log, n, picture));
        assert_eq!(session(&log)["loopCalls"], refusals);
    }
}

#[test]
fn a_late_host_lets_a_job_be_read_once_it_has_printed_more() {
    for (format, refusals) in [(0, 1), (4, 0)] {
        let mut log = Log::new(format);
        log.prompt().background("bash-1").repeat(3, |log| log.call("job_output", json!({"job_id": "bash-1"}), QUIET));
        log.call("job_output", json!({"job_id": "bash-1"}), "Linking\n[status: running]");
        assert_eq!(session(&log)["loopCalls"], refusals);
    }
}

#[test]
fn a_clock_that_is_set_back_loses_no_waits() {
    let mut log = Log::new(0);
    log.prompt().background("bash-1").time -= 3_600_000;
    assert_eq!(session(log.wait("bash-1", 7000))["blockedWaitMs"], 7000);
}

#[test]
fn a_session_may_have_more_jobs_and_children_than_are_remembered() {
    let mut log = Log::new(4);
    log.prompt().background("first");
    for n in 0..300 {
        let (job, child) = (json!({"jobId": format!("bash-{n}")}), format!("kid-{n}"));
        let settlement = log.settlement(&child);
        log.event("job/registered", job.clone()).event("job/settled", job);
        log.call("subagent", json!({ "prompt": child }), &format!("started subagent {child}"));
        receive(&mut log, settlement);
    }
    assert_eq!(findings_at_calls(&session(log.wait("first", 1000).end())), ["call-302 pause-turn job-too-old"]);
}
