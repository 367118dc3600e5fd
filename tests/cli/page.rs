//! `--html`.

use serde_json::json;

use crate::log::Log;
use crate::{Scratch, long_waits};

fn page_of(log: &Log) -> String {
    let scratch = Scratch::new();
    assert_eq!(scratch.write("log", log.text()).run(&["replay", "--html", "page.html", "log"]).code, 0);
    std::fs::read_to_string(scratch.path().join("page.html")).unwrap()
}

#[test]
fn it_draws_each_wait_where_it_ran_and_fetches_nothing() {
    let page = page_of(&long_waits(0));
    // The turn lasts 233 s, and its waits of 115 s begin after 2 s and 118 s.
    for start in ["0.858%", "50.644%"] {
        assert!(page.contains(&format!(r#"<rect class="would" x="{start}" width="49.356%""#)), "{page}");
    }
    for part in ["Waits on jobs <b>3 min 50 s</b>", "Work and answers <b>1</b>", "default-src 'none'"] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    for fetching in ["//", "src=", "href=", "url(", "@import", "<script"] {
        assert!(!page.contains(fetching), "{fetching}");
    }
}

#[test]
fn a_refused_wait_keeps_its_colour_among_calls_that_are_left_out() {
    let mut log = Log::new(0);
    log.prompt().background("bash-1");
    for round in 0..3 {
        log.wait("bash-1", 60_000);
        (0..6).for_each(|n| _ = log.call(["edit", "write"][n % 2], json!({ "n": [round, n] }), "ok"));
    }
    let page = page_of(log.end());
    assert!(page.contains(" more (2 min 0 s)"), "{page}");
    assert_eq!(page.matches(r#"rect class="would""#).count(), 3);
}

#[test]
fn commands_and_output_stay_text() {
    let markup = "</pre></text></svg><img alt=\"\u{202e}\">&amp;";
    let mut log = Log::with_header(0, json!({ "id": markup }));
    log.prompt().call(markup, json!({ "a": markup }), "").wait(markup, 60_000);
    log.repeat(5, |log| log.bash(&format!("grep '{markup}' a.log"), &format!("found {markup}")));
    let page = page_of(log.end());
    assert!(!page.contains("<img") && !page.contains('\u{202e}'));
    assert!(
        page.contains("→ found &lt;/pre&gt;&lt;/text&gt;&lt;/svg&gt;&lt;img alt=&quot; &quot;&gt;&amp;amp;"),
        "{page}"
    );
}

#[test]
fn it_is_written_beside_either_output_and_never_over_an_input() {
    let (scratch, log) = (Scratch::new(), long_waits(0).text());
    scratch.write("a.jsonl", &log).write("b", &log).write("page", "an older page");
    let plain = scratch.run(&["replay", "--json", "b"]).stdout;
    assert_eq!(scratch.run(&["replay", "--json", "--html", "page", "b"]).stdout, plain);
    let read = |name: &str| std::fs::read_to_string(scratch.path().join(name)).unwrap();
    assert!(read("page").starts_with("<!DOCTYPE html>"));
    for name in ["a.jsonl", "b"] {
        assert_eq!((scratch.run(&["replay", "--html", name, "b"]).code, read(name)), (2, log.clone()));
    }
    let failed = scratch.run(&["replay", "--html", "absent/page.html", "b"]);
    assert!(
        failed.code == 1
            && failed.stderr.contains(&format!("cannot write {}", scratch.path().join("absent/page.html").display()))
            && failed.stdout.contains("Replayed")
    );
}
