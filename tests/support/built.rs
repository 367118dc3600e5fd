//! Finds what cargo built beside the tests.

use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

/// A full `cargo test` has made them all already.
static ARTIFACTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["build", "--lib", "--examples", "--message-format=json"]).output().unwrap();
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
});

pub fn built(name: &str, suffix: &str) -> PathBuf {
    let targets = ARTIFACTS.iter().filter(|message| message["target"]["name"] == name);
    let mut files = targets.filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
    files.find(|file| file.ends_with(suffix)).unwrap().into()
}

pub fn library() -> PathBuf {
    built("dsh_wait_guard", DLL_SUFFIX)
}
