//! Replays several logs at a time, and gives what they yield in the order of the logs.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use indicatif::ProgressBar;

use super::archive::Entry;
use super::logs::LogFile;
use crate::config::Config;
use crate::replay::{Allowance, Closed, Found, Source, replay};

/// How far the workers may run ahead of the output. This is what bounds memory.
const LOGS_AHEAD: usize = 64;
const FINDINGS_AHEAD: usize = 256;

pub(super) struct Workers<'a> {
    pub jobs: usize,
    pub config: &'a Config,
    pub since: Option<u64>,
    /// Counts the bytes that are read.
    pub bar: &'a ProgressBar,
}

impl Workers<'_> {
    /// Stops when `take` fails.
    pub(super) fn replay(
        &self,
        logs: &[LogFile],
        mut take: impl FnMut(&Path, Found) -> io::Result<()>,
    ) -> io::Result<()> {
        let waiting = &Mutex::new(logs.iter());
        thread::scope(|scope| {
            let (announce, in_order) = sync_channel(LOGS_AHEAD);
            for announce in vec![announce; self.jobs.min(LOGS_AHEAD).min(logs.len())] {
                let next = move || {
                    // The lock is held until the log is announced, which keeps the order.
                    let mut waiting = waiting.lock().ok()?;
                    let (log, (sender, findings)) = (waiting.next()?, sync_channel(FINDINGS_AHEAD));
                    announce.send((&log.path, findings)).ok().map(|()| (log, sender))
                };
                scope.spawn(move || {
                    std::iter::from_fn(next).try_for_each(|(log, sender)| self.replay_one(log, &sender))
                });
            }
            in_order.into_iter().try_for_each(|(path, findings)| findings.into_iter().try_for_each(|it| take(path, it)))
        })
    }

    fn replay_one(&self, log: &LogFile, sender: &SyncSender<Found>) -> Result<(), Closed> {
        let mut source = Stored { path: &log.path, entry: log.entry.clone(), file: None, bar: self.bar };
        let replayed =
            replay(&mut source, self.config, self.since, &mut |found| sender.send(found).map_err(|_| Closed));
        self.bar.inc(log.entry.as_ref().map_or(0, |entry| entry.packed_bytes));
        replayed
    }
}

/// A file, or an entry of an archive.
struct Stored<'a> {
    path: &'a Path,
    entry: Option<Entry>,
    /// Kept open, so that a second reading is of the same file.
    file: Option<File>,
    bar: &'a ProgressBar,
}

impl Source for Stored<'_> {
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>> {
        if let Some(entry) = &mut self.entry {
            return Ok(Box::new(entry.open()?));
        }
        let file = match &mut self.file {
            Some(file) => {
                self.bar.inc_length(file.stream_position()?);
                file.rewind()?;
                file
            }
            unopened => unopened.insert(File::open(self.path)?),
        };
        Ok(Box::new(self.bar.wrap_read(file)))
    }

    fn allowance(&self) -> Option<Allowance> {
        self.entry.as_ref().map(|entry| entry.allowance.clone())
    }
}
