//! The rules. None imports another: what they share is in `agent`, or in `held_turn` if they keep turns open.

mod check_in;
pub(crate) mod contract;
pub(crate) mod exit_gate;
mod foreground;
pub(crate) mod goal_pacing;
mod held_turn;
mod interruptions;
mod job_output;
mod output_wake;
mod poll_watch;
mod probe_breaker;
pub(crate) mod prompt;
mod run_code;
mod unread;
mod wait_budget;
pub(crate) mod wake_ledger;

use contract::RuleKind;
use serde::{Serialize, Serializer};

/// Tells one rule from another, by its place in [`RULES`]. A name cannot, since some rules share theirs in reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RuleId(pub usize);

impl RuleId {
    pub(crate) fn name(self) -> &'static str {
        RULES[self.0].name
    }
}

impl Serialize for RuleId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}

/// Every rule, in the order in which they hear of an event. They hear of a call's result in the opposite order.
pub(crate) const RULES: &[RuleKind] = &[
    unread::RULE,
    // A call that would overtake one that was cut short does not run, so no other rule should count it.
    interruptions::RULE,
    foreground::RULE,
    // A command that cannot finish is told so, whatever else is wrong with it.
    run_code::RULE,
    wait_budget::RULE,
    wait_budget::deadlines::RULE,
    probe_breaker::RULE,
    poll_watch::RULE,
    exit_gate::RULE,
    goal_pacing::RULE,
    wake_ledger::RULE,
    wake_ledger::cap::RULE,
    check_in::RULE,
    output_wake::RULE,
    job_output::RULE,
    prompt::RULE,
];
