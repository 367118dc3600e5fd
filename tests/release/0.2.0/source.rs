//! Source written against 0.2.0, built against today's crate. It names every public item that 0.2.0 added.

#![allow(deprecated, reason = "what is deprecated must still compile")]

#[path = "embed.rs"]
mod embed;
#[path = "facts.rs"]
mod facts;
#[path = "messages.rs"]
mod messages;

use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::protocol::{Action, Event, Listed};
use dsh_wait_guard::{abi, driver};

struct Bare;

impl abi::Host for Bare {
    fn now_ms(&self) -> u64 {
        0
    }

    fn ask(&self, _question: RStr<'_>) -> RString {
        "null".into()
    }
}

type Driver = driver::Driver<Bare>;

// The signatures, and what may cross threads.
const _: fn(&abi::Hook, &str, &Event, &Bare) -> Vec<Action> = abi::Hook::send;
const _: fn(&Driver, &str, &Event) -> Vec<Action> = Driver::send_event;
const _: fn(&'static Driver) -> Box<dyn Future<Output = Vec<Action>>> =
    |driver| Box::new(driver.hold_turn("main", 1, async || Some(vec![Listed::default()])));
const _: fn(Event, Action) -> Box<dyn Send + Sync> = |event, action| Box::new((event, action));

#[test]
fn the_old_example_runs_linked_and_loaded() {
    for module in [abi::root_module(), abi::load(&crate::built::library()).unwrap()] {
        let printed = embed::run(module).unwrap();
        assert!(printed[0].contains("build-1"), "{printed:?}");
        assert_eq!(printed[1..], ["The subagent settles.", "The turn closes."]);
    }
}
