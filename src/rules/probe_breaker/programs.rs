//! Judges a `run_code` program by the calls that it made and what it returned.
//!
//! A whole program counts as one look, as a shell's retry loop does. Its source is parsed only
//! when a verdict depends on it.

use std::sync::Arc;

use super::targets::Learned;
use super::{Breaker, Look, Subject};
use crate::classify::{self, ProbeKind, program};
use crate::decision::Remark;
use crate::protocol::CallResult;
use crate::scene::Scene;

/// Fruitless repeats of one look inside a program before it is refused.
const BUSY_REPEATS: u32 = 24;
/// A look this soon after the last one did not pause.
const BUSY_GAP_MS: u64 = 100;
const MAX_TRACED_TARGETS: usize = 64;
const MAX_RELAYED_BYTES: usize = 4096;
const MAX_KEPT_SOURCE_BYTES: usize = 64 * 1024;
const MAX_TRAITS: usize = 256;

#[derive(Debug)]
struct Traced {
    target: u64,
    subject: Subject,
    repeats: u32,
    last_at: u64,
    /// The result, where it is short enough to be returned whole.
    text: Option<String>,
}

/// What one running program has done so far.
#[derive(Debug)]
pub(crate) struct Trace {
    code: Arc<str>,
    traits: Option<program::Traits>,
    looks: Vec<Traced>,
    no_ops: u32,
    worked: bool,
    progressed: bool,
}

impl Trace {
    pub(crate) fn new(code: Arc<str>) -> Self {
        Self { code, traits: None, looks: Vec::new(), no_ops: 0, worked: false, progressed: false }
    }

    pub(crate) fn note_work(&mut self) {
        self.worked = true;
        self.looks.clear();
    }

    /// A wait that was admitted makes the program neither work nor a no-op.
    pub(crate) fn note_wait(&mut self) {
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

    fn traits(&mut self) -> &program::Traits {
        self.traits.get_or_insert_with(|| program::traits(&self.code))
    }
}

/// The searches and actions of the programs that have run since the last work.
#[derive(Debug, Default)]
pub(super) struct KnownTraits {
    hashes: Vec<u64>,
    unparsed: Option<Arc<str>>,
}

impl KnownTraits {
    /// Whether the program may be after something that the earlier ones were not.
    pub(super) fn gives_benefit_of_doubt(&mut self, trace: &mut Trace, kind: ProbeKind) -> bool {
        if let Some(code) = self.unparsed.take() {
            self.learn(&program::traits(&code));
        }
        let traits = trace.traits();
        let searches = traits.searches.iter().filter(|_| kind != ProbeKind::Roster);
        traits.opaque || traits.actions.iter().chain(searches).any(|hash| !self.hashes.contains(hash))
    }

    fn remember(&mut self, trace: &Trace) {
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

impl Breaker {
    /// A nested no-op is refused only where it is all that the program does.
    pub(crate) fn nested_no_op(
        &mut self,
        sleep_ms: u64,
        tool: &str,
        trace: &mut Trace,
        scene: &Scene,
    ) -> Option<Remark> {
        if self.pause.covers(sleep_ms) {
            self.pause.note_sleep(sleep_ms);
            trace.note_wait();
            return None;
        }
        trace.no_ops += 1;
        let is_all =
            trace.no_ops == 1 && trace.is_blank() && !trace.worked && trace.code.matches("tools.").count() == 1;
        let refusal = is_all.then(|| self.refuse_no_op(tool, scene)).flatten()?;
        (!self.traits.gives_benefit_of_doubt(trace, ProbeKind::Roster)).then_some(refusal)
    }

    /// `was_refused` says that one of its calls was, which has been counted already.
    pub(crate) fn after_program(
        &mut self,
        mut trace: Trace,
        was_refused: bool,
        result: &CallResult,
        scene: &Scene,
    ) -> Option<Remark> {
        if was_refused {
            return None;
        }
        if trace.is_blank() {
            if trace.progressed {
                return None;
            }
            if trace.worked || trace.no_ops == 0 || trace.traits().opaque {
                self.clear();
                return None;
            }
            self.last_no_op_at = scene.now;
            self.traits.remember(&trace);
            return self.count_no_op("run_code", scene);
        }
        let returned_news = self.returned_news(&trace, result);
        let reads_data = trace.looks.iter().any(|traced| traced.subject.kind != ProbeKind::Roster);
        let kind = if reads_data { ProbeKind::Content } else { ProbeKind::Roster };
        let is_fruitless = !(trace.worked || trace.progressed || returned_news || self.asks_anew(&mut trace, kind));
        self.traits.remember(&trace);
        if !is_fruitless {
            for traced in &trace.looks {
                if let Some(target) = self.targets.get(traced.target) {
                    target.unchanged = 0;
                }
            }
            if !trace.progressed {
                self.note_progress();
            }
        }
        let first = trace.looks.first()?;
        self.count_look(first.target, &first.subject, is_fruitless, scene)
    }

    /// A new search that finds nothing is still a new search. An action that did not run is not.
    fn asks_anew(&mut self, trace: &mut Trace, kind: ProbeKind) -> bool {
        let actions = trace.traits().actions.clone();
        self.traits.hashes.extend(actions.into_iter().take(MAX_TRAITS));
        self.traits.gives_benefit_of_doubt(trace, kind)
    }

    /// Whether the program made something new of unchanged data, rather than passing it on.
    fn returned_news(&mut self, trace: &Trace, result: &CallResult) -> bool {
        let is_relayed = |traced: &&Traced| traced.text.as_ref().is_some_and(|text| result.text.contains(text));
        let mut analysed =
            trace.looks.iter().filter(|traced| traced.subject.kind != ProbeKind::Roster && !is_relayed(traced));
        let Some(target) = analysed.next().and_then(|traced| self.targets.get(traced.target)) else { return false };
        result.clipped || target.is_new_return(classify::fingerprint(&result.text))
    }
}
