//! Combines the holds of all rules into one, since a host has one hold and one timer for each agent.

use std::collections::HashMap;

use super::escalate::Effects;
use crate::protocol::Action;
use crate::rules::RuleId;

#[derive(Debug, Default)]
pub(super) struct Holds {
    /// When each rule that holds the turn wants its next review.
    review_at: HashMap<RuleId, Option<u64>>,
    has_changed: bool,
}

impl Holds {
    pub(super) fn hold(&mut self, rule: RuleId, review_at: Option<u64>) {
        self.review_at.insert(rule, review_at);
        self.has_changed = true;
    }

    pub(super) fn stop_holding(&mut self, rule: RuleId) {
        self.has_changed |= self.review_at.remove(&rule).is_some();
    }

    /// Tells the host of any change, once every rule has been heard. A release ends the holds of all rules.
    pub(super) fn tell_host(&mut self, fx: &mut Effects) {
        if !std::mem::take(&mut self.has_changed) || fx.has_released() {
            return;
        }
        let (agent, now) = (fx.view.agent.to_owned(), fx.view.now);
        let timer_ms = self.review_at.values().flatten().min().map(|at| at.saturating_sub(now));
        let is_held = !self.review_at.is_empty();
        fx.act(if is_held { Action::Hold { agent, timer_ms } } else { Action::Release { agent, message: None } });
    }
}
