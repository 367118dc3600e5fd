//! `wait-guard replay`: loads the settings, finds the logs, replays them and reports.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::ReplayOptions;
use super::exit::{FAILURE, SUCCESS, USAGE, complain, fail};
use super::home::Home;
use super::summary::Summary;
use super::words::{NO_HOME, Words, say};
use super::{json, logs, page, sessions, terminal};
use crate::config::file::{ConfigFile, DISABLED, Remark};
use crate::sentence::{Sentence, said, sentence};

const PAGE_OVER_INPUT: Sentence = sentence(
    "--html would write over {file}, which is a log or the config; give the page a name of its own",
    "--html 会覆盖 {file}，而它是日志或配置文件；请为网页另取一个文件名",
);

pub(super) fn run(options: &ReplayOptions, words: Words, out: &mut impl Write) -> io::Result<u8> {
    let home = Home::find();
    let Some((file, settings)) = load_settings(options, home.as_ref(), words) else { return Ok(FAILURE) };
    let words = words.with_setting(file.config.locale);
    if let Some(page) = options.html.as_deref().filter(|page| is_an_input(page, options)) {
        complain(&words.remark(&Remark::new(PAGE_OVER_INPUT).with("file", page.display())));
        return Ok(USAGE);
    }

    let exempt_tools = file.config.exempt_tools.sources().to_vec();
    let mut summary = Summary { searched: options.paths.clone(), settings, exempt_tools, ..Summary::default() };
    let mut logs = logs::find(&options.paths, &mut summary.skipped);
    if options.paths.is_empty() {
        let Some(home) = &home else { return Ok(fail(words.text(NO_HOME))) };
        summary.searched.push(home.0.join("sessions"));
        // The host makes this folder with its first session.
        if summary.searched[0].exists() {
            logs = logs::find(&summary.searched, &mut summary.skipped);
        }
        summary.skipped.extend(logs::custom_stores(home).filter(|_| logs.is_empty()));
    }

    let (stored, bar) = (sessions::group(logs), progress_bar(options, words));
    bar.set_length(stored.len() as u64);
    if options.json {
        write!(out, "{}", json::OPENING)?;
    }
    let switches = home.map(|home| sessions::mode_switches(&home.0)).unwrap_or_default();
    sessions::replay_all(&stored, &file.config, options, &switches, &bar, |path, replayed| {
        match replayed {
            Ok(Some(session)) => {
                if options.json {
                    json::write_session(path, &session, summary.sessions == 0, out)?;
                }
                summary.add(path, session);
            }
            Ok(None) => summary.old_sessions += 1,
            Err(cause) => summary.skipped.push((path.to_owned(), cause)),
        }
        Ok(())
    })?;
    bar.finish_and_clear();

    let printed = if options.json { json::finish(&summary, out) } else { terminal::print(&summary, words, out) };
    let printed = printed.and_then(|()| out.flush());
    let page_failed = options.html.as_deref().is_some_and(|path| !write_page(path, &summary, words));
    let all_were_skipped = summary.sessions + summary.old_sessions == 0 && !summary.skipped.is_empty();
    printed.map(|()| if all_were_skipped || page_failed { FAILURE } else { SUCCESS })
}

/// Whether the page would overwrite a log or the config. Someone who types `--html *.jsonl` has forgotten the
/// page's own name, and must not lose a log for it.
fn is_an_input(page: &Path, options: &ReplayOptions) -> bool {
    let Ok(page) = page.canonicalize() else { return false };
    let mut inputs = options.paths.iter().chain(&options.config).flat_map(|input| input.canonicalize());
    logs::is_named_log(&page) || inputs.any(|input| input == page)
}

fn write_page(path: &Path, summary: &Summary, words: Words) -> bool {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let (written, file) = (std::fs::write(&path, page::render(summary, words)), path.display());
    complain(&match &written {
        Ok(()) => say!(words, "wrote {file}", "已写入 {file}"),
        Err(cause) => say!(words, "cannot write {file}: {cause}", "无法写入 {file}：{cause}"),
    });
    written.is_ok()
}

/// The settings to replay with, and the files that they come from. Their problems are printed on the way.
fn load_settings(options: &ReplayOptions, home: Option<&Home>, words: Words) -> Option<(ConfigFile, Vec<PathBuf>)> {
    if let Some(path) = &options.config {
        return Some((load_config(path, words)?, vec![path.clone()]));
    }
    let Some(home) = home else { return Some(Default::default()) };
    let profile = home.chosen_profile();
    let loaded = home.block_file(profile.as_deref()).and_then(|path| Some((load_config(&path, words)?, vec![path])));
    let (mut file, mut paths) = loaded.unwrap_or_default();
    let printed = file.remarks.problems.len();
    paths.extend(home.add_card_values(&mut file, profile.as_deref()));
    file.remarks.problems[printed..].iter().for_each(|problem| complain(&words.remark(problem)));
    Some((file, paths))
}

/// Prints the file's problems. Returns `None` if it cannot be read, or if the plugin would not load with it.
fn load_config(path: &Path, words: Words) -> Option<ConfigFile> {
    let warn = |remark: &_, words: Words| complain(&format!("{}: {}", path.display(), words.remark(remark)));
    let file = ConfigFile::load(path).inspect_err(|cause| warn(cause, words)).ok()?;
    let notes = file.remarks.notes.iter().filter(|note| !note.is(DISABLED));
    file.remarks.problems.iter().chain(notes).for_each(|remark| warn(remark, words.with_setting(file.config.locale)));
    (!file.fails_the_load()).then_some(file)
}

/// The bar draws on stderr, and only if that is a terminal.
fn progress_bar(options: &ReplayOptions, words: Words) -> ProgressBar {
    // JSON is written as it is found, and would run through a bar on the same terminal.
    if options.json && io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = words.text(said!("Replaying {wide_bar} {pos} of {len}", "正在回放 {wide_bar} {pos} / {len}"));
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
