//! Plays the cases that `tests/cases/README.md` describes. No command or program in them is run.

use regex::Regex;
use serde_json::{Value, json};

use crate::fake_host::{Fake, ROOT};

const REFUSALS: [char; 3] = ['R', 'E', 'C'];
const DEFAULT_BY: u64 = 6;

/// One letter for each call, as in [`crate::fake_host::Actions::letter`], and `u` for the person's message.
pub fn play(case: &Value) -> String {
    let mut host = Fake::new(json!({}));
    if case["kind"].is_string() {
        host.world.session = json!({"kind": case["kind"]});
    }
    let play_call = |call: &Value| {
        if call["user"] == true {
            host.tell(ROOT, json!({"inserted": {"message": {"source": "user"}}}));
            host.tell(ROOT, json!({"delivered": {"source": "user"}}));
            return 'u';
        }
        host.play(&with_nested_calls(call)).letter()
    };
    case["calls"].as_array().into_iter().flatten().map(play_call).collect()
}

/// The places of the calls that were refused, from 0.
pub fn refusals(letters: &str) -> impl Iterator<Item = usize> {
    letters.match_indices(REFUSALS).map(|(at, _)| at)
}

pub fn is_met(case: &Value, letters: &str) -> bool {
    let first = refusals(letters).next();
    if case["expect"] != "stop" {
        return first.is_none();
    }
    let calls_before = |at: usize| letters[..at].replace('u', "").len() as u64;
    first.is_some_and(|at| calls_before(at) < case["by"].as_u64().unwrap_or(DEFAULT_BY))
}

/// A program that lists no `nested` calls makes those that its source spells out, with its own result.
fn with_nested_calls(call: &Value) -> Value {
    let mut call = call.clone();
    let Some(code) = call["args"]["code"].as_str().filter(|_| call["nested"].is_null()) else { return call };
    let string_or_key = Regex::new(r#"("(?:[^"\\]|\\.)*")|(\w+):"#).unwrap();
    let nested = Regex::new(r"await tools\.(\w+)\(").unwrap();
    let nested = nested.captures_iter(code).filter_map(|found| {
        let json = string_or_key.replace_all(&code[found.get(0)?.end()..], |part: &regex::Captures| {
            part.get(2).map_or_else(|| part[0].to_owned(), |key| format!("\"{}\":", key.as_str()))
        });
        let args: Value = serde_json::Deserializer::from_str(&json).into_iter().next()?.ok()?;
        Some(json!({"tool": &found[1], "args": args, "result": call["result"]}))
    });
    call["nested"] = nested.collect();
    call
}
