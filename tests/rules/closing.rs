//! Closing answers and run reports.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash};

fn session(config: Value, kind: &str) -> Fake {
    let mut host = Fake::new(config);
    host.world.session = json!({"kind": kind});
    host
}

fn request(host: &Fake) -> Actions {
    host.tell(ROOT, json!({"request": {}}))
}

/// Loops until the turn is cut, and gives what its first attempt to stop leads to.
fn loop_and_stop(host: &mut Fake) -> Actions {
    assert_eq!(host.play_all(vec![bash("tail a.log", ""); 5]), "..hRR");
    let last = host.play(&bash("tail a.log", ""));
    assert!(last.has("refuse") && last.has("intercept") && !last.has("endTurn"), "{last:?}");
    assert_eq!(request(host).0, [json!({"do": "answer", "text": ""})]);
    host.stop()
}

fn asks_for_answer(actions: &Actions) -> bool {
    actions.has("intercept") && actions.text("release").contains("what is left")
}

fn stop_turn_unseen(host: &mut Fake) {
    let first = loop_and_stop(host);
    assert!(asks_for_answer(&first) && !first.has("show"));
    host.tell(ROOT, json!({"delivered": {"source": "wait-guard"}}));
    assert!(request(host).text("fallback").contains("tail a.log"));
    assert!(!host.stop().has("show"));
}

fn report(host: &Fake) -> (String, Value) {
    let actions = host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    (actions.text("report").to_owned(), actions.get("report").map(|report| report["exitCode"].clone()).into())
}

#[test]
fn the_person_is_told_and_the_answer_asked_for_once() {
    let mut host = session(json!({}), "interactive");
    let first = loop_and_stop(&mut host);
    assert!(first.text("show").contains("tail a.log 6 times") && asks_for_answer(&first), "{first:?}");
    request(&host);
    assert!(host.stop().0.iter().all(|action| action["do"] == "publish"));
    assert_eq!(report(&host), (String::new(), Value::Null));
}

#[test]
fn any_call_in_the_answer_is_denied_and_no_request_follows() {
    let mut host = session(json!({"exemptTools": ["deploy"]}), "interactive");
    loop_and_stop(&mut host);
    request(&host);
    assert!(host.begin("deploy", &json!({}), None).1.has("refuse"));
    host.tell(ROOT, json!({"delivered": {"source": "repeat-tool-reminder"}}));
    assert!(request(&host).text("answer").contains("the last 3 were refused"));
    assert!(host.command("").text("reply").contains("Totals: 3 refused"), "the call in the answer is no refusal");
    assert!(!asks_for_answer(&host.stop()));
    assert_eq!(host.play_all([bash("touch a", "")]), ".");
}

#[test]
fn the_summary_holds_exactly_the_command_and_says_what_to_do_next() {
    let command = format!("tail -n 3  '{}.log'\ncat  b.log", "a".repeat(120));
    for (kind, next) in [("interactive", "send a message"), ("headless", "give the task again")] {
        let mut host = session(json!({}), kind);
        assert!((0..12).any(|_| host.play(&bash(&command, "")).has("intercept")));
        request(&host);
        host.stop();
        let summary = request(&host).text("fallback").to_owned();
        let block: Vec<_> = summary.lines().filter_map(|line| line.strip_prefix("    ")).collect();
        assert!(block.join("\n") == command && summary.contains(next), "{summary}");
    }
}

#[test]
fn news_calls_the_ending_off() {
    let mut host = session(json!({}), "interactive");
    host.play_all(vec![bash("tail a.log", ""); 6]);
    host.insert(json!({"source": "user"}), false);
    assert!(!request(&host).has("answer"));
}

#[test]
fn a_held_turn_is_asked_for_an_answer_only_if_nothing_else_resumes_it() {
    for is_resumed in [true, false] {
        let mut host = session(json!({}), "interactive");
        host.start_child("child", ROOT);
        let stop = loop_and_stop(&mut host);
        assert!(stop.has("hold") && !asks_for_answer(&stop));
        let notice = is_resumed.then(|| host.insert(json!({"source": "subagent-settled"}), false));
        assert!(!notice.as_ref().is_some_and(asks_for_answer));
        assert_eq!(asks_for_answer(&host.end_child("child")), !is_resumed);
    }
}

#[test]
fn a_held_turn_that_the_person_stops_is_not_asked() {
    let mut host = session(json!({}), "interactive");
    host.start_child("child", ROOT);
    loop_and_stop(&mut host);
    assert!(!asks_for_answer(&host.tell(ROOT, json!({"stopped": {}}))));
}

#[test]
fn each_form_of_the_report_with_and_without_anything_to_say() {
    for (form, calm, stopped) in [
        ("auto", "", "[wait-guard] Turn ended by"),
        ("text", "[wait-guard] No turn was stopped, and no job was abandoned.", "[wait-guard] Turn ended by"),
        (
            "json",
            r#"{"waitGuard":{"stoppedTurns":[],"refusedLoops":[],"failedRequests":[],"earlierAnswers":[],"abandonedJobs":[]}}"#,
            r#"{"waitGuard":{"stoppedTurns":[{"#,
        ),
        ("off", "", ""),
    ] {
        let mut host = session(json!({"runReport": form, "headlessExitCode": 7}), "headless");
        host.stop();
        assert_eq!(report(&host), (calm.to_owned(), json!(0)));
        stop_turn_unseen(&mut host);
        let (text, code) = report(&host);
        assert!(text.starts_with(stopped) && text.is_empty() == stopped.is_empty() && !text.contains('\n'), "{text}");
        assert_eq!(code, 7);
    }
}

#[test]
fn a_job_is_abandoned_only_if_it_runs_at_the_last_idle_whichever_rules_are_on() {
    let off = json!({"waitBudget": false, "probeBreaker": false, "exitGate": false, "wakeLedger": false});
    let mut host = session(off, "headless");
    host.start_job("bash-1")["label"] = "make\n\u{1b}[2Jall".into();
    host.stop();
    assert!(report(&host).0.starts_with("[wait-guard] Job abandoned: bash-1 (make [2Jall)"));
    host.world.jobs[0]["status"] = "completed".into();
    assert_eq!(report(&host).0, "");
}

#[test]
fn an_exit_code_that_a_shell_would_wrap_is_named_as_a_problem() {
    let host = Fake::new(json!({"headlessExitCode": 256}));
    assert!(host.hooks.warnings[0].contains("from 0 to 255"));
}

#[test]
fn a_run_fails_if_its_last_call_was_refused_as_a_loop_and_no_news_has_come_since() {
    type Afterwards = fn(&mut Fake);
    let afterwards: [(Afterwards, u8); 3] = [
        (|_| (), 3),
        (|host| _ = host.play(&bash("./fix.sh", "fixed")), 0),
        (|host| _ = host.tell(ROOT, json!({"delivered": {"source": "subagent-settled"}})), 0),
    ];
    for (goes_on, expected) in afterwards {
        let mut host = session(json!({}), "headless");
        assert_eq!(host.play_all(vec![bash("tail a.log", ""); 4]), "..hR");
        goes_on(&mut host);
        host.stop();
        let (text, code) = report(&host);
        assert_eq!((text.starts_with("[wait-guard] Loop refused by"), code), (expected == 3, json!(expected)));
    }
    let mut host = session(json!({"mode": "observe"}), "headless");
    host.play_all(vec![bash("tail a.log", ""); 4]);
    assert_eq!(report(&host).1, 0);
}

#[test]
fn the_summary_does_not_stand_in_for_a_failed_reply_to_news() {
    let mut host = session(json!({}), "headless");
    loop_and_stop(&mut host);
    host.tell(ROOT, json!({"delivered": {"source": "tool-jobs"}}));
    assert!(request(&host).0.is_empty());
}
