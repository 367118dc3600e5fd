//! Tells whether a program makes something new of calls that have all been seen before.
//!
//! The calls of a program are counted like the model's own. But ten programs that read one file may
//! ask ten different questions of it, which only their sources and their results show.

use std::collections::VecDeque;

use super::ledger::{Run, Sight};
use super::limits::LoopKind;
use crate::agent::Role;
use crate::classify::text::hash;
use crate::classify::{self, ProbeKind};
use crate::dialect::{program_traits, results};
use crate::memory::{Latest, push_bounded};
use crate::protocol::CallResult;
use crate::rules::contract::Note;

const MAX_MARKS: usize = 512;
/// How many calls a program of a new kind may make past their limit.
const MAX_DOUBTS: u32 = 4;
const MAX_RELAYED_LINES: usize = 8;
const RELAYED_LINE_BYTES: usize = 120;

/// How new something is. What is new since the last work excuses a look; only what is wholly new is progress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Novelty {
    #[default]
    None,
    SinceWork,
    Whole,
}

/// Hashes of the sources that have run, of what they search for and do, and of what they returned.
#[derive(Debug, Default)]
pub(super) struct Familiar {
    /// Each with the value that `work` had when it was last seen.
    marks: Latest<u64, MAX_MARKS, u64>,
    /// How many calls that are work have run.
    pub work: u64,
}

/// What one running program has done so far.
#[derive(Debug, Default)]
pub(super) struct Program {
    /// How new its searches are, and the tool calls in its source that may change something.
    searches: Novelty,
    actions: Novelty,
    /// Set if it can act without a tool call, so that its calls do not show all that it does.
    hidden: Novelty,
    /// Its source has one tool call, and that has not run yet.
    pub is_one_call: bool,
    first_call: Option<u64>,
    /// The first line of its latest results, to recognise a program that only passes them on.
    lines: VecDeque<String>,
    /// It has read more than the state of the agent's jobs and subagents.
    has_data: bool,
    has_seen_change: bool,
    pub has_progressed: bool,
    doubts: u32,
    /// The hint that one of its calls earned. It is given only if the whole program was in vain.
    pub hint: Option<Note>,
}

impl Familiar {
    pub(super) fn begin(&mut self, code: &str) -> Program {
        let traits = program_traits(code);
        let source = self.learn([hash(code)]).max(Novelty::SinceWork);
        Program {
            searches: self.learn(traits.searches),
            actions: self.learn(traits.actions),
            hidden: if traits.opaque { source } else { Novelty::None },
            is_one_call: !traits.opaque && code.matches("tools.").count() == 1,
            ..Program::default()
        }
    }

    /// How new the findings of a program that made calls are. A new search that finds nothing is
    /// still a new search, but an action that did not run is nothing.
    pub(super) fn end(&mut self, program: &Program, result: &CallResult) -> Novelty {
        let is_relay = program.lines.iter().all(|line| !line.is_empty() && result.text.contains(line));
        let has_earlier = self.learn(program.first_call) != Novelty::Whole;
        let returned = match self.learn([hash((program.first_call, classify::fingerprint(&result.text)))]) {
            _ if result.clipped => Novelty::Whole,
            novelty if has_earlier && !is_relay => novelty,
            _ => Novelty::None,
        };
        let of_data = if program.has_data { returned.max(program.searches) } else { Novelty::None };
        let of_looks = if program.has_seen_change { Novelty::SinceWork } else { Novelty::None };
        of_data.max(of_looks).max(program.hidden)
    }

    /// Remembers the marks, and says how new the newest of them was.
    fn learn(&mut self, marks: impl IntoIterator<Item = u64>) -> Novelty {
        let learn_one = |mark| match self.marks.put(mark, self.work) {
            None => Novelty::Whole,
            Some(work) if work == self.work => Novelty::None,
            Some(_) => Novelty::SinceWork,
        };
        marks.into_iter().map(learn_one).max().unwrap_or_default()
    }
}

impl Program {
    /// Takes note of one of its calls that has ended.
    pub(super) fn note(&mut self, run: &Run, result: &str) {
        self.first_call.get_or_insert(run.call);
        self.has_data |= is_about_data(run);
        self.has_seen_change |= run.sight != Sight::Same;
        let line = results::first_printed_line(result);
        let line = line[..line.floor_char_boundary(RELAYED_LINE_BYTES)].to_owned();
        push_bounded(&mut self.lines, line, MAX_RELAYED_LINES);
    }

    /// Whether a call that would be refused may run, because the program may be after something new.
    pub(super) fn is_given_the_doubt(&mut self, run: &Run, found: &LoopKind) -> bool {
        let searches = if is_about_data(run) { self.searches } else { Novelty::None };
        let novelty = searches.max(self.actions).max(self.hidden);
        match found {
            LoopKind::Busy | LoopKind::Relaunch => false,
            LoopKind::NoOps | LoopKind::Unchanged | LoopKind::Polling => novelty >= Novelty::SinceWork,
            // Once the program has made progress, any repeats are its own.
            _ => {
                self.doubts += 1;
                novelty == Novelty::Whole && self.doubts <= MAX_DOUBTS && !self.has_progressed
            }
        }
    }
}

fn is_about_data(run: &Run) -> bool {
    !run.role.is_no_op() && !matches!(run.role, Role::Wait | Role::Look(ProbeKind::Roster))
}
