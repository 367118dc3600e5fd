//! `wait-guard check`: prints the settings in effect, and every problem with them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::exit::{FAILURE, SUCCESS, fail};
use super::home::Home;
use super::words::{self, NO_HOME, Words, json_text, printable, say};
use crate::config::Source;
use crate::config::file::{ConfigFile, NO_CONFIG, PACKAGE, Remark, Remarks, load_document};
use crate::sentence::{Sentence, said, sentence};

const NO_PROFILES: Sentence = sentence(
    "no profile in {folder} has a cordis.patch.yml; name a file, or set DSH_HOME",
    "{folder} 中没有带 cordis.patch.yml 的 profile；请指定文件，或设置 DSH_HOME",
);
const BLOCK_REPLACED: Sentence =
    sentence("the config in {file} replaces this profile's", "{file} 中的 config 会整体取代此 profile 的 config");
const KEY_REPLACED: Sentence = sentence(
    "{key} has no effect, because the config that replaces this one does not set it; set it there",
    "{key} 不会生效，因为替换本配置的那份配置没有设置它；请在那里设置",
);
const NOT_INSTALLED: Sentence = sentence("{name} is not installed in this profile", "此 profile 未安装 {name}");
const NOT_A_LIST: Sentence = sentence(
    "the host refuses a patch file that is not a list; put the settings under \"- id: wait-guard\" and \"config:\", or write [] for none",
    "补丁文件不是列表，宿主会拒绝它；请把设置写在“- id: wait-guard”和“config:”之下，没有设置时写 []",
);
const CARD_VALUES: Sentence = sentence(
    "the card's values are saved in {file}, and take the place of those in the config block",
    "设置卡片的值保存在 {file} 中，并优先于 config 配置块中的值",
);
const DOES_NOT_LOAD: Sentence = sentence("The plugin does not load with this file.", "使用此文件时，插件无法加载。");

/// Gives the exit code, and the lines to print.
pub(super) fn run(file: Option<&Path>, words: Words) -> (u8, Vec<String>) {
    match file.map_or_else(|| check_profiles(words), |path| check_file(path, words)) {
        Ok(Report { has_problem, lines }) => (if has_problem { FAILURE } else { SUCCESS }, lines),
        Err(complaint) => (fail(&complaint), Vec::new()),
    }
}

#[derive(Default)]
struct Report {
    has_problem: bool,
    lines: Vec<String>,
}

fn check_file(path: &Path, words: Words) -> Result<Report, String> {
    let mut file = ConfigFile::load(path).map_err(|cause| words.remark(&Remark::InFile(path.into(), cause.into())))?;
    // The card's values apply to a profile's own patch file, and not to a draft that lies elsewhere.
    let is_this_file = |other: &PathBuf| other.canonicalize().ok() == path.canonicalize().ok();
    if let Some(home) = Home::find()
        && let Some(profile) = home.patch_files().into_iter().find(is_this_file)
    {
        add_card_values(&mut file, &home, &profile);
    }
    let words = words.with_setting(file.config.locale);
    let mut report = Report::default();
    report.lines.push(words.text(said!("Settings in effect", "生效的设置")).to_owned());
    report.lines.extend(file.config.settings().map(|setting| setting_line(setting, &file, words)));
    report.lines.push(String::new());
    report.list_remarks(&file, words);
    Ok(report)
}

/// Checks each profile's patch file, and then the home folder's own, which the host applies over all of them.
fn check_profiles(words: Words) -> Result<Report, String> {
    let home = Home::find().ok_or(words.text(NO_HOME))?;
    let paths = home.patch_files();
    if paths.is_empty() {
        return Err(words.remark(&Remark::new(NO_PROFILES).with("folder", home.0.join("profiles").display())));
    }
    let mut report = Report::default();
    for path in paths {
        report.lines.extend((!report.lines.is_empty()).then(String::new));
        report.lines.push(words::path(&path));
        match load_patch_file(&home, &path) {
            Ok(file) => {
                let words = words.with_setting(file.config.locale);
                let is_set = |(key, _, default): &(&str, Value, Option<Value>)| {
                    default.is_some() || file.layers.source(key) != Source::Block
                };
                let settings = file.config.settings().filter(is_set);
                report.lines.extend(settings.map(|setting| setting_line(setting, &file, words)));
                report.list_remarks(&file, words);
            }
            Err(cause) => report.list_problems(&[cause], words),
        }
    }
    Ok(report)
}

/// Loads one of the host's patch files, with the remarks that follow from what else is in the home folder.
fn load_patch_file(home: &Home, path: &Path) -> Result<ConfigFile, Remark> {
    let mut file = ConfigFile::load(path)?;
    let Remarks { notes, problems } = &mut file.remarks;
    problems.extend((!file.is_patch).then(|| Remark::new(NOT_A_LIST)));
    if path == home.shared_file() {
        notes.retain(|note| !note.is(NO_CONFIG));
        return Ok(file);
    }
    if let Some(shared) = ConfigFile::load(&home.shared_file()).ok().filter(ConfigFile::sets_config) {
        let is_lost = |key: &&str| shared.config.changed().all(|(kept, ..)| kept != *key);
        let lost = file.config.changed().map(|(key, ..)| key).filter(is_lost);
        problems.extend(lost.map(|key| Remark::new(KEY_REPLACED).with("key", key)));
        notes.retain(|note| !note.is(NO_CONFIG));
        notes.insert(0, Remark::new(BLOCK_REPLACED).with("file", home.shared_file().display()));
    }
    let manifest = load_document(&path.with_file_name("package.json")).unwrap_or_default();
    if manifest["dsh"]["profile"]["bundles"].as_array().is_some_and(|bundles| !bundles.contains(&PACKAGE.into())) {
        notes.insert(0, Remark::new(NOT_INSTALLED).with("name", PACKAGE));
    }
    add_card_values(&mut file, home, path);
    Ok(file)
}

fn add_card_values(file: &mut ConfigFile, home: &Home, profile: &Path) {
    for card_file in home.add_card_values(file, Some(profile)) {
        file.remarks.notes.retain(|note| !note.is(NO_CONFIG));
        file.remarks.notes.push(Remark::new(CARD_VALUES).with("file", card_file.display()));
    }
}

fn setting_line((key, value, default): (&str, Value, Option<Value>), file: &ConfigFile, words: Words) -> String {
    let shown = |value: &Value| if value.is_null() { "unset".to_owned() } else { json_text(value) };
    let mut line = format!("  {key}: {}", shown(&value));
    if let Some(default) = default {
        line += &say!(words, "  (default: {value})", "  （默认：{value}）", value = shown(&default));
    }
    if file.layers.source(key) != Source::Block {
        line += words.text(said!("  (from the card)", "  （来自设置卡片）"));
    }
    line
}

impl Report {
    fn list_remarks(&mut self, file: &ConfigFile, words: Words) {
        for note in file.remarks.notes.iter().map(|note| printable(&words.remark(note))) {
            let stop = if note.ends_with(['?', '？']) { "" } else { words.text(said!(".", "。")) };
            self.lines.push(say!(words, "Note: {note}{stop}", "注意：{note}{stop}"));
        }
        self.list_problems(&file.remarks.problems, words);
        self.lines.extend(file.fails_the_load().then(|| words.text(DOES_NOT_LOAD).to_owned()));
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
