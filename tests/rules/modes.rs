use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT, bash, program, wait};

/// Which of the five rules act, as their initials.
fn acting(config: Value) -> (String, Fake) {
    let mut host = Fake::new(config);
    host.start_job("bash-1");
    let acted = [
        ('w', host.play(&wait(Some(115_000), 0)).has("wait")),
        ('p', host.play_all(vec![bash("tail a.log", ""); 7]) != "......."),
        ('r', host.play(&program("f()", &[], "Error: code run failed (timeout): x")).has("hint")),
        ('e', {
            host.start_child("child", ROOT);
            host.stop().has("hold")
        }),
        ('l', host.insert(json!({"source": "tool-jobs"}), true).has("wake")),
    ];
    (acted.iter().filter(|(_, acted)| *acted).map(|(initial, _)| initial).collect(), host)
}

#[test]
fn each_rule_has_its_own_switch() {
    assert_eq!(acting(json!({})).0, "wprel");
    let switches = [
        ("waitBudget", "prel"),
        ("probeBreaker", "wrel"),
        ("runCodeHints", "wpel"),
        ("exitGate", "wprl"),
        ("wakeLedger", "wpre"),
    ];
    for (key, expected) in switches {
        let (acted, host) = acting(json!({key: false}));
        assert_eq!(acted, expected);
        assert_eq!(
            host.command("").text("reply").matches("switched off in config").count(),
            1 + usize::from(key == "exitGate")
        );
    }
}

#[test]
fn observe_lists_what_it_would_have_done_and_off_does_not() {
    let (acted, host) = acting(json!({"mode": "observe"}));
    assert_eq!(acted, "");
    let status = host.command(" ").text("reply").to_owned();
    assert!(
        status.contains("1 paused the turn")
            && status.contains("would have held: subagents were still running (child)"),
        "{status}"
    );
    let (acted, host) = acting(json!({"mode": "off"}));
    assert_eq!(acted, "");
    assert!(host.command("").text("reply").contains("Decisions: none since this list began"));
}

#[test]
fn a_mode_reaches_descendants_old_and_new_and_releases_their_holds() {
    let mut host = Fake::new(json!({}));
    host.start_child("child", ROOT);
    host.start_child("grandchild", "child");
    host.stop();
    host.tell("child", json!({"stopping": {"turn": 1}}));
    assert_eq!(host.command(" OFF ").0.iter().filter(|action| action["do"] == "release").count(), 2);
    host.start_child("later", "child");
    let mode =
        |agent| host.tell(agent, json!({"command": {"input": ""}})).text("reply").lines().next().unwrap().to_owned();
    assert_eq!([mode("grandchild"), mode("later"), mode("stranger")], ["Mode: off.", "Mode: off.", "Mode: on."]);
    assert_eq!(host.command("of").get("reply").unwrap()["ok"], false);
}

#[test]
fn the_status_names_what_the_host_lacks() {
    let mut host = Fake::new(json!({}));
    host.world.missing = vec!["jobs", "programs", "subagents"];
    assert_eq!(host.command("").text("reply").matches("this host has no").count(), 4);
}

#[test]
fn observed_totals_stop_where_the_turn_would_have_ended() {
    let totals = |mode, calls| {
        let mut host = Fake::new(json!({"mode": mode}));
        host.play_all(vec![bash("tail a.log", ""); calls]);
        host.stop();
        host.command("status").text("reply").lines().find(|line| line.starts_with("Totals")).unwrap().to_owned()
    };
    assert_eq!(totals("on", 6), "Totals: 3 refused, 1 hinted, 1 ended the turn");
    assert_eq!(
        totals("observe", 47),
        "Totals, observed only: 3 refused, 1 hinted, 1 ended the turn. Calls after the turn would have ended: 41"
    );
}

#[test]
fn observed_totals_count_again_in_the_next_turn() {
    let mut host = Fake::new(json!({"mode": "observe"}));
    for _ in 0..2 {
        host.tell(ROOT, json!({"delivered": {"source": "user"}}));
        host.play_all(vec![bash("tail a.log", ""); 10]);
        host.stop();
    }
    assert!(host.command("").text("reply").contains("2 ended the turn. Calls after the turn would have ended: 8"));
}

#[test]
fn the_status_has_what_subagents_wait_for_and_keeps_their_decisions() {
    let mut host = Fake::new(json!({}));
    host.tell(ROOT, json!({"seen": {}}));
    host.start_child("child", ROOT);
    host.start_child("grandchild", "child");
    host.tell("child", json!({"stopping": {"turn": 1}}));
    for id in ["1", "2", "3"] {
        host.tell("grandchild", json!({"call": {"id": id, "tool": "bash", "arguments": {"command": "true"}}}));
        host.tell("grandchild", json!({"result": {"id": id}}));
    }
    assert!(host.command("").text("reply").contains("Subagent \"child\": Waiting for subagent"));
    host.tell("grandchild", json!({"gone": {}}));
    let status = host.command("").text("reply").to_owned();
    assert!(status.contains("Totals in subagents: 1 refused, 1 hinted, 1 held"), "{status}");
    assert!(status.contains("Subagent \"grandchild\": 0 s ago, refused bash"), "{status}");
}

#[test]
fn the_status_gives_the_version_and_config_problems_in_either_language() {
    for (locale, problem, version) in [("en", "unknown config key", "Version: "), ("zh", "未知的配置项", "版本：")]
    {
        let host = Fake::new(json!({"locale": locale, "probeLimt": 2}));
        let status = host.command("Status").text("reply").to_owned();
        assert!(status.lines().nth(1).unwrap().contains(problem), "{status}");
        assert!(status.ends_with(&format!("{version}{}", env!("WAIT_GUARD_VERSION"))), "{status}");
        let help = host.command("help").text("reply").to_owned();
        assert!(
            ["status", "on", "observe", "off", "help"].iter().all(|word| help.contains(&format!("/wait-guard {word}")))
        );
    }
}
