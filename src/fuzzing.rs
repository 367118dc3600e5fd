//! What the targets in `fuzz/` run. Each function panics when its input shows a fault.

use std::hint::black_box;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::classify::{self, Effect};
use crate::config::{self, Config};
use crate::guard::Guard;
use crate::protocol::Action;
use crate::protocol::JsonFacts;
use crate::replay::{self, Source};

const SHELLS: [&str; 2] = ["bash", "pwsh"];

/// Reads the text as a bash command, a PowerShell command, a program and a program that did not parse.
pub fn classifier(text: &str) {
    let arguments = json!({ "command": text });
    for shell in SHELLS {
        let effect = crate::dialect::effect(shell, &arguments);
        // Parsers are reused, and must remember nothing.
        assert_eq!(format!("{effect:?}"), format!("{:?}", crate::dialect::effect(shell, &arguments)));
        if let Effect::Probe(probe) = effect {
            assert!(probe.label.chars().count() <= 80 && !probe.label.contains('\n'), "{:?}", probe.label);
        }
    }
    black_box((classify::is_service(text), classify::detaches(text), classify::written_files(text)));
    let mut agent = Agent::new(Config::default());
    for _ in 0..3 {
        agent.call("bash", &arguments, json!({ "text": text }));
    }
    classify::program::no_op(text);
    crate::dialect::program_traits(text);

    let failure = json!({ "text": "Error: code run failed (exception): Unexpected token", "isError": true });
    let place = classify::fingerprint(text);
    let error = json!({ "message": "", "line": place % 5, "column": place % 61, "countsCells": place % 2 == 0 });
    for compiled in [Value::Null, json!({ "error": error })] {
        let mut agent = Agent { compiled, ..Agent::new(Config::default()) };
        agent.call("run_code", &json!({ "code": text }), failure.clone());
    }
}

/// Reads the first line as a command, and the rest as what it printed.
pub fn masking(text: &str) {
    let (command, result) = text.split_once('\n').unwrap_or(("", text));
    classify::back_off(result);
    classify::mask_work(command, result).shape();
    check_fingerprint(result, classify::fingerprint);
    check_linear(result);
    for shell in SHELLS {
        if let Effect::Probe(probe) = crate::dialect::effect(shell, &json!({ "command": command })) {
            check_fingerprint(result, |result| probe.mask(result).fingerprint);
        }
    }
}

/// A short input is also repeated into one long line, on which a quadratic step takes seconds.
fn check_linear(motif: &str) {
    if (1..=12).contains(&motif.len()) {
        let line = motif.repeat(120_000 / motif.len());
        let began = Instant::now();
        classify::mask_work("", &line).shape();
        classify::back_off(&line);
        assert!(began.elapsed() < Duration::from_millis(500), "a line of {motif:?} took {:?}", began.elapsed());
    }
}

fn check_fingerprint(result: &str, fingerprint: impl Fn(&str) -> u64) {
    assert_eq!(fingerprint(result), fingerprint(&format!("{result}\n")), "a final newline is no news");
}

/// Reads the text as a config block and as a patch file, and runs a guard with the settings that they give.
pub fn config(text: &str) {
    if let Ok(block) = serde_json::from_str(text) {
        let (config, problems) = config::Layers { block, ..Default::default() }.in_effect();
        assert!(problems.iter().all(|problem| !problem.say(Default::default()).contains('\n')), "{problems:?}");
        meet_every_rule(config);
    }
    if let Ok(file) = config::file::read_file(text.as_bytes()) {
        meet_every_rule(file.config);
    }
}

fn meet_every_rule(config: Config) {
    let mut agent = Agent::new(config);
    let calls = [
        ("job_output", json!({ "job_id": "bash-1", "wait": true })),
        ("bash", json!({ "command": "tail a.log" })),
        ("bash", json!({ "command": "true" })),
        ("run_code", json!({ "code": "return 1" })),
    ];
    for (tool, arguments) in calls {
        for _ in 0..3 {
            agent.call(tool, &arguments, json!({ "text": "same" }));
        }
    }
    let events = [
        json!({ "prompt": {} }),
        json!({ "stopping": { "turn": 1 } }),
        json!({ "timer": {} }),
        json!({ "inserted": { "message": { "source": "subagent-report", "sender": "child" } } }),
        json!({ "turnOpening": { "messages": [{ "source": "tool-jobs" }] } }),
        json!({ "command": { "input": "" } }),
    ];
    agent.send_as("child", &json!({ "childStarted": { "parent": Agent::ID } }));
    for event in events {
        agent.send_as(Agent::ID, &event);
    }
}

/// Replays the bytes as a session log.
pub fn log(bytes: &[u8]) {
    struct Bytes<'a>(&'a [u8]);
    impl Source for Bytes<'_> {
        fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>> {
            Ok(Box::new(self.0))
        }
    }
    // Refusing a log is no fault.
    let _ = replay::replay(&mut Bytes(bytes), &Config::default(), None, Vec::new());
}

/// One agent with one running job, under a guard of its own.
struct Agent {
    guard: Guard,
    now: u64,
    /// What the host's parser says of any program.
    compiled: Value,
}

impl Agent {
    const ID: &str = "root";

    fn new(config: Config) -> Self {
        Self { guard: Guard::new(config), now: 0, compiled: Value::Null }
    }

    fn call(&mut self, tool: &str, arguments: &Value, mut result: Value) {
        let id = self.now.to_string();
        self.send_as(Self::ID, &json!({ "call": { "id": id, "tool": tool, "arguments": arguments } }));
        result["id"] = id.into();
        self.send_as(Self::ID, &json!({ "result": result }));
    }

    fn send_as(&mut self, agent: &str, event: &Value) {
        const JOB: &str = r#"{"id": "bash-1", "status": "running", "ageMs": 1000}"#;
        let answer = |question: &str| match question.split('"').nth(3) {
            Some("compile") => self.compiled.to_string(),
            Some("session") => "{}".to_owned(),
            Some("job") => JOB.to_owned(),
            Some("jobs") => format!("[{JOB}]"),
            Some("child") => r#""running""#.to_owned(),
            _ => "null".to_owned(),
        };
        self.now += 1000;
        let event = serde_json::from_str(&event.to_string()).expect("the event is well formed");
        let actions = self.guard.handle(self.now, agent, event, &JsonFacts::new(&answer)).actions;
        // The guard only warns of a fault.
        assert!(!actions.iter().any(|action| matches!(action, Action::Warn { .. })), "{actions:?}");
    }
}
