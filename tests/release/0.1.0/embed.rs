//! The example of 0.1.0, giving its lines instead of printing them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::time::{Duration, Instant};

use abi_stable::std_types::{RStr, RString};
use serde_json::{Value, json};

use super::abi::{self, Context, Hook, Host};
use super::driver::Driver;

#[derive(Default)]
struct Plugins(HashMap<String, Hook>);

impl Context for Plugins {
    fn on(&mut self, event: RStr<'_>, hook: Hook) {
        self.0.insert(event.into(), hook);
    }

    fn warn(&mut self, line: RStr<'_>) {
        eprintln!("{line}");
    }
}

/// An interactive session with one running job.
struct Facts(Instant);

impl Host for Facts {
    fn now_ms(&self) -> u64 {
        self.0.elapsed().as_millis() as u64
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        let question: Value = serde_json::from_str(&question).unwrap_or_default();
        let answer = match question["ask"].as_str() {
            Some("job") => json!({"id": question["id"], "status": "running", "ageMs": 8000}),
            Some("session") => json!({"kind": "interactive"}),
            _ => Value::Null,
        };
        answer.to_string().into()
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub async fn run(module: abi::WaitGuardRef) -> Result<Vec<String>, Box<dyn Error>> {
    let printed = RefCell::new(Vec::new());
    let print = |line: &str| printed.borrow_mut().push(line.to_owned());
    let mut plugins = Plugins::default();
    module.apply(&mut plugins, r#"{"perCallMaxMs": 10000}"#)?;
    let facts = Facts(Instant::now());

    let arguments = json!({"job_id": "build-1", "wait": true, "timeout_ms": 115_000});
    let call = json!({"id": "1", "tool": "job_output", "arguments": arguments});
    print(&plugins.0["tools/pre-execute"].call("main", &call.to_string(), &facts));

    let driver = Driver::new(plugins.0.remove(abi::OTHER_EVENTS).ok_or("no hook for events")?, facts);
    driver.send("helper", &json!({"childStarted": {"parent": "main"}}));
    let helper = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        print("The subagent settles.");
        driver.send("helper", &json!({"childEnded": {}}));
    };
    let turn = async {
        driver.turn_stopping("main", 1, async || Value::Null).await;
        print("The turn closes.");
    };
    tokio::join!(helper, turn);
    Ok(printed.into_inner())
}
