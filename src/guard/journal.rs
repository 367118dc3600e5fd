//! One agent's totals and latest decisions.

use std::collections::{BTreeMap, VecDeque};

use crate::decision::{Decision, Measure};
use crate::memory::push_bounded;

const KEPT_DECISIONS: usize = 6;

#[derive(Debug, Default)]
pub(super) struct Journal {
    totals: BTreeMap<(bool, Measure), u64>,
    pub latest: VecDeque<(u64, Decision)>,
}

impl Journal {
    pub(super) fn record(&mut self, now: u64, decision: &Decision) {
        *self.totals.entry((decision.enforced, decision.measure)).or_default() += 1;
        push_bounded(&mut self.latest, (now, decision.clone()), KEPT_DECISIONS);
    }

    pub(super) fn totals(&self, enforced: bool) -> impl Iterator<Item = (Measure, u64)> {
        self.totals.iter().filter(move |((e, _), _)| *e == enforced).map(|((_, measure), count)| (*measure, *count))
    }
}
