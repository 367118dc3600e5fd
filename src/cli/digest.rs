//! What is kept of all the logs for the report: totals, the worst turns, and what could not be read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::suggestions::Suggestions;
use crate::config::file::Remark;
use crate::replay::{Figures, Found, Turn};

const WORST_TURNS: usize = 5;
/// For the ranking, in milliseconds of a person's time: a needless request, and work left unattended.
const REQUEST_COST: u64 = 5_000;
const STALL_COST: u64 = 60_000;

pub(super) struct BadTurn {
    /// The title of its session, or else the id.
    pub name: String,
    pub cwd: Option<String>,
    pub path: PathBuf,
    pub turn: Box<Turn>,
}

#[derive(Default)]
pub(super) struct Digest {
    /// The id in the log at hand.
    session: String,
    pub searched: Vec<PathBuf>,
    /// The file that the settings were taken from.
    pub settings: Option<PathBuf>,
    pub period: Option<(u64, u64)>,
    pub sessions: u64,
    pub untimed_sessions: u64,
    pub guarded_sessions: u64,
    /// Those that `--since` left out.
    pub old_sessions: u64,
    pub with_guard: Figures,
    pub without_guard: Figures,
    pub suggestions: Suggestions,
    pub worst: Vec<BadTurn>,
    pub warnings: Vec<(PathBuf, Remark)>,
    pub skipped: Vec<(PathBuf, Remark)>,
}

impl Digest {
    pub(super) fn new(searched: Vec<PathBuf>, settings: Option<PathBuf>, suggestions: Suggestions) -> Self {
        Self { searched, settings, suggestions, ..Self::default() }
    }

    pub(super) fn take(&mut self, path: &Path, found: Found) {
        match found {
            Found::Unreadable(cause) => self.skipped.push((path.to_owned(), cause)),
            Found::TooOld => self.old_sessions += 1,
            Found::Session(id) => self.session = id,
            Found::Finding(_) => {}
            Found::RewardedRepeat(tool) => self.suggestions.exempt(tool),
            Found::Turn(turn) => {
                self.worst.push(BadTurn { name: self.session.clone(), cwd: None, path: path.to_owned(), turn });
                self.worst.sort_by_key(|bad| Reverse(cost(&bad.turn.figures)));
                self.worst.truncate(WORST_TURNS);
            }
            Found::Summary(summary) => {
                self.sessions += 1;
                self.untimed_sessions += u64::from(!summary.timed && summary.figures.tool_calls > 0);
                self.guarded_sessions += u64::from(summary.guarded);
                self.with_guard.add(summary.with_guard);
                self.without_guard.add(summary.without_guard);
                self.period = self.period.into_iter().chain(summary.period).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
                for bad in self.worst.iter_mut().filter(|bad| bad.path == path) {
                    (bad.name, bad.cwd) = (summary.title.as_ref().unwrap_or(&bad.name).clone(), summary.cwd.clone());
                }
                self.warnings.extend(summary.warnings.into_iter().map(|warning| (path.to_owned(), warning)));
            }
        }
    }
}

fn cost(turn: &Figures) -> u64 {
    let stalls = turn.turns_with_children_running + turn.notices_that_woke_no_one;
    turn.blocked_wait_ms
        .max(turn.freed_ms)
        .max(turn.held_ms)
        .saturating_add(turn.loop_requests * REQUEST_COST + stalls * STALL_COST)
}
