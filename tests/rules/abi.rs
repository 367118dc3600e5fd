use std::env::consts::DLL_SUFFIX;
use std::path::Path;
use std::process::Command;

use dsh_wait_guard::abi::{self, Error};
use dsh_wait_guard::protocol::Ability;
use serde_json::json;

use crate::fake_host::{Fake, Hooks, ROOT, bash};
use built::{built, library};

#[path = "../support/built.rs"]
mod built;

#[test]
fn the_built_library_loads_from_disk_and_refuses_a_loop() {
    let mut host = Fake::with(abi::load(&library()).unwrap(), json!({}));
    host.tell(ROOT, json!({"host": {"can": Ability::ALL}}));
    let mut events: Vec<_> = host.hooks.by_event.keys().collect();
    events.sort();
    assert_eq!(events, ["agent/turn-stopping", "tools/post-execute", "tools/pre-execute", "wait-guard/event"]);
    assert_eq!(host.play_all(vec![bash("tail a.log", ""); 4]), "..hR");
}

#[test]
fn the_example_runs() {
    let example = built("embed", std::env::consts::EXE_SUFFIX);
    let output = Command::new(example).arg(library()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success()
            && printed.contains("Refused")
            && printed.contains("115000 ms")
            && printed.contains("The turn closes"),
        "{printed}"
    );
}

#[test]
fn another_layout_is_refused_at_load() {
    let error = abi::load(&built("other_layout", DLL_SUFFIX)).err().unwrap().to_string();
    assert!(
        error.ends_with("is not a dsh-wait-guard library that this host can use: its interface has another layout"),
        "{error}"
    );
    assert!(matches!(abi::load(Path::new(file!())), Err(Error::Library { .. })));
}

#[test]
fn config_problems_are_warnings_except_a_bad_cap() {
    assert_eq!(Fake::new(json!({"probeLimt": 3, "pollMs": 1})).hooks.warnings.len(), 2);
    let failure = abi::root_module().apply(&mut Hooks::default(), r#"{"maxConsecutiveWakes": 1.5}"#).unwrap_err();
    assert!(failure.to_string().contains("maxConsecutiveWakes must be a whole number"));
}

#[test]
fn an_unreadable_event_is_reported_once() {
    let host = Fake::new(json!({}));
    let send = || host.hooks.by_event["tools/pre-execute"].call(ROOT, "{\"id\": 7}", &host.world);
    assert!(send().contains(r#"an unreadable \"call\" event"#));
    assert_eq!(send(), "[]");
}
