//! What a client's strip is given, and the status that goes with it.

use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, program};

fn with_strip(config: Value) -> Fake {
    let host = Fake::basic(config);
    host.tell(ROOT, json!({"host": {"can": ["strip", "keep", "pauseGoal"]}}));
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

fn stop_a_loop(host: &mut Fake, command: &str) {
    assert!((0..10).any(|_| host.play(&bash(command, "")).letter() == 'E'));
    host.stop();
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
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
fn a_host_that_has_no_strip_and_an_unknown_agent_get_none() {
    let host = Fake::basic(json!({}));
    host.tell(ROOT, json!({"seen": {}}));
    assert!(host.tell(ROOT, json!({"glance": {}})).0.is_empty());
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
    host.tell("audit", json!({"stopping": {"turn": 1}}));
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
    for _ in 0..2 {
        deliver(&host, "goal");
        stop_a_loop(&mut host, "tail a.log");
    }
    assert!(headline(&host).starts_with("Goal paused") && headline(&host).contains("/goal resume"));
    deliver(&host, "goal");
    assert_eq!(headline(&host), "");
}

#[test]
fn what_needs_the_person_comes_before_what_is_only_waited_for() {
    let mut host = with_strip(json!({"maxConsecutiveWakes": 0}));
    host.start_job("bash-1");
    host.world.children.insert(ROOT.into(), "idle");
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
        let (note, status) = (host.stop().text("show").to_owned(), status(&host));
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
