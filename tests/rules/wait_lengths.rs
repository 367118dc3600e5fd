//! The waiting that the guard does for the model: waits that grow or shrink, sleeps, and other tools.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, program, tool, wait};

fn with_job(config: Value, kind: &str) -> Fake {
    let mut host = Fake::basic(config);
    host.tell("", json!({"host": {"can": ["alarm", "followUp", "sleep", "abortableWait", "terminalWait"]}}));
    host.world.session = json!({"kind": kind});
    host.start_job("bash-1");
    host
}

fn ms(actions: &Actions, action: &str) -> Option<u64> {
    actions.get(action)?["ms"].as_u64()
}

/// The length of each of these waits, every one of which runs out. 0 for one that is refused.
fn lengths<const N: usize>(host: &mut Fake, timeout_ms: u64) -> [u64; N] {
    [(); N].map(|()| {
        let (id, actions) = host.begin("job_output", &wait(Some(timeout_ms), 0)["args"], None);
        let granted = ms(&actions, "wait").unwrap_or(0);
        host.pass(granted);
        host.end(&id, "(no new output)\n[status: running]");
        granted
    })
}

fn finish(host: &mut Fake, job: usize) -> Actions {
    host.world.jobs[job]["status"] = "completed".into();
    host.insert(json!({"source": "tool-jobs"}), false)
}

#[test]
fn repeated_waits_double_up_to_the_hosts_cap_until_the_agent_works() {
    for mut host in [with_job(json!({}), "headless"), with_job(json!({"longWaits": "hold"}), "interactive")] {
        host.world.session["hostMaxWaitMs"] = 10_000.into();
        assert_eq!(lengths(&mut host, 1000), [1000, 2000, 4000, 8000, 10_000, 10_000]);
        host.play(&bash("./fix.sh", "fixed"));
        assert_eq!(lengths(&mut host, 1000), [1000, 2000]);
        assert_eq!(lengths(&mut host, 9000), [9000], "never less than was asked");
    }
    let budgeted = lengths(&mut with_job(json!({}), "interactive"), 1000);
    assert_eq!(budgeted, [1000, 2000, 4000, 8000, 16_000, 9000, 0, 64_000], "and once refused, it is left to wait");
    let mut host = with_job(json!({}), "headless");
    host.world.jobs[0]["label"] = "npm run dev".into();
    assert_eq!(lengths(&mut host, 1000), [1000; 3], "a service");
}

#[test]
fn a_wait_in_a_program_grows_between_requests_and_within_the_deadline() {
    let mut host = with_job(json!({}), "headless");
    let mut in_program = |waits: usize| {
        let (program, _) = host.begin("run_code", &json!({"code": "await tools.job_output(wait)"}), None);
        let granted = (0..waits).map(|_| {
            let (id, actions) = host.begin("job_output", &wait(Some(30_000), 0)["args"], Some(&program));
            host.pass(30_000);
            host.end(&id, "(no new output)\n[status: running]");
            ms(&actions, "wait").unwrap()
        });
        let granted: Vec<_> = granted.collect();
        host.end(&program, "running");
        granted
    };
    assert_eq!([3, 1, 1, 1].map(&mut in_program).concat(), [30_000, 30_000, 30_000, 60_000, 90_000, 90_000]);
}

#[test]
fn other_news_ends_only_the_time_that_was_added() {
    let mut host = with_job(json!({}), "headless");
    lengths::<3>(&mut host, 1000);
    let (id, _) = host.begin("job_output", &wait(Some(1000), 0)["args"], None);
    host.pass(400);
    assert_eq!(ms(&host.insert(json!({"source": "subagent-settled"}), false), "alarm"), Some(600));
    host.pass(600);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("endWaits"));
    host.end(&id, "(no new output)\n[status: running]");
    assert_eq!(lengths(&mut host, 1000), [1000], "that news is still unread");
}

#[test]
fn hold_refuses_nothing() {
    let mut host = with_job(json!({"longWaits": "hold"}), "interactive");
    host.pass(999_000);
    assert_eq!(lengths(&mut host, 600_000), [600_000; 9]);
    assert_eq!(ms(&host.play(&bash("sleep 115; tail a.log", "x")), "sleep"), Some(115_000));
    host.world.jobs[0]["label"] = "make > b.log".into();
    let sleeps = [(); 2].map(|()| ms(&host.play(&bash("sleep 30; tail b.log", "x")), "sleep"));
    assert_eq!(sleeps, [Some(30_000), Some(600_000)], "a repeated sleep lasts until its job ends");
}

#[test]
fn a_lengthened_sleep_keeps_no_news_waiting() {
    let look = bash("sleep 30; tail b.log", "x");
    let after_one_look = || {
        let mut host = with_job(json!({"longWaits": "hold"}), "interactive");
        host.world.jobs[0]["label"] = "make > b.log".into();
        host.start_job("bash-2");
        host.play(&look);
        host
    };
    let mut host = after_one_look();
    let (id, begun) = host.begin("bash", &look["args"], None);
    assert_eq!(ms(&begun, "sleep"), Some(600_000));
    host.pass(10_000);
    assert_eq!(ms(&finish(&mut host, 1), "alarm"), Some(20_000));
    host.pass(20_000);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("endWaits"));
    host.end(&id, "y");
    assert_eq!(ms(&host.play(&look), "sleep"), Some(30_000), "that news is still unread");
    assert!(!host.command("").text("reply").contains("lengthened"), "it took no longer than was asked");

    let mut host = after_one_look();
    host.insert(json!({"source": "user", "nextTurn": true}), false);
    let sleeps = ["a", "b", "c"].map(|line| ms(&host.play(&bash("sleep 30; tail b.log", line)), "sleep"));
    assert_eq!(sleeps, [Some(0), Some(30_000), Some(600_000)], "a queued message ends one sleep");
}

#[test]
fn shorten_waits_for_what_is_left_and_then_advises() {
    let mut host = with_job(json!({"longWaits": "shorten", "totalBudgetMs": 30_000}), "interactive");
    let first = host.play(&wait(Some(115_000), 20_000));
    assert_eq!(ms(&first, "wait"), Some(20_000));
    assert!(first.text("hint").contains("shortened to 20 s") && first.text("hint").contains("end the turn"));
    assert_eq!(ms(&first, "alarm"), Some(95_000), "a check-in when the wait would have returned");
    assert_eq!(ms(&host.play(&wait(Some(115_000), 10_000)), "wait"), Some(230_000), "the advice was ignored");

    let mut host = with_job(json!({"longWaits": "shorten"}), "interactive");
    host.pass(999_000);
    let read = host.play(&wait(Some(115_000), 0));
    assert_eq!((ms(&read, "wait"), read.letter()), (Some(0), 'h'));
}

#[test]
fn a_long_wait_on_a_command_that_is_known_to_be_short_is_shortened() {
    let after = |earlier: &dyn Fn(&mut Fake), age_ms: u64| {
        let mut host = with_job(json!({}), "interactive");
        host.world.jobs.clear();
        earlier(&mut host);
        host.start_job("bash-1");
        host.pass(age_ms);
        ms(&host.play(&wait(Some(115_000), 0)), "wait")
    };
    let ran = |command: &'static str, takes_ms: u64, result: &'static str| {
        move |host: &mut Fake| {
            let mut call = bash(command, result);
            call["takesMs"] = takes_ms.into();
            host.play(&call);
        }
    };
    let as_job = |status: &'static str| {
        move |host: &mut Fake| {
            let job = host.start_job("bash-0");
            (job["status"], job["ranMs"]) = (status.into(), 8000.into());
        }
    };
    assert_eq!(after(&ran("make", 8000, "built"), 0), Some(20_000));
    assert_eq!(after(&as_job("completed"), 0), Some(20_000));
    assert_eq!(after(&ran("make", 8000, "built"), 30_000), None, "overdue");
    assert_eq!(after(&ran("make", 50_000, "built"), 0), None);
    assert_eq!(after(&ran("make docs", 8000, "built"), 0), None);
    assert_eq!(after(&ran("make", 8000, "[timed out after 8000ms]"), 0), None);
    assert_eq!(after(&as_job("killed"), 0), None);
}

#[test]
fn a_sleep_for_finished_work_is_skipped_once() {
    let mut host = with_job(json!({}), "interactive");
    finish(&mut host, 0);
    let skipped = host.play(&bash("sleep 60; tail build.log", "built"));
    assert_eq!(
        skipped.get("sleep"),
        Some(&json!({"do": "sleep", "ms": 0, "arguments": {"command": "sleep 0; tail build.log"}}))
    );
    assert!(skipped.text("hint").contains("has finished: job bash-1 (make)"));
    assert!(!host.play(&bash("sleep 60; curl -s localhost:3000", "up")).has("sleep"));
}

#[test]
fn so_is_a_programs_own_sleep_though_the_program_then_reads_the_job() {
    let mut host = with_job(json!({}), "interactive");
    finish(&mut host, 0);
    let code = "await new Promise((r) => setTimeout(r, 60000)); return tools.job_output({ job_id: 'bash-1' })";
    let read = tool("job_output", json!({"job_id": "bash-1"}), "built\n[status: completed]");
    let skipped = host.play(&program(code, &[read], "built"));
    assert_eq!(skipped.get("sleep").unwrap()["arguments"]["code"], code.replace("60000", "0"));
    assert!(skipped.text("hint").contains("has finished: job bash-1 (make)"));
}

#[test]
fn the_time_of_an_approval_neither_spends_the_budget_nor_ages_the_job() {
    let mut host = with_job(json!({}), "interactive");
    let (id, _) = host.begin("job_output", &wait(Some(20_000), 0)["args"], None);
    host.tell(ROOT, json!({"approval": {"pending": true}}));
    host.pass(300_000);
    host.tell(ROOT, json!({"approval": {"pending": false}}));
    host.pass(20_000);
    host.end(&id, "(no new output)\n[status: running]");
    assert_eq!(lengths(&mut host, 20_000), [20_000, 0]);
}

#[test]
fn a_sleep_is_left_alone_if_it_is_short_or_cannot_be_for_that_work() {
    let mut read = job_read("built");
    read["result"] = "built\n[status: completed]".into();
    let limited = bash("curl -si https://example.test/a", "HTTP/2 429\nRetry-After: 60");
    for calls in [
        vec![bash("sleep 3", "")],
        vec![bash("sleep 60; ./deploy.sh", "")],
        vec![read, bash("sleep 60", "")],
        vec![bash("./deploy.sh", ""), bash("sleep 60", "")],
        vec![limited, bash("sleep 60", "")],
    ] {
        let mut host = with_job(json!({}), "interactive");
        finish(&mut host, 0);
        assert!(calls.iter().all(|call| !host.play(call).has("sleep")), "{calls:?}");
    }
}

#[test]
fn a_sleep_ends_when_the_last_of_its_work_does() {
    let mut host = with_job(json!({}), "headless");
    host.start_child("audit", ROOT);
    let (id, begun) = host.begin("bash", &json!({"command": "sleep 50"}), None);
    assert_eq!(ms(&begun, "sleep"), Some(50_000));
    assert!(!finish(&mut host, 0).has("endWaits"));
    host.pass(7000);
    assert!(host.insert(json!({"source": "subagent-settled", "sender": "audit"}), false).has("endWaits"));
    let hint = host.end(&id, "(no output)");
    assert!(
        hint.text("hint").contains("after 7 s, as this has finished: job bash-1 (make), subagent audit"),
        "{hint:?}"
    );
}

#[test]
fn the_person_ends_a_wait_on_a_teammate_or_a_terminal() {
    for (name, args, action) in [
        ("wait_agent", json!({}), "abortableWait"),
        ("terminal_send", json!({"sessionId": "pty-1", "text": ""}), "terminalWait"),
    ] {
        let mut host = with_job(json!({}), "interactive");
        let (id, begun) = host.begin(name, &args, None);
        assert_eq!(begun.get(action).unwrap()["atOnce"], false);
        assert!(host.insert(json!({"source": "user", "nextTurn": true}), false).has("endWaits"));
        assert!(host.end(&id, "nothing").text("hint").contains("End the turn to read it"));

        let mut host = with_job(json!({}), "interactive");
        host.insert(json!({"source": "user"}), false);
        assert_eq!(host.begin(name, &args, None).1.get(action).unwrap()["atOnce"], true);
    }
}

#[test]
fn status_reads_are_probes_and_typing_is_not() {
    let refused_at = |name: &str, args: Value| {
        Fake::basic(json!({})).play_all(vec![tool(name, args, "{\"unchanged\": true}"); 5]).find('R')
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

#[test]
fn a_sleep_for_a_job_that_outlasts_it_doubles_where_no_notice_comes() {
    let mut host = with_job(json!({}), "headless");
    host.world.jobs[0]["label"] = "make > b.log".into();
    let sleeps = ["a", "b", "c"].map(|line| ms(&host.play(&bash("sleep 30; tail b.log", line)), "sleep"));
    assert_eq!(sleeps, [Some(30_000), Some(60_000), Some(120_000)]);
}

#[test]
fn a_look_that_only_an_unprompted_check_in_brought_about_lasts_until_the_job_ends_or_the_person_writes() {
    let mut host = with_job(json!({}), "interactive");
    host.tell("", json!({"host": {"can": ["alarm", "followUp", "read"]}}));
    assert_eq!(ms(&host.play(&job_read("")), "wait"), None);
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    host.pass(300_000);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("followUp"));
    assert_eq!(lengths(&mut host, 5000), [600_000]);
    let (_, read) = host.begin("job_output", &job_read("")["args"], None);
    assert_eq!(ms(&read, "wait"), Some(600_000));
    assert!(host.insert(json!({"source": "user"}), false).has("endWaits"));
    host.tell(ROOT, json!({"delivered": {"source": "user"}}));
    assert_eq!(ms(&host.play(&job_read("")), "wait"), None);
}

/// The person writes 2 s into a command, which becomes the job `bash-1`.
fn after_a_move() -> Fake {
    let mut host = with_job(json!({}), "interactive");
    let (call, _) = host.begin("bash", &json!({"command": "make"}), None);
    host.pass(2000);
    host.insert(json!({"source": "user"}), false);
    host.tell(ROOT, json!({"moved": {"job": "bash-1"}}));
    host.end(&call, "[still running after 2000ms; moved to background job bash-1]");
    host.world.inbox.clear();
    host.tell(ROOT, json!({"delivered": {"source": "user"}}));
    host
}

#[test]
fn so_does_a_second_look_at_a_moved_command_once_the_person_has_been_answered() {
    let mut host = after_a_move();
    let looks = [(); 3].map(|()| ms(&host.play(&job_read("")), "wait"));
    assert_eq!(looks, [None, None, Some(600_000)]);
}

#[test]
fn a_look_at_a_moved_command_between_work_lasts_no_longer_than_the_command_could_have_blocked() {
    let mut host = after_a_move();
    let mut look_after_work = |pause_ms| {
        host.play(&tool("edit", json!({"file_path": "a"}), "updated"));
        host.pass(pause_ms);
        ms(&host.play(&job_read("listening")), "wait")
    };
    assert!(look_after_work(10_000).is_some_and(|ms| (40_000..=48_000).contains(&ms)));
    assert_eq!(look_after_work(60_000), None, "it may be a server that no table knows");
}

#[test]
fn a_goal_is_held_for_a_moved_command_only_while_that_could_have_blocked() {
    for (pause_ms, is_held) in [(0, true), (60_000, false)] {
        let mut host = after_a_move();
        host.world.has_goal = true;
        host.play(&tool("edit", json!({"file_path": "a"}), "updated"));
        host.pass(pause_ms);
        assert_eq!(host.stop().has("hold"), is_held);
    }
}

#[test]
fn a_long_wait_beside_a_subagent_is_left_alone() {
    let mut host = with_job(json!({}), "interactive");
    host.start_child("child", ROOT);
    assert_eq!(lengths(&mut host, 115_000), [115_000]);
    host.end_child("child");
    assert_eq!(lengths(&mut host, 115_000), [0]);
}
