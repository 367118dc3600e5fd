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

use std::io::{self, Read};

use serde::Serialize;

pub(crate) use finding::Finding;
pub(crate) use log::{LATEST_FORMAT, MAX_LINE_MIB, Unreadable, Warning};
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
    #[serde(skip)]
    pub warnings: Vec<Warning>,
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

/// The bytes of a log, plain or compressed.
pub(crate) trait Source {
    /// It is called a second time only for a fork, whose own events begin after its last mark.
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>>;
}

/// Replays one log.
pub(crate) fn replay(
    source: &mut dyn Source,
    config: &Config,
    take: &mut dyn FnMut(Found) -> Result<(), Stopped>,
) -> Result<Summary, Failure> {
    let mut log = Log::open(source.read_from_start().map_err(Unreadable::Io)?)?;
    if let Some(inherited) = log.find_inherited_lines() {
        drop(log);
        log = Log::open(source.read_from_start().map_err(Unreadable::Io)?)?;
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
