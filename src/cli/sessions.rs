//! Replays many logs in parallel, each session once.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;

use indexmap::IndexMap;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Deserialize;

use super::args::ReplayOptions;
use super::logs::LogFile;
use crate::config::file::Remark;
use crate::config::{Config, Mode};
use crate::replay::{Header, PresenceChange, Session, read_header, replay};

/// The results of this many sessions are held in memory at once.
const BATCH_LENGTH: usize = 64;
/// Each thread may hold a long line, and more threads would mostly wait for the disk.
const MAX_DEFAULT_THREADS: usize = 8;

/// The session in a log, or `None` if `--since` leaves it out.
type Replayed = Result<Option<Session>, Remark>;

/// For each session's id, the times at which the guard was switched on or off in it.
pub(super) type PresenceChanges = HashMap<String, Vec<PresenceChange>>;

/// One session, which may have been given more than once, such as in an export and in the host's folder.
pub(super) struct StoredSession {
    header: Option<Header>,
    copies: Vec<LogFile>,
}

impl StoredSession {
    fn as_subagent(&self) -> Option<&Header> {
        self.header.as_ref().filter(|header| header.is_subagent())
    }

    fn depth(&self) -> u64 {
        self.as_subagent().map_or(0, |header| header.delegation_depth.unwrap_or(1))
    }

    /// What this session's own log cannot show: when the person switched its mode in the web client, and, for a
    /// subagent, when the guard was on in its parent.
    fn outside_evidence(&self, switches: &PresenceChanges, replayed: &PresenceChanges) -> Vec<PresenceChange> {
        let own = self.header.as_ref().and_then(|header| switches.get(&header.id));
        let parents = self.as_subagent().and_then(|header| replayed.get(header.parent_session.as_ref()?));
        parents.into_iter().chain(own).flatten().copied().collect()
    }

    /// An export may be older than the host's own log, so the copy that goes on longest is the one that counts.
    fn replay(&self, config: &Config, since: Option<u64>, outside: &[PresenceChange]) -> (&Path, Replayed) {
        let replay_copy = |log: &LogFile| replay(&mut log.clone(), config, since, outside.to_vec());
        let replays = self.copies.iter().map(|log| (&*log.path, replay_copy(log)));
        let end = |replayed: &Replayed| Some(replayed.as_ref().ok()?.as_ref().map(|it| it.period.map(|(_, end)| end)));
        replays.min_by_key(|(_, replayed)| Reverse(end(replayed))).expect("a session has a log")
    }
}

/// Groups the logs by session, and puts subagents after their parents. Otherwise the order stays.
pub(super) fn group(logs: Vec<LogFile>) -> Vec<StoredSession> {
    let mut sessions = IndexMap::new();
    for (index, mut log) in logs.into_iter().enumerate() {
        // Reading the header of a pipe would use it up. A header that cannot be read is reported by the replay.
        let header = (log.entry.is_some() || log.path.is_file()).then(|| read_header(&mut log).ok()).flatten();
        // Logs whose times have been stripped may have had their ids replaced too, so they are never taken for copies.
        let created_at = |header: &Header| header.created_at.map(|ms| ms as u64).filter(|ms| *ms > 0);
        let identity = header.as_ref().and_then(|header| Some((header.id.clone(), created_at(header)?))).ok_or(index);
        sessions.entry(identity).or_insert(StoredSession { header, copies: Vec::new() }).copies.push(log);
    }
    let mut sessions = Vec::from_iter(sessions.into_values());
    sessions.sort_by_key(StoredSession::depth);
    sessions
}

/// Gives `take` each session in order. A parent's log is the evidence of whether its subagents were guarded, so each
/// depth is finished before the next one begins.
pub(super) fn replay_all<'a>(
    sessions: &'a [StoredSession],
    config: &Config,
    options: &ReplayOptions,
    switches: &PresenceChanges,
    bar: &ProgressBar,
    mut take: impl FnMut(&Path, Replayed) -> io::Result<()>,
) -> io::Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = options.jobs.map_or(cores.min(MAX_DEFAULT_THREADS), NonZeroUsize::get).min(BATCH_LENGTH);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    let mut changes = PresenceChanges::new();
    for batch in sessions.chunk_by(|a, b| a.depth() == b.depth()).flat_map(|depth| depth.chunks(BATCH_LENGTH)) {
        let replay = |it: &'a StoredSession| it.replay(config, options.since, &it.outside_evidence(switches, &changes));
        let replays = batch.par_iter().with_max_len(1).map(replay);
        for (path, replayed) in pool.install(|| replays.inspect(|_| bar.inc(1)).collect::<Vec<_>>()) {
            if let Ok(Some(session)) = &replayed {
                changes.insert(session.id.clone(), session.presence_changes.clone());
            }
            take(path, replayed)?;
        }
    }
    Ok(())
}

/// Reads the mode switches that the person made in the web client's status strip. They are kept in the host's
/// storage, and leave no trace in a session's log.
pub(super) fn mode_switches(home: &Path) -> PresenceChanges {
    #[derive(Deserialize)]
    struct Stored {
        global: Vec<Switch>,
    }
    #[derive(Deserialize)]
    struct Switch {
        session: String,
        input: Mode,
        time: u64,
    }

    let json = std::fs::read(home.join("storages").join("wait_guard.json")).unwrap_or_default();
    let mut changes = PresenceChanges::new();
    for Switch { session, input, time } in serde_json::from_slice(&json).map_or(Vec::new(), |it: Stored| it.global) {
        changes.entry(session).or_default().push((time, input.into()));
    }
    changes
}
