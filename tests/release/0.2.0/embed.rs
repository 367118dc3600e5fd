//! The example of 0.2.0, giving its lines instead of printing them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::time::{Duration, Instant};

use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::abi::{self, Context, Hook, Host};
use dsh_wait_guard::driver::Driver;
use dsh_wait_guard::protocol::{self, Action, Call, Event, Facts, Job, Session};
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

#[tokio::main(flavor = "current_thread", start_paused = true)]
pub async fn run(module: abi::WaitGuardRef) -> Result<Vec<String>, Box<dyn Error>> {
    let printed = RefCell::new(Vec::new());
    let print = |line: &str| printed.borrow_mut().push(line.to_owned());
    let mut plugins = Plugins::default();
    module.apply(&mut plugins, r#"{"perCallMaxMs": 10000}"#)?;
    let driver =
        Driver::new(plugins.0.remove(abi::OTHER_EVENTS).ok_or("no hook for events")?, Building(Instant::now()));

    let call = Call::new("1", "job_output", &json!({"job_id": "build-1", "wait": true, "timeout_ms": 115_000}));
    for action in driver.send_event("main", &Event::Call(call)) {
        if let Action::Refuse { text, .. } = action {
            print(&text);
        }
    }

    driver.send_event("helper", &Event::ChildStarted { parent: Some("main".into()) });
    let helper = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        print("The subagent settles.");
        driver.send_event("helper", &Event::ChildEnded {});
    };
    let turn = async {
        driver.hold_turn("main", 1, async || None).await;
        print("The turn closes.");
    };
    tokio::join!(helper, turn);
    Ok(printed.into_inner())
}
