//! The settings that replay suggests.

use serde_json::{Value, json};

use crate::log::Log;
use crate::{Scratch, findings, session_in};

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
fn the_row_shows_only_what_would_change_and_has_the_effect_that_it_promises() {
    let (log, scratch) = (ask_until("21.5 °C").text(), Scratch::new());
    scratch.write("log", &log).write("mine", "alertCommand: notify --token s3cret\nexemptTools: [other]");
    let report = scratch.run(&["replay", "--config", "mine", "--html", "page", "log"]).stdout;
    let page = std::fs::read_to_string(scratch.path().join("page")).unwrap();
    let json = scratch.run(&["replay", "--config", "mine", "--json", "log"]).stdout;
    for output in [&report, &page, &json] {
        assert!(output.contains("exemptTools") && !output.contains("s3cret"), "{output}");
    }

    let row = &report[report.find("- id: wait-guard").expect(&report)..];
    let checked = scratch.write("pasted", row).run(&["check", "pasted"]);
    assert!(checked.code == 0 && checked.stdout.contains(r#"exemptTools: ["other","mcp__lab__measure"]"#), "{row}");
    assert_eq!(findings(&session_in(log, row)), [""; 0]);
    assert!(!scratch.run(&["replay", "--config", "pasted", "log"]).stdout.contains("Suggested"));
}
