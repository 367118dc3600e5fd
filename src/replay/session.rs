//! Replays one log from its first byte to its summary.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::found::{Found, Summary};
use super::log::{Log, name};
use super::player::Player;
use crate::config::Config;

/// How many more bytes may be unpacked from an archive. All of its logs draw on it.
pub(crate) type Allowance = Arc<AtomicU64>;

/// The bytes of a log, plain or compressed.
pub(crate) trait Source {
    /// It is called a second time only for a fork, whose own events begin after its last mark.
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>>;

    fn allowance(&self) -> Option<Allowance> {
        None
    }
}

/// Whoever takes the findings wants no more of them.
#[derive(Debug)]
pub(crate) struct Closed;

/// What happened before `since`, in epoch milliseconds, is played but not counted.
pub(crate) fn replay(
    source: &mut dyn Source,
    config: &Config,
    since: Option<u64>,
    take: &mut dyn FnMut(Found) -> Result<(), Closed>,
) -> Result<(), Closed> {
    let mut log = match Log::open(source) {
        Ok(log) => log,
        Err(cause) => return take(Found::Unreadable(cause)),
    };
    if let Some(inherited) = log.find_inherited_lines() {
        drop(log);
        log = match Log::open(source) {
            Ok(log) => log.skipping(inherited),
            Err(cause) => return take(Found::Unreadable(cause)),
        };
    }
    let mut player = Player::new(&log.header, config);
    let (id, created_at) = (log.header.id.clone(), log.header.created_at);
    let cwd = log.header.cwd.as_deref().map(|cwd| name(cwd).to_owned());
    let mut counts_from = since.filter(|since| created_at.is_none_or(|created| (created as u64) < *since));
    if counts_from.is_none() {
        take(Found::Session(id.clone()))?;
    }
    let warnings = log.read(|time, record| {
        if let Some(since) = counts_from.take_if(|since| time.is_some_and(|time| time >= *since)) {
            player.count_from(since);
            take(Found::Session(id.clone()))?;
        }
        player.play(time, record);
        player.forecast.tally.found.drain(..).filter(|_| counts_from.is_none()).try_for_each(&mut *take)
    })?;
    if counts_from.is_some() {
        return take(Found::TooOld);
    }
    let (title, forecast) = (player.title.take(), player.finish());
    let (world, tally) = (forecast.host.world, forecast.tally);
    tally.found.into_iter().try_for_each(&mut *take)?;
    take(Found::Summary(Box::new(Summary {
        title,
        cwd,
        period: tally.first_time.zip(tally.time),
        format: world.format,
        kind: world.kind(),
        timed: tally.time.is_some(),
        guarded: tally.was_guarded,
        figures: tally.with_guard.saturating_add(tally.without_guard),
        with_guard: tally.with_guard,
        without_guard: tally.without_guard,
        warnings,
    })))
}
