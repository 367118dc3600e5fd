//! Replays one log from its first byte to its summary.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::found::Session;
use super::log::Log;
use super::player::Player;
use crate::config::Config;
use crate::config::file::Remark;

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

/// What happened before `since`, in epoch milliseconds, is played but not counted. Returns `None` if nothing
/// happened from then on.
pub(crate) fn replay(source: &mut dyn Source, config: &Config, since: Option<u64>) -> Result<Option<Session>, Remark> {
    let mut log = Log::open(source)?;
    if let Some(inherited) = log.find_inherited_lines() {
        drop(log);
        log = Log::open(source)?;
        log.inherited_lines = inherited;
    }
    let (mut player, header) = (Player::new(&log.header, config), &log.header);
    let (id, cwd) = (header.id.clone(), header.cwd.as_ref().map(|cwd| cwd.to_name()));
    let mut counts_from = since.filter(|since| header.created_at.is_none_or(|created| (created as u64) < *since));
    let warnings = log.read(|time, record| {
        if let Some(since) = counts_from.take_if(|since| time.is_some_and(|time| time >= *since)) {
            player.count_from(since);
        }
        player.play(time, record);
    });
    player.finish();
    let (world, session) = (player.forecast.host.world, player.forecast.tally.session);
    let (title, format, kind, timed) = (player.title, world.format, world.kind(), session.period.is_some());
    Ok(counts_from.is_none().then_some(Session { id, title, cwd, format, kind, timed, warnings, ..session }))
}
