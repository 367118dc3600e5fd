//! The totals and the latest decisions that the status lists for one agent.
//!
//! A subagent's entries are copied to the journals of its ancestors, so that they can still be read when it has ended.

use std::collections::{BTreeMap, VecDeque};

use super::notifications::{LatestStop, Notifications};
use crate::agent::AgentState;
use crate::config::Mode;
use crate::decision::{Decision, Measure, Response};
use crate::locale::Translated;
use crate::memory::push_bounded;
use crate::protocol::Event;

const KEPT_DECISIONS: usize = 6;

#[derive(Debug)]
pub(super) enum Entry {
    Decided(Decision),
    /// One call was refused. Refusals are counted apart from decisions, because the last refusal of a turn is
    /// recorded as a decision to end it, and all the refusals within one program are a single decision.
    Refused {
        enforced: bool,
    },
    /// A turn was stopped or a goal was paused. This is the text for the person.
    Stopped(Translated),
    /// In observe mode, the agent made a call after the point at which the guard would have ended its turn.
    CallAfterEnd,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    /// By whether the measure was enforced, and by the measure.
    counts: BTreeMap<(bool, Measure), u64>,
    pub calls_after_end: u64,
}

impl Totals {
    /// The count of each measure that was really taken, or of each that was only observed.
    pub(super) fn counts(&self, enforced: bool) -> impl Iterator<Item = (Measure, u64)> {
        self.counts.iter().filter(move |(key, _)| key.0 == enforced).map(|(key, count)| (key.1, *count))
    }
}

#[derive(Debug)]
pub(super) struct ListedDecision {
    pub at: u64,
    pub decision: Decision,
    /// The name of the subagent that it was about, if it was not about this agent.
    pub subagent: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    /// When the journal was started. After a restart or a reload, that is later than the start of the session.
    pub began_at: u64,
    pub own: Totals,
    pub subagents: Totals,
    pub latest: VecDeque<ListedDecision>,
    pub notifications: Notifications,
    /// In observe mode, the guard would have ended this turn by now. Later decisions are left out, because the calls
    /// that led to them would never have been made.
    would_have_ended: bool,
    /// Entries that `follow` has made for the current event, which `record` then enters with the rest.
    pending: Vec<Entry>,
}

impl Journal {
    pub(super) fn new(now: u64) -> Self {
        Self { began_at: now, ..Self::default() }
    }

    /// Takes note of an event before the rules see it.
    pub(super) fn follow(&mut self, event: &Event, state: &AgentState, now: u64) {
        self.notifications.follow(event, state, now);
        let ends_turn = matches!(event, Event::Stopping { .. } | Event::Idle { .. });
        self.would_have_ended &= state.mode == Mode::Observe && !ends_turn;
        if self.would_have_ended && matches!(event, Event::Call(call) if call.program.is_none()) {
            self.pending.push(Entry::CallAfterEnd);
        }
    }

    /// Enters what one event led to. It returns the entries, for the journals of the agent's ancestors.
    pub(super) fn record(&mut self, now: u64, out: &Response, mode: Mode) -> Vec<Entry> {
        let mut entries = std::mem::take(&mut self.pending);
        if out.refused_as.is_some() && !self.would_have_ended {
            entries.push(Entry::Refused { enforced: mode == Mode::On });
        }
        entries.extend(out.alerts.iter().map(|(_, text)| Entry::Stopped(text.clone())));
        for decision in &out.decisions {
            if decision.enforced || !self.would_have_ended {
                self.would_have_ended = !decision.enforced && decision.measure == Measure::EndTurn;
                entries.push(Entry::Decided(decision.clone()));
            }
        }
        self.enter(now, &entries, None);
        entries
    }

    /// Counts and lists these entries. `subagent` is the name of the descendant that they come from, if any.
    pub(super) fn enter(&mut self, at: u64, entries: &[Entry], subagent: Option<&str>) {
        let is_about_subagent = subagent.is_some();
        let totals = if is_about_subagent { &mut self.subagents } else { &mut self.own };
        for entry in entries {
            match entry {
                Entry::CallAfterEnd => totals.calls_after_end += 1,
                Entry::Refused { enforced } => *totals.counts.entry((*enforced, Measure::Refuse)).or_default() += 1,
                Entry::Stopped(text) => {
                    self.notifications.stop = Some(LatestStop { text: text.clone(), is_about_subagent })
                }
                Entry::Decided(decision) => {
                    if decision.measure != Measure::Refuse {
                        *totals.counts.entry((decision.enforced, decision.measure)).or_default() += 1;
                    }
                    let listed =
                        ListedDecision { at, decision: decision.clone(), subagent: subagent.map(str::to_owned) };
                    push_bounded(&mut self.latest, listed, KEPT_DECISIONS);
                }
            }
        }
    }
}
