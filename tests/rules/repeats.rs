//! The breaker's base: every call is judged by whether its result is new.

use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, program, tool};

#[track_caller]
fn check(calls: impl IntoIterator<Item = Value>, expected: &str) {
    assert_eq!(Fake::new(json!({})).play_all(calls), expected);
}

/// The number of the first call that is refused.
fn refused_at(calls: impl IntoIterator<Item = Value>) -> Option<usize> {
    Fake::new(json!({})).play_all(calls).find('R').map(|at| at + 1)
}

fn rounds(count: usize, round: &[Value]) -> Vec<Value> {
    round.iter().cycle().take(count * round.len()).cloned().collect()
}

fn failing(command: &str, error: &str) -> Value {
    bash(command, &format!("[stderr]\n{error}\n[exit code: 1]"))
}

fn bad_edit() -> Value {
    tool("edit", json!({"file_path": "a.js", "old_string": "x", "new_string": "y"}), "Error: old_string was not found")
}

fn edit(from: &str, to: &str) -> Value {
    tool("edit", json!({"file_path": "a.js", "old_string": from, "new_string": to}), "updated")
}

fn status() -> Value {
    bash("./shipit status", "awaiting approval")
}

fn sleep(seconds: u64) -> Value {
    bash(&format!("sleep {seconds}"), "(no output)")
}

fn with(mut call: Value, key: &str, value: impl Into<Value>) -> Value {
    call[key] = value.into();
    call
}

fn todos(finished: usize, open: &str) -> Value {
    let finished = (0..finished).map(|n| json!({"content": format!("item {n}"), "status": "completed"}));
    let todos: Value = finished.chain([json!({"content": open, "status": "in_progress"})]).collect();
    tool("todo_write", json!({"todos": todos}), "Updated todo list")
}

#[test]
fn each_limit_is_a_setting_with_a_hint_one_step_earlier() {
    let cycle = [edit("a", "b"), edit("b", "a")];
    check(vec![bad_edit(); 8], "....hRRE");
    check(vec![status(); 9], "......hRE");
    check(rounds(6, &cycle), ".......hRREE");
    let host = || Fake::new(json!({"failureLimit": 3, "repeatLimit": 4, "cycleLimit": 2}));
    assert_eq!(host().play_all(vec![bad_edit(); 3]), ".hR");
    assert_eq!(host().play_all(vec![status(); 4]), "..hR");
    assert_eq!(host().play_all(rounds(3, &cycle)), "...hRR");
}

#[test]
fn a_read_of_a_job_that_the_host_rejects_is_a_failure() {
    for args in [json!({"job_id": "bash-9"}), json!({"job_id": "bash-9", "wait": true}), json!("{")] {
        check(vec![tool("job_output", args, "Error: no"); 6], "....hR");
    }
}

#[test]
fn a_refusal_names_what_repeated_and_a_failure_is_not_told_to_wait() {
    let refusal = |calls: Vec<Value>| {
        let mut host = Fake::new(json!({}));
        host.start_job("bash-1");
        calls.iter().map(|call| host.play(call).text("refuse").to_owned()).find(|text| !text.is_empty()).unwrap()
    };
    let failure = refusal(vec![bad_edit(); 6]);
    assert!(failure.contains("`edit a.js` has failed 5 times") && failure.contains("different approach"), "{failure}");
    assert!(!failure.contains("bash-1") && !failure.contains("end the turn"), "{failure}");
    assert!(refusal(vec![status(); 8]).contains("bash-1"));
    assert!(refusal(rounds(5, &[edit("a", "b"), status()])).contains("(`edit a.js`, `./shipit status`)"));
}

#[test]
fn a_cycle_of_any_length_is_refused_after_four_rounds() {
    for length in [2, 3, 7, 40, 200] {
        let round: Vec<_> = (0..length).map(|n| bash(&format!("./step {n}"), "done")).collect();
        assert_eq!(refused_at(rounds(5, &round)), Some(4 * length + 1));
    }
    let flips = [bash("./toggle", "on"), bash("./toggle", "off")];
    assert_eq!(refused_at(rounds(5, &flips)), Some(9));
    let runs_of_keys = [vec![bash("./key down", "ok"); 3], vec![bash("./key up", "ok"); 3]].concat();
    assert_eq!(refused_at(rounds(3, &runs_of_keys).into_iter().take(14)), None);
}

#[test]
fn only_a_new_pair_clears_the_counts() {
    let test = || failing("npm test", "1 failed");
    assert_eq!(refused_at((0..20).flat_map(|n| [edit("a", &n.to_string()), test()])), None);
    assert_eq!(refused_at((0..20).map(|n| bash("./batch", &format!("{n} left")))), None);
    assert_eq!(refused_at([vec![test(); 5], vec![edit("a", "b")], vec![test(); 6]].concat()), Some(12));
    let page = |n| [bash("./click next", "ok"), bash("./text", &format!("page {n}"))];
    assert_eq!(refused_at((0..12).chain(0..12).flat_map(page)), None);
    assert_eq!(refused_at([vec![edit("x", "y")], vec![bad_edit(); 6]].concat()), Some(7));
}

#[test]
fn what_does_not_matter_is_no_part_of_a_call() {
    let wordings = [
        ("./check", "same"),
        ("sleep 3; ./check", "same"),
        ("# again\n./check", "same"),
        ("timeout 90 ./check", "same"),
        ("echo 'try 5' && ./check", "try 5\nsame"),
        ("./check # try 6", "same"),
        ("./check; sleep 2", "same"),
        ("sleep 1 && ./check", "same"),
    ];
    let worded = wordings.iter().zip(1..).map(|((command, result), n)| {
        tool("bash", json!({"command": command, "description": "x".repeat(n), "timeoutMs": n * 1000}), result)
    });
    assert_eq!(refused_at(worded), Some(8));
    assert_eq!(refused_at((0..9).map(|n| failing("rspec", &format!("1 failure\nRandomized with seed {n}")))), Some(6));
    assert_eq!(refused_at((0..9).map(|n| bash("rspec", &format!("0 failures\nRandomized with seed {n}")))), Some(8));
    let update = |n| tool("mcp__tracker__update", json!({"id": 1, "description": format!("draft {n}")}), "ok");
    assert_eq!(refused_at((0..12).map(update)), None);
    assert_eq!(refused_at((0..12).map(|n| bash(&format!("cd pkg{n} && make"), "ok"))), None);
}

#[test]
fn a_call_that_cannot_be_identified_or_is_exempt_is_new() {
    assert_eq!(refused_at(vec![tool("edit", Value::Null, "Error: no"); 12]), None);
    assert_eq!(refused_at(vec![tool("ask_user_question", json!({"question": "Ready?"}), "Not yet"); 12]), None);
    assert!(!Fake::new(json!({"exemptCommands": ["shipit"]})).play_all(vec![status(); 12]).contains('R'));
}

#[test]
fn rewriting_the_plan_is_progress_only_when_an_item_is_finished() {
    let look = || bash("tail a.log", "compiling");
    check((0..4).flat_map(|n| [look(), todos(0, &format!("check {n}"))]), "....h.R.");
    assert_eq!(refused_at((0..9).flat_map(|n| [look(), todos(n + 1, "next")])), None);
    assert_eq!(refused_at((0..9).map(|n| todos(1, &format!("wording {n}")))), Some(8));
}

#[test]
fn silence_clears_the_counts_and_a_sleep_is_no_silence() {
    let slow_look = bash("sleep 180; tail a.log", "compiling");
    for call in [with(slow_look.clone(), "takesMs", 180_000), with(slow_look, "gapMs", 183_000)] {
        assert_eq!(Fake::new(json!({"pacedPollMs": 600_000})).play_all(vec![call; 4]), "..hR");
    }
    assert_eq!(refused_at(vec![with(status(), "gapMs", 121_000); 12]), None);
}

#[test]
fn one_authorisation_failure_is_a_repeat_however_it_is_asked_for() {
    let search = |n| tool("mcp__wiki__search", json!({"query": format!("words {n}")}), "Error: 401 Unauthorized");
    check((0..7).map(search), "....hRR");
    let either = |n: usize| with(search(n), "tool", ["mcp__wiki__search", "mcp__wiki__list"][n % 2]);
    assert_eq!(refused_at((0..7).map(either)), Some(6));
    let list = |n| failing(&format!("gh issue list --search w{n}"), "HTTP 401: Bad credentials");
    let log_in = bash("gh auth login --with-token < token", "(no output)");
    check((0..6).map(list).chain([log_in, list(9)]), "....hR..");
    let with_token = |n| tool("mcp__wiki__search", json!({"token": format!("t{n}")}), "Error: 401 Unauthorized");
    assert_eq!(refused_at((0..9).map(with_token)), None);
    assert_eq!(refused_at((0..9).map(|n| bash(&format!("curl -s localhost:3000/admin/{n}"), "Unauthorized"))), None);
}

#[test]
fn an_authorisation_failure_bars_no_other_use_of_the_same_program() {
    for (remote, local) in [
        ("git push origin", "git commit -am wip"),
        ("docker pull", "docker build ."),
        ("npm publish --tag", "npm test"),
        ("python upload.py", "python report.py"),
    ] {
        let denied = |n| failing(&format!("{remote} v{n}"), "error: 403 Forbidden");
        check((0..6).map(denied).chain([bash(local, "ok")]), "....hR.");
    }
}

#[test]
fn a_counter_in_the_name_of_a_file_with_the_same_content_is_noise() {
    let write = |path: String, content: &str| {
        tool("write", json!({"file_path": path, "content": content}), &format!("Created {path}"))
    };
    assert_eq!(refused_at((5..15).map(|n| write(format!("notes_v{n}.md"), "# Notes"))), Some(8));
    let run = |n| failing(&format!("python try{n}.py"), &format!("File \"try{n}.py\", line 1: KeyError"));
    assert_eq!(refused_at((0..5).flat_map(|n| [write(format!("try{n}.py"), "go()"), run(n)])), Some(9));
    let inline = |n| bash(&format!("cat > t{n}.py <<'EOF'\ngo()\nEOF\npython t{n}.py"), "done");
    assert_eq!(refused_at((0..9).map(inline)), Some(8));
    assert_eq!(refused_at((0..12).map(|n| write(format!("ch{n}.md"), &format!("# {n}")))), None);
    assert_eq!(refused_at((0..12).map(|n| write(format!("pkg{n}/index.js"), "export {}"))), None);
    assert_eq!(refused_at((0..12).map(|n| bash(&format!("./sample > s{n}.json"), "(no output)"))), None);
}

#[test]
fn retries_after_a_dropped_connection_and_doubling_pauses_pass() {
    let reset = || failing("curl -fsS https://a.example.test/a", "curl: (56) Connection reset by peer");
    check(vec![reset(); 6], "....hR");
    check(vec![bash("curl -s https://a.example.test/a", "(no output)\n[exit code: 56]"); 6], "....hR");
    assert_eq!(refused_at(rounds(6, &[reset(), sleep(10)])), Some(11));
    let push = |before: &str| failing(&format!("{before}git push"), "remote is busy");
    let pauses = [1, 2, 4, 8, 16, 30, 60, 60];
    assert_eq!(refused_at(pauses.map(|seconds| push(&format!("sleep {seconds}; ")))), None);
    assert_eq!(refused_at(pauses.into_iter().flat_map(|seconds| [sleep(seconds), push("")])), None);
    assert_eq!(refused_at(pauses[..7].iter().flat_map(|seconds| [sleep(*seconds), bash("ls out", "")])), None);
    assert_eq!(refused_at([5, 5, 10, 5, 5, 10].map(|seconds| push(&format!("sleep {seconds}; ")))), Some(6));
    assert_eq!(refused_at([5, 10, 20, 40].map(sleep)), Some(3));
}

#[test]
fn a_server_may_be_checked_with_short_sleeps_for_half_a_minute() {
    let start = |command| tool("bash", json!({"command": command, "run_in_background": true}), "started");
    let checks = |look: &str| vec![bash(&format!("sleep 3; {look}"), "starting"); 14];
    for server in [start("./bin/api"), bash("docker compose up -d", "Started"), bash("nohup ./api &", "")] {
        assert_eq!(refused_at([vec![server.clone()], checks("tail api.log")].concat()), Some(13));
        assert_eq!(refused_at([vec![server], checks("./health")].concat()), Some(13));
    }
    assert_eq!(refused_at([vec![start("cargo build")], checks("tail build.log")].concat()), Some(5));
    let unanswered = failing("curl localhost:3000", "Failed to connect to localhost port 3000");
    assert_eq!(refused_at(rounds(8, &[unanswered.clone(), sleep(3)])), None);
    assert_eq!(refused_at(vec![unanswered; 4]), Some(4));
}

#[test]
fn a_request_may_be_repeated_to_test_a_limit_or_to_time_it() {
    let request = |result| bash("curl -s -o /dev/null -w '%{http_code}' https://a.example.test/", result);
    assert_eq!(refused_at(vec![request("200"); 8]), Some(8));
    assert_eq!(refused_at(vec![request("503"); 8]), Some(4));
    assert_eq!(refused_at(vec![bash("curl -s https://a.example.test/search?q=a", "[]"); 8]), Some(8));
    assert_eq!(refused_at(vec![bash("curl -s localhost/jobs/7", r#"{"state":"copying"}"#); 8]), Some(4));
    let mut stated = request("200");
    stated["args"]["description"] = "Trigger the rate limit".into();
    assert_eq!(refused_at(vec![stated; 20]), None);
    for command in ["curl -w 'took %{time_total}s' localhost", "time ./render"] {
        assert_eq!(refused_at((0..20).map(|n| bash(command, &format!("took 0.{n}s")))), None);
    }
    assert_eq!(refused_at((0..20).map(|n| bash("./render", &format!("took 0.{n}s")))), Some(8));
}

#[test]
fn files_may_be_read_again_before_they_are_edited() {
    let read = |n| tool("read", json!({"file_path": format!("{n}.js")}), "text");
    let in_step = |step: u32| (0..6).map(move |n| with(read(n), "step", step));
    check([101, 102].into_iter().flat_map(in_step), "............");
    assert_eq!(refused_at((0..6).chain(0..6).map(read)), None);
    assert!(refused_at((101..105).flat_map(in_step)).is_some());
}

#[test]
fn a_tool_that_really_waits_is_no_loop() {
    let wait = tool("mcp__queue__wait_for_message", json!({"queue": "a"}), "none");
    assert_eq!(refused_at(vec![with(wait.clone(), "takesMs", 60_000); 12]), None);
    assert_eq!(refused_at(vec![wait; 12]), Some(8));
}

#[test]
fn it_works_inside_programs() {
    let relay =
        |n| program(&format!("const v{n} = await tools.bash(x)"), &[status()], &format!("{n}: awaiting approval"));
    assert_eq!(refused_at((0..9).map(relay)), Some(8));
    let analysis = |n| program(&format!("return stat{n}(await tools.bash(x))"), &[status()], &format!("{n} rows"));
    assert_eq!(refused_at((0..12).map(analysis)), None);
    let search = |n| program(&format!("return /w{n}/.test(await tools.bash(x))"), &[status()], "false");
    assert_eq!(refused_at((0..12).map(search)), None);
    assert_eq!(refused_at(vec![program("return await (await fetch(url)).text()", &[], "queued"); 9]), Some(8));
    assert_eq!(refused_at((0..12).map(|n| program(&format!("const limit{n} = 5"), &[], "(no output)"))), None);
    let retries = |gap_ms| [program("await retry()", &vec![with(bad_edit(), "gapMs", gap_ms); 30], "gave up")];
    assert_eq!(refused_at(retries(0)), Some(1));
    assert_eq!(refused_at(retries(500)), None);
    let on_a_busy_host = vec![with(bad_edit(), "gapMs", 900); 30];
    assert_eq!(refused_at([program("for (;;) await tools.edit(change)", &on_a_busy_host, "gave up")]), Some(1));
    let slowly = |code| refused_at([program(code, &vec![with(bad_edit(), "gapMs", 150); 30], "gave up")]);
    assert_eq!((slowly("await retry()"), slowly("await retry(setTimeout)")), (Some(1), None));
}

#[test]
fn agents_share_no_counts() {
    let host = Fake::new(json!({}));
    for (n, agent) in ["a", "b", ROOT].into_iter().cycle().take(18).enumerate() {
        let call = json!({"id": n.to_string(), "tool": "edit", "arguments": bad_edit()["args"]});
        assert_eq!(host.fire("tools/pre-execute", agent, &call).has("refuse"), n >= 15);
        host.fire("tools/post-execute", agent, &json!({"id": n.to_string(), "text": "no", "isError": true}));
    }
}

#[test]
fn what_has_left_the_context_may_be_read_again_but_a_loop_is_still_cut() {
    for (call, limit) in [(bash("cat big.txt", "text"), 4), (bad_edit(), 6), (status(), 8)] {
        // The fake host numbers its calls from 1.
        let refused_at = |compacted: fn(u32) -> u32| {
            let mut host = Fake::new(json!({}));
            (1..40).find(|n| {
                let is_refused = host.play(&call).has("refuse");
                host.tell(ROOT, json!({"compacted": {"calls": [compacted(*n).to_string()]}}));
                is_refused
            })
        };
        assert_eq!(refused_at(|n| n), Some(16 + limit));
        assert_eq!(refused_at(|n| n - 1), Some(limit), "the last result is still there");
    }
}

#[test]
fn a_slow_poll_is_refused_only_after_an_hour() {
    let poll = |seconds: u64, look: &str| {
        vec![with(bash(&format!("sleep {seconds}; {look}"), "pending"), "takesMs", seconds * 1000); 130]
    };
    assert_eq!(refused_at(poll(14, "gh pr checks 7")), Some(4));
    assert_eq!(refused_at(poll(30, "gh pr checks 7")), Some(115));
    assert_eq!(refused_at(poll(30, "./shipit status")), Some(115));
    assert_eq!(refused_at(rounds(130, &[with(sleep(30), "takesMs", 30_000), with(status(), "gapMs", 0)])), Some(229));
    let at_work = (0..70).map(|n| with(edit("a", &n.to_string()), "gapMs", 60_000));
    let second_wait = poll(30, "gh pr checks 7").into_iter().take(20);
    assert_eq!(refused_at(second_wait.clone().chain(at_work).chain(second_wait)), None);
    let unhurried = [poll(30, "gh pr checks 7")[..9].to_vec(), vec![bash("gh pr checks 7", "pending"); 9]].concat();
    assert_eq!(refused_at(unhurried), Some(12));
    assert!(Fake::new(json!({"pacedPollMs": 60_000})).play_all(poll(30, "gh pr checks 7")).starts_with("..hR"));
}

#[test]
fn a_look_at_a_running_job_is_a_wait_after_a_long_sleep_and_a_loop_after_a_short_one() {
    let letters = |seconds: u64| {
        let mut host = Fake::new(json!({}));
        host.start_job("bash-1")["label"] = "make > build.log".into();
        host.play_all(vec![with(bash(&format!("sleep {seconds}; tail build.log"), "cc"), "takesMs", seconds * 1000); 9])
    };
    assert_eq!(letters(10), ".........");
    assert!(letters(5).starts_with("..hR"));
}

#[test]
fn a_relaunch_is_counted_across_its_own_notices() {
    let refused_round = |launch: fn(u32) -> Value, source: &str, output: fn(u32) -> Option<String>| {
        let mut host = Fake::new(json!({}));
        (1..=20).find(|n| {
            let is_refused = host.play(&launch(*n)).has("refuse");
            let job = format!("bash-{n}");
            let notice = json!({"id": job, "source": source, "text": format!("background job {job} finished")});
            host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
            host.tell(ROOT, json!({"inserted": {"message": notice, "idle": true}}));
            if let Some(text) = output(*n) {
                host.tell(ROOT, json!({"step": {"messages": [notice]}}));
                host.tell(ROOT, json!({"jobRead": {"job": job, "text": text}}));
            }
            host.tell(ROOT, json!({"delivered": {"source": source}}));
            is_refused
        })
    };
    let job = |n| {
        let arguments = json!({"command": "./worker", "run_in_background": true});
        tool("bash", arguments, &format!("started background job bash-{n}"))
    };
    let child = |n| tool("subagent", json!({"prompt": "Find the leak."}), &format!("started subagent child-{n}"));
    assert_eq!(refused_round(job, "tool-jobs", |n| Some(format!("panic at 0xc0000{n}a8010"))), Some(9));
    assert_eq!(refused_round(job, "tool-jobs", |_| None), Some(8));
    assert_eq!(refused_round(child, "subagent-settled", |_| None), Some(8));
    assert_eq!(refused_round(job, "tool-jobs", |n| Some(format!("{} rows left", 99 - n))), None);
    assert_eq!(refused_round(job, "user", |_| None), None);
}

#[test]
fn a_numbered_or_acknowledged_success_has_three_times_the_limit() {
    let numbered = |call: Value, words: &'static str| {
        (1..30).map(move |n| {
            let mut call = call.clone();
            call["args"]["description"] = format!("Run {n}{words}").into();
            call
        })
    };
    assert_eq!(refused_at(numbered(bash("npm test", "12 passed"), "")), Some(24));
    assert_eq!(refused_at(numbered(failing("npm test", "1 failed"), " of 30")), Some(6));
    assert_eq!(refused_at(numbered(bash("cat /proc/flag", "0"), "")), Some(4));
    assert_eq!(refused_at(numbered(bash("cat /proc/flag", "0"), " of 30")), Some(24));
    assert_eq!(refused_at(vec![tool("mcp__web__click", json!({"ref": "e3"}), "Clicked Next"); 30]), Some(24));
    assert_eq!(refused_at(vec![tool("mcp__notes__add", json!({"text": "All is done."}), "ok"); 30]), Some(8));
}

#[test]
fn advice_fits_the_call() {
    let refusal = |call: Value| {
        let mut host = Fake::new(json!({}));
        host.world.session = json!({"kind": "headless"});
        (0..9).map(|_| host.play(&call).text("refuse").to_owned()).find(|text| !text.is_empty()).unwrap()
    };
    let [command, other] = [status(), tool("mcp__ci__state", json!({}), "queued")].map(refusal);
    assert!(command.contains("shell call") && command.contains("long wait"), "{command}");
    assert!(!other.contains("shell call") && other.contains("long wait"), "{other}");
    for call in [bash("gh run watch 7", "queued"), tool("mcp__ci__wait", json!({}), "queued")] {
        assert!(!refusal(call).contains("long wait"));
    }
}

#[test]
fn status_reads_are_probes_and_typing_is_not() {
    let refused_at = |name: &str, args: Value| {
        Fake::new(json!({})).play_all(vec![tool(name, args, "{\"unchanged\": true}"); 5]).find('R')
    };
    for (name, args) in [
        ("get_goal", json!({})),
        ("schedule_list", json!({})),
        ("team_task_list", json!({"status": "pending"})),
        ("team_task_get", json!({"task_id": "task-1"})),
        ("read_mcp_resource", json!({"server": "ci", "uri": "ci://runs/7"})),
        ("terminal_send", json!({"sessionId": "pty-1", "text": ""})),
    ] {
        assert_eq!(refused_at(name, args), refused_at("terminal_list", json!({})), "{name}");
    }
    assert!(refused_at("terminal_list", json!({})).is_some());
    assert_eq!(refused_at("terminal_send", json!({"sessionId": "pty-1", "text": "next"})), None);
}

fn guess(file: &str, n: u32) -> Value {
    let arguments = json!({"file_path": file, "old_string": format!("guess {n}"), "new_string": "y"});
    tool("edit", arguments, &format!("Error: old_string was not found in \"{file}\""))
}

#[test]
fn one_failure_of_one_tool_on_one_target_is_a_loop_however_the_arguments_change() {
    check((0..7).map(|n| guess("a.js", n)), "....hRR");
    let past_the_end = |n: u32| {
        let arguments = json!({"file_path": "a.txt", "offset": n, "limit": 7});
        tool("read", arguments, &format!("Error: offset {n} is out of range for \"a.txt\" (72 lines)"))
    };
    check((73..80).map(past_the_end), "....hRR");
    let from_the_start = tool("read", json!({"file_path": "a.txt", "offset": 1, "limit": 7}), "text");
    check((73..79).map(past_the_end).chain([from_the_start]), "....hR.");
    let commit = |n| bash(&format!("git commit -am v{n} && git push"), "nothing to commit\n[exit code: 1]");
    check((0..7).map(commit), "....hRR");
    assert_eq!(Fake::new(json!({"failureLimit": 3})).play_all((0..3).map(commit)), ".hR");
}

#[test]
fn the_count_of_reworded_failures_is_by_request_and_target_and_any_success_restarts_it() {
    assert_eq!(refused_at((0..20).map(|n| with(guess("a.js", n), "step", n / 4))), None);
    assert_eq!(refused_at((0..24).map(|n| with(guess("a.js", n), "step", n / 4))), Some(21));
    assert_eq!(refused_at((0..20).map(|n| guess(&format!("{n}.js"), 0))), None);
    let look = tool("read", json!({"file_path": "a.js"}), "text");
    let others = [guess("b.js", 0), look];
    for other in others {
        check((0..6).map(|n| guess("a.js", n)).chain([other, guess("a.js", 9)]), "....hR..");
    }
}

#[test]
fn a_call_that_the_host_rejects_has_no_target_and_its_correction_runs() {
    let rejected =
        |n| bash(&format!("./step {n}"), "Error: invalid arguments: missing required property \"description\"");
    let corrected = tool("bash", json!({"command": "./step 9", "description": "Step"}), "ok");
    check((0..6).map(rejected).chain([corrected]), "....hR.");
}

#[test]
fn a_failure_that_answers_a_question_or_follows_a_change_is_work() {
    let work: [fn(u32) -> Value; 7] = [
        |n| bash(&format!("grep -rn 'def name{n}' src"), "(no output)\n[exit code: 1]"),
        |n| bash(&format!("echo hits; grep -c 'def name{n}' a.py"), "hits\n0\n[exit code: 1]"),
        |n| failing(&format!("sed -i 's|x = .*|x = {n}|' a.py && pytest -q"), "1 failed"),
        |n| failing(&format!("python - <<EOF\nfix({n})\nEOF"), "AssertionError"),
        |n| failing(&format!("python train.py --batch-size={}", 512 >> n), "CUDA out of memory"),
        |n| failing(&format!("git -C repo{n} commit -m 'Sync the config'"), "nothing to commit"),
        |n| tool("mcp__tracker__get", json!({"issue": n}), &format!("Error: issue {n} does not exist")),
    ];
    for call in work {
        assert_eq!(refused_at((0..9).map(call)), None, "{}", call(0));
    }
}

#[test]
fn a_count_of_attempts_is_noise_only_while_it_rises_by_one() {
    let state = |field: &'static str, step: u32| {
        (1..20).map(move |n| {
            tool("mcp__ci__state", json!({}), &format!(r#"{{"state": "queued", "{field}": {}}}"#, n * step))
        })
    };
    assert_eq!(["polls", "attempt", "retryCount"].map(|field| refused_at(state(field, 1))), [Some(8); 3]);
    assert_eq!([refused_at(state("polls", 3)), refused_at(state("rows", 1))], [None; 2]);
    check((1..5).map(|n| bash("tail -1 a.log", &format!("still waiting, attempt {n}"))), "..hR");
}

#[test]
fn a_cycle_with_a_silent_command_has_three_times_the_limit() {
    let step_back = bash("git checkout -q HEAD~1", "(no output)");
    for test in [bash("pytest -q", "9 passed"), failing("pytest -q", "1 failed")] {
        assert_eq!(refused_at(rounds(20, &[step_back.clone(), test])), Some(25));
    }
    assert_eq!(refused_at(vec![step_back; 20]), Some(8));
    assert_eq!(refused_at(rounds(20, &[bash("ls out", "(no output)"), status()])), Some(9));
}

#[test]
fn a_message_that_repeats_the_last_one_from_its_sender_clears_no_count() {
    let refused_round = |reply: fn(u32) -> String| {
        let mut host = Fake::new(json!({}));
        let nudge =
            tool("send_message", json!({"agent_id": "a", "message": "Continue."}), "message delivered to agent a");
        (1..=20).find(|n| {
            let is_refused = host.play(&nudge).has("refuse");
            host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
            let notice = json!({"source": "subagent-settled", "sender": "a", "text": reply(*n), "nextTurn": true});
            host.tell(ROOT, json!({"inserted": {"message": notice, "idle": true}}));
            host.tell(ROOT, json!({"delivered": {"source": "subagent-settled"}}));
            is_refused
        })
    };
    assert_eq!(refused_round(|_| "Continuing now.".into()), Some(9));
    assert_eq!(refused_round(|n| format!("Table {n} is done.")), None);
    // The core is given only the start of a long message.
    assert_eq!(refused_round(|_| "x".repeat(2048)), None);
}
