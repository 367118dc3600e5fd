//! One recorded model request, with what the guard made of its calls.

use std::ops::Range;

use crate::decision::Measure;

#[derive(Debug, Default)]
pub(super) struct Request {
    /// From the moment that it was made to the end of its last call.
    pub time: Range<u64>,
    pub calls: u64,
    /// One of its calls neither is refused, nor looks at a job, nor repeats a recent call.
    pub has_work: bool,
    /// One of its calls is not a wait on a job, or a look at one.
    pub has_other_call: bool,
    /// The job that it read last.
    pub read_job: Option<String>,
    /// When its longest call ran.
    pub longest_call: Range<u64>,
    pub refusal: Option<Refusal>,
    /// The guard would have ended a loop's turn here, and asked for a closing answer.
    pub ends_turn: bool,
    pub pauses_goal: bool,
    /// The guard would have changed how long its call lasts, to this.
    pub retimed: Option<(Measure, u64)>,
    /// If its shortened wait runs out, the model is told to end its turn.
    pub is_advised: bool,
}

/// The first that a request would have met.
#[derive(Debug)]
pub(super) struct Refusal {
    pub at_ms: u64,
    pub is_of_a_wait: bool,
    pub awaits: Awaits,
}

/// What a refused model is told to end its turn for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Awaits {
    Job(String),
    Subagents,
    /// It is only told to stop looping.
    Nothing,
}

/// One of the model's own calls, once it has ended.
pub(in crate::replay) struct PlayedCall<'a> {
    pub time: Range<u64>,
    pub is_refused: bool,
    /// It only waits on jobs, or looks at them.
    pub is_about_jobs: bool,
    pub read_job: Option<&'a str>,
    /// The tool and the start of its arguments.
    pub wording: (&'a str, &'a str),
}

pub(super) fn length(time: &Range<u64>) -> u64 {
    time.end.saturating_sub(time.start)
}
