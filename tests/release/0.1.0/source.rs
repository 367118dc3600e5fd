//! Source written against 0.1.0, built against today's crate.

use std::ffi::OsString;
use std::path::Path;

use abi_stable::RRef;
use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::{abi, driver};
use serde_json::Value;

#[path = "embed.rs"]
mod embed;

struct Bare;

impl abi::Host for Bare {
    fn now_ms(&self) -> u64 {
        0
    }

    fn ask(&self, _question: RStr<'_>) -> RString {
        "null".into()
    }
}

impl abi::Listener for Bare {
    fn call(&self, _agent: RStr<'_>, _payload: RStr<'_>, host: abi::Host_TO<'_, RRef<'_, ()>>) -> RString {
        host.ask("{}".into())
    }
}

impl abi::Context for Bare {
    fn on(&mut self, _event: RStr<'_>, _hook: abi::Hook) {}

    fn warn(&mut self, _line: RStr<'_>) {}
}

type Driver = driver::Driver<Bare>;

// The signatures, and what may cross threads.
const _: fn(abi::Hook, Bare) -> Driver = Driver::new;
const _: fn(&Driver, &str, &Value) -> Vec<Value> = Driver::send;
const _: fn(&Driver) = Driver::close;
const _: fn(&abi::Hook, &str, &str, &Bare) -> String = abi::Hook::call;
const _: fn(Vec<OsString>) -> u8 = dsh_wait_guard::run_cli;
const _: fn(Driver, abi::WaitGuardRef) -> Box<dyn Send + Sync> = |driver, module| Box::new((driver, module));
const _: fn(&'static Driver) -> Box<dyn Future<Output = Vec<Value>> + Send> =
    |driver| Box::new(driver.turn_stopping("main", 1, async || Value::Null));

#[test]
fn the_old_example_runs_linked_and_loaded() {
    for module in [abi::root_module(), abi::load(&crate::built::library()).unwrap()] {
        crate::assert_example_ran(&embed::run(module).unwrap());
    }
}

#[test]
fn errors_keep_their_variants() {
    let missing = abi::load(Path::new("no-such-library")).err().unwrap();
    assert!(matches!(missing, abi::Error::Library { path, cause } if path == "no-such-library" && !cause.is_empty()));
    for config in ["{", r#"{"maxConsecutiveWakes": 1.5}"#] {
        assert!(matches!(abi::root_module().apply(&mut Bare, config), Err(abi::Error::Config(_))), "{config}");
    }
}
