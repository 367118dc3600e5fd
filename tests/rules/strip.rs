//! What a client's strip is given, and the status that goes with it.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, program};

fn with_strip(config: Value) -> Fake {
    let host = Fake::new(config);
    host.tell(ROOT, json!({"seen": {}}));
    host
}

fn strip(host: &Fake) -> Value {
    let mut actions = host.tell(ROOT, json!({"glance": {}})).0;
    assert_eq!(actions.len(), 1, "a glance does nothing else: {actions:?}");
    actions.remove(0)
}

fn headline(host: &Fake) -> String {
    strip(host)["headlines"][0].as_str().unwrap_or_default().to_owned()
}

fn status(host: &Fake) -> String {
    host.command("").text("reply").to_owned()
}

fn deliver(host: &Fake, source: &str) {
    host.tell(ROOT, json!({"delivered": {"source": source}}));
}

/// Plays a loop until the guard stops the turn, and says whether the person was sent a note about it.
fn stop_a_loop(host: &mut Fake, command: &str) -> bool {
    assert!((0..10).any(|_| host.play(&bash(command, "")).letter() == 'E'));
    end_stopped_turn(host, ROOT).has("show")
}

/// Takes a stopped turn through its closing answer.
pub fn end_stopped_turn(host: &Fake, agent: &str) -> Actions {
    let (request, stopping) = (json!({"request": {}}), json!({"stopping": {"turn": 1}}));
    let events = [request.clone(), stopping.clone(), request, stopping, json!({"idle": {"turnEnd": "completed"}})];
    Actions(events.into_iter().flat_map(|event| host.tell(agent, event).0).collect())
}

#[test]
fn there_is_nothing_to_say_only_in_mode_on() {
    let host = with_strip(json!({}));
    assert_eq!(strip(&host)["headlines"], json!([]));
    assert_eq!(strip(&host)["status"], status(&host));
    for (mode, words) in [("observe", "only observes"), ("off", "is off")] {
        host.command(mode);
        assert!(strip(&host)["mode"] == mode && headline(&host).contains(words), "{}", strip(&host));
    }
}

#[test]
fn an_unknown_agent_gets_no_strip() {
    assert!(with_strip(json!({})).tell("stranger", json!({"glance": {}})).0.is_empty());
}

#[test]
fn a_stopped_turn_is_shown_through_a_reload_until_news_comes() {
    for (locale, expected) in [
        ("en", "Turn stopped: the agent tried `tail a.log` 6 times. Send a message that says what to try instead."),
        ("zh", "本轮已中止：代理尝试了 6 次 `tail a.log`。请发送消息，告诉它改试什么。"),
    ] {
        let mut host = with_strip(json!({"locale": locale}));
        stop_a_loop(&mut host, "tail a.log");
        let reloaded = with_strip(json!({"locale": locale}));
        let kept = host.tell(ROOT, json!({"unloading": {}}));
        reloaded.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
        deliver(&reloaded, "repeat-tool-reminder");
        assert_eq!((&*headline(&reloaded), &strip(&reloaded)["needsPerson"]), (expected, &json!(true)));
        deliver(&reloaded, "tool-jobs");
        assert_eq!(headline(&reloaded), "");
    }
}

#[test]
fn a_backtick_in_a_command_does_not_end_its_code_span() {
    let mut host = with_strip(json!({}));
    stop_a_loop(&mut host, "tail '`a`.log'");
    assert!(headline(&host).contains("tried `` tail '`a`.log' `` 6 times"), "{}", headline(&host));
}

#[test]
fn a_stopped_subagent_is_shown_in_its_parents_strip_until_the_person_writes() {
    let mut host = with_strip(json!({}));
    host.start_child("audit", ROOT);
    for id in 0..5 {
        host.tell("audit", json!({"call": {"id": id.to_string(), "tool": "bash", "arguments": {"command": "true"}}}));
        host.tell("audit", json!({"result": {"id": id.to_string(), "text": ""}}));
    }
    end_stopped_turn(&host, "audit");
    host.end_child("audit");
    deliver(&host, "subagent-settled");
    assert!(headline(&host).starts_with("Subagent \"audit\" was stopped: it tried `true`"), "{}", strip(&host));
    deliver(&host, "user");
    assert_eq!(headline(&host), "");
}

#[test]
fn a_paused_goal_is_shown_until_its_next_round() {
    let mut host = with_strip(json!({}));
    host.world.has_goal = true;
    strip(&host);
    let notes = [(); 2].map(|()| {
        deliver(&host, "goal");
        stop_a_loop(&mut host, "tail a.log")
    });
    assert_eq!(notes, [false, true], "only the pause leaves a note, which keeps its reason through a restart");
    assert!(headline(&host).starts_with("Goal paused") && headline(&host).contains("/goal resume"));
    deliver(&host, "goal");
    assert_eq!(headline(&host), "");
}

#[test]
fn what_needs_the_person_comes_before_what_is_only_waited_for() {
    let mut host = with_strip(json!({"maxConsecutiveWakes": 0}));
    host.start_job("bash-1");
    host.world.children.insert(ROOT.into(), "idle");
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    assert!(headline(&host).starts_with("Waiting for `make`") && strip(&host)["needsPerson"] == false);
    host.insert(json!({"source": "tool-jobs"}), true);
    assert!(headline(&host).contains("your next message") && strip(&host)["needsPerson"] == true);
    assert_eq!(strip(&host)["headlines"].as_array().unwrap().len(), 2);
}

#[test]
fn the_status_and_the_note_count_the_same_refusals() {
    let look = bash("tail a.log", "");
    let in_step = |step: u64| json!({"tool": "bash", "args": look["args"], "result": "", "step": step});
    let one_by_one = vec![look.clone(); 6];
    let three_at_last = [1, 2, 3, 4, 5, 6, 6, 6].map(in_step).to_vec();
    let in_programs = vec![program("await look()", std::slice::from_ref(&look), ""); 6];
    for (calls, refused) in [(one_by_one, 3), (three_at_last, 5), (in_programs, 3)] {
        let mut host = with_strip(json!({}));
        host.play_all(calls);
        let (note, status) = (end_stopped_turn(&host, ROOT).text("show").to_owned(), status(&host));
        assert!(note.contains(&format!("The last {refused} were refused")), "{note}");
        assert!(status.contains(&format!("Totals: {refused} refused")), "{status}");
        assert!(status.contains("1 ended the turn"), "{status}");
    }
}

#[test]
fn the_status_speaks_of_a_jobs_end_only_while_one_runs() {
    let mut host = with_strip(json!({}));
    assert!(!status(&host).contains("background job ends"));
    host.start_job("bash-1");
    assert!(status(&host).contains("background job ends"));
}

#[test]
fn the_status_names_the_settings_that_are_set_and_quotes_no_list_or_text() {
    assert!(status(&with_strip(json!({"probeLimit": 0}))).contains("Every setting has its default."));
    let config = json!({"longWaits": "hold", "alertCommand": ["curl", "secret"], "nudgeText": "secret"});
    let status = status(&with_strip(config));
    for setting in ["longWaits: hold", "alertCommand", "nudgeText"] {
        assert!(status.contains(&format!("• {setting}, from the plugin's config block")), "{status}");
    }
}

fn stop_job(host: &Fake, job: &str) -> Actions {
    host.tell(ROOT, json!({"stopJob": {"job": job}}))
}

#[test]
fn the_closed_strip_offers_stop_for_a_lone_job_and_counts_several() {
    let mut host = with_strip(json!({}));
    host.world.children.insert(ROOT.into(), "idle");
    host.start_job("bash-1")["label"] = "cd web &&\n  npm run dev".into();
    let lone = strip(&host);
    assert_eq!(lone["headlines"], json!(["Running in the background: `npm run dev`"]));
    assert_eq!((&lone["onlyJob"], &lone["jobCount"]), (&json!("bash-1"), &Value::Null));

    host.pass(180_000);
    host.start_job("bash-2");
    host.start_job("bash-3")["status"] = "completed".into();
    let several = strip(&host);
    assert_eq!((&several["onlyJob"], &several["jobCount"]), (&Value::Null, &json!("2 jobs")));
    let first = json!({"id": "bash-1", "state": "Running for 3 min", "command": "cd web &&\n  npm run dev"});
    assert_eq!(several["jobs"][0], first);
}

#[test]
fn stop_kills_only_a_running_job_of_that_session_in_any_mode() {
    for mode in ["on", "observe", "off"] {
        let mut host = with_strip(json!({"mode": mode}));
        host.start_job("bash-1");
        host.start_job("bash-2")["status"] = "completed".into();
        host.start_child("audit", ROOT);
        let of_another = host.tell("audit", json!({"stopJob": {"job": "bash-1"}}));
        for refused in [stop_job(&host, "bash-2"), stop_job(&host, "bash-9"), of_another] {
            assert!(refused.0.len() == 1 && refused.0[0]["ok"] == false, "{refused:?}");
        }
        let stopped = stop_job(&host, "bash-1");
        assert_eq!(stopped.get("kill").unwrap()["job"], "bash-1");
        assert!(stopped.text("inject").contains("The user stopped background job bash-1") && !stopped.has("followUp"));
    }
}

#[test]
fn stopping_a_job_does_not_continue_a_turn_that_is_held_for_a_subagent() {
    let mut host = with_strip(json!({}));
    host.start_job("bash-1");
    host.start_child("audit", ROOT);
    assert!(host.stop().has("hold"));
    assert!(!stop_job(&host, "bash-1").has("release"));
    assert!(!host.insert(json!({"source": "wait-guard"}), false).has("release"));
    host.world.jobs[0]["status"] = "killed".into();
    assert!(!host.tell(ROOT, json!({"jobSettled": {}})).has("release"));
}

#[test]
fn a_note_is_left_out_until_the_person_writes_from_a_client_without_the_strip() {
    let gets_note = |has_strip: bool, writes_after_ms: u64| {
        let mut host = with_strip(json!({}));
        if has_strip {
            strip(&host);
        }
        host.pass(writes_after_ms);
        host.insert(json!({"source": "user"}), true);
        host.world.inbox.clear();
        stop_a_loop(&mut host, "tail a.log")
    };
    assert_eq!([gets_note(true, 1000), gets_note(true, 5000), gets_note(false, 1000)], [false, true, true]);
}

#[test]
fn a_branch_takes_the_mode_that_its_source_had_and_a_subagent_that_of_its_parent_now() {
    let change = |input, time, is_inherited| json!({"input": input, "time": time, "isInherited": is_inherited});
    let source = [change("off", 30, true), change(" Observe", 10, true), change("help", 15, true)];
    for (parent, own, expected) in
        [(None, None, "observe"), (None, Some(change("off", 5, false)), "off"), (Some(ROOT), None, "on")]
    {
        let (host, changes) = (with_strip(json!({})), Vec::from_iter(own.iter().chain(&source)));
        host.tell("new", json!({"seen": {"parent": parent, "createdAt": 20, "modeChanges": changes}}));
        assert_eq!(host.tell("new", json!({"glance": {}})).get("strip").unwrap()["mode"], expected);
    }
}

#[test]
fn a_save_from_the_card_changes_only_the_modes_that_no_one_has_switched() {
    let host = with_strip(json!({}));
    host.tell("switched", json!({"command": {"input": "on"}}));
    host.tell("child", json!({"seen": {"parent": "switched"}}));
    host.tell("", json!({"cardValues": {"saved": {"mode": "off"}, "earlier": {}}}));
    let mode = |id| host.tell(id, json!({"glance": {}})).get("strip").unwrap()["mode"].clone();
    assert_eq!([ROOT, "switched", "child"].map(mode), ["off", "on", "on"]);
}

#[test]
fn switching_check_ins_off_in_the_card_withdraws_the_one_that_is_due() {
    let mut host = with_strip(json!({}));
    host.start_job("bash-1");
    host.stop();
    assert!(host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}})).get("alarm").unwrap()["ms"].is_u64());
    let saved = host.tell("", json!({"cardValues": {"saved": {"checkIn": false}, "earlier": {}}}));
    assert_eq!(saved.get("alarm").unwrap()["ms"], Value::Null);
}

#[test]
fn the_decisions_say_when_their_list_began_and_have_no_empty_brackets() {
    let mut host = with_strip(json!({}));
    host.pass(300_000);
    assert!(status(&host).contains("Decisions: none since this list began, 5 min ago"));
    host.world.has_goal = true;
    for turn in 1..=6 {
        deliver(&host, "goal");
        host.tell(ROOT, json!({"stopping": {"turn": turn}}));
        host.pass(1_200_000);
        host.tell(ROOT, json!({"timer": {}}));
        host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    }
    let status = status(&host);
    assert!(status.contains("paused the goal: ") && !status.contains("()"), "{status}");
    assert!(status.contains("(this list and the totals began 2 h ago)"), "{status}");
}
