//! One agent's totals and latest decisions, with those of its subagents, which it outlives.

use std::collections::{BTreeMap, VecDeque};

use crate::config::Mode;
use crate::decision::{Decision, Measure};
use crate::memory::push_bounded;
use crate::protocol::Event;

const KEPT_DECISIONS: usize = 6;

#[derive(Debug)]
pub(super) enum Entry {
    Decided(Decision),
    /// A call that would not have been made, had the guard ended the turn.
    CallAfterEnd,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    counts: BTreeMap<(bool, Measure), u64>,
    pub calls_after_end: u64,
}

impl Totals {
    pub(super) fn of(&self, enforced: bool) -> impl Iterator<Item = (Measure, u64)> {
        self.counts.iter().filter(move |((e, _), _)| *e == enforced).map(|((_, measure), count)| (*measure, *count))
    }
}

#[derive(Debug)]
pub(super) struct Dated {
    pub at: u64,
    pub decision: Decision,
    /// The name of the subagent that it concerns.
    pub subagent: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    pub own: Totals,
    pub subagents: Totals,
    pub latest: VecDeque<Dated>,
    /// The turn would have ended by now, so what the rules still find would never have happened.
    is_past_end: bool,
    /// What the event at hand has added.
    fresh: Vec<Entry>,
}

impl Journal {
    pub(super) fn follow(&mut self, event: &Event, mode: Mode) {
        self.is_past_end &= mode == Mode::Observe && !matches!(event, Event::Stopping { .. } | Event::Idle { .. });
        if self.is_past_end && matches!(event, Event::Call(call) if call.program.is_none()) {
            self.fresh.push(Entry::CallAfterEnd);
        }
    }

    /// Enters what one event led to, and gives it for the journals of the agent's ancestors.
    pub(super) fn record(&mut self, now: u64, decisions: &[Decision]) -> Vec<Entry> {
        let mut entries = std::mem::take(&mut self.fresh);
        for decision in decisions {
            if decision.enforced || !self.is_past_end {
                self.is_past_end = !decision.enforced && decision.measure == Measure::EndTurn;
                entries.push(Entry::Decided(decision.clone()));
            }
        }
        self.enter(now, &entries, None);
        entries
    }

    pub(super) fn enter(&mut self, at: u64, entries: &[Entry], subagent: Option<&str>) {
        let totals = if subagent.is_some() { &mut self.subagents } else { &mut self.own };
        for entry in entries {
            match entry {
                Entry::CallAfterEnd => totals.calls_after_end += 1,
                Entry::Decided(decision) => {
                    *totals.counts.entry((decision.enforced, decision.measure)).or_default() += 1;
                    let dated = Dated { at, decision: decision.clone(), subagent: subagent.map(str::to_owned) };
                    push_bounded(&mut self.latest, dated, KEPT_DECISIONS);
                }
            }
        }
    }
}
