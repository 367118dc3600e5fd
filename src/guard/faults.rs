//! Contains a panic, and reports each fault once.

use std::cell::Cell;
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::decision::Rule;
use crate::protocol::Action;
use crate::text::one_line;

const MAX_REPORTS: usize = 32;

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
    static RULE_AT_WORK: Cell<Option<Rule>> = const { Cell::new(None) };
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
    #[cfg(test)]
    static FAILING_RULE: Cell<Option<Rule>> = const { Cell::new(None) };
}

/// Names the rule that runs from here on, for the report of a panic.
pub(super) fn checkpoint(rule: Rule) {
    RULE_AT_WORK.set(Some(rule));
    #[cfg(test)]
    assert_ne!(FAILING_RULE.get(), Some(rule), "injected fault");
}

#[cfg(test)]
pub(super) fn fail_in(rule: Option<Rule>) {
    FAILING_RULE.set(rule);
}

/// On a panic, says where it was. Its message is left out, since it may quote a user's text.
pub(super) fn contain(work: impl FnOnce()) -> Result<(), String> {
    // The default hook would print every panic. Those of other code still go to it.
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location().filter(|_| CONTAINING.get()) {
            Some(place) => PANIC_PLACE.set(Some(place.to_string())),
            None => previous(info),
        }));
    });
    RULE_AT_WORK.set(None);
    // A fuzzer's hook must see the panic, to abort on it.
    CONTAINING.set(!cfg!(fuzzing));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(false);
    result.map_err(|_| {
        let rule = RULE_AT_WORK.get().map_or("the guard".to_owned(), |rule| format!("{rule:?}"));
        format!("a panic in {rule} at {}", PANIC_PLACE.take().unwrap_or_default())
    })
}

#[derive(Debug, Default)]
pub(super) struct Faults(HashSet<String>);

impl Faults {
    pub(super) fn report(&mut self, fault: String) -> Option<Action> {
        let text = format!("[wait-guard] {}; letting the agent go on unguarded", one_line(&fault, 200));
        (self.0.len() < MAX_REPORTS && self.0.insert(fault)).then_some(Action::Warn { text })
    }
}
