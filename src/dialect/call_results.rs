//! Reads a result in the light of the call that gave it.

use super::calls::ToolCall;
use super::results::{self, Started};
use crate::classify::{self, Effect, Masked};
use crate::protocol::CallResult;
use crate::text::{Pattern, pattern};

impl ToolCall {
    /// A job's own failure is no failure of the call that reads it.
    pub(crate) fn has_failed(&self, result: &CallResult) -> bool {
        result.is_error || !self.reads_job() && results::has_failed(&result.text)
    }

    /// Whether a failed call is only a way of answering "no", as are a search that finds nothing and a test of one's
    /// own server.
    pub(crate) fn answers_no(&self, result: &str) -> bool {
        static SEARCH: Pattern = pattern!("(?i)search|find|grep|glob|lookup");
        static NOTHING: Pattern = pattern!("(?i)no [a-z ]*(results?|match|hits|found)|nothing (found|matched)");
        let message = results::first_printed_line(result);
        let has_message = message.contains(char::is_alphabetic) && !message.starts_with("[exit code");
        let is_quiet_look =
            self.look().is_some() && results::exit_code(result) == Some(1) && !result.contains("[stderr]");
        let found_nothing = SEARCH.is_match(self.command_or_tool()) && NOTHING.is_match(message);
        let tests_server = self.command().and_then(classify::request).is_some_and(|request| request.tests_server);
        !has_message || is_quiet_look || found_nothing || tests_server
    }

    /// The id of the job or subagent that it has started, by its result.
    pub(crate) fn launched<'a>(&self, result: &'a str) -> Option<&'a str> {
        match results::started(result).filter(|_| self.is_work())? {
            Started::Job(id) | Started::Fork(id) | Started::Subagent(id) => Some(id),
            Started::Messaged(_) => None,
        }
    }

    /// Takes out of its result the parts that change by themselves.
    pub(crate) fn mask(&self, result: &str) -> Masked {
        // The durations in the result of a benchmark are what it was run for.
        let is_timing = || {
            classify::measures_time(self.command_or_tool())
                && !results::has_failed(result)
                && !classify::shows_fault(result)
        };
        match (&self.effect, self.identity.as_ref().and_then(|identity| identity.plan.as_ref())) {
            (Effect::NoOp { .. }, _) => Masked::verbatim(""),
            (_, Some(plan)) => Masked::verbatim(&plan.open.len().to_string()),
            _ if is_timing() => Masked::verbatim(result),
            (Effect::Probe(probe), _) => probe.mask(result),
            _ => classify::mask_work(self.command().unwrap_or_default(), result),
        }
    }
}
