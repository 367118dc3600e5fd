//! Replays one log from its first byte to its summary.

use std::io::{self, Read};

use serde::Serialize;

use super::figures::Figures;
use super::found::Found;
use super::log::{Log, Unreadable, Warning};
use super::player::Player;
use crate::config::Config;

/// The bytes of a log, plain or compressed.
pub(crate) trait Source {
    /// It is called a second time only for a fork, whose own events begin after its last mark.
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>>;
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub format: u64,
    /// The kind of session that the rules took it for.
    pub kind: &'static str,
    /// False when its events have no times, so that every duration is 0.
    pub timed: bool,
    /// It was recorded with the plugin acting.
    pub guarded: bool,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// Whoever takes the findings wants no more of them.
#[derive(Debug)]
pub(crate) struct Stopped;

#[derive(Debug)]
pub(crate) enum Failure {
    Log(Unreadable),
    Stopped,
}

impl From<Stopped> for Failure {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

/// What happened before `since`, in epoch milliseconds, is played but not counted. A session in which
/// nothing happened from then on finds nothing, and has no summary.
pub(crate) fn replay(
    source: &mut dyn Source,
    config: &Config,
    since: Option<u64>,
    take: &mut dyn FnMut(Found) -> Result<(), Stopped>,
) -> Result<Option<Summary>, Failure> {
    let mut log = open(source)?;
    if let Some(inherited) = log.find_inherited_lines() {
        drop(log);
        log = open(source)?;
        log.skip_through(inherited);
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
        player.observer.tally.found.drain(..).filter(|_| counts_from.is_none()).try_for_each(&mut *take)
    })?;
    if counts_from.is_some() {
        return Ok(None);
    }
    let mut observer = player.finish();
    observer.tally.found.drain(..).try_for_each(take)?;
    Ok(Some(Summary {
        format: observer.world.format,
        kind: observer.world.kind_name(),
        timed: observer.last_time.is_some(),
        guarded: observer.tally.was_guarded,
        figures: observer.tally.figures,
        warnings,
    }))
}

fn open(source: &mut dyn Source) -> Result<Log<'_>, Failure> {
    source.read_from_start().map_err(Unreadable::Io).and_then(Log::open).map_err(Failure::Log)
}
