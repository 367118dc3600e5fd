//! Keeps the generated parts of the manual in step with the code.

use std::{env, fs, path::Path};

/// Compares the part of a page that `source` generates, or rewrites it under `UPDATE_DOCS=1`.
pub(crate) fn assert_current(page: &str, source: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (open, close) = (format!("<!-- generated from {source} -->\n"), "\n<!-- end -->");
    let (before, rest) = text.split_once(&open).unwrap_or_else(|| panic!("docs/{page} lacks {open}"));
    let (found, after) = rest.split_once(close).expect("the generated part has an end");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, format!("{before}{open}{expected}{close}{after}")).unwrap();
    } else {
        assert_eq!(found, expected, "docs/{page} is stale: run `UPDATE_DOCS=1 cargo test --lib -- --test-threads=1`");
    }
}
