use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, program, tool, wait};

fn with_job(config: Value) -> Fake {
    let mut host = Fake::basic(config);
    host.start_job("bash-1");
    host
}

fn granted(host: &mut Fake, timeout_ms: Option<u64>, takes_ms: u64) -> Option<u64> {
    host.play(&wait(timeout_ms, takes_ms)).get("wait").and_then(|wait| wait["ms"].as_u64())
}

#[test]
fn a_refusal_names_the_job_its_age_and_what_to_do() {
    let mut host = with_job(json!({}));
    assert_eq!(
        host.play(&wait(Some(20_001), 0)).text("refuse"),
        "[wait-guard] Wait refused: job bash-1 has run for 2 s, and there is no need to block on it.\n\
         Say that it is still running and end the turn: its completion notice will wake you."
    );
    let mut host = with_job(json!({}));
    assert_eq!(granted(&mut host, Some(20_000), 0), Some(20_000));
    host.pass(120_000);
    assert!(host.play(&wait(Some(10), 0)).text("refuse").contains("older than 120 s"));
}

#[test]
fn waits_are_shortened_and_charged_what_they_took() {
    let mut host = with_job(json!({}));
    assert_eq!(granted(&mut host, None, 20_000), Some(20_000));
    assert_eq!(granted(&mut host, Some(20_000), 5_000), Some(20_000));
    let last = host.play(&wait(Some(20_000), 14_500));
    assert_eq!(last.get("wait").unwrap()["ms"], 15_000);
    assert!(last.text("hint").contains("end the turn"), "only a sliver is left");

    let mut host = with_job(json!({}));
    host.play_all(vec![wait(Some(20_000), 20_000); 2]);
    assert!(host.play(&wait(Some(100), 0)).text("refuse").contains("budget of 40 s is spent"));
}

#[test]
fn parallel_waits_share_the_budget() {
    let mut host = with_job(json!({"totalBudgetMs": 30_000}));
    let arguments = &wait(Some(20_000), 0)["args"];
    let [first, second, third] = [(); 3].map(|()| host.begin("job_output", arguments, None).1);
    assert_eq!(
        (&first.get("wait").unwrap()["ms"], &second.get("wait").unwrap()["ms"]),
        (&json!(20_000), &json!(10_000))
    );
    assert!(third.has("refuse"));
}

#[test]
fn a_job_that_will_send_no_notice_is_not_budgeted() {
    for (key, value) in [("status", json!("completed")), ("status", json!("stopping")), ("silent", json!(true))] {
        let mut host = Fake::basic(json!({}));
        host.start_job("bash-1")[key] = value;
        host.pass(999_000);
        assert!(!host.play(&wait(Some(115_000), 0)).has("refuse"), "{key}");
    }
}

#[test]
fn no_text_promises_a_wake_where_none_comes() {
    let situations = [
        (json!({}), json!({"kind": "headless"})),
        (json!({}), json!({"kind": "subagent"})),
        (json!({}), json!({"kind": "client"})),
        (json!({}), json!({"quiet": true})),
        (json!({}), Value::Null),
        (json!({"noticeWakes": "never"}), json!({})),
        (json!({"noticeWakes": "always", "maxConsecutiveWakes": 0}), json!({})),
        (json!({"noticeWakes": "always"}), json!({"kind": "subagent"})),
    ];
    for (config, session) in situations {
        let mut host = with_job(config);
        host.world.session = session;
        assert_eq!(granted(&mut host, Some(115_000), 0), Some(115_000));
        let mut slow = program("return compute()", &[], "42");
        slow["takesMs"] = 50_000.into();
        let outlasting = program("", &[tool("bash", json!({"command": "make", "timeoutMs": 999_000}), "")], "");
        let calls = [vec![bash("sleep 6; tail a.log", "x"); 4], vec![bash("true", ""); 3], vec![slow, outlasting]];
        let actions: Vec<_> = calls.concat().iter().flat_map(|call| host.play(call).0).collect();
        let texts: Vec<_> = actions.iter().filter_map(|action| action["text"].as_str()).collect();
        assert_eq!(texts.len(), 6, "{texts:#?}");
        for text in texts {
            assert!(
                text.contains("one long wait") && !text.contains("end the turn") && !text.contains("wake"),
                "{text}"
            );
        }
    }
}

#[test]
fn the_override_budgets_a_client_session() {
    let mut host = with_job(json!({"noticeWakes": "always"}));
    host.world.session = json!({"kind": "client"});
    assert!(host.play(&wait(Some(115_000), 0)).has("refuse"));
}

#[test]
fn a_message_from_the_person_ends_one_wait() {
    let mut host = with_job(json!({}));
    let (id, _) = host.begin("job_output", &wait(None, 0)["args"], None);
    assert!(!host.insert(json!({"source": "tool-jobs"}), false).has("endWaits"));
    assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("endWaits"));
    assert!(host.end(&id, "(no new output)\n[status: running]").text("hint").contains("End the turn to read it"));

    let mut host = with_job(json!({"noticeWakes": "never"}));
    host.insert(json!({"source": "user", "nextTurn": true}), false);
    assert_eq!([granted(&mut host, None, 0), granted(&mut host, None, 0)], [Some(0), Some(30_000)]);
    assert!(host.play(&wait(None, 0)).text("hint").contains("End the turn to read it"));
    host.world.session = json!({"kind": "subagent"});
    assert!(!host.play(&wait(Some(600_000), 0)).has("hint"));
}

#[test]
fn malformed_calls_and_unknown_jobs_pass() {
    let mut host = with_job(json!({}));
    host.pass(999_000);
    for args in [
        json!({"job_id": "bash-9", "wait": true, "timeout_ms": 115_000}),
        json!({"job_id": "bash-1", "wait": true, "timeout_ms": "115000"}),
        json!({"job_id": "bash-1", "wait": true, "timeout_ms": 0}),
        json!({"job_id": "bash-1", "wait": "yes"}),
        json!({"job_id": "bash-9"}),
        json!({"wait": true}),
        json!("{\"job_id\": "),
    ] {
        assert_eq!(host.play_all(vec![tool("job_output", args.clone(), "Error: no"); 4]), "....", "{args}");
        host.tell(ROOT, json!({"delivered": {"source": "user"}}));
    }
}

#[test]
fn a_long_sleep_is_a_wait_only_beside_a_job_and_unless_a_server_asked() {
    let long = bash("sleep 60; tail a.log", "ok");
    assert_eq!(Fake::basic(json!({})).play_all([long.clone()]), ".");
    let limited = bash("curl -si https://example.test/a", "HTTP/2 429\nRetry-After: 60");
    let timer = program("await new Promise((r) => setTimeout(r, 60000))", &[], "");
    let short = bash("sleep 5; curl -s localhost:3000", "up");
    let outside = bash("sleep 30; gh pr checks 7", "pending");
    for (calls, expected) in
        [(vec![outside], "."), (vec![timer], "R"), (vec![short], "."), (vec![limited, long.clone(), long], "..R")]
    {
        assert_eq!(with_job(json!({})).play_all(calls), expected);
    }
}

#[test]
fn a_program_that_sleeps_and_then_only_looks_is_a_wait_too() {
    let look = "return tools.job_output({ job_id: 'bash-1' })";
    let helper = "const sleep = (ms) => new Promise((done) => setTimeout(done, ms));";
    for (code, is_refused) in [
        (format!("await new Promise((r) => setTimeout(r, 115000)); {look}"), true),
        (format!("// give it time\n{helper} await sleep(15_000); await sleep(15 * 1000); {look}"), true),
        (format!("{helper} await sleep(3000); {look}"), false),
        (format!("{helper} sleep(115000); {look}"), false),
        (format!("{helper} if (slow) await sleep(115000); {look}"), false),
        (format!("{helper} await sleep(115000); await tools.job_kill({{ job_id: 'bash-1' }})"), false),
        (format!("{helper} await sleep(115000); await fetch('http://localhost/', {{ method: 'POST' }})"), false),
    ] {
        let call = program(&code, &[], "");
        assert_eq!(with_job(json!({})).play(&call).text("refuse").contains("a sleep of over"), is_refused, "{code}");
        assert!(!Fake::basic(json!({})).play(&call).has("refuse"), "{code}");
    }
}

#[test]
fn advice_about_a_service_does_not_wait_for_its_end() {
    let mut host = with_job(json!({}));
    host.start_job("bash-2")["label"] = "cd web && npm run dev > dev.log 2>&1".into();
    assert!(!host.play(&bash("sleep 30; tail dev.log", "listening")).has("refuse"));
    assert!(host.play(&bash("sleep 30", "")).text("refuse").contains("job bash-1"));
    let texts: Vec<_> =
        (0..4).map(|_| host.play(&bash("tail web/dev.log", "listening")).text("refuse").to_owned()).collect();
    let refusal = texts.iter().find(|text| !text.is_empty()).unwrap();
    assert!(refusal.contains("That is a service") && !refusal.contains("bash-"), "{refusal}");
}
