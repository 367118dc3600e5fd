//! `check`, and the same files given to `--config`.

use crate::{Ran, Scratch, findings, long_waits, session_in};

const KEPT: &str = "\
# My profile. The !!js rows need the host.
- id: tools
  config:
    mode: !!js process.env.DSH_TOOLS_MODE
    limits: &limits { perCallMaxMs: 120000, totalBudgetMs: 300000, policyText: 'Mind !!js tags' }
- insert:
    - id: other
      name: other-plugin
      config: { probeLimit: none }
- id: wait-guard
  config:
    probeLimit: 9
- id: wait-guard # This one wins.
  config: *limits
";

fn check(text: &str) -> Ran {
    Scratch::new().write("cordis.patch.yml", text).run(&["check", "cordis.patch.yml"])
}

#[track_caller]
fn expect(text: &str, code: i32, parts: &[&str]) {
    let ran = check(text);
    let output = ran.stdout + &ran.stderr;
    assert_eq!(ran.code, code, "{output}");
    parts.iter().for_each(|part| assert!(output.contains(part), "no {part:?} in:\n{output}"));
}

#[test]
fn a_patch_file_is_read_as_people_keep_it() {
    for text in [KEPT.to_owned(), format!("\u{feff}{}", KEPT.replace('\n', "\r\n")), format!("---\n{KEPT}")] {
        expect(
            &text,
            0,
            &["perCallMaxMs: 120000  (default: 20000)", "probeLimit: 4\n", "\"Mind !!js tags\"", "No problems."],
        );
        assert_eq!(findings(&session_in(long_waits(0).text(), &text)), [""; 0]);
    }
}

#[test]
fn a_bare_block_is_a_config() {
    for text in ["probeLimit: 7", "config:\n  probeLimit: 7", "{\"probeLimit\": 7}"] {
        expect(text, 0, &["probeLimit: 7 "]);
    }
    for text in ["", "# Nothing yet.\n", "[]", "- id: wait-guard\n  config:\n"] {
        expect(text, 0, &["probeLimit: 4\n"]);
    }
}

#[test]
fn the_row_is_found_under_any_id_and_in_groups() {
    let row = "{id: mine, name: dsh-wait-guard, config: {probeLimit: 7}}";
    let grouped =
        format!("- insert: [{{id: outer, group: true, config: [{{id: inner, group: true, config: [{row}]}}]}}]\n");
    expect(&format!("- insert: [{row}]"), 0, &["probeLimit: 7 "]);
    expect(&format!("- {{id: a-bundles-group, insert: [{row}]}}"), 0, &["probeLimit: 7 "]);
    expect(&grouped, 0, &["probeLimit: 7 "]);
    expect(&format!("{grouped}- {{id: mine, config: {{noopLimit: 8}}}}"), 0, &["probeLimit: 4\n", "noopLimit: 8 "]);
    expect(&format!("{grouped}- {{id: outer, disabled: true}}"), 0, &["the row is disabled"]);
    expect(&format!("{grouped}- {{id: outer, config: []}}"), 0, &["probeLimit: 4\n"]);
}

#[test]
fn a_disabled_row_keeps_its_config() {
    let rows = "- {id: wait-guard, config: {probeLimit: 7}}\n- {id: wait-guard, disabled: true}\n";
    expect(rows, 0, &["probeLimit: 7 ", "the row is disabled"]);
    assert!(!check(&format!("{rows}- {{id: wait-guard, disabled: false}}")).stdout.contains("disabled"));
}

#[test]
fn an_expression_in_the_row_is_named() {
    let keys =
        "- id: wait-guard\n  config:\n    youngMs: !!js 5 * 60000\n    exemptTools: [!!js env.TOOL]\n    probeLimit: 7";
    expect(keys, 0, &["youngMs is a !!js expression", "exemptTools is a !!js expression", "probeLimit: 7 "]);
    expect("- id: wait-guard\n  config: !!js ctx.settings", 0, &["config is a !!js expression"]);
    expect("- id: wait-guard\n  disabled: !!js process.env.CI", 0, &["disabled is a !!js expression"]);
}

#[test]
fn every_problem_is_listed() {
    let text = "probeLimt: 5\nyoungMs: soon\nmode: observe\n\"\\e[2J\": 1";
    expect(
        text,
        1,
        &["3 problems", "\"probeLimt\"", "nearest known key is probeLimit", "youngMs must be", "mode: \"observe\""],
    );
    assert!(!check(text).stdout.contains('\u{1b}'));
    for cap in [".inf", ".nan", "-1", "null", "three"] {
        expect(&format!("maxConsecutiveWakes: {cap}"), 1, &["maxConsecutiveWakes must be", cap, "does not load"]);
    }
}

#[test]
fn what_the_host_would_pass_over_is_a_problem() {
    let anchored = "- {id: other, config: &base {probeLimit: 7}}\n";
    expect(&format!("{anchored}- id: wait-guard\n  config:\n    <<: *base"), 1, &["does not merge", "probeLimit: 4\n"]);
    expect("- id: wait-guard\n  probeLimit: 7", 1, &["probeLimit is set beside config"]);
    expect("- {id: dsh-wait-guard, config: {probeLimit: 7}}", 1, &["ignores entry 1", "probeLimit: 4\n"]);
    expect("- {id: wait-guard, name: wait-guard, config: {probeLimit: 7}}", 1, &["ignores entry 1", "probeLimit: 4\n"]);
    expect("- id: tools\n- wait-guard", 1, &["entry 2 is not a row"]);
}

#[test]
fn an_unusable_file_is_named_with_its_cause() {
    expect("- id: wait-guard\n config: {", 1, &["cordis.patch.yml: not valid YAML", "line 2"]);
    expect("- id: wait-guard\n  config:\n\tdebug: true", 1, &["line 3 is indented with a tab"]);
    expect("debug:\u{a0}true\nprobeLimit: 5", 1, &["line 1 has a no-break space"]);
    expect("probeLimit: 5\nprobeLimit: 6", 1, &["duplicate"]);
    expect("id: wait-guard\nconfig: {}", 1, &["a patch file is a list"]);
    expect("just words", 1, &["neither a list"]);
    let absent = Scratch::new().run(&["check", "absent.yml"]);
    assert!(absent.code == 1 && absent.stderr.starts_with("wait-guard: absent.yml: "));
}

#[test]
fn replay_goes_on_past_a_problem_only_where_the_plugin_would() {
    let scratch = Scratch::new();
    scratch.write("log", long_waits(0).text()).write("typo", "probeLimt: 5").write("cap", "maxConsecutiveWakes: -1");
    let [typo, cap] = ["typo", "cap"].map(|config| scratch.run(&["replay", "--json", "--config", config, "log"]));
    assert!(typo.code == 0 && typo.stderr.contains("probeLimt") && typo.json()["totals"]["loopCalls"] == 2);
    assert!(cap.code == 1 && cap.stderr.contains("maxConsecutiveWakes") && cap.stdout.is_empty());
}
