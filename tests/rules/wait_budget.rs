//! Whether a wait blocks or pauses the turn, and how a pause ends.

use serde_json::{Value, json};

use crate::check_in::{alarm_ms, idle, ring};
use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, program, tool, wait};

pub const RUNNING: &str = "(no new output)\n[status: running]";

pub fn with_job(config: Value) -> Fake {
    let mut host = Fake::new(config);
    host.start_job("bash-1");
    host
}

pub fn begin_wait(host: &mut Fake, timeout_ms: Option<u64>) -> (String, Actions) {
    host.begin("job_output", &wait(timeout_ms, 0)["args"], None)
}

/// How long a wait blocks before it pauses the turn. `None` if it blocks to its end.
fn pauses_after(host: &mut Fake, timeout_ms: Option<u64>) -> Option<u64> {
    let (id, actions) = begin_wait(host, timeout_ms);
    let wait = actions.get("wait").unwrap();
    let (ms, pause_after_ms) = (wait["ms"].as_u64().unwrap(), wait["pauseAfterMs"].as_u64());
    host.pass(pause_after_ms.unwrap_or(ms));
    host.end(&id, RUNNING);
    pause_after_ms.filter(|after_ms| *after_ms < ms)
}

/// Plays a wait up to the moment at which the turn would close, and gives the answer to the offer of a pause.
pub fn pause(host: &mut Fake, timeout_ms: u64) -> Actions {
    let (id, _) = begin_wait(host, Some(timeout_ms));
    let answer = host.tell(ROOT, json!({"pausable": {"call": id}}));
    host.end(&id, RUNNING);
    answer
}

fn paused(config: Value, timeout_ms: u64) -> Fake {
    let mut host = with_job(config);
    assert!(pause(&mut host, timeout_ms).has("pause"));
    host.stop();
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(timeout_ms));
    host
}

#[test]
fn a_wait_pauses_if_it_is_long_or_its_job_is_old_or_has_used_its_budget() {
    let first = |timeout_ms| pauses_after(&mut with_job(json!({})), timeout_ms);
    assert_eq!([Some(20_000), Some(20_001), None].map(first), [None, Some(0), Some(0)]);

    let mut host = with_job(json!({}));
    assert_eq!([(); 3].map(|()| pauses_after(&mut host, Some(20_000))), [None, None, Some(0)]);

    let mut host = with_job(json!({}));
    host.pass(120_001);
    assert_eq!(pauses_after(&mut host, Some(10)), Some(0));
}

#[test]
fn shorten_blocks_for_what_the_budget_allows_and_then_pauses() {
    let mut host = with_job(json!({"longWaits": "shorten", "totalBudgetMs": 30_000}));
    assert_eq!([(); 3].map(|()| pauses_after(&mut host, Some(115_000))), [Some(20_000), Some(10_000), Some(0)]);
}

#[test]
fn a_long_wait_blocks_wherever_a_pause_could_cost_something() {
    type Prepare = fn(&mut Fake);
    let situations: [(Value, Prepare); 14] = [
        (json!({"longWaits": "hold"}), |_| {}),
        (json!({"noticeWakes": "never"}), |_| {}),
        (json!({"maxConsecutiveWakes": 0}), |_| {}),
        (json!({"wakeWithOutput": false}), |_| {}),
        (json!({}), |host| host.world.session = json!({"kind": "headless"})),
        (json!({}), |host| host.world.session = json!({"kind": "subagent"})),
        (json!({}), |host| host.world.session = json!({"kind": "client"})),
        (json!({}), |host| host.world.session = json!({"quiet": true})),
        (json!({}), |host| host.world.session = Value::Null),
        (json!({}), |host| host.world.has_siblings = true),
        (json!({}), |host| host.world.jobs[0]["silent"] = true.into()),
        (json!({}), |host| host.world.jobs[0]["status"] = "stopping".into()),
        (json!({}), |host| _ = host.insert(json!({"source": "tool-jobs"}), false)),
        (json!({}), |host| _ = [json!({"seen": {}}), json!({"ownCallFailed": {}})].map(|it| host.tell(ROOT, it))),
    ];
    for (index, (config, prepare)) in situations.into_iter().enumerate() {
        let mut host = with_job(config);
        prepare(&mut host);
        let (_, actions) = begin_wait(&mut host, Some(115_000));
        let wait = actions.get("wait").unwrap();
        assert_eq!((&wait["ms"], &wait["pauseAfterMs"]), (&json!(115_000), &Value::Null), "situation {index}");
    }
}

#[test]
fn beside_other_work_a_long_wait_blocks_and_pauses_only_for_a_queued_message() {
    let others: [fn(&mut Fake); 2] = [|host| _ = host.start_job("bash-2"), |host| host.start_child("child", ROOT)];
    for start_other in others {
        let mut host = with_job(json!({}));
        start_other(&mut host);
        let (id, actions) = begin_wait(&mut host, Some(115_000));
        let wait = actions.get("wait").unwrap();
        assert_eq!((&wait["ms"], &wait["pauseAfterMs"]), (&json!(115_000), &json!(115_000)));
        assert!(!host.tell(ROOT, json!({"pausable": {"call": id}})).has("pause"));
        assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("endWaits"));
        assert!(host.tell(ROOT, json!({"pausable": {"call": id}})).has("pause"));
    }
}

#[test]
fn a_server_beside_the_job_or_a_client_that_is_said_to_wake_does_not_prevent_a_pause() {
    let mut host = with_job(json!({"noticeWakes": "always"}));
    host.world.session = json!({"kind": "client"});
    host.start_job("bash-2")["label"] = "npm run dev".into();
    assert_eq!(pauses_after(&mut host, Some(115_000)), Some(0));
}

#[test]
fn an_offer_to_pause_is_declined_if_things_have_changed_while_the_call_blocked() {
    let changes: [fn(&mut Fake); 3] = [
        |host| _ = host.insert(json!({"source": "user"}), false),
        |host| _ = host.command("off"),
        |host| host.world.jobs[0]["status"] = "completed".into(),
    ];
    for change in changes {
        let mut host = with_job(json!({"longWaits": "shorten"}));
        let (id, _) = begin_wait(&mut host, Some(115_000));
        change(&mut host);
        assert!(!host.tell(ROOT, json!({"pausable": {"call": id}})).has("pause"));
    }
}

#[test]
fn a_queued_message_pauses_even_a_short_wait_and_gets_its_request() {
    let mut host = with_job(json!({}));
    let (id, _) = begin_wait(&mut host, Some(5000));
    assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("endWaits"));
    assert!(host.tell(ROOT, json!({"pausable": {"call": id}})).has("pause"));
    assert!(!host.end(&id, RUNNING).has("hint"), "the turn ends without being asked to");
    host.stop();
    host.tell(ROOT, json!({"turnOpening": {"messages": [{"source": "user"}]}}));
    assert!(!host.tell(ROOT, json!({"request": {}})).has("answer"));
}

#[test]
fn the_deadline_is_the_models_timeout_whatever_the_job_prints_and_the_other_settings_say() {
    let mut host = paused(json!({"checkIn": false}), 40_000);
    host.world.jobs[0]["printed"] = 5000.into();
    assert!(!ring(&mut host, 39_999).has("followUp"));
    let woken = ring(&mut host, 1);
    assert!(woken.text("followUp").contains("The timeout of your wait has passed, and job bash-1 (make) has not"));
    assert!(host.tell(ROOT, json!({"step": {"messages": [{"source": "wait-guard"}]}})).has("read"));

    let mut host = with_job(json!({}));
    host.world.session["hostDefaultWaitMs"] = 45_000.into();
    assert_eq!(begin_wait(&mut host, None).1.get("wait").unwrap()["ms"], 45_000);
}

#[test]
fn the_deadline_outlasts_an_answer_to_the_person_and_a_reload() {
    let mut host = paused(json!({}), 115_000);
    host.pass(15_000);
    host.tell(ROOT, json!({"delivered": {"source": "user"}}));
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(100_000));

    let kept = host.tell(ROOT, json!({"unloading": {}}));
    let mut reloaded = with_job(json!({"waitBudget": false}));
    reloaded.pass(15_000);
    reloaded.tell(ROOT, json!({"seen": {}}));
    reloaded.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
    assert_eq!(alarm_ms(&reloaded.tell(ROOT, json!({"foundIdle": {}}))), Some(100_000));
}

#[test]
fn a_long_wait_that_a_message_ends_keeps_its_deadline_unless_the_model_looks_again_by_then() {
    for (looks_again, alarm) in [(false, 0), (true, 300_000)] {
        let mut host = with_job(json!({"longWaits": "hold"}));
        let (id, _) = begin_wait(&mut host, Some(115_000));
        host.insert(json!({"source": "user"}), false);
        host.end(&id, RUNNING);
        host.world.inbox.clear();
        host.pass(115_000);
        host.play_all(looks_again.then(|| job_read("")));
        assert_eq!(alarm_ms(&idle(&host, "completed")), Some(alarm));
    }
}

#[test]
fn no_one_is_woken_at_the_deadline_after_stop_disposal_or_the_end_of_the_job() {
    let notice = json!({"inserted": {"message": {"source": "tool-jobs", "nextTurn": true}, "idle": true}});
    let stop_job = json!({"stopJob": {"job": "bash-1"}});
    for event in [json!({"idle": {"turnEnd": "aborted"}}), json!({"gone": {}}), stop_job, notice.clone()] {
        let mut host = paused(json!({}), 30_000);
        if event == notice {
            host.world.jobs[0]["status"] = "completed".into();
        }
        let actions = host.tell(ROOT, event.clone());
        assert_eq!((&actions.get("alarm").unwrap()["ms"], actions.has("followUp")), (&Value::Null, false), "{event}");
        assert!(!ring(&mut host, 30_000).has("followUp"), "{event}");
    }
}

#[test]
fn a_job_that_ends_without_a_notice_does_not_leave_the_turn_paused_for_good() {
    for status in ["killed", "stopping", "completed"] {
        let mut host = paused(json!({}), 30_000);
        host.world.jobs[0]["status"] = status.into();
        assert!(ring(&mut host, 30_000).text("followUp").contains("sent no notice"), "{status}");
        assert!(host.tell(ROOT, json!({"step": {"messages": [{"source": "wait-guard"}]}})).has("read"));
    }
}

#[test]
fn a_guard_that_leaves_hands_a_paused_wait_back_to_the_model() {
    for event in
        [json!({"command": {"input": "off"}}), json!({"command": {"input": "observe"}}), json!({"leaving": {}})]
    {
        assert!(paused(json!({}), 30_000).tell(ROOT, event).text("followUp").contains("was ended early"));
    }
}

#[test]
fn so_does_one_that_a_reload_has_switched_off() {
    let kept = paused(json!({}), 30_000).tell(ROOT, json!({"unloading": {}}));
    for (mode, is_woken) in [("off", true), ("observe", true), ("on", false)] {
        let reloaded = with_job(json!({"mode": mode}));
        reloaded.tell(ROOT, json!({"seen": {}}));
        reloaded.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
        let found = reloaded.tell(ROOT, json!({"foundIdle": {}}));
        assert_eq!(found.text("followUp").contains("was ended early"), is_woken, "{mode}");
    }
}

#[test]
fn only_news_gets_a_request_out_of_a_turn_that_is_pausing() {
    for (source, is_left_out) in [("repeat-tool-reminder", true), ("user", false), ("tool-jobs", false)] {
        let mut host = with_job(json!({}));
        assert!(pause(&mut host, 115_000).has("intercept"));
        host.insert(json!({"source": source}), false);
        let reads = host.tell(ROOT, json!({"step": {"messages": [{"source": source}]}})).has("read");
        assert_eq!((host.tell(ROOT, json!({"request": {}})).has("answer"), reads), (is_left_out, !is_left_out));
    }
}

#[test]
fn news_that_comes_too_late_for_that_request_does_not() {
    let mut host = with_job(json!({}));
    pause(&mut host, 115_000);
    host.tell(ROOT, json!({"step": {"messages": [{"source": "repeat-tool-reminder"}]}}));
    host.insert(json!({"source": "tool-jobs"}), false);
    assert!(host.tell(ROOT, json!({"request": {}})).has("answer"));
}

#[test]
fn the_person_is_told_that_a_paused_turn_is_not_the_end() {
    let mut host = with_job(json!({}));
    pause(&mut host, 115_000);
    assert!(host.stop().text("show").starts_with("Paused, not finished. Waiting for `make`."));
    let strip = host.tell(ROOT, json!({"glance": {}}));
    assert_eq!(
        strip.get("strip").unwrap()["headlines"],
        json!(["Paused, and goes on by itself. Waiting for `make`, 0 s"])
    );
}

#[test]
fn a_long_wait_in_a_program_is_refused_once_for_each_job_and_keeps_its_deadline() {
    let waiting = |timeout_ms| program("await tools.job_output(wait)", &[wait(timeout_ms, 0)], "");
    let mut host = with_job(json!({}));
    assert_eq!(host.play_all([waiting(None)]), ".");
    assert!(host.play(&waiting(Some(115_000))).text("refuse").contains("end the turn"));
    assert_eq!(alarm_ms(&idle(&host, "completed")), Some(115_000));
    assert_eq!(host.play_all(vec![waiting(Some(115_000)); 3]), "...");

    let mut host = with_job(json!({}));
    host.world.has_siblings = true;
    assert_eq!(host.play_all([waiting(Some(115_000))]), ".");
}

#[test]
fn the_time_of_an_approval_neither_spends_the_budget_nor_ages_the_job() {
    let mut host = with_job(json!({}));
    let (id, _) = begin_wait(&mut host, Some(20_000));
    host.tell(ROOT, json!({"approval": {"pending": true}}));
    host.pass(300_000);
    host.tell(ROOT, json!({"approval": {"pending": false}}));
    host.pass(20_000);
    host.end(&id, RUNNING);
    host.play(&bash("./fix.sh", "fixed"));
    assert_eq!([(); 2].map(|()| pauses_after(&mut host, Some(20_000))), [None, Some(0)]);
}

#[test]
fn malformed_calls_and_unknown_jobs_are_left_to_the_host() {
    let mut host = with_job(json!({}));
    host.pass(999_000);
    for args in [
        json!({"job_id": "bash-9", "wait": true, "timeout_ms": 115_000}),
        json!({"job_id": "bash-1", "wait": true, "timeout_ms": "115000"}),
        json!({"job_id": "bash-1", "wait": true, "timeout_ms": 0}),
        json!({"job_id": "bash-1", "wait": "yes"}),
        json!({"wait": true}),
        json!("{\"job_id\": "),
    ] {
        let actions = host.play(&tool("job_output", args.clone(), "Error: no"));
        assert_eq!((actions.letter(), actions.has("wait")), ('.', false), "{args}");
    }
}

#[test]
fn no_advice_says_to_end_the_turn_where_nothing_would_resume_the_agent() {
    let situations = [
        (json!({}), json!({"kind": "headless"})),
        (json!({}), json!({"kind": "subagent"})),
        (json!({}), json!({"kind": "client"})),
        (json!({}), json!({"quiet": true})),
        (json!({}), Value::Null),
        (json!({"noticeWakes": "never"}), json!({})),
        (json!({"noticeWakes": "always", "maxConsecutiveWakes": 0}), json!({})),
    ];
    for (config, session) in situations {
        for has_job in [true, false] {
            let mut host = if has_job { with_job(config.clone()) } else { Fake::new(config.clone()) };
            host.world.session = session.clone();
            let calls = [vec![bash("tail a.log", "x"); 4], vec![bash("true", ""); 3]].concat();
            let actions: Vec<_> = calls.iter().flat_map(|call| host.play(call).0).collect();
            let texts: Vec<_> = actions.iter().filter_map(|action| action["text"].as_str()).collect();
            assert!(texts.len() >= 2, "{texts:#?}");
            for text in texts {
                let gives_up = ["end the turn", "wake", "Answer with"].iter().any(|words| text.contains(words));
                assert!(text.contains("one long wait") && !gives_up, "{text}");
            }
        }
    }
}

#[test]
fn advice_about_a_server_does_not_wait_for_its_end() {
    let mut host = with_job(json!({}));
    host.start_job("bash-2")["label"] = "cd web && npm run dev > dev.log 2>&1".into();
    let refusals = (0..4).map(|_| host.play(&bash("tail web/dev.log", "listening")).text("refuse").to_owned());
    let refusal = refusals.last().unwrap();
    assert!(refusal.contains("That is a service") && !refusal.contains("bash-"), "{refusal}");
}
