//! `wait-guard check`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::escape::json_text;
use super::exit::{FAILURE, SUCCESS, complain};
use super::home::Home;
use super::words::{self, NO_HOME, Words, printable};
use crate::config::file::{ConfigFile, NO_CONFIG, PACKAGE, Remark, Remarks};
use crate::sentence::said;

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
    verdict.lines.push(words.text(said!("Settings in effect", "生效的设置")).to_owned());
    verdict.lines.extend(file.config.settings().map(|setting| setting_line(setting, words)));
    verdict.lines.push(String::new());
    verdict.judge(&file, words);
    Some(verdict)
}

/// Each profile's patch file, then the home folder's own, which the host applies over every one of them.
fn check_profiles(words: Words) -> Option<Verdict> {
    let Some(home) = Home::find() else {
        complain(words.text(NO_HOME));
        return None;
    };
    let (paths, shared) = (home.patch_files(), home.shared_file());
    if paths.is_empty() {
        complain(&words.say(
            said!(
                "no profile in {folder} has a cordis.patch.yml; name a file, or set DSH_HOME",
                "{folder} 中没有带 cordis.patch.yml 的 profile；请指定文件，或设置 DSH_HOME"
            ),
            &[("folder", &home.0.join("profiles").display())],
        ));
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
            problems.extend(dropped.map(|(key, ..)| {
                Remark::new(said!(
                    "{key} has no effect, because the config that replaces this one does not set it; set it there",
                    "{key} 不会生效，因为替换本配置的那份配置没有设置它；请在那里设置"
                ))
                .with("key", key)
            }));
            notes.insert(
                0,
                Remark::new(said!(
                    "the config in {file} replaces this profile's",
                    "{file} 中的 config 会整体取代此 profile 的 config"
                ))
                .with("file", shared.display()),
            );
        }
        if path != shared && lacks_the_plugin(&path.with_file_name("package.json")) {
            notes.insert(
                0,
                Remark::new(said!("{name} is not installed in this profile", "此 profile 未安装 {name}"))
                    .with("name", PACKAGE),
            );
        }
        problems.extend((!file.is_patch).then(|| Remark::new(said!("the host refuses a patch file that is not a list; put the settings under \"- id: wait-guard\" and \"config:\", or write [] for none", "补丁文件不是列表，宿主会拒绝它；请把设置写在“- id: wait-guard”和“config:”之下，没有设置时写 []"))));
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
    let shown =
        |value: &Value| if value.is_null() { words.text(said!("unset", "unset")).to_owned() } else { json_text(value) };
    let change = default
        .map(|default| words.say(said!("  (default: {value})", "  （默认：{value}）"), &[("value", &shown(&default))]));
    format!("  {key}: {}{}", shown(&value), change.unwrap_or_default())
}

impl Verdict {
    fn judge(&mut self, file: &ConfigFile, words: Words) {
        for note in file.remarks.notes.iter().map(|note| words.remark(note)) {
            let sentence = if note.ends_with(['?', '？']) {
                said!("Note: {note}", "注意：{note}")
            } else {
                said!("Note: {note}.", "注意：{note}。")
            };
            self.lines.push(words.say(sentence, &[("note", &printable(&note))]));
        }
        self.list_problems(&file.remarks.problems, words);
        self.lines.extend(file.fails_the_load().then(|| {
            words.text(said!("The plugin does not load with this file.", "使用此文件时，插件无法加载。")).to_owned()
        }));
    }

    fn list_problems(&mut self, problems: &[Remark], words: Words) {
        self.has_problem |= !problems.is_empty();
        self.lines.push(match problems.len() {
            0 => words.text(said!("No problems.", "没有问题。")).to_owned(),
            count => words.count(count as u64, said!("problem|problems", "个问题")),
        });
        self.lines.extend(problems.iter().map(|problem| format!("  {}", printable(&words.remark(problem)))));
    }
}
