use std::fs;

use serde_json::Value;

#[path = "../support/cases.rs"]
mod player;

#[test]
fn loops_are_refused_in_time_and_real_work_never() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let files =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "jsonl"));
    let lines: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let mut wrong = Vec::new();
    for line in lines.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let letters = player::play(&case);
        if !player::is_met(&case, &letters) {
            wrong.push(format!("{}: {letters}", case["id"]));
        }
    }
    assert!(lines.lines().count() > 200);
    assert_eq!(wrong, [""; 0]);
}
