//! `wait-guard replay`: finds the logs, replays each and shows progress.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::ReplayOptions;
use super::digest::Digest;
use super::exit::{FAILURE, SUCCESS, USAGE, complain, fail};
use super::home::Home;
use super::suggestions::Suggestions;
use super::words::{NO_HOME, Words};
use super::{json, logs, page, report, workers};
use crate::config::file::{ConfigFile, DISABLED};
use crate::replay::replay;
use crate::sentence::said;

/// Each thread may hold a long line, and more of them would mostly wait for the disk.
const MOST_DEFAULT_JOBS: usize = 8;

pub(super) fn run(options: &ReplayOptions, words: Words, out: &mut impl Write) -> io::Result<u8> {
    let home = Home::find();
    let Some((file, settings)) = load_settings(options, home.as_ref(), words) else { return Ok(FAILURE) };
    let words = words.unless_chosen(file.config.locale);
    let mut digest =
        Digest { searched: options.paths.clone(), settings, suggestions: Suggestions::new(&file), ..Digest::default() };
    let mut logs = logs::find(&options.paths, &mut digest.skipped);
    if options.paths.is_empty() {
        let Some(home) = home else { return Ok(fail(words.text(NO_HOME))) };
        digest.searched.push(home.0.join("sessions"));
        // The host makes this folder with its first session.
        if digest.searched[0].exists() {
            logs = logs::find(&digest.searched, &mut digest.skipped);
        }
        digest.skipped.extend(logs::other_stores(&home, !logs.is_empty()));
    }
    if let Some(page) = options.html.as_deref().filter(|page| is_an_input(page, options)) {
        complain(&words.say(
            said!(
                "--html would write over {file}, which is a log or the config; give the page a name of its own",
                "--html 会覆盖 {file}，而它是日志或配置文件；请为网页另取一个文件名"
            ),
            &[("file", &page.display())],
        ));
        return Ok(USAGE);
    }

    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = options.jobs.map_or(cores.min(MOST_DEFAULT_JOBS), NonZeroUsize::get);
    // JSON is written as it is found, and would run through a bar on the same terminal.
    let bar = if options.json && io::stdout().is_terminal() { ProgressBar::hidden() } else { progress_bar(words) };
    bar.set_length(logs.len() as u64);
    if options.json {
        write!(out, "{}", json::OPENING)?;
    }
    let replay_one = |log: &logs::LogFile| {
        let replayed = replay(&mut log.clone(), &file.config, options.since);
        bar.inc(1);
        replayed
    };
    for (log, replayed) in workers::in_order(&logs, jobs, replay_one) {
        match replayed {
            Ok(Some(session)) => {
                if options.json {
                    json::write_session(&log.path, &session, digest.sessions == 0, out)?;
                }
                digest.add(&log.path, session);
            }
            Ok(None) => digest.old_sessions += 1,
            Err(cause) => digest.skipped.push((log.path.clone(), cause)),
        }
    }
    bar.finish_and_clear();

    let printed = if options.json { json::finish(&digest, out) } else { report::print(&digest, words, out) };
    let printed = printed.and_then(|()| out.flush());
    let has_page = options.html.as_deref().is_none_or(|path| write_page(path, &digest, words));
    let has_read = digest.sessions + digest.old_sessions > 0 || digest.skipped.is_empty();
    printed.map(|()| if has_read && has_page { SUCCESS } else { FAILURE })
}

/// `--html *.jsonl`, with the page's own name forgotten, must not write over a log.
fn is_an_input(page: &Path, options: &ReplayOptions) -> bool {
    let Ok(page) = page.canonicalize() else { return false };
    let mut inputs = options.paths.iter().chain(&options.config).flat_map(|input| input.canonicalize());
    logs::has_a_logs_name(&page) || inputs.any(|input| input == page)
}

fn write_page(path: &Path, digest: &Digest, words: Words) -> bool {
    let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let written = std::fs::write(&file, page::render(digest, words));
    complain(&match &written {
        Ok(()) => words.say(said!("wrote {file}", "已写入 {file}"), &[("file", &file.display())]),
        Err(cause) => words.say(
            said!("cannot write {file}: {cause}", "无法写入 {file}：{cause}"),
            &[("file", &file.display()), ("cause", cause)],
        ),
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

/// Goes on where the plugin would, and stops where it would not load.
fn load_config(path: &Path, words: Words) -> Option<ConfigFile> {
    let warn = |remark: &_, words: Words| complain(&format!("{}: {}", path.display(), words.remark(remark)));
    let file = ConfigFile::load(path).inspect_err(|cause| warn(cause, words)).ok()?;
    let notes = file.remarks.notes.iter().filter(|note| !note.is(DISABLED));
    file.remarks.problems.iter().chain(notes).for_each(|remark| warn(remark, words.unless_chosen(file.config.locale)));
    (!file.fails_the_load()).then_some(file)
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(words: Words) -> ProgressBar {
    let style = ProgressStyle::with_template(
        words.text(said!("Replaying {wide_bar} {pos} of {len}", "正在回放 {wide_bar} {pos} / {len}")),
    )
    .expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
