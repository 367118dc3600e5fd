//! The command as `dsh plugin … exec` runs it: in the profile's folder, with the host's home folder around it.

use serde_json::{Value, json};

use crate::{Ran, Scratch, findings, long_waits};

const HOLDS: &str = "- {id: wait-guard, config: {longWaits: hold}}";
const DATABASE: &str = ".dsh/sessions/.segments/sessions.sqlite";
const WEB: &str = ".dsh/profiles/web/cordis.patch.yml";

/// Without `typed_in`, the shell has left no trace of where the person was.
fn through_dsh(scratch: &Scratch, typed_in: Option<&str>, args: &[&str]) -> Ran {
    let mut command = scratch.command(args);
    command.current_dir(scratch.path().join(".dsh/profiles/web")).env("npm_command", "exec").env_remove("PWD");
    Ran::of(command.envs(typed_in.map(|folder| ("PWD", scratch.path().join(folder)))))
}

fn with_a_session() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".dsh/sessions/p/a/session.jsonl", long_waits(0).text()).write(WEB, "[]");
    scratch
}

/// The end of the name of the settings file, and whether the session's long wait would pause its turn.
fn settings_used(ran: &Ran) -> (Option<String>, bool) {
    let json = ran.json();
    let file = json["settings"].as_str().map(|path| path.replace('\\', "/").split("/.dsh/").last().unwrap().to_owned());
    (file, findings(&json["sessions"][0]).iter().any(|finding| finding.contains("pause-turn")))
}

#[test]
fn paths_are_those_of_the_folder_in_which_the_command_was_typed() {
    let scratch = with_a_session();
    scratch.write("work/my.yml", "probeLimit: 7").write("work/a.jsonl", long_waits(4).text());
    assert!(through_dsh(&scratch, Some("work"), &["check", "my.yml"]).stdout.contains("probeLimit: 7"));
    let ran = through_dsh(&scratch, Some("work"), &["replay", "a.jsonl", "--config", "my.yml", "--html", "page.html"]);
    let page = scratch.path().join("work").join("page.html");
    assert_eq!((ran.code, ran.stderr), (0, format!("wait-guard: wrote {}\n", page.display())));
    assert!(page.exists());
}

#[test]
fn where_that_folder_is_unknown_the_one_in_use_is_named() {
    let ran = through_dsh(&with_a_session(), None, &["check", "my.yml"]);
    assert!(ran.code == 1 && ran.stderr.replace('\\', "/").contains(".dsh/profiles/web/my.yml: "), "{}", ran.stderr);
}

#[test]
fn replay_takes_the_settings_that_the_host_would_and_says_which() {
    let (scratch, replay) = (with_a_session(), ["replay", "--json"]);
    let holding = |file: &str| (Some(file.to_owned()), false);
    assert_eq!(settings_used(&through_dsh(&scratch, None, &replay)), (None, true));
    assert!(scratch.run(&["replay"]).stdout.contains("The settings are the defaults."));

    scratch.write(".dsh/profiles/ci/cordis.patch.yml", HOLDS);
    assert_eq!(settings_used(&through_dsh(&scratch, None, &replay)), (None, true));
    assert_eq!(settings_used(&scratch.run(&replay)), holding("profiles/ci/cordis.patch.yml"));

    scratch.write(WEB, HOLDS).write("none", "");
    assert_eq!(settings_used(&through_dsh(&scratch, None, &replay)), holding("profiles/web/cordis.patch.yml"));
    assert!(through_dsh(&scratch, None, &["replay"]).stdout.contains("The settings are those in "));
    // Outside a profile there is no telling which of the two is meant.
    assert_eq!(settings_used(&scratch.run(&replay)), (None, true));
    assert_eq!(settings_used(&scratch.run(&["replay", "--json", "--config", "none"])), (Some("none".into()), true));

    scratch.write(".dsh/cordis.patch.yml", "- {id: wait-guard, config: {probeLimit: 7}}");
    assert_eq!(settings_used(&through_dsh(&scratch, None, &replay)), (Some("cordis.patch.yml".into()), true));
}

#[test]
fn a_profile_whose_file_is_unusable_is_named_and_the_defaults_are_used() {
    let scratch = with_a_session();
    let ran = through_dsh(scratch.write(WEB, format!("[]\n{HOLDS}")), None, &["replay", "--json"]);
    assert_eq!((ran.code, &ran.json()["settings"]), (0, &Value::Null));
    assert!(ran.stderr.contains("the [] on line 1 must go"), "{}", ran.stderr);
}

#[test]
fn a_host_without_sessions_is_no_failure() {
    let scratch = Scratch::new();
    let ran = through_dsh(scratch.write(WEB, "[]"), None, &["replay", "--since", "7d"]);
    assert!(ran.code == 0 && ran.stdout.starts_with("There are no sessions yet in: "), "{}", ran.stdout);
    assert_eq!(scratch.run(&["replay", "--json"]).json()["skipped"], json!([]));
}

#[test]
fn sessions_in_another_store_are_not_taken_for_none() {
    for (file, text, cause) in [
        (DATABASE, "SQLite format 3", "this is a database"),
        (WEB, "- {id: session-persistence-jsonl, disabled: true}", "changes how the host stores sessions"),
    ] {
        let ran = Scratch::new().write(file, text).run(&["replay"]);
        assert!(ran.code == 1 && ran.stdout.contains(cause) && !ran.stdout.contains("yet"), "{}", ran.stdout);
    }
}

#[test]
fn both_commands_lay_the_cards_values_over_the_block() {
    const CARD: &str = ".dsh/storages/wait_guard_settings.json";
    let (scratch, replay) = (with_a_session(), ["replay", "--json"]);
    let checked = || scratch.run(&["check"]).stdout;
    let from_card = |value: &str| format!("longWaits: \"{value}\"  (default: \"refuse\")  (from the card)");

    scratch.write(".dsh/settings.yaml", "theme: dark\nwait-guard:\n  longWaits: hold\n  probeLimit: 9\n");
    assert_eq!(settings_used(&scratch.run(&replay)), (Some("settings.yaml".into()), false));
    assert!(checked().contains(&from_card("hold")) && !checked().contains("defaults apply"), "{}", checked());
    assert!(!checked().contains("probeLimit"), "the card has no such field");

    scratch.write(CARD, json!({"global": {"web": {"longWaits": null}, "gone": {"longWaits": "hold"}}}).to_string());
    assert_eq!(settings_used(&scratch.run(&replay)), (None, true));
    assert!(checked().contains("the defaults apply"));

    scratch.write(WEB, HOLDS).write(CARD, json!({"global": {"web": {"longWaits": "shorten"}}}).to_string());
    assert_eq!(scratch.run(&replay).json()["settingsFiles"].as_array().unwrap().len(), 2);
    assert!(checked().contains(&from_card("shorten")) && checked().contains("wait_guard_settings.json"));
    assert!(scratch.run(&["check", WEB]).stdout.contains(&from_card("shorten")));
    assert!(scratch.write("draft.yml", HOLDS).run(&["check", "draft.yml"]).stdout.contains("longWaits: \"hold\""));

    scratch.write(CARD, "{\"global\": {");
    let (check, replayed) = (scratch.run(&["check"]), scratch.run(&replay));
    assert!(check.code == 1 && check.stdout.contains("wait_guard_settings.json: not valid"), "{}", check.stdout);
    assert!(replayed.code == 0 && replayed.stderr.contains("wait_guard_settings.json: not valid"));
}

#[test]
fn logs_beside_a_database_are_said_to_be_possibly_stale() {
    let scratch = with_a_session();
    scratch.write(DATABASE, "SQLite format 3");
    for args in [&["replay"][..], &["replay", ".dsh"]] {
        let ran = scratch.run(args);
        let warning = ran.stdout.lines().nth(1).unwrap();
        assert!(ran.code == 0 && warning.contains("database of sessions was not read"), "{}", ran.stdout);
    }
}
