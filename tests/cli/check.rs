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
    perCallMaxMs: 9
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
        assert_eq!(findings(&session_in(long_waits(0).text(), &text)), ["call-3 lengthen repeated-wait"]);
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
    expect(&format!("{grouped}- {{id: mine, config: {{noopLimit: 8}}}}"), 1, &["probeLimit: 4\n", "noopLimit: 8 "]);
    expect(&format!("{grouped}- {{id: outer, disabled: true}}"), 0, &["the row is disabled"]);
    expect(&format!("{grouped}- {{id: outer, config: []}}"), 0, &["probeLimit: 4\n"]);
}

#[test]
fn each_setting_that_a_later_row_drops_is_a_problem() {
    let row = |config| format!("- id: wait-guard\n  config: {config}\n");
    let first = row("{probeLimit: 7, noopLimit: 8, exemptTools: [a]}");
    let dropped = ["2 problems", "probeLimit is set in one wait-guard row and dropped", "exemptTools is set in one"];
    expect(&(first.clone() + &row("{noopLimit: 9, exemptTools: [b]}")), 1, &dropped);
    expect(&(first.clone() + &row("{probeLimit: 6, noopLimit: 8, exemptTools: [b, a]}")), 0, &["No problems."]);
    expect(&(first + "- {id: wait-guard, disabled: false}"), 0, &["probeLimit: 7 "]);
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
    expect("- id: a\n  config:\n    b: 5\n    b: 6", 1, &["line 4 has a duplicate of the key \"b\""]);
    expect("- id: a\n---\n- id: b", 1, &["second YAML document"]);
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
    assert!(typo.code == 0 && typo.stderr.contains("probeLimt") && typo.json()["totals"]["refusedWaitMs"] == 230_000);
    assert!(cap.code == 1 && cap.stderr.contains("maxConsecutiveWakes") && cap.stdout.is_empty());
}

#[test]
fn a_file_past_a_limit_is_refused_by_both_commands() {
    let aliases = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    let chain = |level: usize| format!("a{level}: &a{level} [*a{}]\n", level - 1);
    let nested = "nested deeper than 100 levels";
    for (text, cause) in [
        (format!("config: {}", "[".repeat(100_000)), nested),
        (format!("config: {}", "{a: ".repeat(100_000)), nested),
        ("- ".repeat(100_000), nested),
        ("? ".repeat(100_000), nested),
        ("a: &a [*a]".to_owned(), "line 1 has an alias of no finished anchor"),
        (format!("a0: &a0 x\n{}", String::from_iter((1..200).map(chain))), nested),
        (format!("a0: &a0 x\n{}", String::from_iter((1..30).map(aliases))), "aliases stand for more than"),
        (format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(100_000)), "aliases stand for more than"),
        ("# ".repeat(600_000), "larger than 1 MiB"),
    ] {
        expect(&text, 1, &[cause]);
        let ran = Scratch::new().write("c", text).run(&["replay", "--config", "c", "."]);
        assert!(ran.code == 1 && ran.stderr.contains(cause) && ran.stdout.is_empty(), "{}", ran.stderr);
    }
    expect(&format!("- id: other\n  config: {}{}", "[".repeat(98), "]".repeat(98)), 0, &["No problems."]);
}

#[test]
fn the_stock_empty_list_must_go() {
    let row = "- id: wait-guard\n  config:\n    probeLimit: 7\n";
    for (text, line) in [
        (format!("# Your patch layer\n[]\n{row}"), 2),
        (format!("[] # none yet\r\n\r\n{row}"), 1),
        (format!("[]{row}"), 1),
        (format!("{row}[]\n"), 4),
        ("[]\nprobeLimit: 7".to_owned(), 1),
    ] {
        expect(&text, 1, &[&format!("the [] on line {line} must go")]);
    }
}

#[test]
fn a_name_one_slip_from_a_known_one_is_doubted_and_stands() {
    for (typed, known) in [("usr", "user"), ("User", "user"), ("tool_jobs", "tool-jobs"), ("plguin", "plugin")] {
        let (kept, doubt) = (format!("releaseOn: [\"{typed}\"]"), format!("did you mean \"{known}\"?"));
        expect(&format!("releaseOn: [{typed}]"), 0, &[&kept, &doubt]);
    }
    assert!(!check("releaseOn: [user, '*', schedule, my-plugin]").stdout.contains("did you mean"));
}

#[test]
fn a_tag_that_the_host_refuses_is_refused_in_any_row() {
    for (value, tag) in [("!secret observe", "!secret"), ("!js x", "!js"), ("!!binary aGk=", "!!binary")] {
        expect(&format!("mode: {value}"), 1, &[&format!("the tag {tag} on line 1")]);
    }
    for value in ["!!js [a]", "!!set {a}", "[!env HOME]", "[!a, b]"] {
        expect(&format!("- id: other\n  config: {value}"), 1, &["the host refuses the file", "line 2"]);
    }
    expect("- id: other\n  config: !!int many", 1, &["not valid YAML at line 2"]);
    expect("mode: !!str observe\nprobeLimit: !!int '7'\npolicyText: ! 5", 0, &["probeLimit: 7 ", "policyText: \"5\""]);
}

#[test]
fn values_are_read_as_the_host_reads_them() {
    for seven in ["+7", "007", "0x7", "7.0", "0.7e1", "7 # seven", "\t7"] {
        expect(&format!("probeLimit: {seven}"), 0, &["probeLimit: 7 "]);
    }
    for list in ["[\n      a,\n      b,\n    ]", "[a,\n    b]", "\n    - a\n    - 'b'"] {
        expect(&format!("- id: wait-guard\n  config:\n    exemptTools: {list}\n"), 0, &[r#"exemptTools: ["a","b"]"#]);
    }
    let many_aliases = format!("[&a 1, {}]", "*a, ".repeat(300));
    for others in ["123456789012345678901234567890", "{~: 1, [a]: 2020-01-01}", &many_aliases] {
        expect(&format!("- id: other\n  config: {others}"), 0, &["No problems."]);
    }
    expect("mode: off\nnudge: False\nyoungMs: ~", 0, &["mode: \"off\"", "nudge: false", "youngMs: 120000\n"]);
    expect("nudge: no\nyoungMs: 20_000", 1, &["nudge must be true or false", "youngMs must be"]);
}

#[test]
fn what_an_editor_hides_is_named() {
    expect("- id: wait-guard\n  config:\n\u{3000}\u{3000}mode: observe", 1, &["line 3 has a full-width space"]);
    expect("- id: wait-guard\n  config:\n    mode：observe", 1, &["line 3 has a full-width space or colon"]);
    expect("- id: wait-guard\n  config:\n    mode:\u{a0}observe", 1, &["line 3 has a no-break space"]);
    expect("- id:\u{a0}wait-guard", 1, &["line 1 has a no-break space"]);
    expect("- id: wait-guard\n  config:\n\u{a0}\u{a0} \u{a0}mode: observe", 1, &["line 3 has a no-break space"]);
    expect("```yaml\n- id: wait-guard\n```", 1, &["line 1 is a Markdown fence"]);
    expect("policyText: 注意：\u{3000}先等待 # 说明：无", 0, &["No problems."]);
    let utf16: Vec<u8> = "\u{feff}mode: observe".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ran = Scratch::new().write("c", utf16).run(&["check", "c"]);
    assert!(ran.code == 1 && ran.stderr.contains("save it as UTF-8"));
}

#[test]
fn without_a_file_it_checks_every_profile() {
    let scratch = Scratch::new();
    let none = scratch.run(&["check"]);
    assert!(none.code == 1 && none.stderr.contains("no profile in"));

    let manifest = r#"{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base"]}}}"#;
    scratch.write(".dsh/profiles/web/cordis.patch.yml", "- {id: wait-guard, config: {probeLimit: 7}}");
    scratch.write(".dsh/profiles/ci/cordis.patch.yml", "[]").write(".dsh/profiles/ci/package.json", manifest);
    scratch.write(".dsh/profiles/node_modules/a/cordis.patch.yml", "not a profile");
    let ran = scratch.run(&["check"]);
    let expected = "\
/.dsh/profiles/ci/cordis.patch.yml
Note: dsh-wait-guard is not installed in this profile.
Note: no row sets a config for wait-guard, so the defaults apply.
No problems.

/.dsh/profiles/web/cordis.patch.yml
  probeLimit: 7  (default: 4)
No problems.
";
    let shown = ran.stdout.replace(scratch.path().to_str().unwrap(), "").replace('\\', "/");
    assert_eq!((ran.code, &*shown), (0, expected));

    scratch.write(".dsh/cordis.patch.yml", "- {id: wait-guard, config: {mode: observe}}");
    let ran = scratch.run(&["check"]);
    assert!(ran.stdout.contains("replaces this profile's") && ran.stdout.contains("probeLimit has no effect"));
    assert_eq!(ran.code, 1);
    for (text, cause) in [("[]\n- id: a", "[] on line 1"), ("probeLimit: 7", "not a list"), ("", "not a list")] {
        let ran = scratch.write(".dsh/profiles/ci/cordis.patch.yml", text).run(&["check"]);
        assert!(ran.code == 1 && ran.stdout.contains(cause) && ran.stdout.contains("probeLimit: 7"), "{}", ran.stdout);
    }
}
