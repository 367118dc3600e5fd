//! The settings that replay suggests.

use serde_json::{Value, json};

use crate::log::{Log, wait_arguments};
use crate::{Scratch, findings, session_in};

fn start<'a>(log: &'a mut Log, command: &str, job: &str) -> &'a mut Log {
    log.call("bash", json!({"command": command, "run_in_background": true}), &format!("started background job {job}"))
}

fn suggested(log: &Log) -> Value {
    let json = Scratch::new().write("log", log.text()).run(&["replay", "--json", "log"]).json();
    json["suggestions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["key"].as_str().unwrap(), row["value"].clone()))
        .collect()
}

fn ask_until(last: &str) -> Log {
    let mut log = Log::new(4);
    log.prompt().repeat(12, |log| log.call("mcp__lab__measure", json!({"probe": 1}), "warming up"));
    log.call("mcp__lab__measure", json!({"probe": 1}), last).say().end();
    log
}

#[test]
fn a_tool_is_exempted_only_if_repeating_it_paid() {
    assert_eq!(suggested(&ask_until("21.5 °C")), json!({"exemptTools": ["mcp__lab__measure"]}));
    assert_eq!(suggested(&ask_until("warming up")), json!({}));
}

#[test]
fn a_job_that_never_ended_may_have_hung_so_it_is_not_called_a_service() {
    let mut log = Log::new(4);
    start(log.prompt(), "./run-it", "j").wait("j", 600_000).say().end();
    assert_eq!(suggested(&log)["serviceCommands"], Value::Null);
}

#[test]
fn the_block_keeps_the_config_and_has_the_effect_that_it_promises() {
    let mut log = ask_until("21.5 °C");
    start(log.prompt(), "make", "j").begin("job_output", &wait_arguments("j", 600_000)).pass(30_000);
    log.result("built\n[status: completed]").say().end();
    let scratch = Scratch::new();
    scratch.write("log", log.text()).write("mine", "noopLimit: 9\nexemptTools: [other]");
    let report = scratch.run(&["replay", "--config", "mine", "log"]).stdout;
    let block = &report[report.find("- id: wait-guard").expect(&report)..];
    let checked = scratch.write("pasted", block).run(&["check", "pasted"]);
    for setting in
        ["noopLimit: 9 ", "mode: \"on\"\n", r#"exemptTools: ["other","mcp__lab__measure"]"#, "longWaits: \"hold\""]
    {
        assert!(checked.code == 0 && checked.stdout.contains(setting), "{block}{}", checked.stdout);
    }
    let after = findings(&session_in(log.text(), block));
    assert!(!after.iter().any(|finding| finding.contains("refuse")), "{after:?}");
    assert!(!scratch.run(&["replay", "--config", "pasted", "log"]).stdout.contains("Suggested"));
}
