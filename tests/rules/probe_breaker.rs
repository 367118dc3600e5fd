use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, job_read, program, tool, wait};

fn a() -> Value {
    bash("tail a.log", "compiling")
}

fn b() -> Value {
    bash("pgrep make", "4242")
}

fn edit() -> Value {
    tool("edit", json!({}), "updated")
}

#[track_caller]
fn check(calls: impl IntoIterator<Item = Value>, expected: &str) {
    assert_eq!(Fake::new(json!({})).play_all(calls), expected);
}

fn with_job() -> Fake {
    let mut host = Fake::new(json!({}));
    host.start_job("bash-1");
    host
}

#[test]
fn a_loop_is_hinted_refused_and_ended() {
    check(vec![a(); 8], "..hRREEC");
    check([a(), b(), a(), b(), a(), b()], "...hRR");
    check((0..5).map(|n| bash(&format!("echo waiting {n}"), "waiting")), ".hRRE");
    assert_eq!(Fake::new(json!({"probeLimit": 6, "noopLimit": 2})).play_all(vec![a(); 6]), "....hR");
}

#[test]
fn a_raised_limit_is_not_overruled_by_the_general_ones() {
    let refused_at = |calls: Vec<Value>| {
        let letters = Fake::new(json!({"probeLimit": 20, "noopLimit": 20})).play_all(calls);
        (letters.find('h').map(|at| at + 1), letters.find('R').map(|at| at + 1))
    };
    assert_eq!(refused_at(vec![a(); 20]), (Some(19), Some(20)));
    assert_eq!(refused_at((0..11).flat_map(|_| [a(), b()]).collect()), (Some(20), Some(21)));
    assert_eq!(refused_at(vec![bash("cat gone.txt", "No such file\n[exit code: 1]"); 20]), (Some(19), Some(20)));
    assert_eq!(refused_at((0..10).flat_map(|_| [bash("true", ""), bash("sleep 1", "")]).collect()).1, Some(20));
}

#[test]
fn work_news_and_time_clear_the_counts() {
    check([a(), a(), a(), edit(), a(), a(), a(), a()], "..h...hR");
    check(vec![bash("cargo test", "1 failed"); 6], "......");
    let mut late = a();
    late["gapMs"] = 121_000.into();
    check([a(), a(), a(), late, a()], "..h..");
    for (source, expected) in
        [("user", "."), ("tool-jobs", "."), ("subagent-settled", "."), ("repeat-tool-reminder", "R")]
    {
        let mut host = Fake::new(json!({}));
        host.play_all(vec![a(); 3]);
        host.tell(ROOT, json!({"delivered": {"source": source}}));
        assert_eq!(host.play_all([a()]), expected, "{source}");
    }
}

#[test]
fn a_glance_between_new_files_is_no_loop_but_one_between_status_checks_is() {
    check((0..6).flat_map(|n| [a(), tool("read", json!({"file_path": format!("src/{n}.rs")}), "fn")]), "............");
    check((0..4).flat_map(|n| [a(), bash(&format!("ps -p {n}"), "")]), "....h.R.");
}

#[test]
fn two_views_of_a_still_file_are_one_loop() {
    let [short, long] = [bash("tail -n 1 a.log", "c"), bash("tail -n 3 a.log", "a\nb\nc")];
    check([short.clone(), long.clone(), short.clone(), long, short], "...hR");
}

#[test]
fn new_output_is_allowed_except_from_a_job_that_will_report() {
    let tails = || (0..13).map(|n| bash("tail a.log", &format!("step {n}")));
    check(tails(), ".............");
    let mut writing = with_job();
    writing.world.jobs[0]["label"] = "make > a.log".into();
    assert_eq!(writing.play_all(tails()), "..h...hh..h..");
    let chatty = || (0..13).map(|n| job_read(&format!("step {n}")));
    assert_eq!(with_job().play_all(chatty()), "..h...hh..hRR");
    let mut headless = with_job();
    headless.world.session = json!({"kind": "headless"});
    assert!(!headless.play_all(chatty()).contains('R'));
}

#[test]
fn a_job_that_has_settled_or_printed_is_readable_until_it_has_been_read_to_its_end() {
    let mut host = with_job();
    host.world.jobs[0]["printed"] = 0.into();
    assert_eq!(host.play_all(vec![job_read(""); 4]), "..hR");
    host.world.jobs[0]["printed"] = 5.into();
    assert!(!host.play(&job_read("hello")).has("refuse"));
    host.world.jobs[0]["status"] = "completed".into();
    let settled = tool("job_output", json!({"job_id": "bash-1"}), "(no new output)\n[status: completed]");
    assert_eq!(host.play_all(vec![settled.clone(); 3]), "..h");
    assert!(host.play(&settled).text("refuse").contains("has finished"));
}

#[test]
fn long_runs_of_status_checks_and_of_short_waits_get_a_hint() {
    let checks = || (0..8).map(|n| bash(&format!("ps -p {n}"), ""));
    assert_eq!(with_job().play_all(checks()), ".......h");
    check(checks(), "........");
    let mut headless = with_job();
    headless.world.session = json!({"kind": "headless"});
    assert_eq!(headless.play_all(vec![wait(Some(5000), 5000); 7]), "..h..h.");
    assert_eq!(with_job().play_all([vec![job_read(""); 4], vec![wait(Some(1000), 1000); 4]].concat()), "..hR....");
}

#[test]
fn sleeps_between_looks_are_a_loop_unless_they_let_a_server_start() {
    check((0..3).flat_map(|_| [a(), bash("sleep 10", "")]), "...hhR");
    check((0..3).flat_map(|_| [bash("sleep 10", ""), a()]), "..h.Rh");
    check((0..3).flat_map(|_| [bash("sleep 2", ""), a()]), "....hh");
}

#[test]
fn pauses_between_pages_and_back_offs_pass() {
    let page = |n| bash(&format!("curl -s 'https://example.test/?page={n}'"), "rows");
    check((0..4).flat_map(|n| [page(n), bash("sleep 2", "")]), "........");
    let limited = bash("curl -s https://example.test/", r#"{"error":"rate limited","retry_after":30}"#);
    let honoured = (0..5).flat_map(|_| [limited.clone(), bash("sleep 30", "")]);
    assert!(!Fake::new(json!({})).play_all(honoured).contains('R'));
    check(vec![limited; 4], "..hR");
}

#[test]
fn the_refusals_of_one_step_count_once() {
    let mut host = Fake::new(json!({}));
    host.play_all(vec![a(); 3]);
    for id in 0..6 {
        let call = json!({"id": format!("p{id}"), "tool": "bash", "arguments": a()["args"], "step": 77});
        assert_eq!(host.fire("tools/pre-execute", ROOT, &call).letter(), 'R');
    }
}

#[test]
fn a_program_is_one_look_and_counts_with_direct_ones() {
    let both = |n| program(&format!("const v{n} = await tools.bash(x); await tools.bash(y)"), &[a(), b()], "same");
    check((0..6).map(both), "..hRRE");
    let relay =
        |n| program("return label + (await tools.bash(x)).stdout.text", &[a()], &format!("check {n}: compiling"));
    check([a(), relay(1), a(), relay(2)], "..hR");
}

#[test]
fn programs_that_make_something_of_the_same_data_are_work() {
    let data = || [bash("cat data.csv", "1,2\n3,4")];
    check((0..6).map(|n| program("return stat(await tools.bash(x))", &data(), &format!("{n} rows"))), "......");
    check(
        (0..6).map(|n| program(&format!("return /w{n}/.test((await tools.bash(x)).stdout.text)"), &data(), "false")),
        "......",
    );
    check(vec![program("await tools.bash(x); await fetch(url, { method: 'POST' })", &data(), ""); 6], "......");
    let code = "await tools.bash(x); await tools.write({ file_path: 'a', content: 'b' })";
    check([a(), a(), a(), program(code, &[a(), edit()], "written")], "..h.");
}

#[test]
fn a_program_that_waits_for_its_chance_to_act_is_still_a_loop() {
    let code = "if ((await tools.job_output({ job_id: 'bash-1' })).text) await tools.bash({ command: 'make deploy' })";
    check(vec![program(code, &[job_read("")], ""); 4], "..hR");
}

#[test]
fn a_busy_loop_in_a_program_is_cut() {
    for chatty in [false, true] {
        let mut host = with_job();
        let (program, _) = host.begin("run_code", &json!({"code": "for (;;) await tools.job_output(job)"}), None);
        let cut_at = (1..=500).find(|n| {
            let (id, actions) = host.begin("job_output", &job_read("")["args"], Some(&program));
            host.end(&id, job_read(&if chatty { n.to_string() } else { String::new() })["result"].as_str().unwrap());
            actions.has("cutProgram")
        });
        assert!(cut_at.is_some_and(|n| n <= 50), "{cut_at:?}");
    }
}

#[test]
fn calls_past_the_limits_are_work() {
    let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
    for command in ["cat a ".repeat(200_000), "$(".repeat(10_000), "cat '\"`{(;".repeat(6500)] {
        check([a(), a(), a(), bash(&command, ""), a()], "..h..");
    }
    let host = Fake::new(json!({}));
    let call = format!(r#"{{"id": "1", "tool": "read", "arguments": {deep}}}"#);
    let reply = host.hooks.by_event["tools/pre-execute"].call(ROOT, &call, &host.world);
    assert!(reply.contains("watch") && !reply.contains("warn") && !reply.contains("refuse"), "{reply}");
}

#[test]
fn a_program_may_read_one_file_again_beside_each_new_one() {
    let read = |path: &str| json!({"tool": "read", "args": {"file_path": path}, "result": "{}"});
    let nested: Vec<_> = (0..100).flat_map(|n| [read("schema.json"), read(&format!("{n}.json"))]).collect();
    check([program("await validateAll()", &nested, "100 valid")], ".");
}

#[test]
fn advice_hedges_on_a_job_that_the_look_did_not_name() {
    for (look, hedges) in [(job_read(""), false), (bash("gh run view 7", "in progress"), true)] {
        let mut host = with_job();
        host.play_all(vec![look.clone(); 3]);
        assert_eq!(host.play(&look).text("refuse").contains("waiting for something else"), hedges);
    }
}

/// Plays the round 20 times in a headless run. Gives the letters, and the sleep that the guard added before each call.
fn poll_headless(round: &[Value]) -> (String, Vec<u64>) {
    let mut host = Fake::new(json!({}));
    host.world.session = json!({"kind": "headless"});
    let played = round.iter().cycle().take(20 * round.len()).map(|call| host.play(call));
    played
        .map(|actions| (actions.letter(), actions.get("sleep").map_or(0, |sleep| sleep["ms"].as_u64().unwrap())))
        .unzip()
}

#[test]
fn where_nothing_would_resume_the_agent_a_look_with_any_sleep_is_slowed_and_not_refused() {
    let (letters, added) = poll_headless(&[bash("sleep 10; gh pr checks 7", "pending\n[exit code: 8]")]);
    assert_eq!(letters, ".".repeat(20));
    // The model itself takes 2 s between calls.
    assert_eq!(added, [&[0; 3][..], &[3000; 17]].concat());

    let mut sleep = bash("sleep 3", "");
    sleep["takesMs"] = 3000.into();
    let (letters, added) = poll_headless(&[bash("gh pr checks 7", "pending"), sleep]);
    assert_eq!((letters, added[38]), (".".repeat(40), 8000));
}

#[test]
fn so_is_a_look_whose_sleep_is_conditional_and_a_command_that_no_table_knows() {
    for (command, result, ms) in [
        ("gh pr checks 7 || sleep 10", "pending", 5000),
        ("sleep 10; ./ci-status 7", "pending", 3000),
        ("sleep 10; python check.py", "not yet\n[exit code: 1]", 3000),
    ] {
        let (letters, added) = poll_headless(&[bash(command, result)]);
        assert_eq!((letters, added), (".".repeat(20), [&[0; 3][..], &[ms; 17]].concat()), "{command}");
    }
    assert!(poll_headless(&[bash("./restart", "ok"), bash("sleep 1; ./check", "down")]).0.contains('R'));
}

#[test]
fn a_headless_look_is_still_refused_without_a_sleep_at_the_clock_or_after_an_hour() {
    assert!(poll_headless(&[bash("gh pr checks 7", "pending")]).0.starts_with("..hR"));
    assert!(poll_headless(&[bash("sleep 1; date", "10:00:00")]).0.starts_with("..hR"));
    let mut host = Fake::new(json!({}));
    host.world.session = json!({"kind": "headless"});
    let mut look = bash("sleep 10; gh pr checks 7", "pending");
    look["takesMs"] = 13_000.into();
    assert_eq!(host.play_all(vec![look; 250]).find('R'), Some(241));
}
