//! Finding logs, and reading them in whatever state they are.

use serde_json::{Value, json};

use crate::log::{Log, QUIET, TOKENS_PER_REQUEST, wait_arguments};
use crate::{Ran, Scratch, findings, long_waits, session, session_in};

fn named(id: &str, format: u64) -> String {
    Log::with_header(format, json!({ "id": id })).text()
}

fn ids(ran: &Ran) -> Vec<Value> {
    ran.json()["sessions"].as_array().unwrap().iter().map(|session| session["id"].clone()).collect()
}

#[test]
fn every_way_of_saving_a_log_reads_the_same() {
    let log = long_waits(0);
    let text = log.text();
    let rewritten = |write: fn(&Value) -> String| -> String {
        log.lines.iter().map(|line| write(&serde_json::from_str(line).unwrap()) + "\n").collect()
    };
    let variants = [
        log.frames(3).concat(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        format!("\n{}", text.replace('\n', "\n \n")).into(),
        text.trim_end().into(),
        rewritten(Value::to_string).into(),
        rewritten(|event| format!("{event:#}").replace('\n', " ")).into(),
        text.replace("tool/call", r"tool\/call").into(),
        text.replace("(no new output)", r"cut \ud83d").into(),
        format!("{text}{{\"type\":\"from/the-future\",\"data\":[1]}}\n").into(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(session_in(variant, ""), session(&log), "variant {index}");
    }
}

#[test]
fn every_format_reads_the_same() {
    let [first, later @ ..] = [0, 1, 2, 3, 4].map(|format| {
        let mut log = long_waits(format);
        log.wake(&log.job_notice("bash-1")).begin("run_code", &json!({"code": "await look()"}));
        log.nested("job_output", wait_arguments("bash-2", 60_000), 60_000, QUIET).result("").end();
        let mut session = session(&log);
        assert_eq!(session["format"].take(), format);
        session
    });
    assert_eq!([&first["toolCalls"], &first["blockedWaitMs"], &first["waitRequests"]], [4, 290_000, 3]);
    later.iter().for_each(|session| assert_eq!(*session, first));
}

#[test]
fn only_a_replys_own_usage_counts() {
    let (quoted, early) = (r#"{"usage":{"inputTokens":7}}"#, json!({"type": "usage", "usage": {"inputTokens": 5}}));
    let mut log = Log::new(4);
    log.prompt().reply(json!({"message": {"content": [{"type": "text", "text": quoted}]}}));
    log.reply(json!({"stream": [early]}))
        .event("assistant/message", json!({"message": {"content": [{"text": quoted}]}}));
    let rewrite = log.reply(json!({})).lines.pop().unwrap().replace(r#""append""#, r#"{"op":"replace"}"#);
    log.lines.push(rewrite);
    assert_eq!(["requests", "tokens"].map(|key| session(&log)[key].take()), [3, 2 * TOKENS_PER_REQUEST]);
}

#[test]
fn a_log_that_is_being_written_is_read_to_its_last_whole_record() {
    let mut log = Log::new(4);
    log.prompt().background("bash-1").wait("bash-1", 115_000);
    let expected = session(&log);
    log.event("tool/call", json!({"callId": "torn", "name": "bash", "arguments": {"command": "make"}}));
    let (text, frames) = (log.text().into_bytes(), log.frames(1));
    for missing in [2, 3, 30, frames.last().unwrap().len() - 2] {
        for whole in [&text, &frames.concat()] {
            assert_eq!(session_in(&whole[..whole.len() - missing], ""), expected, "without {missing} bytes");
        }
    }
}

#[test]
fn damage_is_named_and_the_rest_is_kept() {
    let mut log = long_waits(0);
    let mut frames = log.frames(1);
    frames.insert(frames.len() - 1, b"not a frame".to_vec());
    let cut = session_in(frames.concat(), "");
    assert_eq!(cut["toolCalls"], 3);
    assert!(
        cut["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with(&format!("nothing could be read from line {}", log.lines.len()))
    );

    log.lines.insert(2, "{\"type\":\"tool/call\",".to_owned());
    log.lines.insert(3, format!("{{\"type\":\"huge\",\"data\":\"{}\"}}", "x".repeat(33 << 20)));
    let holed = session(&log);
    let warnings =
        ["line 3 is malformed and was left out (1 in all)", "line 4 is longer than 32 MiB and was left out (1 in all)"];
    assert_eq!((&holed["toolCalls"], &holed["warnings"]), (&json!(3), &json!(warnings)));
}

#[test]
fn times_in_seconds_and_an_unknown_surface_op_are_named() {
    let mut log = Log::new(0);
    log.time /= 1000;
    let in_seconds = session(log.prompt().end());
    let warning = "line 2 seems to give its time in seconds, not milliseconds, so durations are too short (6 in all)";
    assert_eq!(in_seconds["warnings"], json!([warning]));

    let altered = session_in(Log::new(0).prompt().end().text().replace("append", "APPEND"), "");
    let warning = r#"line 6 has a surfaceOp that is neither "append" nor an object, and was left out (1 in all)"#;
    assert_eq!(altered["warnings"], json!([warning]));
}

#[test]
fn events_without_times_still_replay() {
    let untimed = long_waits(0).lines.into_iter().map(|line| {
        let mut event: Value = serde_json::from_str(&line).unwrap();
        event.as_object_mut().unwrap().retain(|key, _| key != "time" && key != "seq");
        format!("{event}\n")
    });
    let session = session_in(untimed.collect::<String>(), "");
    assert_eq!(findings(&session), ["call-2 pause-turn wait-too-long"]);
    assert_eq!((&session["timed"], &session["blockedWaitMs"]), (&json!(false), &json!(0)));
}

#[test]
fn what_a_fork_inherited_is_left_out() {
    let seed_length = long_waits(0).lines.len() - 1;
    for format in 0..=4 {
        let header = if format < 2 { json!({"seedLength": seed_length}) } else { json!({"isSeeded": true}) };
        let mut log = long_waits(format);
        log.lines[0] = Log::with_header(format, header).lines.remove(0);
        if format >= 2 {
            log.event("session/end-seed", json!({"inherited": true})).prompt().bash("make", "").end();
            log.event("session/end-seed", json!({"inherited": true}));
        }
        log.prompt().bash("make", "").end().event("session/end-seed", json!({})).prompt().bash("make", "").end();
        let session = session_in(log.frames(4).concat(), "");
        assert_eq!(["turns", "toolCalls", "blockedWaitMs"].map(|key| &session[key]), [2, 2, 0], "format {format}");
    }
}

#[test]
fn a_packed_row_counts_as_its_events_in_a_seed() {
    let call = r#"{"type":"tool/call","data":{"callId":"c","name":"edit","arguments":"{}"}}"#;
    let packed = r#"{"type":"text-chunks","data":{"texts":["a","b","c"]}}"#;
    let header = Log::with_header(0, json!({"seedLength": 4})).text();
    assert_eq!(session_in(format!("{header}{packed}\n{call}\n{call}\n{call}\n"), "")["toolCalls"], 2);
}

#[test]
fn a_compaction_rewrite_is_not_news() {
    let mut log = Log::new(0);
    log.prompt().bash("cat a.log", "same").bash("cat a.log", "same").bash("cat a.log", "same");
    log.event("user/message", log.message(json!({"kind": "user"}), "Go."));
    let rewrite = log.lines.pop().unwrap().replace(r#""append""#, r#"{"op":"replace","start":1,"end":4}"#);
    log.lines.push(rewrite);
    assert_eq!(session(log.bash("cat a.log", "same"))["loopCalls"], 1);
}

#[test]
fn a_result_that_has_left_the_context_may_be_read_again() {
    for (kind, names_them, refusals) in [("prune", true, 0), ("summary", true, 0), ("summary", false, 1)] {
        let (mut log, mut results) = (Log::new(4), Vec::new());
        log.prompt();
        for _ in 0..3 {
            results.push(log.call("read", json!({"file_path": "a.rs"}), "same").lines.len() - 2);
        }
        log.event(&format!("compaction/{kind}"), json!({"shadowedSeqs": if names_them { results } else { vec![0] }}));
        assert_eq!(session(log.call("read", json!({"file_path": "a.rs"}), "same"))["loopCalls"], refusals, "{kind}");
    }
}

#[test]
fn a_folder_gives_the_newest_format_of_each_session_once() {
    let scratch = Scratch::new();
    scratch.write("s/a/session.jsonl.zstd", named("stale", 0)).write("s/a/session.v4.jsonl.zstd", named("a", 4));
    scratch.write("s/b/session.jsonl", named("b", 0)).write("s/b/notes.txt", "x").write("s/saved.jsonl", named("c", 0));
    let ran = scratch.run(&["replay", "--json", "s", "s/b/session.jsonl"]);
    assert_eq!(ids(&ran), ["a", "b", "c"]);
    assert_eq!(ran.json()["skipped"], json!([]));
}

#[test]
fn without_a_path_it_reads_the_hosts_folder() {
    let scratch = Scratch::new();
    scratch.write(".dsh/sessions/p/a/session.jsonl", named("default", 0));
    scratch.write("other/sessions/p/a/session.jsonl", named("set", 0));
    assert_eq!(ids(&scratch.run(&["replay", "--json"])), ["default"]);
    for (home, id) in [(" ", "default"), ("other", "set"), ("~/other", "set")] {
        assert_eq!(ids(&Ran::of(scratch.command(&["replay", "--json"]).env("DSH_HOME", home))), [id]);
    }
}

#[test]
fn an_unreadable_file_is_named_with_its_cause_and_the_rest_go_on() {
    let scratch = Scratch::new();
    scratch
        .write("empty", "")
        .write("prose", "Dear diary\n")
        .write("new", named("new", 5))
        .write("good", named("good", 0));
    let ran = scratch.run(&["replay", "--json", "empty", "prose", "new", "absent", "good"]);
    assert_eq!((ran.code, ids(&ran)), (0, vec![json!("good")]));
    let causes =
        [("empty", "no whole record"), ("prose", "not a session log"), ("new", "format 5"), ("absent", "os error 2")];
    for (index, (path, cause)) in causes.into_iter().enumerate() {
        let skipped = &ran.json()["skipped"][index];
        assert!(skipped["path"] == path && skipped["reason"].as_str().unwrap().contains(cause), "{skipped}");
    }
    let alone = scratch.run(&["replay", "new"]);
    assert_eq!(alone.code, 1);
    assert!(alone.stdout.ends_with("Skipped\n  new: log format 5 is not supported; formats 0 to 4 are\n"));
}

#[test]
fn records_in_any_order_and_at_any_time_are_replayed_to_the_end() {
    let mut log = long_waits(4);
    log.event("goal/change", json!({"goal": {"phase": "active"}})).prompt();
    log.call("subagent", json!({"description": "audit"}), "started subagent kid");
    log.repeat(7, |log| log.bash("tail a.log", "same")).say().event("step/end", json!({})).end();
    log.repeat(4, |log| log.begin("bash", &json!({"command": "sleep 30; cat b"})).pass(30_000).result("same"));
    log.begin("run_code", &json!({"code": "wait('bash-1')"}));
    log.nested("job_output", wait_arguments("bash-1", 60_000), 60_000, QUIET).result("");
    log.wake(&log.job_notice("bash-1"));
    log.wake(&log.settlement("kid")).event("session/end-seed", json!({}));
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for number in 0..100 {
        let mut lines = log.lines.clone();
        for _ in 0..rng.usize(..20) {
            let line = lines.remove(rng.usize(1..lines.len()));
            let line = if rng.u8(..40) == 0 { line.replace("\"time\":18", "\"time\":999999918") } else { line };
            lines.insert(rng.usize(1..lines.len()), line);
        }
        scratch.write(&format!("{number}.jsonl"), lines.join("\n"));
    }
    let ran = scratch.run(&["replay", "--json", "--html", "page", "."]);
    assert_eq!((ran.code, ids(&ran).len()), (0, 100), "{}", ran.stderr);
    for session in ran.json()["sessions"].as_array().unwrap() {
        assert!(session["requests"].as_i64().unwrap() + session["netRequests"].as_i64().unwrap() >= 0, "{session}");
    }
}
