//! The expected change in requests and in the person's time.
//!
//! Each case gives the requests of the guarded run that it stands for.

use serde_json::{Value, json};

use crate::log::{Log, TOKENS_PER_REQUEST, wait_arguments};
use crate::{Scratch, findings, session, session_in};

const DONE: &str = "built\n[status: completed, exit code: 0]";

/// Plays a session on both generations, and checks its recorded and its expected requests.
#[track_caller]
fn check(config: &str, play: impl Fn(&mut Log) -> &mut Log, recorded: i64, guarded: i64) -> Value {
    let [_, last] = [0, 4].map(|format| session_in(play(Log::new(format).prompt()).text(), config)).map(|session| {
        let found = [&session["requests"], &session["netRequests"]];
        assert_eq!(found, [recorded, guarded - recorded], "format {}: {:?}", session["format"], findings(&session));
        session
    });
    last
}

fn wait_to_the_end(log: &mut Log, timeout_ms: u64, takes_ms: u64) -> &mut Log {
    log.begin("job_output", &wait_arguments("bash-1", timeout_ms)).pass(takes_ms).result(DONE)
}

fn poll(log: &mut Log, times: usize) -> &mut Log {
    log.repeat(times, |log| log.bash("tail -n 3 build.log", "Compiling"))
}

fn read_and_answer(log: &mut Log) -> &mut Log {
    log.call("job_output", json!({"job_id": "bash-1"}), DONE).say().end()
}

#[test]
fn work_that_trips_nothing_changes_nothing() {
    let session =
        check("", |log| log.begin("bash", &json!({"command": "make"})).pass(9000).result("").say().end(), 2, 2);
    assert_eq!(["freedMs", "foregroundMs", "turnMs"].map(|key| &session[key]), [0, 9000, 11_000]);
    assert_eq!(session["guarded"], false);
}

#[test]
fn a_paused_wait_costs_no_request_and_frees_its_time() {
    fn play(log: &mut Log) -> &mut Log {
        wait_to_the_end(log.background("bash-1"), 115_000, 50_000).say().end()
    }
    let session = check("", play, 3, 3);
    assert_eq!(findings(&session), ["call-2 pause-turn wait-too-long"]);
    assert_eq!(["freedMs", "loopRequests", "waitRequests"].map(|key| &session[key]), [50_000, 0, 1]);
    for (config, freed_ms) in [("longWaits: shorten", 30_000), ("longWaits: hold", 0), ("wakeWithOutput: false", 0)] {
        assert_eq!(check(config, play, 3, 3)["freedMs"], freed_ms, "{config}");
    }
}

#[test]
fn output_that_is_too_long_to_attach_costs_a_read() {
    fn play(log: &mut Log) -> &mut Log {
        log.background("bash-1").begin("job_output", &wait_arguments("bash-1", 115_000)).pass(5000);
        log.result(&format!("{}{DONE}", "Compiling\n".repeat(1000))).say().end()
    }
    check("", play, 3, 4);
}

#[test]
fn a_wait_with_another_call_in_its_request_blocks() {
    fn play(log: &mut Log) -> &mut Log {
        let calls = json!([{"type": "tool-call"}, {"type": "tool-call"}]);
        log.background("bash-1").step().reply(json!({"message": {"content": calls}}));
        log.announce("job_output", &wait_arguments("bash-1", 115_000)).pass(50_000).result(DONE);
        log.announce("bash", &json!({"command": "cat artifact"})).result("binary").say().end()
    }
    let session = check("", play, 3, 3);
    assert_eq!((findings(&session).len(), &session["freedMs"]), (0, &json!(0)));
}

#[test]
fn a_job_whose_notice_and_output_both_come_during_a_wait_is_not_read_again() {
    fn play(log: &mut Log) -> &mut Log {
        log.background("bash-1").begin("job_output", &wait_arguments("bash-1", 115_000)).pass(5000);
        let notice = log.job_notice("bash-1");
        log.insert("next-step", &notice).result(DONE).claim("next-step", &notice).say().end()
    }
    check("", play, 3, 3);
}

#[test]
fn a_long_wait_in_a_program_is_refused_and_costs_a_request() {
    fn play(log: &mut Log) -> &mut Log {
        log.background("bash-1").begin("run_code", &json!({"code": "return wait('bash-1')"}));
        log.nested("job_output", wait_arguments("bash-1", 50_000), 5000, DONE).result(DONE).say().end()
    }
    check("", play, 3, 4);
}

#[test]
fn each_deadline_costs_the_request_that_the_recorded_wait_did_until_the_waits_grow() {
    fn waits(log: &mut Log, times: usize) -> &mut Log {
        log.background("bash-1").repeat(times, |log| log.wait("bash-1", 60_000));
        wait_to_the_end(log, 60_000, 1000).say().end()
    }
    check("", |log| waits(log, 1), 4, 4);
    // A wait may last a quarter of the job's age, so from the fifth on they grow, up to the host's ten minutes.
    check("", |log| waits(log, 100), 103, 23);
}

#[test]
fn a_model_that_ends_its_turn_after_a_wait_is_spared_the_read_and_gets_one_check_in() {
    fn play(log: &mut Log, idle_ms: u64) -> &mut Log {
        log.background("bash-1").wait("bash-1", 30_000).say().end().pass(idle_ms);
        read_and_answer(log.wake(&log.job_notice("bash-1")))
    }
    check("", |log| play(log, 5000), 5, 4);
    check("", |log| play(log, 9_000_000), 5, 5);
    check("checkIn: false", |log| play(log, 400_000), 5, 4);
}

#[test]
fn work_that_follows_a_longer_wait_is_put_off_and_not_saved() {
    fn play(log: &mut Log) -> &mut Log {
        log.background("bash-1").repeat(20, |log| log.wait("bash-1", 30_000));
        log.call("edit", json!({"file_path": "a"}), "ok").pass(900_000).call("edit", json!({"file_path": "b"}), "ok")
    }
    let net = |log: &mut Log| session(log)["netRequests"].take();
    let only_waits = net(Log::new(4).prompt().background("bash-1").repeat(20, |log| log.wait("bash-1", 30_000)));
    assert_eq!(net(play(Log::new(4).prompt())), only_waits);
}

#[test]
fn a_cut_loop_saves_what_follows_its_first_refusal() {
    check("", |log| poll(log, 4).say().end(), 5, 5);
    check("", |log| poll(log, 5).say().end(), 6, 5);
    // Five requests if it stops at once, and seven with the closing answer if it must be stopped.
    let session = check("", |log| poll(log, 47).say().end(), 48, 6);
    assert_eq!(["freedMs", "loopRequests"].map(|key| &session[key]), [42_000, 44]);
    check("", |log| poll(poll(log, 20).say().end().prompt(), 20).say().end(), 42, 12);
}

#[test]
fn a_wait_on_a_service_is_shortened_and_does_not_pause() {
    let session =
        check("serviceCommands: [make]", |log| log.background("bash-1").wait("bash-1", 600_000).say().end(), 3, 3);
    assert_eq!(findings(&session), ["call-2 shorten service", "call-2 hint service"]);
}

#[test]
fn a_goal_that_only_loops_is_paused() {
    fn round(log: &mut Log) -> &mut Log {
        poll(log.wake(&log.message(json!({"kind": "goal"}), "Go on.")), 1).say().end()
    }
    fn from_the_start(log: &mut Log) -> &mut Log {
        poll(log.event("goal/change", json!({"goal": {"phase": "active"}})), 1).say().end().repeat(30, round)
    }
    // Each round looks at something outside, so the goal is paused after an hour of slowed rounds.
    check("", from_the_start, 62, 38);
}

#[test]
fn growing_waits_save_most_of_a_run_of_short_ones() {
    // Waits of 1, 2, 4, 8 and 16 s outlast the job.
    let session = check(
        "noticeWakes: never",
        |log| {
            wait_to_the_end(log.background("bash-1").repeat(14, |log| log.wait("bash-1", 1000)), 1000, 500).say().end()
        },
        17,
        7,
    );
    assert!(findings(&session).iter().any(|finding| finding.contains("lengthen")));

    fn end_between_two_waits(log: &mut Log) -> &mut Log {
        log.background("bash-1").repeat(14, |log| log.wait("bash-1", 1000));
        log.step().pass(1000).event("job/settled", json!({"jobId": "bash-1"})).reply(json!({}));
        log.announce("job_output", &wait_arguments("bash-1", 1000)).result(DONE).say().end()
    }
    check("noticeWakes: never", end_between_two_waits, 17, 7);
}

#[test]
fn a_goals_idle_rounds_are_saved_by_the_hold() {
    let session = check(
        "",
        |log| {
            log.event("goal/change", json!({"goal": {"phase": "active"}})).background("bash-1").say().end();
            log.repeat(20, |log| log.wake(&log.message(json!({"kind": "goal"}), "Go on.")).say().end());
            log.wake(&log.job_notice("bash-1")).event("goal/change", json!({"goal": {"phase": "complete"}}));
            read_and_answer(log)
        },
        24,
        4,
    );
    assert_eq!(session["findings"][0]["action"], "hold");
    assert_eq!(["idleRounds", "loopRequests"].map(|key| &session[key]), [20, 20]);
}

#[test]
fn waits_grow_under_a_goal_too() {
    fn play(log: &mut Log) -> &mut Log {
        log.event("goal/change", json!({"goal": {"phase": "active"}})).background("bash-1");
        wait_to_the_end(log.repeat(37, |log| log.wait("bash-1", 120_000)), 120_000, 1000).say().end()
    }
    check("", play, 40, 17);
}

#[test]
fn an_agent_that_never_waited_reads_the_output_itself_and_gets_one_check_in() {
    fn play(log: &mut Log, idle_ms: u64) -> &mut Log {
        log.background("bash-1").say().end().pass(idle_ms);
        read_and_answer(log.wake(&log.job_notice("bash-1")))
    }
    check("", |log| play(log, 200_000), 4, 4);
    check("", |log| play(log, 9_000_000), 4, 5);
}

#[test]
fn idle_rounds_end_in_a_pause_however_fast_they_were_recorded() {
    fn rounds(log: &mut Log) -> &mut Log {
        log.event("goal/change", json!({"goal": {"phase": "active"}})).say().end();
        log.repeat(50, |log| log.wake(&log.message(json!({"kind": "goal"}), "Go on.")).say().end())
    }
    let session = check("", rounds, 51, 6);
    assert_eq!(
        (findings(&session).last().unwrap().as_str(), &session["idleRounds"]),
        ("- pause idle-rounds", &json!(50))
    );
    // Work that the log shows later is still done.
    check("", |log| rounds(log).prompt().bash("touch a", "").say().end(), 53, 8);
}

#[test]
fn a_paced_poll_is_repeated_by_the_guard() {
    fn look<'a>(log: &'a mut Log, result: &str) -> &'a mut Log {
        log.begin("bash", &json!({"command": "sleep 30; gh pr checks 7"})).pass(30_000).result(result)
    }
    // The second call makes five looks, and the third the other six.
    let session = check("", |log| look(log.repeat(11, |log| look(log, "pending")), "pass").say().end(), 13, 4);
    assert!(findings(&session).contains(&"call-2 repeat paced-poll".to_owned()), "{:?}", findings(&session));
    // A model that gives up still gives its answer.
    check("", |log| log.repeat(4, |log| look(log, "pending")).say().end(), 5, 3);
}

#[test]
fn a_job_that_is_not_started_again_sends_no_more_notices() {
    fn relaunch(log: &mut Log, times: usize) -> &mut Log {
        (0..times).fold(log, |log, n| {
            let job = format!("bash-{n}");
            log.background(&job).say().end();
            log.wake(&log.job_notice(&job)).call("job_output", json!({ "job_id": job }), "boom\n[status: failed]")
        })
    }
    let guarded = |times| {
        let session = session(relaunch(Log::new(4).prompt(), times).say().end());
        session["requests"].as_i64().unwrap() + session["netRequests"].as_i64().unwrap()
    };
    // It is refused by the ninth round, and each round before that takes three requests.
    assert!((15..=27).contains(&guarded(20)), "{}", guarded(20));
    assert_eq!(guarded(20), guarded(40));
}

#[test]
fn a_subagent_is_taken_to_be_at_work_so_only_fixed_nudges_cost() {
    fn play(log: &mut Log, child_ms: u64) -> &mut Log {
        log.call("subagent", json!({"description": "audit"}), "started subagent kid").say().end().pass(child_ms);
        log.wake(&log.settlement("kid")).say().end()
    }
    check("", |log| play(log, 50_000), 3, 3);
    check("", |log| play(log, 500_000), 3, 3);
    check("nudgeBackoff: false", |log| play(log, 500_000), 3, 11);
    check("nudge: false", |log| play(log, 500_000), 3, 3);
}

#[test]
fn a_subagent_that_leaves_a_job_is_reminded_at_once() {
    let mut log = Log::with_header(4, json!({"origin": "subagent", "parentSession": "p"}));
    let session = session(log.prompt().background("bash-1").say().end());
    assert_eq!(findings(&session), ["- hint job-would-die"]);
    assert_eq!([&session["netRequests"], &session["freedMs"]], [1, 0]);
}

#[test]
fn a_wake_costs_a_read_and_an_answer_and_a_parked_notice_saves_its_turn() {
    fn play(log: &mut Log) -> &mut Log {
        log.background("bash-1").background("bash-2").say().end();
        log.wake(&log.job_notice("bash-1")).bash("make check", "ok");
        let notice = log.job_notice("bash-2");
        read_and_answer(log).insert("next-step", &notice)
    }
    check("", play, 6, 8);
    check("maxConsecutiveWakes: 0", play, 6, 3);
}

#[test]
fn a_moved_command_costs_a_wake_and_frees_the_rest_of_its_time() {
    let session = check(
        "",
        |log| {
            let steer = log.message(json!({"kind": "user"}), "Are you there?");
            log.begin("bash", &json!({"command": "make"})).pass(5000).insert("next-step", &steer);
            log.pass(25_000).result("built").claim("next-step", &steer).say().end()
        },
        2,
        3,
    );
    assert_eq!(findings(&session), ["call-1 move person-steered", "call-1 hint person-steered"]);
    assert_eq!([&session["freedMs"], &session["foregroundMs"]], [25_000, 30_000]);
}

#[test]
fn foreground_time_is_that_of_commands_alone() {
    let mut log = Log::new(4);
    log.prompt().begin("bash", &json!({"command": "make"})).pass(100).event("approval/asked", json!({}));
    log.pass(60_000).event("approval/decided", json!({})).pass(2000).result("");
    log.begin("bash", &json!({"command": "make", "run_in_background": true}))
        .pass(70)
        .result("started background job j");
    log.begin("run_code", &json!({"code": "await build()"})).nested("bash", json!({"command": "make"}), 3000, "");
    log.pass(500).result("").begin("web_fetch", &json!({"url": "u"})).pass(800).result("page");
    assert_eq!(session(&log)["foregroundMs"], 5100);
}

#[test]
fn the_forecast_gives_tokens_beside_requests() {
    let forecast = |log: &Log| {
        let report = Scratch::new().write("log", log.text()).run(&["replay", "log"]).stdout;
        report.lines().nth(4).unwrap().to_owned()
    };
    assert_eq!(
        forecast(poll(Log::new(0).prompt(), 47).say().end()),
        "Model requests: the guard would save about 42 (88%)."
    );
    assert_eq!(forecast(Log::new(0).prompt().say().end()), "Model requests: the guard would change nothing.");

    // Each of the six requests also carries the guard's part of the system prompt.
    let session = session(poll(Log::new(0).prompt(), 47).say().end());
    let added = session["netTokens"].as_i64().unwrap() + 42 * TOKENS_PER_REQUEST as i64;
    assert!(added % 6 == 0 && (30..200).contains(&(added / 6)), "{added}");
}
