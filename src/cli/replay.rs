//! `wait-guard replay`: finds the logs, replays each and shows progress.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::json::JsonOutput;
use super::logs::{self, Skipped};
use super::report::Report;
use super::{FAILURE, ReplayOptions, SUCCESS, check, complain};
use crate::config::Config;
use crate::config::file::Note;
use crate::replay::{Failure, Observer, Summary, replay};

/// One of the two forms of output.
pub(super) trait Output: Observer {
    /// The log that is read next. It may turn out to be unreadable, and never begin.
    fn next_log(&mut self, path: &Path);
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
    if options.json {
        // JSON is written as it is found, and would run through a bar on the same terminal.
        replay_all(&paths, &config, &mut JsonOutput::new(out)?, !io::stdout().is_terminal())
    } else {
        replay_all(&paths, &config, &mut Report::new(out, &paths), true)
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

fn replay_all(paths: &[PathBuf], config: &Config, output: &mut impl Output, may_draw: bool) -> io::Result<u8> {
    let mut skipped = Vec::new();
    let logs = logs::find(paths, &mut skipped);
    let sizes: Vec<u64> = logs.iter().map(|log| log.metadata().map_or(0, |file| file.len())).collect();
    let bar = if may_draw { progress_bar(sizes.iter().sum()) } else { ProgressBar::hidden() };
    let (mut bytes_done, mut has_read_one) = (0, false);
    for (index, (path, size)) in logs.iter().zip(sizes).enumerate() {
        bar.set_message(format!("log {} of {}", index + 1, logs.len()));
        output.next_log(path);
        let opened = File::open(path).map_err(|error| Failure::Log(error.into()));
        match opened.and_then(|file| replay(&mut Metered { file, bar: &bar, start: bytes_done }, config, output)) {
            Ok(summary) => {
                has_read_one = true;
                output.end_log(&summary)?;
            }
            Err(Failure::Log(cause)) => skipped.push(Skipped { path: path.clone(), reason: cause.to_string() }),
            Err(Failure::Observer(error)) => return Err(error),
        }
        bytes_done += size;
        bar.set_position(bytes_done);
    }
    bar.finish_and_clear();
    output.finish(&skipped)?;
    Ok(if has_read_one || skipped.is_empty() { SUCCESS } else { FAILURE })
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("Replaying {msg} {wide_bar} {percent}%").expect("the template is valid");
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// One of the files that a bar spans.
struct Metered<'a> {
    file: File,
    bar: &'a ProgressBar,
    start: u64,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&bytes| self.bar.inc(bytes as u64))
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).inspect(|position| self.bar.set_position(self.start + position))
    }
}
