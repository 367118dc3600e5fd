//! What reaches the terminal or the pipe.

use std::process::Stdio;

use serde_json::json;

use crate::log::Log;
use crate::{Scratch, long_waits};

#[test]
fn the_report_gives_the_forecast_then_totals_then_the_worst_turns() {
    let mut log = Log::new(0);
    log.prompt().call("subagent", json!({"description": "audit"}), "started subagent kid").end();
    log.wake(&log.settlement("kid")).background("bash-1").wait("bash-1", 115_000).wait("bash-1", 115_000).end();
    log.insert("next-step", &log.job_notice("bash-1"));
    let ran = Scratch::new().write("log", log.text()).run(&["replay", "log"]);
    let expected = "\
The guard would cost more, by about 3 model requests: 7 instead of 4.
You would get back 3 min 51 s in which the agent was blocked or looping and could not answer you.

Replayed 1 session: 2 turns, 4 tool calls, 4,080 tokens.

  Time blocked in waits                   3 min 50 s
  Time in foreground commands             0 s
  Spent in loops                          2 calls, 2,040 tokens
  Turns that ended with children running  1
  Notices that woke no one                1

The forecast counts each refusal, the turn's end, the wake, check-ins and closing answers.
It takes the model to follow a refusal's advice, and to do the same work in the end.

Worst turns

1. Turn 2 of one
   log
   bash → wait bash-1 ×2 (3 min 50 s, refused)
   Would have refused `job_output bash-1`: longer than one wait may last.
   Would have woken the agent for `bash-1`: a check-in, as the job was still running.
   Would have woken the agent for `bash-1 finished`: a job had finished, and the host had left the agent idle.
   Expected: 3 model requests more, 3 min 51 s back.

2. Turn 1 of one
   log
   subagent
   Would have held the turn for `audit`: subagents were still running.

Suggested settings
Put this in the profile's cordis.patch.yml, in place of its []. If it has a wait-guard row, add the keys to that.

- id: wait-guard
  config:
    # If you pay by the request: refusing waits would cost about 3 model requests here.
    longWaits: \"hold\"
";
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (0, expected, ""));
}

#[test]
fn a_long_timeline_keeps_its_start_its_first_refusal_and_its_end() {
    let mut log = Log::new(0);
    let work = |log: &mut Log| (0..20).for_each(|n| _ = log.call(["edit", "write"][n % 2], json!({ "n": n }), "ok"));
    work(log.prompt().background("bash-1"));
    work(log.wait("bash-1", 60_000));
    let report = Scratch::new().write("log", log.text()).run(&["replay", "log"]).stdout;
    let timeline =
        "bash → edit → write → … 16 more → edit → write → wait bash-1 (1 min 0 s, refused) → … 18 more → edit → write";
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
    (0..1500).fold(long.prompt().background("bash-1"), |log, _| log.wait("bash-1", 60_000));
    let (long, short) = (long.text(), long_waits(4).text());
    (0..100)
        .fold(scratch, |scratch, n| scratch.write(&format!("{n:03}.jsonl"), if n % 30 < 2 { &long } else { &short }))
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new();
    many_logs(&scratch);
    let [one, four] = ["1", "4"].map(|jobs| scratch.run(&["replay", "--json", "--jobs", jobs, "."]));
    assert_eq!(one.json()["totals"]["loopCalls"], 8 * 1500 + 92 * 2);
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
    assert_eq!((nothing.code, &*nothing.stdout), (0, "No session logs were found in: .\n"));
}
