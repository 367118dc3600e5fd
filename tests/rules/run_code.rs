use serde_json::{Value, json};

use crate::fake_host::{Fake, program, tool};

fn refusal(limits: Value, program_timeout: Option<u64>, after_ms: u64, command: Value) -> String {
    let mut host = Fake::new(json!({"programDeadlineMs": 90_000}));
    host.world.program_limits = limits;
    let mut nested = tool("pwsh", command, "");
    nested["gapMs"] = after_ms.into();
    let mut call = program("await tools.pwsh(x)", &[nested], "");
    call["args"]["timeoutMs"] = program_timeout.into();
    host.play(&call).text("refuse").to_owned()
}

#[test]
fn a_command_must_fit_the_time_that_its_program_has_left() {
    let asks = |ms: u64| json!({"command": "make", "timeoutMs": ms});
    let fixed = || json!({"deadlineMs": 600_000});
    let per_call = || json!({"deadlineMs": 120_000, "maxMs": 600_000});
    assert_eq!(refusal(fixed(), None, 50, asks(600_000)), "");
    assert!(refusal(fixed(), None, 400_000, asks(300_000)).contains("200 s left of its 600 s"));
    assert!(!refusal(fixed(), Some(900_000), 0, asks(700_000)).contains("own timeoutMs"));
    assert!(refusal(per_call(), None, 0, asks(300_000)).ends_with("own timeoutMs, up to 600000."));
    assert_eq!(refusal(per_call(), Some(400_000), 0, asks(300_000)), "");
    assert!(refusal(per_call(), Some(900_000), 0, asks(700_000)).ends_with("drop its timeoutMs."));
    assert!(refusal(Value::Null, None, 0, asks(100_000)).contains("of its 90 s deadline"));
    assert_eq!(refusal(fixed(), None, 599_000, json!({"command": "make"})), "");
    assert_eq!(refusal(fixed(), None, 0, json!({"command": "make", "timeoutMs": 9e6, "run_in_background": true})), "");
}

fn hint(code: &str, result: &str) -> String {
    Fake::new(json!({})).play(&program(code, &[], result)).text("hint").to_owned()
}

#[test]
fn every_deadline_text_gets_the_note_and_a_printed_one_does_not() {
    for (text, seconds) in [
        ("wall-clock ceiling reached (6000ms)", 6),
        ("execution deadline reached (300000ms)", 300),
        ("execution timed out during execution (10000ms); retained variables were cleared", 10),
        ("execution timed out before code started\nCaptured output:\n(5000ms)", 120),
    ] {
        let note = hint("f()", &format!("Error: code run failed (timeout): {text}"));
        assert!(note.contains(&format!("hit its {seconds} s deadline")), "{note}");
        assert_eq!(hint("f()", &format!("code run failed (timeout): {text}")), "");
        assert_eq!(hint("f()", &format!("Error: code run failed (exception): code run failed (timeout): {text}")), "");
    }
    assert!(
        hint("f()", "Error: code run failed (timeout): compute budget exhausted (6ms busy)").contains("computing time")
    );
}

#[test]
fn a_host_without_a_parser_still_gets_the_common_causes() {
    let failed = "Error: code run failed (exception): Expression expected";
    assert_eq!(
        hint("let a;\nrun(`a`nb`);", failed),
        "[wait-guard] The program did not parse, so none of it ran. At line 2:\nrun(`a`nb`);\n      ^\n\
         This backtick ends the template literal early (the program has 3 backticks). \
         Write each one that is text, such as a PowerShell escape or Markdown, as \\`."
    );
    assert_eq!(hint("throw 'Expression expected'", failed), "");
    assert_eq!(
        hint("JSON.parse('{')", "Error: code run failed (exception): SyntaxError: x\n    at JSON.parse (<anonymous>)"),
        ""
    );
}
