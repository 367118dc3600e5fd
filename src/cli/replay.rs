//! `wait-guard replay`: finds the logs, replays each and shows progress.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::json::JsonOutput;
use super::logs::{self, Skipped};
use super::report::Report;
use super::workers::{Step, Workers};
use super::{FAILURE, ReplayOptions, SUCCESS, check, complain};
use crate::config::Config;
use crate::config::file::Note;
use crate::replay::{Found, Summary};

/// Each thread may hold a long line, and more of them would mostly wait for the disk.
const MOST_DEFAULT_JOBS: usize = 8;

/// One of the two forms of output.
pub(super) trait Output {
    fn take(&mut self, path: &Path, found: Found) -> io::Result<()>;
    fn end_log(&mut self, summary: &Summary) -> io::Result<()>;
    fn finish(&mut self, skipped: &[Skipped]) -> io::Result<()>;
}

pub(super) fn run(options: &ReplayOptions, out: &mut impl Write) -> io::Result<u8> {
    let Some(config) = options.config.as_deref().map_or(Some(Config::default()), load_config) else {
        return Ok(FAILURE);
    };
    let paths = if options.paths.is_empty() { Vec::from_iter(logs::default_folder()) } else { options.paths.clone() };
    if paths.is_empty() {
        complain("there is no home folder to look in; name a path, or set DSH_HOME");
        return Ok(FAILURE);
    }
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = options.jobs.map_or(cores.min(MOST_DEFAULT_JOBS), NonZeroUsize::get);
    // JSON is written as it is found, and would run through a bar on the same terminal.
    let bar = if options.json && io::stdout().is_terminal() { ProgressBar::hidden() } else { progress_bar() };
    let workers = Workers { jobs, config: &config, bar: &bar };
    if options.json {
        replay_all(&paths, &workers, &mut JsonOutput::new(out)?)
    } else {
        replay_all(&paths, &workers, &mut Report::new(out, &paths))
    }
}

/// Goes on where the plugin would, and stops where it would not load.
fn load_config(path: &Path) -> Option<Config> {
    let file = check::load(path).inspect_err(|cause| complain(cause)).ok()?;
    let notes = file.notes.iter().filter(|note| **note != Note::Disabled).map(Note::to_string);
    for line in file.problems.iter().map(ToString::to_string).chain(notes) {
        complain(&format!("{}: {line}", path.display()));
    }
    (!check::fails_the_load(&file)).then_some(file.config)
}

fn replay_all(paths: &[PathBuf], workers: &Workers, output: &mut impl Output) -> io::Result<u8> {
    let mut skipped = Vec::new();
    let logs = logs::find(paths, &mut skipped);
    workers.bar.set_length(logs.iter().filter_map(|log| log.metadata().ok()).map(|file| file.len()).sum());
    let mut has_read_one = false;
    workers.replay(&logs, |path, step| match step {
        Step::Found(found) => output.take(path, found),
        Step::Read(summary) => {
            has_read_one = true;
            output.end_log(&summary)
        }
        Step::Skipped(cause) => {
            skipped.push(Skipped { path: path.to_owned(), reason: cause.to_string() });
            Ok(())
        }
    })?;
    workers.bar.finish_and_clear();
    output.finish(&skipped)?;
    Ok(if has_read_one || skipped.is_empty() { SUCCESS } else { FAILURE })
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("Replaying {wide_bar} {bytes} of {total_bytes}");
    ProgressBar::no_length().with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}
