//! Tells whether a program makes something new of calls that have all been seen before.
//!
//! The calls of a program are counted like the model's own. But ten programs that read one file may
//! ask ten different questions of it, which only their sources and their results show.

use std::collections::VecDeque;

use super::attempt::{Attempt, Change};
use super::limits::LoopKind;
use crate::agent::Role;
use crate::classify::text::hash;
use crate::classify::{self, ProbeKind};
use crate::dialect::{program_traits, results};
use crate::memory::{BoundedMap, push_bounded};
use crate::protocol::CallResult;
use crate::rules::contract::Note;

const MAX_FEATURES: usize = 512;
/// How many calls a program of a new kind may make past their limit.
const MAX_CALLS_PAST_LIMIT: u32 = 4;
const MAX_FIRST_LINES: usize = 8;
const FIRST_LINE_BYTES: usize = 120;

/// How new something about a program is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Novelty {
    #[default]
    Seen,
    /// It was last seen before the agent's latest work. That justifies looking again, but is no progress.
    NewSinceWork,
    New,
}

/// The features of the programs that have run: hashes of their sources, their searches, their actions and their
/// results.
#[derive(Debug, Default)]
pub(super) struct SeenPrograms {
    /// For each, the value that `work_calls` had when it was last seen.
    features: BoundedMap<u64, MAX_FEATURES, u64>,
    /// How many calls that are work have run.
    pub work_calls: u64,
}

/// What one running program has done so far.
#[derive(Debug, Default)]
pub(super) struct Program {
    /// How new its searches are, and the tool calls in its source that may change something.
    searches: Novelty,
    actions: Novelty,
    /// How new its source is, if it can act without a tool call, so that its calls do not show all that it does.
    unobserved: Novelty,
    /// Its source has one tool call, and that has not run yet.
    pub is_one_call: bool,
    first_call: Option<u64>,
    /// The first line of its latest results, to recognise a program that only passes them on.
    first_lines: VecDeque<String>,
    /// It has read more than the state of the agent's jobs and subagents.
    has_data: bool,
    has_seen_change: bool,
    pub has_progressed: bool,
    calls_past_limit: u32,
    /// The hint that one of its calls earned. It is given only if the program as a whole brought nothing new.
    pub hint: Option<Note>,
}

impl SeenPrograms {
    pub(super) fn begin(&mut self, code: &str) -> Program {
        let traits = program_traits(code);
        let source = self.learn([hash(code)]).max(Novelty::NewSinceWork);
        Program {
            searches: self.learn(traits.searches),
            actions: self.learn(traits.actions),
            unobserved: if traits.opaque { source } else { Novelty::Seen },
            is_one_call: !traits.opaque && code.matches("tools.").count() == 1,
            ..Program::default()
        }
    }

    /// How new the findings of a program that made calls are. A new search counts even if it finds nothing. An action
    /// in the source does not count, because it would have been entered as a call if it had run.
    pub(super) fn end(&mut self, program: &Program, result: &CallResult) -> Novelty {
        let only_passes_on = program.first_lines.iter().all(|line| !line.is_empty() && result.text.contains(line));
        let began_like_another = self.learn(program.first_call) != Novelty::New;
        let returned = match self.learn([hash((program.first_call, classify::fingerprint(&result.text)))]) {
            _ if result.clipped => Novelty::New,
            novelty if began_like_another && !only_passes_on => novelty,
            _ => Novelty::Seen,
        };
        let of_data = if program.has_data { returned.max(program.searches) } else { Novelty::Seen };
        let of_looks = if program.has_seen_change { Novelty::NewSinceWork } else { Novelty::Seen };
        of_data.max(of_looks).max(program.unobserved)
    }

    /// Remembers the features, and says how new the newest of them was.
    fn learn(&mut self, features: impl IntoIterator<Item = u64>) -> Novelty {
        let learn_one = |feature| match self.features.put(feature, self.work_calls) {
            None => Novelty::New,
            Some(work) if work == self.work_calls => Novelty::Seen,
            Some(_) => Novelty::NewSinceWork,
        };
        features.into_iter().map(learn_one).max().unwrap_or_default()
    }
}

impl Program {
    /// Takes note of one of its calls that has ended.
    pub(super) fn note(&mut self, attempt: &Attempt, result: &str) {
        self.first_call.get_or_insert(attempt.call);
        self.has_data |= is_about_data(attempt);
        self.has_seen_change |= attempt.change != Change::Unchanged;
        let line = results::first_printed_line(result);
        let line = line[..line.floor_char_boundary(FIRST_LINE_BYTES)].to_owned();
        push_bounded(&mut self.first_lines, line, MAX_FIRST_LINES);
    }

    /// Whether a call that would be refused may run, because the program may be after something new.
    pub(super) fn may_exceed_limit(&mut self, attempt: &Attempt, found: &LoopKind) -> bool {
        let searches = if is_about_data(attempt) { self.searches } else { Novelty::Seen };
        let novelty = searches.max(self.actions).max(self.unobserved);
        match found {
            LoopKind::Busy | LoopKind::Relaunch => false,
            LoopKind::NoOps | LoopKind::Unchanged | LoopKind::Polling => novelty >= Novelty::NewSinceWork,
            // Once the program has made progress, any repeats are its own.
            _ => {
                self.calls_past_limit += 1;
                novelty == Novelty::New && self.calls_past_limit <= MAX_CALLS_PAST_LIMIT && !self.has_progressed
            }
        }
    }
}

fn is_about_data(attempt: &Attempt) -> bool {
    !attempt.role.is_no_op() && !matches!(attempt.role, Role::Wait | Role::Look(ProbeKind::OwnWork))
}
