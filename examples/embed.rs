//! A small Rust host that loads the plugin through its stable ABI, has a long wait refused, and
//! holds a turn for a subagent.
//!
//! ```text
//! cargo run --example embed [PATH-OF-THE-LIBRARY]
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::abi::{self, Context, Hook, Host};
use dsh_wait_guard::driver::Driver;
use serde_json::{Value, json};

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

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let module = match std::env::args_os().nth(1) {
        Some(path) => abi::load(Path::new(&path))?,
        None => abi::root_module(),
    };
    let mut plugins = Plugins::default();
    module.apply(&mut plugins, r#"{"perCallMaxMs": 10000}"#)?;
    let facts = Facts(Instant::now());

    let arguments = json!({"job_id": "build-1", "wait": true, "timeout_ms": 115_000});
    let call = json!({"id": "1", "tool": "job_output", "arguments": arguments});
    println!("{}", plugins.0["tools/pre-execute"].call("main", &call.to_string(), &facts));

    let driver = Driver::new(plugins.0.remove(abi::OTHER_EVENTS).ok_or("no hook for events")?, facts);
    driver.send("helper", &json!({"childStarted": {"parent": "main"}}));
    let helper = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        println!("The subagent settles.");
        driver.send("helper", &json!({"childEnded": {}}));
    };
    let turn = async {
        driver.turn_stopping("main", 1, async || Value::Null).await;
        println!("The turn closes.");
    };
    tokio::join!(helper, turn);
    Ok(())
}
