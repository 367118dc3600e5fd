use serde_json::{Value, json};

use crate::fake_host::Fake;

#[test]
fn loops_are_refused_by_their_sixth_call_and_real_work_never() {
    let files = [
        include_str!("../cases/reported-loops.jsonl"),
        include_str!("../cases/variations.jsonl"),
        include_str!("../cases/watching.jsonl"),
    ];
    let mut wrong = Vec::new();
    for line in files.iter().flat_map(|file| file.lines()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let letters = Fake::new(json!({})).play_all(case["calls"].as_array().unwrap().clone());
        let first_refusal = letters.find(['R', 'E', 'C']);
        if if case["expect"] == "stop" { first_refusal.is_none_or(|at| at >= 6) } else { first_refusal.is_some() } {
            wrong.push(format!("{}: {letters}", case["id"]));
        }
    }
    assert_eq!(wrong, [""; 0]);
}
