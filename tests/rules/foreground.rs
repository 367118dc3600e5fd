use serde_json::{Value, json};

use crate::check_in::{alarm_ms, idle, ring};
use crate::fake_host::{Actions, Fake, ROOT, tool};

fn begin(host: &Fake, id: &str, step: u64, arguments: Value) -> Actions {
    host.tell(ROOT, json!({"call": {"id": id, "tool": "bash", "arguments": arguments, "step": step}}))
}

fn make(host: &Fake) -> Actions {
    begin(host, "make", 1, json!({"command": "make"}))
}

/// Ends the call as the host does one that has moved.
fn moved(host: &mut Fake, call: &str) -> Actions {
    host.start_job("bash-1");
    host.end(call, "compiling\n[still running after 2000ms; moved to background job bash-1]")
}

#[test]
fn a_steer_moves_a_command_once_it_has_run_for_two_seconds() {
    let mut host = Fake::new(json!({}));
    assert_eq!(make(&host).get("movable").unwrap()["asksAtTimeout"], true);
    host.pass(500);
    assert!(host.insert(json!({"source": "tool-jobs"}), false).0.is_empty());
    assert_eq!(alarm_ms(&host.insert(json!({"source": "user"}), false)), Some(1500));
    let marker = ring(&mut host, 1500).get("move").unwrap()["marker"].clone();
    assert!(marker.as_str().unwrap().starts_with("[still running after 2000ms; moved to background job {job}]\n"));
    assert!(moved(&mut host, "make").text("hint").contains("The user has written"));
}

#[test]
fn a_message_that_came_before_the_command_counts_and_one_that_was_taken_back_does_not() {
    let mut host = Fake::new(json!({}));
    host.insert(json!({"source": "user", "nextTurn": true}), false);
    assert_eq!(alarm_ms(&make(&host)), Some(20_000));
    host.world.inbox.clear();
    assert!(ring(&mut host, 20_000).0.is_empty());
}

#[test]
fn a_queued_message_moves_one_command() {
    let mut host = Fake::new(json!({}));
    make(&host);
    host.pass(20_000);
    assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("move"));
    let ended = moved(&mut host, "make");
    assert!(ended.text("hint").contains("End the turn to read it"));

    begin(&host, "test", 2, json!({"command": "make test"}));
    assert!(!ring(&mut host, 30_000).has("move"), "one message moves one command");
    assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("move"));
}

#[test]
fn the_look_after_a_sleep_gets_its_own_two_seconds_whatever_alarm_rings() {
    let mut host = Fake::new(json!({}));
    host.world.can_move = Some(false);
    host.insert(json!({"source": "user"}), false);
    begin(&host, "look", 1, json!({"command": "sleep 30; tail build.log"}));
    assert_eq!(alarm_ms(&ring(&mut host, 20_000)), Some(12_000));
    host.world.can_move = Some(true);
    assert!(!ring(&mut host, 10_000).has("move"));
    assert!(ring(&mut host, 2000).has("move"));
}

#[test]
fn the_time_of_an_approval_counts_toward_nothing() {
    let mut host = Fake::new(json!({}));
    let approve = |host: &mut Fake| {
        host.tell(ROOT, json!({"approval": {"pending": true}}));
        host.pass(100_000);
        assert!(!host.insert(json!({"source": "user"}), false).has("move"));
        host.tell(ROOT, json!({"approval": {"pending": false}}))
    };
    make(&host);
    assert_eq!(alarm_ms(&approve(&mut host)), Some(2000));
    host.end("make", "built");

    let (program, _) = host.begin("run_code", &json!({"code": "await deploy(); await tools.bash(check)"}), None);
    approve(&mut host);
    let (_, nested) = host.begin("bash", &json!({"command": "make check", "timeoutMs": 60_000}), Some(&program));
    assert!(!nested.has("refuse") && !nested.has("movable"));
    assert!(!host.end(&program, "done").has("hint"), "it was not slow");
}

#[test]
fn only_the_default_timeout_moves() {
    let host = Fake::new(json!({}));
    make(&host);
    assert!(host.tell(ROOT, json!({"timedOut": {"call": "make"}})).has("move"));
    let chosen = begin(&host, "test", 2, json!({"command": "make test", "timeoutMs": 5000}));
    assert_eq!(chosen.get("movable").unwrap()["asksAtTimeout"], false);
    assert!(!begin(&host, "job", 3, json!({"command": "make", "run_in_background": true})).has("movable"));
}

#[test]
fn the_rest_of_the_step_is_not_run_unless_a_log_only_quotes_the_marker() {
    let second_call = |command: &str, job_is_older: bool| {
        let mut host = Fake::new(json!({}));
        host.start_job("bash-1");
        host.pass(if job_is_older { 5000 } else { 0 });
        begin(&host, "first", 1, json!({"command": command}));
        host.end("first", "[still running after 60000ms; moved to background job bash-1]");
        let second = begin(&host, "second", 1, json!({"command": "./run-tests"}));
        assert!(!begin(&host, "next", 2, json!({"command": "./run-tests"})).has("refuse"));
        second.text("refuse").to_owned()
    };
    for command in ["make", "make server", "npm run dev"] {
        assert!(second_call(command, false).contains("still running, as background job bash-1"));
    }
    assert_eq!(second_call("cat session.log", true), "");
}

#[test]
fn a_second_copy_is_named_once_and_only_in_the_same_folder_while_the_first_runs() {
    let mut host = Fake::new(json!({}));
    make(&host);
    moved(&mut host, "make");
    let run = |host: &mut Fake, args: Value| host.play(&tool("bash", args, "built")).text("hint").to_owned();
    host.tell(ROOT, json!({"idle": {}}));
    assert_eq!(run(&mut host, json!({"command": "make", "workdir": "docs"})), "");
    assert!(run(&mut host, json!({"command": "make", "timeoutMs": 90_000})).contains("background job bash-1"));
    assert_eq!(run(&mut host, json!({"command": "make"})), "");

    let mut host = Fake::new(json!({}));
    make(&host);
    moved(&mut host, "make");
    host.world.jobs[0]["status"] = "completed".into();
    host.tell(ROOT, json!({"idle": {}}));
    assert_eq!(run(&mut host, json!({"command": "make"})), "");
}

#[test]
fn nothing_moves_when_it_is_off_or_observing() {
    for mut host in [Fake::new(json!({"foregroundToJob": false})), Fake::new(json!({"mode": "observe"}))] {
        assert!(!make(&host).has("movable"));
        host.pass(5000);
        assert!(!host.insert(json!({"source": "user"}), false).has("move"));
    }
}

#[test]
fn observing_records_the_moves_that_no_alarm_or_timeout_brought() {
    let mut host = Fake::new(json!({"mode": "observe"}));
    make(&host);
    host.pass(60_000);
    host.end("make", "[timed out after 60000ms]\n[killed by signal: SIGTERM]");
    begin(&host, "test", 2, json!({"command": "make test"}));
    host.insert(json!({"source": "user"}), false);
    host.pass(9000);
    host.end("test", "passed");
    let status = host.command("");
    for words in ["timeout would have killed it", "you wrote while it ran"] {
        assert!(status.text("reply").contains(words), "{status:?}");
    }
}

#[test]
fn every_source_that_is_the_person_moves_a_command() {
    for source in ["user", "user-question-reply", "im"] {
        let mut host = Fake::new(json!({}));
        make(&host);
        host.pass(2000);
        let marker = host.insert(json!({"source": source}), false).get("move").unwrap()["marker"].to_string();
        assert!(marker.contains("killed once it has run for 600 s"), "{marker}");
    }
}

#[test]
fn stop_kills_what_the_guard_moved_even_after_a_reload_and_no_other_job() {
    let mut before = Fake::new(json!({}));
    make(&before);
    // The host made this job at its own timeout.
    moved(&mut before, "make");
    before.tell(ROOT, json!({"moved": {"job": "bash-2"}}));
    let kept = before.tell(ROOT, json!({"unloading": {}}));
    let mut host = Fake::new(json!({}));
    host.tell(ROOT, json!({"seen": {}}));
    host.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
    host.start_job("bash-1");
    host.start_job("bash-2");
    let actions = host.tell(ROOT, json!({"idle": {"turnEnd": "aborted"}})).0;
    let killed: Vec<_> = actions.iter().filter(|action| action["do"] == "kill").map(|kill| &kill["job"]).collect();
    assert_eq!(killed, ["bash-2"]);
}

/// The person writes 2 s into a command, which becomes the job `bash-1`. Their message has not been read yet.
fn after_a_move(arguments: Value) -> Fake {
    let mut host = Fake::new(json!({}));
    begin(&host, "make", 1, arguments);
    host.pass(2000);
    host.insert(json!({"source": "user"}), false);
    moved(&mut host, "make");
    host.world.inbox.clear();
    host
}

#[test]
fn stop_reaches_a_moved_command_only_until_the_message_that_moved_it_has_been_answered() {
    let (read, close) = (&json!({"delivered": {"source": "user"}}), &json!({"stopping": {"turn": 1}}));
    for (events, is_killed) in
        [(vec![], true), (vec![close], true), (vec![read], true), (vec![read, close, read], false)]
    {
        let host = after_a_move(json!({"command": "make"}));
        events.iter().for_each(|event| _ = host.tell(ROOT, (*event).clone()));
        assert_eq!(idle(&host, "aborted").has("kill"), is_killed, "{events:?}");
    }
}

#[test]
fn a_timeout_that_the_model_chose_becomes_the_deadline_of_the_moved_command() {
    let host = after_a_move(json!({"command": "make", "timeoutMs": 90_000}));
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(88_000));
}

#[test]
fn a_goal_is_held_for_a_moved_command_only_while_that_could_have_blocked() {
    for (pause_ms, is_held) in [(0, true), (60_000, false)] {
        let mut host = after_a_move(json!({"command": "make"}));
        host.world.has_goal = true;
        host.play(&tool("edit", json!({"file_path": "a"}), "updated"));
        host.pass(pause_ms);
        assert_eq!(host.stop().has("hold"), is_held);
    }
}

#[test]
fn no_command_is_moved_for_its_name_or_for_a_subagents_message() {
    let mut host = Fake::new(json!({}));
    assert!(!begin(&host, "serve", 1, json!({"command": "npm run dev"})).has("alarm"));
    host.pass(30_000);
    assert!(!host.insert(json!({"source": "agent-message"}), false).has("move"));
}
