//! The five rules. None imports another: what they share is in the scene or in the guard.

pub(crate) mod exit_gate;
pub(crate) mod probe_breaker;
pub(crate) mod run_code;
pub(crate) mod wait_budget;
pub(crate) mod wake_ledger;
