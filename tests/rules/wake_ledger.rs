use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT};

fn opening(host: &Fake, sources: &[&str]) -> Actions {
    let messages: Vec<_> = sources.iter().map(|source| json!({"id": "m", "source": source})).collect();
    host.tell(ROOT, json!({"turnOpening": {"messages": messages}}))
}

fn notice() -> Value {
    json!({"source": "tool-jobs", "summary": "bash make"})
}

#[test]
fn only_a_notice_that_wakes_no_one_is_woken_for_and_only_once() {
    let mut host = Fake::new(json!({}));
    assert!(!host.insert(notice(), false).has("wake"));
    assert!(!host.insert(json!({"source": "schedule"}), true).has("wake"));
    assert!(host.insert(notice(), true).has("wake"));
    assert!(!host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}})).has("wake"));
    assert!(!host.insert(json!({"source": "tool-jobs", "nextTurn": true}), true).has("wake"));
    host.world.session = json!({"quiet": true});
    assert!(host.insert(notice(), true).0.is_empty());
}

#[test]
fn a_notice_that_just_missed_its_turn_wakes_unless_the_person_stopped_it() {
    let mut host = Fake::new(json!({}));
    host.insert(notice(), false);
    assert!(!host.tell(ROOT, json!({"idle": {"turnEnd": "aborted"}})).has("wake"));
    assert!(host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}})).has("wake"));
}

#[test]
fn only_job_wakes_count_and_only_the_person_refills() {
    let mut host = Fake::new(json!({"maxConsecutiveWakes": 2}));
    let parks = |host: &Fake| opening(host, &["tool-jobs"]).has("park");
    assert_eq!([(); 3].map(|()| parks(&host)), [false, false, true]);
    for other in ["subagent-settled", "goal", "user"] {
        assert!(!opening(&host, &["tool-jobs", other]).has("park"), "{other}");
    }
    assert!(host.insert(notice(), true).text("show").contains("bash make"));
    host.insert(json!({"source": "user", "nextTurn": true}), true);
    host.tell(ROOT, json!({"claimed": {"source": "subagent-settled"}}));
    assert!(parks(&host));
    assert!(host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}})).has("wake"), "the queued message is restarted");
    host.tell(ROOT, json!({"claimed": {"source": "user"}}));
    assert_eq!([(); 3].map(|()| parks(&host)), [false, false, true]);
}

#[test]
fn a_message_that_steers_into_a_turn_being_parked_is_not_stranded() {
    let mut host = Fake::new(json!({"maxConsecutiveWakes": 0}));
    host.insert(json!({"source": "user"}), false);
    assert!(opening(&host, &["tool-jobs"]).has("park"));
    host.insert(notice(), false);
    assert_eq!(host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}})).get("wake").unwrap()["message"], "message-1");
}

#[test]
fn nothing_is_parked_in_a_subagent() {
    let mut host = Fake::new(json!({"maxConsecutiveWakes": 0}));
    host.world.session = json!({"kind": "subagent"});
    assert!(!opening(&host, &["tool-jobs"]).has("park"));
    assert!(host.insert(notice(), true).has("wake"));
}

#[test]
fn a_wake_is_self_excited_when_its_turn_starts_a_job() {
    let mut host = Fake::new(json!({"maxConsecutiveWakes": 1, "onlySelfExcitedWakes": true}));
    host.start_job("bash-1");
    assert!((0..5).all(|_| !opening(&host, &["tool-jobs"]).has("park")));
    host.start_job("bash-2");
    assert!(opening(&host, &["tool-jobs"]).has("park"));
}

#[test]
fn a_notice_that_a_failed_turn_left_wakes_unless_the_run_exits() {
    for (kind, wakes) in [("interactive", true), ("headless", false), ("subagent", false)] {
        let mut host = Fake::new(json!({}));
        host.world.session = json!({"kind": kind});
        host.insert(notice(), false);
        assert_eq!(host.tell(ROOT, json!({"idle": {"turnEnd": "error"}})).has("wake"), wakes, "{kind}");
    }
}

#[test]
fn the_cap_holds_without_the_ledger_and_the_status_names_the_cap_that_comes_first() {
    let mut host = Fake::new(json!({"maxConsecutiveWakes": 2, "wakeLedger": false}));
    for (hosts_cap, expected) in [(1, "0 of the 1 that the host allows"), (3, "0 of 2 allowed")] {
        host.world.session = json!({"hostWakeCap": hosts_cap});
        assert!(host.command("").text("reply").contains(expected), "{expected}");
    }
    let parks = |host: &Fake| opening(host, &["tool-jobs"]).has("park");
    assert_eq!([(); 3].map(|()| parks(&host)), [false, false, true]);
    host.tell(ROOT, json!({"claimed": {"source": "user"}}));
    assert!(!parks(&host));
}

#[test]
fn a_subagent_is_lost_in_a_restart_unless_it_had_settled_or_still_lives() {
    let started = |id: &str| {
        let call = json!({"id": "", "tool": "subagent", "arguments": {"description": format!("audit {id}")}});
        json!({"call": call, "text": format!("started subagent {id}")})
    };
    let from = |id: &str, source: &str| json!({"message": {"source": source, "sender": id}, "text": "News."});
    let mut host = Fake::new(json!({}));
    host.world.children.insert("c".into(), "running");
    host.tell(ROOT, json!({"seen": {}}));
    let past = [started("a"), started("b"), started("c"), from("a", "agent-message"), from("b", "subagent-settled")];
    let resumed = host.tell(ROOT, json!({"resumed": {"past": past}}));
    assert!(resumed.text("show").contains("closed: subagent a (`audit a`). Send"), "{resumed:?}");
}
