//! A call that only reads.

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
}

impl<'a> Look<'a> {
    pub(super) fn of(open: &'a OpenCall) -> Option<Self> {
        let shown_in = open.program.as_ref().unwrap_or(&open.id);
        Some(Self { probe: open.call.look()?, job_id: open.call.kind.job(), job: open.job.as_ref(), shown_in })
    }
}

/// What a hint says of a look.
#[derive(Debug)]
pub(super) struct Subject {
    pub label: String,
    pub kind: ProbeKind,
}

impl Subject {
    pub(super) fn of(look: &Look) -> Self {
        Self { label: look.probe.label.clone(), kind: look.probe.kind }
    }
}
