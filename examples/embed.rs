//! A small Rust host that loads the plugin through its stable ABI, is told how to wait for a job,
//! has a loop refused, and holds a turn for a subagent.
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
use dsh_wait_guard::protocol::{self, Action, Call, CallResult, Event, Facts, Job, Session};
use serde_json::json;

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
struct Building(Instant);

impl Facts for Building {
    fn job(&self, _agent: &str, id: &str) -> Option<Job> {
        Some(Job::running(id, 8000))
    }

    fn session(&self, _agent: &str) -> Option<Session> {
        Some(Session::default())
    }
}

impl Host for Building {
    fn now_ms(&self) -> u64 {
        self.0.elapsed().as_millis() as u64
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        protocol::answer(&question, self).into()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let module = match std::env::args_os().nth(1) {
        Some(path) => abi::load(Path::new(&path))?,
        None => abi::root_module(),
    };
    let mut plugins = Plugins::default();
    module.apply(&mut plugins, r#"{"probeLimit": 4}"#)?;
    let driver =
        Driver::new(plugins.0.remove(abi::OTHER_EVENTS).ok_or("no hook for events")?, Building(Instant::now()));

    let call = Call::new("1", "job_output", &json!({"job_id": "build-1", "wait": true, "timeout_ms": 115_000}));
    for action in driver.send_event("main", &Event::Call(call)) {
        if let Action::Wait { job, ms, .. } = action {
            println!("The host waits on {job} for up to {ms} ms, or until it is sent `EndWaits`.");
        }
    }
    driver.send_event("main", &Event::Result(CallResult::new("1", "(no new output)\n[status: running]")));

    for id in ["2", "3", "4", "5"] {
        for action in driver.send_event("main", &Event::Call(Call::new(id, "bash", &json!({"command": "tail a.log"}))))
        {
            match action {
                Action::Watch { .. } => _ = driver.send_event("main", &Event::Result(CallResult::new(id, "the same"))),
                Action::Refuse { text, .. } => println!("{text}"),
                _ => {}
            }
        }
    }

    driver.send_event("helper", &Event::ChildStarted { parent: Some("main".into()) });
    let helper = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        println!("The subagent settles.");
        driver.send_event("helper", &Event::ChildEnded {});
    };
    let turn = async {
        driver.hold_turn("main", 1, async || None).await;
        println!("The turn closes.");
    };
    tokio::join!(helper, turn);
    Ok(())
}
