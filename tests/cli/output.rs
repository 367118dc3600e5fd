//! What reaches the terminal or the pipe.

use std::process::Stdio;

use serde_json::json;

use crate::log::Log;
use crate::{Scratch, long_waits, session_in};

#[test]
fn the_report_gives_the_forecast_then_totals_then_the_worst_turns() {
    let mut log = Log::new(0);
    log.prompt().call("subagent", json!({"description": "audit"}), "started subagent kid").end();
    log.wake(&log.settlement("kid")).background("bash-1").wait("bash-1", 115_000).wait("bash-1", 115_000).end();
    log.insert("next-step", &log.job_notice("bash-1"));
    let ran = Scratch::new().write("log", log.text()).run(&["replay", "log"]);
    let expected = "\
Replayed 1 session, from 2027-01-15 08:00 to 2027-01-15 08:03.
The settings are the defaults. Use --config to try others.

Recorded without the guard: 2 turns, 4 model requests, 4,080 tokens
Model requests: the guard would add about 1 (25%).
You would get back 3 min 50 s in which the agent was blocked or looping and could not answer you.

  Time blocked in waits on jobs               3 min 50 s
  Time in foreground commands                 0 s
  Spent in loops and idle rounds              0 model requests, 0 tokens
  Rounds of a goal with nothing new           0
  Turns that ended with subagents running     1
  Finished jobs that woke no one              1

The forecast takes the model to follow the guard's advice, and to do the same work in the end.

For 2 turns, the logs do not show whether the guard was on. The report assumes that it was not.

Worst turns

1. one · project · 2027-01-15 08:00 · turn 2
   log
   bash → wait bash-1 ×2 (3 min 50 s, would pause the turn)
   Would have paused the turn for `bash-1`: longer than one wait may block (2 times).
   Would have woken the agent for `bash-1`: the agent's timeout had passed, and the job was still running (2 times).
   Would have woken the agent for `bash-1 finished`: a job had finished, and the host had left the agent idle.
   Expected: 1 model request more, 3 min 50 s back.

2. one · project · 2027-01-15 08:00 · turn 1
   log
   subagent
   Would have kept the turn open for `audit`: subagents were still running.
";
    // The tokens depend on the length of the guard's part of the system prompt.
    let (tokens, rest): (Vec<_>, Vec<_>) =
        ran.stdout.split_inclusive('\n').partition(|line| line.starts_with("Tokens:"));
    assert_eq!((ran.code, &*rest.concat(), &*ran.stderr), (0, expected, ""));
    assert!(tokens.concat().starts_with("Tokens: the guard would add about 1,"));
}

#[test]
fn a_session_is_named_by_its_title_project_and_date() {
    let mut log = Log::with_header(4, json!({"cwd": "C:\\work\\shop\\"}));
    log.prompt().event("session/title", json!({"title": "Go."})).background("bash-1").wait("bash-1", 60_000).end();
    log.pass(86_400_000).prompt().event("session/title", json!({"title": "Fix the cart"})).end();
    let scratch = Scratch::new();
    let report = scratch.write("log", log.text()).run(&["replay", "log"]).stdout;
    assert!(report.starts_with("Replayed 1 session, from 2027-01-15 08:00 to 2027-01-16 08:01."), "{report}");
    assert!(report.contains("1. Fix the cart · shop · 2027-01-15 08:00 · turn 1\n"), "{report}");
    let json = scratch.run(&["replay", "--json", "log"]).json();
    assert_eq!(["title", "cwd"].map(|key| &json["sessions"][0][key]), ["Fix the cart", "C:\\work\\shop\\"]);
}

#[test]
fn a_long_timeline_keeps_its_start_its_first_mark_and_its_end() {
    let mut log = Log::new(0);
    let work = |log: &mut Log| (0..20).for_each(|n| _ = log.call(["edit", "write"][n % 2], json!({ "n": n }), "ok"));
    work(log.prompt().background("bash-1"));
    work(log.wait("bash-1", 60_000));
    let report = Scratch::new().write("log", log.text()).run(&["replay", "log"]).stdout;
    let timeline = "bash → edit → write → … 16 more → edit → write → wait bash-1 (1 min 0 s, would pause the turn) → … 18 more → edit → write";
    assert!(report.contains(timeline), "{report}");
}

#[test]
fn log_text_cannot_control_the_terminal() {
    let nasty = "a\u{1b}[2J\u{9b}b\u{202e}\r\u{7f}";
    let mut log = Log::with_header(0, json!({ "id": nasty }));
    log.prompt().call(nasty, json!({}), "").wait(nasty, 60_000);
    log.call("subagent", json!({ "description": nasty }), "started subagent kid").end();
    let scratch = Scratch::new();
    scratch.write("log\u{9b}", log.text());
    let [report, json] =
        [&["replay"][..], &["replay", "--json"]].map(|start| scratch.run(&[start, &["log\u{9b}", nasty]].concat()));
    for output in [&report.stdout, &json.stdout] {
        assert!(
            output.contains("[2J") && !output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\u{7f}']),
            "{output:?}"
        );
    }
    assert_eq!(json.json()["sessions"][0]["id"], nasty);
}

/// More logs, and in some of them more findings, than may wait to be printed.
fn many_logs(scratch: &Scratch) -> &Scratch {
    let mut long = Log::new(0);
    (0..300).fold(long.prompt().background("bash-1"), |log, _| log.wait("bash-1", 60_000));
    let (long, short) = (long.text(), long_waits(4).text());
    (0..100)
        .fold(scratch, |scratch, n| scratch.write(&format!("{n:03}.jsonl"), if n % 30 < 2 { &long } else { &short }))
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new();
    many_logs(&scratch);
    let [one, four] = ["1", "4"].map(|jobs| scratch.run(&["replay", "--json", "--jobs", jobs, "."]));
    assert_eq!(one.json()["totals"]["waitRequests"], 8 * 300 + 92 * 2);
    assert!(one.stdout == four.stdout);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::new();
    let mut command = many_logs(&scratch).command(&["replay", "--json", "--jobs", "3", "."]);
    let done = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn help_version_and_misuse() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["--version"]).stdout, format!("wait-guard {}\n", env!("WAIT_GUARD_VERSION")));
    let help = scratch.run(&["--help"]);
    assert!(help.code == 0 && help.stdout.contains("replay") && help.stdout.contains("check"));
    assert_eq!([&[][..], &["check", "a", "b"], &["replay", "--jsno"]].map(|args| scratch.run(args).code), [2; 3]);
    let nothing = scratch.run(&["replay", "."]);
    assert_eq!((nothing.code, &*nothing.stdout), (0, "There are no sessions yet in: .\n"));
}

#[test]
fn a_list_of_findings_that_is_cut_short_says_so() {
    let mut log = Log::new(0);
    // The guard would nudge this agent once a minute, for two weeks.
    log.prompt().call("subagent", json!({"description": "audit"}), "started subagent kid").say().end();
    log.repeat(15, |log| log.pass(86_400_000).event("session/title", json!({"title": "Audit"})));
    let session = session_in(log.text(), "nudgeBackoff: false");
    assert_eq!(session["findings"].as_array().unwrap().len(), 20_000);
    assert!(session["warnings"][0].as_str().unwrap().starts_with("the list of findings stops at 20000"));
}
