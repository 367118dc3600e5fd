//! The ZIP that the web client exports.

use std::io::Write;

use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::log::Log;
use crate::{Scratch, long_waits, session, session_in};

/// Deflated and streamed, as the host writes it: only the central directory has the sizes.
fn export(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new_stream(Vec::new());
    for (name, text) in entries {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Overwrites the unpacked size that the central directory gives for its last entry.
fn declaring(mut archive: Vec<u8>, size: u32) -> Vec<u8> {
    let header = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[header + 24..header + 28].copy_from_slice(&size.to_le_bytes());
    archive
}

fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn an_export_gives_its_session_and_subagents_but_no_attachment() {
    for (format, name) in [(0, "session.jsonl"), (3, "session.v3.jsonl"), (4, "session.v4.jsonl")] {
        let (root, child) = (long_waits(format), Log::with_header(format, json!({"id": "kid", "origin": "subagent"})));
        let (root_text, child_name) = (root.text(), format!("subagents/kid/{name}"));
        let archive = export(&[
            (name, &*root_text),
            ("files/1/session.jsonl", &root_text),
            ("media/a.png", "x"),
            (&child_name, &child.text()),
        ]);
        let mut json = Scratch::new().write("saved", archive).run(&["replay", "--json", "saved"]).json();
        assert_eq!(column(&json["sessions"], "path"), [format!("saved/{name}"), format!("saved/{child_name}")]);
        assert_eq!(column(&json["sessions"], "kind"), ["interactive", "subagent"]);
        json["sessions"][0]["path"] = "log".into();
        assert_eq!((&json["sessions"][0], &json["skipped"]), (&session(&root), &json!([])));
    }
}

#[test]
fn a_fork_in_an_export_is_read_from_its_last_mark() {
    let mut log = Log::with_header(4, json!({"isSeeded": true}));
    log.prompt().bash("make", "").end().event("session/end-seed", json!({"inherited": true})).prompt().end();
    let session = session_in(export(&[("session.v4.jsonl", &log.text())]), "");
    assert_eq!([&session["turns"], &session["toolCalls"]], [1, 0]);
}

#[test]
fn a_folder_gives_its_exports_and_passes_over_other_archives() {
    let (scratch, log) = (Scratch::new(), long_waits(0).text());
    let whole = export(&[("session.jsonl", &log)]);
    scratch.write("d/renamed.ZIP", export(&[("top/session.jsonl", &*log), ("__MACOSX/top/._session.jsonl", "x")]));
    scratch.write("d/photos.zip", export(&[("a.png", "x")])).write("d/broken.zip", "x");
    scratch.write("d/dsh-session-cut.zip", &whole[..whole.len() / 2]);
    let json = scratch.run(&["replay", "--json", "d"]).json();
    assert_eq!(column(&json["sessions"], "path"), ["d/renamed.ZIP/top/session.jsonl"]);
    assert_eq!(column(&json["skipped"], "path"), ["d/dsh-session-cut.zip"]);
    let named = scratch.run(&["replay", "d/photos.zip"]);
    assert!(named.code == 1 && named.stdout.contains("holds no session log"));
}

#[test]
fn no_more_is_unpacked_than_the_limit_whatever_the_archive_says() {
    let log = long_waits(0).text();
    let archive = export(&[("session.jsonl", &log), ("subagents/kid/session.jsonl", &log)]);
    let ran = Scratch::new().write("a.zip", declaring(archive, 1 << 30)).run(&["replay", "a.zip"]);
    assert!(ran.code == 1 && ran.stdout.contains("more than 1 GiB"), "{}", ran.stdout);

    let lying = declaring(export(&[("session.jsonl", &format!("{log}{}{log}", "\n".repeat(1 << 20)))]), 1 << 19);
    let session = session_in(lying, "");
    assert_eq!(session["toolCalls"], 3);
    assert!(session["warnings"][0].as_str().unwrap().starts_with("nothing could be read from line"));
}

#[test]
fn logs_that_are_compressed_within_the_archive_count_toward_the_limit_together() {
    let frame = zstd::bulk::compress(&vec![b'x'; 16 << 20], 1).unwrap();
    let log = [long_waits(0).frames(100).concat(), frame.repeat(40)].concat();
    let archive =
        export(&["a", "b", "c"].map(|name| format!("{name}.jsonl.zstd")).each_ref().map(|name| (&**name, &log)));
    let json = Scratch::new().write("a.zip", archive).run(&["replay", "--json", "--jobs", "1", "a.zip"]).json();
    let is_past_limit = |warnings: &Value| warnings.to_string().contains("more than 1 GiB");
    let places = [&json["sessions"][0]["warnings"], &json["sessions"][1]["warnings"], &json["skipped"]];
    assert_eq!(places.map(is_past_limit), [false, true, true]);
}

#[test]
fn a_session_that_is_given_twice_counts_once_by_its_longer_copy() {
    let mut log = Log::with_header(4, json!({"createdAt": 5}));
    let scratch = Scratch::new();
    scratch.write("a.zip", export(&[("session.v4.jsonl", log.prompt().say().end().text())]));
    scratch.write("s/one/session.v4.jsonl.zstd", log.prompt().say().end().frames(4).concat());
    // Another host may have made a session with the same id.
    scratch.write("s/other/session.v4.jsonl", Log::with_header(4, json!({"createdAt": 6})).prompt().end().text());
    for paths in [["a.zip", "s"], ["s", "a.zip"]] {
        let json = scratch.run(&["replay", "--json", paths[0], paths[1]]).json();
        assert_eq!(column(&json["sessions"], "path"), ["s/one/session.v4.jsonl.zstd", "s/other/session.v4.jsonl"]);
        assert_eq!(json["totals"]["turns"], 3);
    }
}
