//! One agent's totals and latest decisions, with those of its subagents, which it outlives.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::strip::StripUse;
use crate::agent::AgentState;
use crate::config::Mode;
use crate::decision::{Alert, Decision, Measure, Response};
use crate::locale::Translated;
use crate::memory::{Latest, push_bounded};
use crate::protocol::{Event, Origin};

const KEPT_DECISIONS: usize = 6;

#[derive(Debug)]
pub(super) enum Entry {
    Decided(Decision),
    /// One call was refused. Decisions would miscount these: the last refusal is a decision to end the turn, and
    /// all those within one program are a single decision.
    Refused {
        enforced: bool,
    },
    /// A turn was stopped or a goal was paused, in these words.
    Stopped(Translated),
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

/// What the person is told of the latest stopped turn, until the session has moved on.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LatestStop {
    pub text: Translated,
    is_subagents: bool,
}

/// What the person has been told. It outlasts a reload of the plugin, whereas the totals start again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Told {
    pub stop: Option<LatestStop>,
    /// Each alert that has been raised about a job or a subagent, by its kind and its subject.
    pub raised: Latest<Alert>,
    pub strip: StripUse,
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    /// When it was started, which is later than the session's start after a restart or a reload.
    pub began_at: u64,
    pub own: Totals,
    pub subagents: Totals,
    pub latest: VecDeque<Dated>,
    pub told: Told,
    /// The turn would have ended by now, so what the rules still find would never have happened.
    is_past_end: bool,
    /// What the event at hand has added.
    fresh: Vec<Entry>,
}

impl Journal {
    pub(super) fn new(now: u64) -> Self {
        Self { began_at: now, ..Self::default() }
    }

    pub(super) fn follow(&mut self, event: &Event, state: &AgentState, now: u64) {
        self.told.strip.follow(event, state, now);
        self.is_past_end &=
            state.mode == Mode::Observe && !matches!(event, Event::Stopping { .. } | Event::Idle { .. });
        if self.is_past_end && matches!(event, Event::Call(call) if call.program.is_none()) {
            self.fresh.push(Entry::CallAfterEnd);
        }
        if let Event::Delivered { source } = event {
            // A subagent's stop outlasts the news that it has ended, which comes at once.
            let origin = Origin::of(source);
            let is_new_task = matches!(origin, Origin::Person | Origin::Goal);
            self.told.stop.take_if(|stop| is_new_task || origin.is_news() && !stop.is_subagents);
            // Only a job is named by its id. Other names may stand for new work once the person has written.
            self.told.raised.retain(|_, alert| origin != Origin::Person || *alert == Alert::JobStalled);
        }
    }

    /// Enters what one event led to, and gives it for the journals of the agent's ancestors.
    pub(super) fn record(&mut self, now: u64, out: &Response, mode: Mode) -> Vec<Entry> {
        let mut entries = std::mem::take(&mut self.fresh);
        if out.refuses_call && !self.is_past_end {
            entries.push(Entry::Refused { enforced: mode == Mode::On });
        }
        entries.extend(out.alerts.iter().map(|(_, text)| Entry::Stopped(text.clone())));
        for decision in &out.decisions {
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
                Entry::Refused { enforced } => *totals.counts.entry((*enforced, Measure::Refuse)).or_default() += 1,
                Entry::Stopped(text) => {
                    self.told.stop = Some(LatestStop { text: text.clone(), is_subagents: subagent.is_some() })
                }
                Entry::Decided(decision) => {
                    if decision.measure != Measure::Refuse {
                        *totals.counts.entry((decision.enforced, decision.measure)).or_default() += 1;
                    }
                    let dated = Dated { at, decision: decision.clone(), subagent: subagent.map(str::to_owned) };
                    push_bounded(&mut self.latest, dated, KEPT_DECISIONS);
                }
            }
        }
    }
}
