use std::{env, fs};

use serde_json::Value;

#[path = "../support/cases.rs"]
mod player;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

/// It also keeps `verdicts.txt` current, to which `tests/adapter/cases.test.js` holds the shipped adapter.
#[test]
fn loops_are_refused_in_time_and_real_work_never() {
    let mut files: Vec<_> = fs::read_dir(CASES).unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|end| end == "jsonl"));
    files.sort();
    let lines: String = files.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let (mut wrong, mut verdicts) = (Vec::new(), Vec::new());
    for line in lines.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (id, letters) = (case["id"].as_str().unwrap(), player::play(&case));
        // A known miss is asserted as it stands, so that its note goes when it is cut.
        if player::is_met(&case, &letters) == case["missed"].is_string() {
            wrong.push(format!("{id}: {letters}"));
        }
        let end = player::refusals(&letters).next().map_or(letters.len(), |at| at + 1);
        verdicts.push(format!("{id} {}", &letters[..end]));
    }
    assert!(verdicts.len() > 200);
    assert_eq!(wrong, [""; 0]);

    let path = format!("{CASES}/verdicts.txt");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, verdicts.join("\n") + "\n").unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    let changed: Vec<_> = verdicts.iter().filter(|verdict| !recorded.lines().any(|line| line == *verdict)).collect();
    let is_current = changed.is_empty() && recorded.lines().count() == verdicts.len();
    assert!(is_current, "Run `UPDATE_DOCS=1 cargo test --test rules cases` if these are meant: {changed:#?}");
}
