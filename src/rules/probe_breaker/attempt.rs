//! What the breaker records of one call and its result.

use crate::agent::{Outcome, Role};

/// A slow poll is a wait until its result has been the same for this long.
const LONGEST_POLL_MS: u64 = 3_600_000;
/// A delay that is this long, as a percentage of the last one, has doubled. The margin allows for `16, 30, 60`.
const DOUBLING_PERCENT: u64 = 185;

/// One call and its result.
#[derive(Debug, Default)]
pub(super) struct Attempt {
    /// Equal for attempts of the same call. For a look it stands for the target, however that is worded.
    pub call: u64,
    pub role: Role,
    /// Tells the wordings of a look apart, such as `tail -n 5` and `tail -n 50`.
    pub wording: u64,
    /// The pair of the attempt just before it, if that was another call which may have changed something.
    pub follows: Option<u64>,
    /// The number in its description, as in "run 7".
    pub number: u64,
    /// The model request that made it.
    pub step: u64,
    /// A hash of the id of the call whose result the model reads. For a nested call, that is its program.
    pub shown_in: u64,
    /// For a read of a job, how much the job had printed.
    pub printed: Option<u64>,

    /// The sleep since the last attempt of this call, and all that the agent had slept by then.
    pub delay: Delay,
    pub slept_ms: u64,
    pub allowance: Option<Allowance>,
    /// It came straight after the last attempt of the same call.
    pub is_immediate: bool,
    /// It looks at something outside the host, for an agent that nothing would resume once it had ended its turn.
    /// If it comes with a sleep, that is the only way in which the agent can wait.
    pub is_only_way_to_wait: bool,

    /// What the history made of its result.
    pub outcome: Outcome,
    pub result: ResultKind,
    pub change: Change,
    pub ended_at: u64,
    /// When its call began to give this result.
    pub same_since: u64,
    /// Its result has left the model's context, so the model may need to ask again.
    pub is_forgotten: bool,
    pub quotes: Option<Box<Quotes>>,
}

/// What a refusal may quote of an attempt.
#[derive(Debug)]
pub(super) struct Quotes {
    pub label: String,
    /// For a look that showed something new, the id of the model's call and the end of the result.
    pub shown: Option<(String, String)>,
}

/// The kind of a result, which decides how often the call may give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ResultKind {
    #[default]
    Success,
    Failure,
    /// It failed for a reason that may pass, such as a broken connection or a held lock.
    TransientFailure,
    /// A server answered the request in full, so the server is being tested and not polled.
    ServerTest,
    /// The same, and the call says that it is testing a rate limit.
    RateLimitTest,
    /// It succeeded, and its description counts upward, so the model is repeating it on purpose.
    Numbered,
    /// It only confirms an input such as a key press, and cannot show whether anything came of it.
    Acknowledgement,
    /// A command that may have changed something succeeded without printing, so it cannot show that either.
    Silent,
}

/// What a look or a wait showed, compared with the last one at the same target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Change {
    /// It is the first look at its target since the agent last did work.
    FirstLook,
    Changed,
    /// Calls that do not look have this value too.
    #[default]
    Unchanged,
}

/// Why an attempt is not refused although it repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Allowance {
    /// It follows a delay that keeps growing, or one that a server asked for.
    BackOff,
    /// It is a slow poll, and its result has not yet stood still for an hour.
    SlowPoll,
    /// It is a later round of a loop in one program that sleeps or only looks.
    SameProgram,
    /// Its delay has doubled once, which may be chance.
    DoubledOnce,
    ServerStarting,
}

/// The sleep before one attempt of a call.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    pub ms: u64,
    /// How many delays in a row have been at least double the one before. The first delay counts as one.
    pub doublings: u32,
}

impl Attempt {
    /// Whether its call has given the same result for so long that it is no longer a wait.
    pub(super) fn is_stale(&self) -> bool {
        self.ended_at.saturating_sub(self.same_since) >= LONGEST_POLL_MS
    }

    /// Whether it adds to the count of its pair. Two allowances only put a refusal off, so that the limit applies as
    /// soon as they end.
    pub(super) fn counts(&self) -> bool {
        !self.is_forgotten && matches!(self.allowance, None | Some(Allowance::DoubledOnce | Allowance::ServerStarting))
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.result, ResultKind::Failure | ResultKind::TransientFailure)
    }
}

impl Delay {
    pub(super) fn followed_by(self, ms: u64) -> Self {
        let has_doubled = ms > self.ms && ms.saturating_mul(100) >= self.ms.saturating_mul(DOUBLING_PERCENT);
        Self { ms, doublings: if has_doubled { self.doublings.saturating_add(1) } else { 0 } }
    }
}
