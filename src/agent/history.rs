//! Decides whether a call and its result are new. This is the only place that does.
//!
//! A call is identified by its tool and arguments, less what does not matter, and a result is compared without its
//! noise. Only a pair of the two that has not been seen before is progress. Every rule finds the answer on the call
//! itself, in [`OpenCall::key`](super::OpenCall::key) and [`OpenCall::outcome`](super::OpenCall::outcome).

use std::collections::VecDeque;

use crate::classify::text::hash;
use crate::classify::{self, Effect, Masked, NumberedName, ProbeKind, Shape};
use crate::dialect::{Plan, ToolCall, results};
use crate::memory::push_bounded;
use crate::protocol::CallResult;

/// Enough for four rounds of a cycle of 256 calls.
pub(crate) const REMEMBERED_CALLS: usize = 1024;
/// The ids in a result take much room, so they are kept only for this many of the latest results.
const REMEMBERED_SHAPES: usize = 64;

/// The kind of a call, as far as repeating it is concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// Any call that may change something, or that no table knows.
    #[default]
    Action,
    /// A call that is known to only read.
    Look(ProbeKind),
    /// A wait on a job.
    Wait,
    /// A rewrite of the to-do list that finishes no item.
    Plan,
    NoOp,
    Sleep,
}

impl Role {
    pub(crate) fn is_look(self) -> bool {
        matches!(self, Self::Look(_))
    }

    pub(crate) fn is_no_op(self) -> bool {
        matches!(self, Self::NoOp | Self::Sleep)
    }

    /// Whether the call only fills a step, so that it is never progress.
    pub(crate) fn is_filler(self) -> bool {
        self.is_no_op() || self == Self::Plan
    }
}

/// Says which call a call is, before it has run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallKey {
    /// Equal each time that the same call is made. For a look it stands for the target, however that is worded.
    pub call: u64,
    /// The same as `call`, except that it is equal for the reads of all jobs that one command started.
    family: u64,
    pub role: Role,
    /// This call has already given a result since the last news.
    pub was_made_before: bool,
}

/// What a call's result amounts to, beside those that came before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// Equal for the same call with the same result, apart from noise and newly issued ids.
    pub pair: u64,
    /// The pair has not been seen since the last news, which is a message or a new task. This is progress.
    pub is_new: bool,
    /// The pair has not been seen at all, not even before the last news.
    pub is_first_ever: bool,
    /// The result differs from the call's last one only in newly issued ids.
    pub has_new_ids: bool,
    /// The call started a job or a subagent.
    pub is_launch: bool,
    /// The call read a job that had ended.
    pub shows_finished_job: bool,
}

#[derive(Debug)]
struct Entry {
    key: CallKey,
    outcome: Outcome,
}

/// The latest calls of one agent, and their results.
#[derive(Debug, Default)]
pub(crate) struct History {
    entries: VecDeque<Entry>,
    /// How many of the entries came after the last news.
    entries_since_news: usize,
    /// One for each of the latest entries.
    shapes: VecDeque<Shape>,
    /// The file with a counter in its name that was written last, such as `try_3.py`.
    numbered_file: Option<NumberedName>,
    /// The to-do list, and the key that all its rewrites share until an item is finished.
    plan: Plan,
    plan_key: u64,
}

impl History {
    /// After a message or a new task anything may have changed, so every call is worth making again.
    pub(crate) fn note_news(&mut self) {
        (self.entries_since_news, self.numbered_file, self.plan, self.plan_key) = Default::default();
    }

    /// `None` for a call that is new however often it is made, such as an exempt one or a question to the person.
    pub(crate) fn key_of(&self, call: &ToolCall) -> Option<CallKey> {
        let identity = call.identity.as_ref().filter(|_| !call.is_exempt)?;
        let numbered_file = self.numbered_file.as_ref().filter(|_| identity.numbered.is_none());
        let without_counter = numbered_file.and_then(|file| identity.key_without(file, call.kind.whole_command()));
        // A click on an element is the same click after the page has been given new references.
        let by_original_id = identity.reference.map(|(id, rest)| hash((self.original_id(id), rest)));
        let (key, role) = match (&call.effect, &identity.plan) {
            (Effect::NoOp { sleep_ms: 0 }, _) => (hash("no-op"), Role::NoOp),
            (Effect::NoOp { .. }, _) => (hash("sleep"), Role::Sleep),
            // There is nothing to wait for in a job that has been read to its end.
            (Effect::Probe(probe), _)
                if self.last_of(probe.target).is_some_and(|last| last.outcome.shows_finished_job) =>
            {
                (probe.target, Role::Look(ProbeKind::OwnWork))
            }
            (Effect::Probe(probe), _) if call.is_wait() => (probe.target, Role::Wait),
            (Effect::Probe(probe), _) => (without_counter.unwrap_or(probe.target), Role::Look(probe.kind)),
            (_, Some(plan)) if plan.finishes_an_item_of(&self.plan) => (hash(&plan.finished), Role::Action),
            (_, Some(_)) => (self.plan_key, Role::Plan),
            _ => (without_counter.or(by_original_id).unwrap_or(identity.key), Role::Action),
        };
        let family = call.kind.job().filter(|_| call.reads_job()).map_or(key, |job| self.family_of_job(job));
        let was_made_before = self.since_news().any(|entry| entry.key.family == family);
        Some(CallKey { call: key, family, role, was_made_before })
    }

    /// Takes note of a call that goes ahead, because it may decide which call a later one is.
    pub(crate) fn call_runs(&mut self, call: &ToolCall, key: Option<CallKey>) {
        let (Some(identity), Some(key)) = (&call.identity, key) else { return };
        if identity.numbered.is_some() {
            self.numbered_file.clone_from(&identity.numbered);
        }
        if let Some(plan) = &identity.plan {
            (self.plan, self.plan_key) = (plan.clone(), key.call);
        }
    }

    /// Remembers a call's result, and says whether it is new.
    pub(crate) fn record(&mut self, call: &ToolCall, key: Option<CallKey>, result: &CallResult) -> Outcome {
        let Some(key) = key else { return Outcome { is_new: true, is_first_ever: true, ..Outcome::default() } };
        let (outcome, shape) = self.compare(call, key, result);
        self.push(Entry { key, outcome }, shape);
        outcome
    }

    /// Remembers the output that the guard has read of a job for the model.
    pub(crate) fn record_job_output(&mut self, job: &str, text: &str) {
        let key = CallKey { family: self.family_of_job(job), role: Role::Wait, ..CallKey::default() };
        let masked = classify::mask_work("", text);
        let mut shape = masked.shape();
        let pair = self.pair(key, &masked, &mut shape);
        self.push(Entry { key, outcome: self.outcome(pair, &shape) }, shape);
    }

    /// What [`Self::record`] would say of this result, without remembering it.
    pub(crate) fn preview(&self, call: &ToolCall, result: &CallResult) -> Option<Outcome> {
        Some(self.compare(call, self.key_of(call)?, result).0)
    }

    /// The outcome that was recorded last.
    pub(crate) fn last_outcome(&self) -> Outcome {
        self.entries.back().map(|entry| entry.outcome).unwrap_or_default()
    }

    fn compare(&self, call: &ToolCall, key: CallKey, result: &CallResult) -> (Outcome, Shape) {
        let without_counter = self.numbered_file.as_ref().and_then(|file| file.without_counter_in(&result.text));
        let masked = call.mask(without_counter.as_deref().unwrap_or(&result.text));
        let has_failed = call.has_failed(result);
        let launched = call.launched(&result.text);
        let mut shape = launched.map_or_else(|| masked.shape(), Shape::of_id);
        // A call that takes the next item has made progress if only the item's id is new.
        if !shape.ids.is_empty() && launched.is_none() && !has_failed && classify::takes_next(call.command_or_tool()) {
            shape = Shape::default();
        }
        let is_quiet_job = call.reads_job() && results::is_quiet_and_running(&result.text);
        let pair = match self.last_of(key.call) {
            // A job that has printed nothing since the last read is as it was then.
            Some(last) if is_quiet_job => last.outcome.pair,
            // A result that was too long to compare is taken to be unlike any other.
            _ if result.clipped => hash((&result.id, self.last_outcome().pair)),
            _ => self.pair(key, &masked, &mut shape),
        };
        let mut outcome = self.outcome(pair, &shape);
        outcome.is_launch = launched.is_some();
        outcome.shows_finished_job = call.reads_job() && results::is_settled(&result.text);
        // A read takes a job's output away, so what a wait returns was printed since, even if it is the same text.
        outcome.is_new |= key.role == Role::Wait && !has_failed && !is_quiet_job;
        if key.role.is_filler() || key.role == Role::Wait && is_quiet_job {
            (outcome.is_new, outcome.is_first_ever) = (false, false);
        }
        (outcome, shape)
    }

    /// A result that is the call's last one with newly issued ids keeps the pair of that one.
    fn pair(&self, key: CallKey, masked: &Masked, shape: &mut Shape) -> u64 {
        let mut latest = self.entries.iter().rev().zip(self.shapes.iter().rev());
        let last = latest.find(|(entry, _)| entry.key.family == key.family);
        let renewed = last.filter(|(_, earlier)| shape.differs_only_in_ids(earlier));
        renewed.map_or(hash((key.family, masked.fingerprint)), |(entry, _)| entry.outcome.pair)
    }

    fn outcome(&self, pair: u64, shape: &Shape) -> Outcome {
        let calls_ago = self.entries.iter().rev().position(|entry| entry.outcome.pair == pair);
        let is_new = calls_ago.is_none_or(|calls_ago| calls_ago >= self.entries_since_news);
        Outcome {
            pair,
            is_new,
            is_first_ever: calls_ago.is_none(),
            has_new_ids: shape.has_new_ids,
            ..Outcome::default()
        }
    }

    fn push(&mut self, entry: Entry, shape: Shape) {
        push_bounded(&mut self.entries, entry, REMEMBERED_CALLS);
        push_bounded(&mut self.shapes, shape, REMEMBERED_SHAPES);
        self.entries_since_news += 1;
    }

    /// Latest first.
    fn since_news(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().rev().take(self.entries_since_news)
    }

    fn last_of(&self, call: u64) -> Option<&Entry> {
        self.since_news().find(|entry| entry.key.call == call)
    }

    /// The first of the ids that this one has been issued in place of, or else the id itself.
    fn original_id(&self, id: u64) -> u64 {
        let mut ids = self.shapes.iter().rev().flat_map(|shape| &shape.ids);
        ids.find(|known| known.hash == id).map_or(id, |known| known.original)
    }

    fn family_of_job(&self, job: &str) -> u64 {
        hash(("job", self.original_id(hash(job))))
    }
}
