//! Combines the rules' wishes to keep a turn open. A host has one hold and one timer for each agent.

use std::collections::BTreeMap;

use super::escalate::Effects;
use crate::protocol::Action;

#[derive(Debug, Default)]
pub(super) struct Holds {
    /// When each rule that holds the turn wants its next review, by its place in the list of rules.
    review_at: BTreeMap<usize, Option<u64>>,
    has_changed: bool,
}

impl Holds {
    pub(super) fn hold(&mut self, rule: usize, review_at: Option<u64>) {
        self.review_at.insert(rule, review_at);
        self.has_changed = true;
    }

    pub(super) fn let_go(&mut self, rule: usize) {
        self.has_changed |= self.review_at.remove(&rule).is_some();
    }

    /// Tells the host of any change, once every rule has been heard. A release ends the holds of all rules.
    pub(super) fn tell_host(&mut self, fx: &mut Effects) {
        let (agent, now) = (fx.view.agent.to_owned(), fx.view.now);
        if !std::mem::take(&mut self.has_changed) || fx.has_released() {
            return;
        }
        let timer_ms = self.review_at.values().flatten().min().map(|at| at.saturating_sub(now));
        let is_held = !self.review_at.is_empty();
        fx.act(if is_held { Action::Hold { agent, timer_ms } } else { Action::Release { agent, message: None } });
    }
}
