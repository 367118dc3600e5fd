//! The rules, driven through the stable ABI by a fake host.

#[path = "../support/counting_allocator.rs"]
mod counting_allocator;
#[path = "../support/fake_host.rs"]
mod fake_host;

mod abi;
mod cases;
mod check_in;
mod closing;
mod driver;
mod dying_jobs;
mod escalation;
mod exit_gate;
mod foreground;
mod goals;
mod interruptions;
mod job_output;
mod modes;
mod no_abilities;
mod output_wake;
mod poll_watch;
mod probe_breaker;
mod properties;
mod records;
mod repeats;
mod run_code;
mod sleeps;
mod strip;
mod switches;
mod wait_budget;
mod wait_lengths;
mod wake_ledger;
