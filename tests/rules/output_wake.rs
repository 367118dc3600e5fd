use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, job_read};

/// An idle agent with a server.
fn watching(mut config: Value) -> Fake {
    config["wakeOnOutput"] = json!(["^ready", "(?i)error"]);
    let mut host = Fake::new(config);
    host.tell(ROOT, json!({"seen": {}}));
    host.start_job("bash-1")["label"] = "npm run dev".into();
    host.world.children.insert(ROOT.into(), "idle");
    host
}

/// Gives what the text leads to once the moment before a wake has passed.
fn print(host: &mut Fake, after_ms: u64, text: &str) -> Actions {
    host.pass(after_ms);
    let at_once = host.tell(ROOT, json!({"output": {"job": "bash-1", "stream": "stdout", "text": text}}));
    assert!(at_once.0.iter().all(|action| action["do"] == "alarm"), "{at_once:?}");
    at_once.get("alarm").map(|alarm| ring(host, alarm["ms"].as_u64().unwrap())).unwrap_or_default()
}

fn ring(host: &mut Fake, after_ms: u64) -> Actions {
    host.pass(after_ms);
    host.tell(ROOT, json!({"alarm": {}}))
}

fn rest(host: &mut Fake, turn_end: &str) -> Actions {
    host.world.children.insert(ROOT.into(), "idle");
    host.tell(ROOT, json!({"idle": {"turnEnd": turn_end}}));
    ring(host, 0)
}

#[test]
fn a_burst_wakes_once_without_quoting_its_line_and_a_job_three_times() {
    let host = &mut watching(json!({}));
    assert!(print(host, 0, "not ready\nrea").0.is_empty());
    let woken = print(host, 100, "dy, password hunter2\r\nError: one\n");
    assert!(
        woken.text("followUp").contains("Job bash-1 is still running") && !format!("{woken:?}").contains("hunter2")
    );
    assert!((0..50).all(|n| print(host, n.min(1) * 1000, "error: again\n").0.is_empty()));
    let later = [(); 4].map(|()| print(host, 5000, "error: new\n").has("followUp"));
    assert_eq!(later, [true, true, false, false]);
}

#[test]
fn a_job_that_ends_just_after_its_line_is_left_to_its_notice() {
    let host = &mut watching(json!({}));
    host.tell(ROOT, json!({"output": {"job": "bash-1", "text": "error\n"}}));
    host.world.jobs[0]["status"] = "completed".into();
    assert!(!ring(host, 2000).has("followUp"));
}

#[test]
fn a_reload_forgets_neither_stop_nor_the_count_of_wakes() {
    let wakes_after_reload = |before: fn(&mut Fake)| {
        let (old, new) = (&mut watching(json!({})), &mut watching(json!({})));
        before(old);
        let kept = old.tell(ROOT, json!({"unloading": {}}));
        new.tell(ROOT, json!({"kept": {"state": kept.get("keep").unwrap()["state"]}}));
        (0..4).filter(|_| print(new, 60_000, "error\n").has("followUp")).count()
    };
    assert_eq!(wakes_after_reload(|host| _ = print(host, 0, "error\n")), 2);
    assert_eq!(wakes_after_reload(|host| _ = rest(host, "aborted")), 0);
}

#[test]
fn a_check_in_on_the_same_alarm_shares_one_message_with_it() {
    let host = &mut watching(json!({"checkInMs": 2000}));
    (host.world.has_goal, host.world.jobs[0]["label"]) = (true, "make".into());
    assert!(host.stop().has("hold"));
    host.tell(ROOT, json!({"output": {"job": "bash-1", "text": "error\n"}}));
    let woken = ring(host, 2000);
    assert_eq!(woken.0.iter().filter(|action| action["do"] == "release").count(), 1);
    assert!(woken.text("release").contains("Check-in") && woken.text("release").contains("has printed a line"));
}

#[test]
fn a_line_that_comes_during_a_turn_wakes_after_it_unless_it_was_read_or_is_moot() {
    let after = |meanwhile: fn(&mut Fake), turn_end| {
        let host = &mut watching(json!({}));
        host.world.children.insert(ROOT.into(), "running");
        assert!(print(host, 0, "ready\n").0.is_empty());
        meanwhile(host);
        rest(host, turn_end).has("followUp")
    };
    assert!(after(|_| {}, "completed"));
    assert!(!after(|_| {}, "aborted"));
    assert!(!after(|host| _ = host.play(&job_read("ready")), "completed"));
    assert!(!after(|host| host.world.jobs[0]["status"] = "completed".into(), "completed"));
}

#[test]
fn it_counts_toward_the_wake_cap() {
    let host = &mut watching(json!({"maxConsecutiveWakes": 1}));
    assert_eq!([(); 2].map(|()| print(host, 5000, "error\n").has("followUp")), [true, false]);
    assert!(host.insert(json!({"source": "tool-jobs"}), true).text("show").contains("maxConsecutiveWakes"));
}

#[test]
fn it_releases_a_held_turn_and_wakes_no_one_whom_a_notice_would_not() {
    let host = &mut watching(json!({}));
    host.world.session = json!({"quiet": true});
    assert!(print(host, 0, "ready\n").0.is_empty());

    let host = &mut watching(json!({}));
    host.world.session = json!({"kind": "headless"});
    host.start_child("child", ROOT);
    assert!(host.stop().has("hold"));
    assert!(print(host, 0, "error: no such file\n").text("release").contains("whole final answer"));
}

#[test]
fn a_line_without_end_is_bounded() {
    let host = &mut watching(json!({}));
    print(host, 0, "error ");
    assert!((0..20).all(|_| print(host, 0, &"中".repeat(50_000)).0.is_empty()));
    assert!(print(host, 0, "\n").has("followUp"));
}

#[test]
fn the_status_says_where_the_host_cannot_peek() {
    let host = &mut watching(json!({}));
    assert!(host.command("").text("reply").contains("matches wakeOnOutput will wake"));
    host.world.missing.push("outputPeek");
    assert!(host.command("").text("reply").contains("cannot show a job's output"));
    assert!(!Fake::new(json!({})).command("").text("reply").contains("wakeOnOutput"));
}
