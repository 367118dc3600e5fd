use ts_rs::{Config, TS};

use super::*;
use crate::config::card::{Card, CardField};
use crate::entry::setup::Setup;

#[test]
fn the_adapters_types_are_current() {
    let config = Config::new().with_large_int("number");
    macro_rules! declarations {
        ($($name:ty),+) => { [$(format!("export {}", <$name>::decl(&config))),+] };
    }
    let mut text = "// Generated from `src/protocol`: run `UPDATE_DOCS=1 cargo test --lib`.\n\n".to_owned();
    text += &declarations![
        Ability,
        Action,
        Call,
        CallResult,
        Card,
        CardField,
        Child,
        CompileError,
        Compiled,
        Event,
        Feature,
        Job,
        Listed,
        Message,
        ModeChange,
        Notice,
        Past,
        ProgramLimits,
        Seen,
        Session,
        SessionKind,
        Settings,
        Setup,
        StripJob,
        serde_json::Value
    ]
    .join("\n\n");
    text += &format!("\n\nexport interface Facts {{\n  {}\n}}\n", question::signatures(&config).join("\n  "));
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    crate::generated::assert_whole("host/protocol.d.ts", &(lines.join("\n") + "\n"));
}

#[test]
fn one_odd_job_hides_no_other() {
    let host = |_: &str| r#"[{"id": "a", "kind": null}, {"id": "b", "ageMs": "old"}, {"id": "c"}]"#.to_owned();
    let facts = JsonFacts::new(&host);
    let ids: Vec<_> = facts.jobs("root").unwrap().into_iter().map(|job| job.id).collect();
    assert_eq!((ids, facts.unreadable.take()), (vec!["a".to_owned(), "c".to_owned()], vec!["jobs"]));
}
