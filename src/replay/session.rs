//! Replays one log from its first byte to its summary.

use std::io::{self, Read};

use super::found::{Found, Summary};
use super::log::Log;
use super::player::Player;
use crate::config::Config;

/// The bytes of a log, plain or compressed.
pub(crate) trait Source {
    /// It is called a second time only for a fork, whose own events begin after its last mark.
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>>;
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
    let forecast = player.finish();
    let (world, tally) = (forecast.host.world, forecast.tally);
    tally.found.into_iter().try_for_each(&mut *take)?;
    let (format, kind, timed) = (world.format, world.kind(), tally.time.is_some());
    let summary = Summary { format, kind, timed, guarded: tally.was_guarded, figures: tally.figures, warnings };
    take(Found::Summary(Box::new(summary)))
}
