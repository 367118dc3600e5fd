//! What the report keeps of all the logs: the totals, the worst turns, and what could not be read.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::file::Remark;
use crate::replay::{Figures, Session, Turn, WORST_TURNS};

/// A person would not read a longer list before pasting it.
const MAX_SUGGESTED_TOOLS: usize = 10;

/// A turn, with the session that it is from.
pub(super) struct ListedTurn {
    /// The session's title, or else its id.
    pub name: String,
    pub cwd: Option<String>,
    pub path: PathBuf,
    pub turn: Turn,
}

#[derive(Default)]
pub(super) struct Summary {
    pub searched: Vec<PathBuf>,
    /// The files that the settings were taken from. Each replaces the values of those before it.
    pub settings: Vec<PathBuf>,
    pub period: Option<(u64, u64)>,
    pub sessions: u64,
    pub untimed_sessions: u64,
    pub guarded_sessions: u64,
    /// The sessions that `--since` left out.
    pub old_sessions: u64,
    pub with_guard: Figures,
    pub without_guard: Figures,
    /// The value that `exemptTools` has now.
    pub exempt_tools: Vec<String>,
    pub tools_worth_repeating: BTreeSet<String>,
    pub worst: Vec<ListedTurn>,
    pub warnings: Vec<(PathBuf, Remark)>,
    pub skipped: Vec<(PathBuf, Remark)>,
}

impl Summary {
    pub(super) fn add(&mut self, path: &Path, session: Session) {
        self.sessions += 1;
        self.untimed_sessions += u64::from(!session.timed && session.figures.tool_calls > 0);
        self.guarded_sessions += u64::from(session.guarded);
        self.with_guard.add(session.with_guard);
        self.without_guard.add(session.without_guard);
        self.period = self.period.into_iter().chain(session.period).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.warnings.extend(session.warnings.into_iter().map(|warning| (path.to_owned(), warning)));
        let room = MAX_SUGGESTED_TOOLS - self.tools_worth_repeating.len();
        self.tools_worth_repeating.extend(session.tools_worth_repeating.into_iter().take(room));
        let (name, cwd) = (session.title.unwrap_or(session.id), session.cwd);
        let listed = |turn| ListedTurn { name: name.clone(), cwd: cwd.clone(), path: path.to_owned(), turn };
        self.worst.extend(session.worst.into_iter().map(listed));
        self.worst.sort_by_key(|listed| Reverse(listed.turn.cost()));
        self.worst.truncate(WORST_TURNS);
    }

    /// The whole new value of `exemptTools`, if the logs show a reason to change it.
    pub(super) fn suggested_exempt_tools(&self) -> Option<Vec<&String>> {
        let tools = self.exempt_tools.iter().chain(&self.tools_worth_repeating);
        (!self.tools_worth_repeating.is_empty()).then(|| tools.collect())
    }
}
