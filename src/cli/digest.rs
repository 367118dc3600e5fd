//! What is kept of all the logs for the report: totals, the worst turns, and what could not be read.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::suggestions::Suggestions;
use crate::config::file::Remark;
use crate::replay::{Figures, Session, Turn, WORST_TURNS};

pub(super) struct BadTurn {
    /// The title of its session, or else the id.
    pub name: String,
    pub cwd: Option<String>,
    pub path: PathBuf,
    pub turn: Turn,
}

#[derive(Default)]
pub(super) struct Digest {
    pub searched: Vec<PathBuf>,
    /// The files that the settings were taken from. Each replaces the values of those before it.
    pub settings: Vec<PathBuf>,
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
    pub(super) fn add(&mut self, path: &Path, session: Session) {
        self.sessions += 1;
        self.untimed_sessions += u64::from(!session.timed && session.figures.tool_calls > 0);
        self.guarded_sessions += u64::from(session.guarded);
        self.with_guard.add(session.with_guard);
        self.without_guard.add(session.without_guard);
        self.period = self.period.into_iter().chain(session.period).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.warnings.extend(session.warnings.into_iter().map(|warning| (path.to_owned(), warning)));
        session.rewarding_tools.into_iter().for_each(|tool| self.suggestions.exempt(tool));
        let (name, cwd) = (session.title.unwrap_or(session.id), session.cwd);
        let named = |turn| BadTurn { name: name.clone(), cwd: cwd.clone(), path: path.to_owned(), turn };
        self.worst.extend(session.worst.into_iter().map(named));
        self.worst.sort_by_key(|bad| Reverse(bad.turn.cost()));
        self.worst.truncate(WORST_TURNS);
    }
}
