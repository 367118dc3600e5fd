//! Keeps generated files in step with the code. `UPDATE_DOCS=1` rewrites them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn assert_file(path: &Path, expected: &str) {
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, expected).unwrap();
    }
    let found = fs::read_to_string(path).unwrap_or_default();
    assert_eq!(found, expected, "{} is stale: run `UPDATE_DOCS=1 cargo test --lib`", path.display());
}

/// Checks a file that is generated as a whole.
pub(crate) fn assert_whole(path: &str, expected: &str) {
    assert_file(&in_project(path), expected);
}

/// Checks the part of a page that `source` generates.
pub(crate) fn assert_page_part(page: &str, source: &str, expected: &str) {
    let path = in_project("docs").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (open, close) = (format!("<!-- generated from {source} -->\n"), "\n<!-- end -->");
    let (before, rest) = text.split_once(&open).unwrap_or_else(|| panic!("docs/{page} lacks {open}"));
    let (_, after) = rest.split_once(close).expect("the generated part has an end");
    assert_file(&path, &format!("{before}{open}{expected}{close}{after}"));
}

/// Checks the `texts.txt` beside `source`. Each text stands there whole, as the model gets it, so
/// that a change of wording is reviewed as a diff.
pub(crate) fn assert_texts(source: &str, texts: &[(&str, String)]) {
    let mut file = String::new();
    for (name, text) in texts {
        let tokens = text.len().div_ceil(20) * 5;
        writeln!(file, "# {name} (about {tokens} tokens)\n{}\n", text.trim_start()).unwrap();
    }
    file.pop();
    assert_file(&in_project(source).with_file_name("texts.txt"), &file);
}
