//! `wait-guard replay`: finds the logs, replays each and shows progress.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::ReplayOptions;
use super::digest::Digest;
use super::exit::{FAILURE, SUCCESS, USAGE, complain};
use super::json::JsonOutput;
use super::logs::{self, LogFile};
use super::suggestions::Suggestions;
use super::words::Words;
use super::workers::Workers;
use super::{home, page, report, settings};
use crate::config::file::{ConfigFile, DISABLED};

/// Each thread may hold a long line, and more of them would mostly wait for the disk.
const MOST_DEFAULT_JOBS: usize = 8;

pub(super) fn run(options: &ReplayOptions, words: Words, out: &mut impl Write) -> io::Result<u8> {
    let file = options.config.as_deref().map_or_else(|| Some(ConfigFile::default()), |path| load_config(path, words));
    let Some(file) = file else { return Ok(FAILURE) };
    let words = words.unless_chosen(file.locale);
    let mut digest = Digest::new(options.paths.clone(), Suggestions::new(&file));
    if options.paths.is_empty() {
        let Some(home) = home::find(words) else { return Ok(FAILURE) };
        digest.searched.push(home.join("sessions"));
    }
    let logs = logs::find(&digest.searched, &mut digest.skipped);
    if let Some(page) = options.html.as_deref().filter(|page| is_an_input(page, options)) {
        complain(&words.say("error.pageOverInput", &[("file", &page.display())]));
        return Ok(USAGE);
    }

    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = options.jobs.map_or(cores.min(MOST_DEFAULT_JOBS), NonZeroUsize::get);
    // JSON is written as it is found, and would run through a bar on the same terminal.
    let bar = if options.json && io::stdout().is_terminal() { ProgressBar::hidden() } else { progress_bar(words) };
    bar.set_length(logs.iter().map(LogFile::stored_bytes).sum());
    let mut json = options.json.then(|| JsonOutput::begin(out)).transpose()?;
    Workers { jobs, config: &file.config, since: options.since, bar: &bar }.replay(&logs, |path, found| {
        json.iter_mut().try_for_each(|json| json.take(path, &found, out))?;
        digest.take(path, found);
        Ok(())
    })?;
    bar.finish_and_clear();

    let has_page = options.html.as_deref().is_none_or(|path| write_page(path, &digest, words));
    match json {
        Some(json) => json.finish(&digest, out)?,
        None => report::print(&digest, words, out)?,
    }
    let has_read = digest.sessions + digest.old_sessions > 0 || digest.skipped.is_empty();
    Ok(if has_read && has_page { SUCCESS } else { FAILURE })
}

/// `--html *.jsonl`, with the page's own name forgotten, must not write over a log.
fn is_an_input(page: &Path, options: &ReplayOptions) -> bool {
    let Ok(page) = page.canonicalize() else { return false };
    let mut inputs = options.paths.iter().chain(&options.config).flat_map(|input| input.canonicalize());
    logs::has_a_logs_name(&page) || inputs.any(|input| input == page)
}

fn write_page(path: &Path, digest: &Digest, words: Words) -> bool {
    let warn = |cause: &io::Error| complain(&words.say("error.page", &[("file", &path.display()), ("cause", cause)]));
    std::fs::write(path, page::render(digest, words)).inspect_err(warn).is_ok()
}

/// Goes on where the plugin would, and stops where it would not load.
fn load_config(path: &Path, words: Words) -> Option<ConfigFile> {
    let warn = |remark: &_, words: Words| complain(&format!("{}: {}", path.display(), words.remark(remark)));
    let file = settings::load(path).inspect_err(|cause| warn(cause, words)).ok()?;
    let notes = file.remarks.notes.iter().filter(|note| !note.is(DISABLED));
    file.remarks.problems.iter().chain(notes).for_each(|remark| warn(remark, words.unless_chosen(file.locale)));
    (!file.fails_the_load()).then_some(file)
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(words: Words) -> ProgressBar {
    let style = ProgressStyle::with_template(words.text("progress")).expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
