//! The numbers of a turn, a session or a whole replay. `docs/cli.md` defines each.

use serde::Serialize;

/// A struct of numbers that adds field by field. A damaged log's times can be of any size.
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
        /// The part of the change in requests that follows from refusing waits.
        #[serde(skip)]
        net_requests_of_waits: i64,
        /// Time in which the agent would have been free for the person, and was not.
        freed_ms: u64,
        turns: u64,
        requests: u64,
        tool_calls: u64,
        tokens: u64,
        turn_ms: u64,
        foreground_ms: u64,
        /// Time in which the live plugin kept a turn open after the model had ended it.
        held_ms: u64,
        blocked_wait_ms: u64,
        /// The part of that time which lies in calls that the guard would have refused.
        refused_wait_ms: u64,
        /// Calls that the guard would have refused as a loop, or that would then not have been made.
        loop_calls: u64,
        /// The model requests that made them or that belong to an idle round, and their tokens.
        loop_requests: u64,
        loop_tokens: u64,
        /// Rounds of a goal in which the model did nothing new, and did not wait either.
        idle_rounds: u64,
        /// Other requests that only waited on jobs or looked at them.
        wait_requests: u64,
        turns_with_children_running: u64,
        notices_that_woke_no_one: u64,
        guard_did: Deeds,
    }
}

summable! {
    /// What the live plugin left in a log.
    Deeds {
        refusals: u64,
        stopped_turns: u64,
        /// Commands that it moved to the background.
        moves: u64,
        /// Calls that it repeated for the model.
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
