//! Runs a stored session through the guard, in observe mode.
//!
//! `log` turns bytes into records, `world` rebuilds what the live adapter would ask the host, and
//! `player` does the adapter's part. No rule is restated here, and all state is bounded.

mod calls;
mod finding;
mod log;
mod player;
mod tally;
mod timeline;
mod world;

use std::io::{Read, Seek};

use serde::Serialize;

pub(crate) use finding::Finding;
pub(crate) use log::Unreadable;
pub(crate) use tally::{Figures, Turn};
pub(crate) use timeline::Stretch;

use crate::config::Config;
use log::Log;
use player::Player;

/// What a replay finds. Each is passed on at once, so that nothing piles up.
pub(crate) enum Found {
    /// The id in a header that can be read. Nothing is found before this.
    Session(String),
    Finding(Finding),
    /// A turn in which the guard would have acted.
    Turn(Box<Turn>),
}

/// Whoever takes the findings wants no more of them.
#[derive(Debug)]
pub(crate) struct Stopped;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub format: u64,
    /// The kind of session that the rules took it for.
    pub kind: &'static str,
    /// False when its events have no times, so that every duration is 0.
    pub timed: bool,
    #[serde(flatten)]
    pub figures: Figures,
    /// What was left out of a log that could otherwise be read.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Failure {
    Log(Unreadable),
    Stopped,
}

impl From<Unreadable> for Failure {
    fn from(cause: Unreadable) -> Self {
        Self::Log(cause)
    }
}

impl From<Stopped> for Failure {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

/// Replays one log, plain or compressed. `source` is rewound only for a fork in format 4.
pub(crate) fn replay(
    source: &mut (impl Read + Seek),
    config: &Config,
    take: &mut dyn FnMut(Found) -> Result<(), Stopped>,
) -> Result<Summary, Failure> {
    let mut log = Log::open(&mut *source)?;
    if let Some(inherited) = log.find_inherited_lines() {
        drop(log);
        source.rewind().map_err(Unreadable::from)?;
        log = Log::open(source)?;
        log.skip_through(inherited);
    }
    take(Found::Session(log.header.id.clone()))?;
    let mut player = Player::new(&log.header, config);
    let warnings = log.read(|time, record| {
        player.play(time, record);
        player.tally.found.drain(..).try_for_each(&mut *take)
    })?;
    player.finish();
    player.tally.found.drain(..).try_for_each(take)?;
    let (format, kind) = (player.world.format, player.world.kind_name());
    Ok(Summary { format, kind, timed: player.last_time.is_some(), figures: player.tally.figures, warnings })
}
