//! Contains a panic, and reports each fault once.

use std::cell::Cell;
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::protocol::Action;
use crate::rules::RuleId;
use crate::text::{TAG, one_line};

const MAX_REPORTS: usize = 32;

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
    static RUNNING_RULE: Cell<Option<RuleId>> = const { Cell::new(None) };
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
    #[cfg(test)]
    static FAILING_RULE: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// A panic that was contained. Its message is left out, since it may quote a user's text.
#[derive(Debug, thiserror::Error)]
#[error("a panic in {} at {place}; letting the agent go on unguarded", rule.map_or("the guard", RuleId::name))]
pub(super) struct Fault {
    pub rule: Option<RuleId>,
    place: String,
}

/// Runs a rule's code, and notes which rule that is, so that a panic can be attributed to it.
pub(super) fn run_rule<T>(rule: RuleId, work: impl FnOnce() -> T) -> T {
    RUNNING_RULE.set(Some(rule));
    #[cfg(test)]
    assert_ne!(FAILING_RULE.get(), Some(rule.name()), "injected fault");
    let result = work();
    RUNNING_RULE.set(None);
    result
}

#[cfg(test)]
pub(super) fn fail_in(rule: Option<&'static str>) {
    FAILING_RULE.set(rule);
}

/// Runs `work`, and turns a panic in it into an error.
pub(super) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Fault> {
    // The default hook would print the panic's message. Panics outside `contain` are still passed on to it.
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location().filter(|_| CONTAINING.get()) {
            Some(place) => PANIC_PLACE.set(Some(place.to_string())),
            None => previous(info),
        }));
    });
    // A fuzzer's hook must see the panic, to abort on it.
    let was_containing = CONTAINING.replace(!cfg!(fuzzing));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(was_containing);
    result.map_err(|_| Fault { rule: RUNNING_RULE.take(), place: PANIC_PLACE.take().unwrap_or_default() })
}

/// The faults that have been reported already.
#[derive(Debug, Default)]
pub(super) struct Faults(HashSet<String>);

impl Faults {
    pub(super) fn report(&mut self, fault: String) -> Option<Action> {
        let text = format!("{TAG} {}", one_line(&fault, 240));
        (self.0.len() < MAX_REPORTS && self.0.insert(fault)).then_some(Action::Warn { text })
    }
}
