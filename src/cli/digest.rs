//! What is kept of all the logs for the report: totals, the worst turns, and what could not be read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::suggestions::Suggestions;
use crate::config::file::Remark;
use crate::replay::{Figures, Found, Turn};
use crate::text::one_line;

const WORST_TURNS: usize = 5;
const ID_CHARS: usize = 80;
/// For the ranking, in milliseconds of a person's time: a needless request, and work left unattended.
const REQUEST_COST: u64 = 5_000;
const STALL_COST: u64 = 60_000;

pub(super) struct BadTurn {
    pub session: String,
    pub path: PathBuf,
    pub turn: Box<Turn>,
}

#[derive(Default)]
pub(super) struct Digest {
    /// Of the log at hand.
    session: String,
    pub searched: Vec<PathBuf>,
    pub sessions: u64,
    pub untimed_sessions: u64,
    pub guarded_sessions: u64,
    /// Those that `--since` left out.
    pub old_sessions: u64,
    pub totals: Figures,
    pub suggestions: Suggestions,
    pub worst: Vec<BadTurn>,
    pub warnings: Vec<(PathBuf, Remark)>,
    pub skipped: Vec<(PathBuf, Remark)>,
}

impl Digest {
    pub(super) fn new(searched: Vec<PathBuf>, suggestions: Suggestions) -> Self {
        Self { searched, suggestions, ..Self::default() }
    }

    pub(super) fn take(&mut self, path: &Path, found: Found) {
        match found {
            Found::Unreadable(cause) => self.skipped.push((path.to_owned(), cause)),
            Found::TooOld => self.old_sessions += 1,
            Found::Session(id) => self.session = one_line(&id, ID_CHARS),
            Found::Finding(_) => {}
            Found::RewardedRepeat(tool) => self.suggestions.exempt(tool),
            Found::Turn(turn) => {
                self.worst.push(BadTurn { session: self.session.clone(), path: path.to_owned(), turn });
                self.worst.sort_by_key(|bad| Reverse(cost(&bad.turn.figures)));
                self.worst.truncate(WORST_TURNS);
            }
            Found::Summary(summary) => {
                self.sessions += 1;
                self.untimed_sessions += u64::from(!summary.timed && summary.figures.tool_calls > 0);
                self.guarded_sessions += u64::from(summary.guarded);
                self.totals.add(summary.figures);
                self.warnings.extend(summary.warnings.into_iter().map(|warning| (path.to_owned(), warning)));
            }
        }
    }
}

fn cost(turn: &Figures) -> u64 {
    let stalls = turn.turns_with_children_running + turn.notices_that_woke_no_one;
    turn.blocked_wait_ms.max(turn.freed_ms).saturating_add(turn.loop_calls * REQUEST_COST + stalls * STALL_COST)
}
