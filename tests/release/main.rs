//! What a Rust host written against an earlier release relies on. See `README.md`.

#![allow(clippy::duplicate_mod, reason = "one example is built against both interfaces")]

#[path = "../support/built.rs"]
mod built;

mod actions;
mod conversations;
mod host;
mod old_host;
#[path = "0.1.0/source.rs"]
mod source_0_1_0;
#[path = "0.2.0/source.rs"]
mod source_0_2_0;
mod sweep;

fn assert_example_ran(printed: &[String]) {
    let actions: Vec<serde_json::Value> = serde_json::from_str(&printed[0]).unwrap();
    assert!(actions.iter().any(|action| action["do"] == "refuse"), "{printed:?}");
    assert_eq!(printed[1..], ["The subagent settles.", "The turn closes."]);
}
