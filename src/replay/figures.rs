//! The numbers of a turn, a session or a whole replay. `docs/cli.md` defines each.

use serde::Serialize;

/// Declares a struct of numbers that adds field by field. The sums saturate, because the times in a damaged log can
/// be of any size.
macro_rules! summable {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub(crate) struct $name {
            $($(#[$note])* pub $field: $type,)+
        }

        impl $name {
            pub(crate) fn saturating_add(self, other: Self) -> Self {
                Self { $($field: self.$field.saturating_add(other.$field),)+ }
            }
        }
    };
}

summable! {
    Figures {
        /// The expected change in model requests, negative for a saving.
        net_requests: i64,
        /// The expected change in tokens.
        net_tokens: i64,
        /// Time in which the recorded agent could not answer the person, and the guarded one could have.
        freed_ms: u64,
        turns: u64,
        /// Turns for which nothing shows whether the guard was on. They count as recorded without it.
        turns_without_evidence: u64,
        requests: u64,
        tool_calls: u64,
        tokens: u64,
        turn_ms: u64,
        foreground_ms: u64,
        /// Time in which the live plugin kept a turn open after the model had ended it.
        held_ms: u64,
        blocked_wait_ms: u64,
        /// The part of `blocked_wait_ms` in waits that the guard would have paused, refused or spared.
        refused_wait_ms: u64,
        /// Calls that the guard would have refused as a loop, or that would then not have been made.
        loop_calls: u64,
        /// The model requests that made those calls or that belong to an idle round, and their tokens.
        loop_requests: u64,
        loop_tokens: u64,
        /// Rounds of a goal in which the model did nothing new, and did not wait either.
        idle_rounds: u64,
        /// Other requests that only waited on jobs or looked at them.
        wait_requests: u64,
        turns_with_children_running: u64,
        notices_that_woke_no_one: u64,
        guard_did: Interventions,
    }
}

summable! {
    /// What a log shows the live plugin doing.
    Interventions {
        refusals: u64,
        stopped_turns: u64,
        /// Times that it kept a turn open after the model had ended it.
        holds: u64,
        /// Waits at which it paused the turn.
        pauses: u64,
        /// Commands that it moved to the background.
        moves: u64,
        /// Times that it repeated a call for the model. Each one saved a request.
        polls: u64,
        hints: u64,
        /// Check-ins, nudges, reminders and the like.
        messages: u64,
    }
}

impl Figures {
    pub(crate) fn add(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl Interventions {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
