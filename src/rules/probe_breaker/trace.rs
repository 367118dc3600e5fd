//! What programs have done so far. Their source is parsed only when a verdict depends on it.

use std::sync::Arc;

use super::look::{Look, Subject};
use super::targets::Learned;
use crate::classify::{ProbeKind, program};
use crate::dialect::{program_traits, results};

/// Fruitless repeats of one look inside a program before it is refused.
const BUSY_REPEATS: u32 = 24;
/// A look this soon after the last one did not pause.
const BUSY_GAP_MS: u64 = 100;
const MAX_TRACED_TARGETS: usize = 64;
const MAX_RELAYED_BYTES: usize = 4096;
/// Calls that a program of a new kind may make past their limit.
const MAX_DOUBTS: u32 = 4;
const RELAYED_LINE_BYTES: usize = 120;
pub(super) const MAX_KEPT_SOURCE_BYTES: usize = 64 * 1024;
pub(super) const MAX_TRAITS: usize = 256;

#[derive(Debug)]
pub(super) struct Traced {
    pub target: u64,
    pub subject: Subject,
    repeats: u32,
    last_at: u64,
    /// The result, where it is short enough to be returned whole.
    pub text: Option<String>,
}

/// The calls of one program, as `repeats` knows them.
#[derive(Debug)]
pub(super) struct Calls {
    pub first: u64,
    pub has_new: bool,
    /// A line of the last result, to tell a program that passes it on.
    pub last_line: String,
}

/// What one running program has done so far.
#[derive(Debug)]
pub(super) struct Trace {
    pub code: Arc<str>,
    traits: Option<program::Traits>,
    pub looks: Vec<Traced>,
    pub calls: Option<Calls>,
    doubts: u32,
    pub no_ops: u32,
    pub worked: bool,
    pub progressed: bool,
}

impl Trace {
    pub(super) fn new(code: Arc<str>) -> Self {
        Self {
            code,
            traits: None,
            looks: Vec::new(),
            calls: None,
            doubts: 0,
            no_ops: 0,
            worked: false,
            progressed: false,
        }
    }

    pub(super) fn note_call(&mut self, key: u64, is_new: bool) {
        self.calls.get_or_insert(Calls { first: key, has_new: false, last_line: String::new() }).has_new |= is_new;
    }

    pub(super) fn note_result(&mut self, text: &str, is_new: bool) {
        let Some(calls) = &mut self.calls else { return };
        calls.has_new |= is_new;
        let line = results::first_printed_line(text);
        line[..line.floor_char_boundary(RELAYED_LINE_BYTES)].clone_into(&mut calls.last_line);
    }

    /// After something new in this program, the repeats are its own.
    pub(super) fn may_be_doubted(&mut self) -> bool {
        self.doubts += 1;
        self.doubts <= MAX_DOUBTS && !self.calls.as_ref().is_some_and(|calls| calls.has_new)
    }

    pub(super) fn note_work(&mut self) {
        self.worked = true;
        self.looks.clear();
    }

    /// A wait that was admitted makes the program neither work nor a no-op.
    pub(super) fn note_wait(&mut self) {
        self.progressed = true;
    }

    pub(super) fn is_blank(&self) -> bool {
        self.looks.is_empty()
    }

    pub(super) fn has_looked_at(&self, target: u64) -> bool {
        self.looks.iter().any(|traced| traced.target == target)
    }

    /// For a target that the program has looked at before, whether it is now looping on it.
    pub(super) fn repeat(&mut self, look: &Look, notice_comes: &dyn Fn() -> bool, now: u64) -> Option<bool> {
        let traced = self.looks.iter_mut().find(|traced| traced.target == look.probe.target)?;
        let paused = look.probe.sleep_ms >= BUSY_GAP_MS || now.saturating_sub(traced.last_at) >= BUSY_GAP_MS;
        // A paced loop is one long wait, which is right unless a notice would do the waiting.
        if !paused || notice_comes() {
            traced.repeats += 1;
        }
        Some(traced.repeats > BUSY_REPEATS)
    }

    pub(super) fn note_look(&mut self, look: &Look, learned: Learned, text: &str, now: u64) {
        self.progressed |= learned != Learned::Nothing;
        if learned == Learned::NewTarget {
            // A loop that reads something new in each round may read its schema in each round too.
            self.looks.iter_mut().for_each(|traced| traced.repeats = 0);
        }
        let has_room = self.looks.len() < MAX_TRACED_TARGETS;
        match self.looks.iter_mut().find(|traced| traced.target == look.probe.target) {
            Some(traced) => {
                traced.last_at = now;
                // A chatty job is new at every read, and still no reason to spin.
                if learned != Learned::Nothing && look.job_id.is_none() {
                    traced.repeats = 0;
                }
            }
            None if has_room => self.looks.push(Traced {
                target: look.probe.target,
                subject: Subject::of(look),
                repeats: 0,
                last_at: now,
                text: (text.len() <= MAX_RELAYED_BYTES).then(|| text.trim().to_owned()),
            }),
            None => {}
        }
    }

    pub(super) fn traits(&mut self) -> &program::Traits {
        self.traits.get_or_insert_with(|| program_traits(&self.code))
    }
}

/// The searches and actions of the programs that have run since the last work.
#[derive(Debug, Default)]
pub(super) struct KnownTraits {
    pub hashes: Vec<u64>,
    unparsed: Option<Arc<str>>,
}

impl KnownTraits {
    /// Whether the program may be after something that the earlier ones were not.
    pub(super) fn gives_benefit_of_doubt(&mut self, trace: &mut Trace, kind: ProbeKind) -> bool {
        if let Some(code) = self.unparsed.take() {
            self.learn(&program_traits(&code));
        }
        let traits = trace.traits();
        let searches = traits.searches.iter().filter(|_| kind != ProbeKind::Roster);
        traits.opaque || traits.actions.iter().chain(searches).any(|hash| !self.hashes.contains(hash))
    }

    pub(super) fn remember(&mut self, trace: &Trace) {
        match &trace.traits {
            Some(traits) => self.learn(traits),
            None => self.unparsed = (trace.code.len() <= MAX_KEPT_SOURCE_BYTES).then(|| trace.code.clone()),
        }
    }

    fn learn(&mut self, traits: &program::Traits) {
        for hash in traits.searches.iter().chain(&traits.actions).take(MAX_TRAITS) {
            if !self.hashes.contains(hash) {
                self.hashes.push(*hash);
            }
        }
        self.hashes.drain(..self.hashes.len().saturating_sub(MAX_TRAITS));
    }
}
