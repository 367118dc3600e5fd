//! `wait-guard check`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::escape::json_text;
use super::exit::{FAILURE, SUCCESS, complain};
use super::home::Home;
use super::words::{self, Words, printable};
use crate::config::file::{ConfigFile, NO_CONFIG, PACKAGE, Remark, Remarks};

/// The exit code, and the lines to print.
pub(super) fn run(file: Option<&Path>, words: Words) -> (u8, Vec<String>) {
    let verdict = match file {
        Some(path) => check_file(path, words),
        None => check_profiles(words),
    };
    let Verdict { has_problem, lines } = verdict.unwrap_or(Verdict { has_problem: true, lines: Vec::new() });
    (if has_problem { FAILURE } else { SUCCESS }, lines)
}

#[derive(Default)]
struct Verdict {
    has_problem: bool,
    lines: Vec<String>,
}

fn check_file(path: &Path, words: Words) -> Option<Verdict> {
    let warn = |cause: &Remark| complain(&format!("{}: {}", path.display(), words.remark(cause)));
    let file = ConfigFile::load(path).inspect_err(warn).ok()?;
    let words = words.unless_chosen(file.locale);
    let mut verdict = Verdict::default();
    verdict.lines.push(words.text("check.inEffect").to_owned());
    verdict.lines.extend(file.config.settings().map(|setting| setting_line(setting, words)));
    verdict.lines.push(String::new());
    verdict.judge(&file, words);
    Some(verdict)
}

/// Each profile's patch file, then the home folder's own, which the host applies over every one of them.
fn check_profiles(words: Words) -> Option<Verdict> {
    let Some(home) = Home::find() else {
        complain(words.text("error.noHome"));
        return None;
    };
    let (paths, shared) = (home.patch_files(), home.shared_file());
    if paths.is_empty() {
        complain(&words.say("check.noProfiles", &[("folder", &home.0.join("profiles").display())]));
        return None;
    }
    let overriding = ConfigFile::load(&shared).ok().filter(ConfigFile::sets_config);
    let mut verdict = Verdict::default();
    for path in paths {
        verdict.lines.extend((!verdict.lines.is_empty()).then(String::new));
        verdict.lines.push(words::path(&path));
        let mut file = match ConfigFile::load(&path) {
            Ok(file) => file,
            Err(cause) => {
                verdict.list_problems(&[cause], words);
                continue;
            }
        };
        let words = words.unless_chosen(file.locale);
        let changed: Vec<_> = file.config.changed().collect();
        let Remarks { notes, problems } = &mut file.remarks;
        notes.retain(|note| !(note.is(NO_CONFIG) && (path == shared || overriding.is_some())));
        if let Some(overriding) = overriding.as_ref().filter(|_| path != shared) {
            let dropped = changed.iter().filter(|(key, ..)| overriding.config.changed().all(|(kept, ..)| kept != *key));
            problems.extend(dropped.map(|(key, ..)| Remark::new("problem.outranked").with("key", key)));
            notes.insert(0, Remark::new("note.outranked").with("file", shared.display()));
        }
        if path != shared && lacks_the_plugin(&path.with_file_name("package.json")) {
            notes.insert(0, Remark::new("note.notInstalled").with("name", PACKAGE));
        }
        problems.extend((!file.is_patch).then(|| Remark::new("problem.notAList")));
        verdict.lines.extend(changed.into_iter().map(|setting| setting_line(setting, words)));
        verdict.judge(&file, words);
    }
    Some(verdict)
}

fn lacks_the_plugin(manifest: &Path) -> bool {
    let manifest: Value =
        fs::read(manifest).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    manifest["dsh"]["profile"]["bundles"].as_array().is_some_and(|bundles| !bundles.contains(&PACKAGE.into()))
}

fn setting_line((key, value, default): (&str, Value, Option<Value>), words: Words) -> String {
    let shown = |value: &Value| if value.is_null() { words.text("check.unset").to_owned() } else { json_text(value) };
    let change = default.map(|default| words.say("check.default", &[("value", &shown(&default))]));
    format!("  {key}: {}{}", shown(&value), change.unwrap_or_default())
}

impl Verdict {
    fn judge(&mut self, file: &ConfigFile, words: Words) {
        for note in file.remarks.notes.iter().map(|note| words.remark(note)) {
            let sentence = if note.ends_with(['?', '？']) { "check.question" } else { "check.note" };
            self.lines.push(words.say(sentence, &[("note", &printable(&note))]));
        }
        self.list_problems(&file.remarks.problems, words);
        self.lines.extend(file.fails_the_load().then(|| words.text("check.doesNotLoad").to_owned()));
    }

    fn list_problems(&mut self, problems: &[Remark], words: Words) {
        self.has_problem |= !problems.is_empty();
        self.lines.push(match problems.len() {
            0 => words.text("check.noProblems").to_owned(),
            count => words.count(count as u64, "problem"),
        });
        self.lines.extend(problems.iter().map(|problem| format!("  {}", printable(&words.remark(problem)))));
    }
}
