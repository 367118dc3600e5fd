//! A call that only reads.

use super::repeats::Verdict;
use crate::agent::OpenCall;
use crate::classify::{Probe, ProbeKind};
use crate::protocol::Job;

#[derive(Debug)]
pub(super) struct Look<'a> {
    pub probe: &'a Probe,
    /// For a read of a job: its id, and the host's view of it.
    pub job_id: Option<&'a str>,
    pub job: Option<&'a Job>,
    /// The model's own call, whose result it reads.
    pub shown_in: &'a str,
    pub step: u64,
    /// It repeats for a reason.
    pub is_excused: bool,
    /// That of its result, if it has been worked out already.
    pub fingerprint: Option<u64>,
}

impl<'a> Look<'a> {
    pub(super) fn of(open: &'a OpenCall, verdict: &Verdict) -> Option<Self> {
        let shown_in = open.program.as_ref().unwrap_or(&open.id);
        Some(Self {
            probe: open.call.look()?,
            job_id: open.call.kind.job(),
            job: open.job.as_ref(),
            shown_in,
            step: open.step,
            is_excused: verdict.is_excused,
            fingerprint: verdict.fingerprint,
        })
    }
}

/// What a hint says of a look.
#[derive(Debug)]
pub(super) struct Subject {
    pub label: String,
    pub kind: ProbeKind,
    pub step: u64,
    pub is_excused: bool,
}

impl Subject {
    pub(super) fn of(look: &Look) -> Self {
        Self { label: look.probe.label.clone(), kind: look.probe.kind, step: look.step, is_excused: look.is_excused }
    }
}
