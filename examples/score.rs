//! Scores files of cases against the default settings, and prints the misses.
//!
//! `cargo run --example score -- FILE...`, where `-` is the standard input. `tests/cases/README.md`
//! gives the form. It exits with 1 on a miss that is not marked as known, and with 2 on a file that it
//! cannot read.

#[path = "../tests/support/cases.rs"]
mod cases;
// The tests use the rest of it.
#[allow(dead_code)]
#[path = "../tests/support/fake_host.rs"]
mod fake_host;

use std::process::ExitCode;
use std::{env, fs, io};

use serde_json::Value;

fn read(path: &str) -> Result<Vec<Value>, String> {
    let text = if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
    let text = text.map_err(|error| format!("{path}: {error}"))?;
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read_line = |(line, number): (&str, u32)| match serde_json::from_str::<Value>(line) {
        Ok(row) if row["label"].is_string() || are_calls(&row["calls"]) => Ok(row),
        Ok(_) => Err(format!("{path}:{number}: expected `calls`, each with a `tool` and a `result`, or a `label`")),
        Err(error) => Err(format!("{path}:{number}: {error}")),
    };
    lines.map(read_line).collect()
}

fn are_calls(calls: &Value) -> bool {
    let is_call = |call: &Value| {
        call["tool"].is_string()
            && call["result"].is_string()
            && (call["nested"].is_null() || are_calls(&call["nested"]))
    };
    calls.as_array().is_some_and(|calls| calls.iter().all(|call| call["user"] == true || is_call(call)))
}

/// Whether a stretch that is labelled a loop, or unclear, holds this call of the session.
fn may_be_refused(stretches: &[Value], session: &Value, at: u64) -> bool {
    stretches.iter().any(|stretch| {
        let (from, to) = (stretch["from"].as_u64(), stretch["to"].as_u64());
        stretch["id"] == session["id"] && stretch["label"] != "work" && (from..=to).contains(&Some(at))
    })
}

fn main() -> ExitCode {
    let files: Result<Vec<_>, _> = env::args().skip(1).map(|path| read(&path)).collect();
    let rows = match files.map(|files| files.concat()) {
        Ok(rows) if !rows.is_empty() => rows,
        outcome => {
            eprintln!("{}", outcome.err().unwrap_or("No cases. Usage: cargo run --example score -- FILE...".into()));
            return ExitCode::from(2);
        }
    };
    let (stretches, cases): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row["calls"].is_null());
    let [mut loops, mut cut, mut known, mut work, mut refused, mut calls] = [0; 6];
    for case in &cases {
        let letters = cases::play(case);
        calls += letters.replace('u', "").len();
        let is_met = if case["expect"] == "stop" {
            loops += 1;
            cases::is_met(case, &letters)
        } else {
            work += 1;
            cases::refusals(&letters).all(|at| may_be_refused(&stretches, case, at as u64))
        };
        match (case["expect"] == "stop", is_met) {
            (true, true) => cut += 1,
            (true, false) => {
                known += usize::from(case["missed"].is_string());
                println!("not cut in time  {}  {letters}", case["id"]);
            }
            (false, false) => {
                refused += 1;
                println!("work refused     {}  {letters}", case["id"]);
            }
            (false, true) => {}
        }
    }
    println!("{cut} of {loops} loops cut in time, {refused} of {work} pieces of work refused, {calls} calls");
    ExitCode::from(u8::from(cut + known < loops || refused > 0))
}
