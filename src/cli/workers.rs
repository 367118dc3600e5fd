//! Replays several logs at a time, and gives what they yield in the order of the logs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use indicatif::ProgressBar;

use crate::config::Config;
use crate::replay::{Failure, Found, Stopped, Summary, Unreadable, replay};

/// How far the workers may run ahead of the output. This is what bounds memory.
const LOGS_AHEAD: usize = 64;
const STEPS_AHEAD: usize = 1024;

pub(super) enum Step {
    Found(Found),
    Read(Box<Summary>),
    Skipped(Unreadable),
}

pub(super) struct Workers<'a> {
    pub jobs: usize,
    pub config: &'a Config,
    /// Counts the bytes that are read.
    pub bar: &'a ProgressBar,
}

impl Workers<'_> {
    /// Stops when `take` fails.
    pub(super) fn replay(
        &self,
        logs: &[PathBuf],
        mut take: impl FnMut(&Path, Step) -> io::Result<()>,
    ) -> io::Result<()> {
        let waiting = &Mutex::new(logs.iter());
        thread::scope(|scope| {
            let (announce, in_order) = sync_channel(LOGS_AHEAD);
            for announce in vec![announce; self.jobs.min(LOGS_AHEAD).min(logs.len())] {
                let next = move || {
                    // The lock is held until the log is announced, which keeps the order.
                    let mut waiting = waiting.lock().ok()?;
                    let (path, (sender, steps)) = (waiting.next()?, sync_channel(STEPS_AHEAD));
                    announce.send((path, steps)).ok().map(|()| (path, sender))
                };
                scope.spawn(move || {
                    std::iter::from_fn(next).try_for_each(|(path, steps)| self.replay_one(path, &steps))
                });
            }
            in_order.into_iter().try_for_each(|(path, steps)| steps.into_iter().try_for_each(|step| take(path, step)))
        })
    }

    fn replay_one(&self, path: &Path, steps: &SyncSender<Step>) -> Result<(), Stopped> {
        let send = |step| steps.send(step).map_err(|_| Stopped);
        let replayed = File::open(path).map_err(|error| Failure::Log(error.into())).and_then(|file| {
            let mut metered = Metered { file, bar: self.bar, position: 0 };
            replay(&mut metered, self.config, &mut |found| send(Step::Found(found)))
        });
        match replayed {
            Ok(summary) => send(Step::Read(Box::new(summary))),
            Err(Failure::Log(cause)) => send(Step::Skipped(cause)),
            Err(Failure::Stopped) => Err(Stopped),
        }
    }
}

/// One of the files that a bar spans.
struct Metered<'a> {
    file: File,
    bar: &'a ProgressBar,
    position: u64,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.read(buffer)?;
        self.position += bytes as u64;
        self.bar.inc(bytes as u64);
        Ok(bytes)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = self.file.seek(to)?;
        self.bar.inc_length(self.position.saturating_sub(position));
        self.position = position;
        Ok(position)
    }
}
