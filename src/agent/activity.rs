//! What the agent has been doing lately: working, or only waiting.

use std::collections::VecDeque;

use super::open_calls::OpenCall;
use crate::classify::{self, Effect, ProbeKind};
use crate::dialect::{Kind, results};
use crate::memory::{Latest, push_bounded};

const KEPT_LOOKS: usize = 4;
const KEPT_FILES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Activity {
    /// It has worked since it began this turn, or last slept or listed its jobs.
    pub(super) has_worked: bool,
    /// The jobs that it has started, waited on or read since that work.
    pub(super) attended_jobs: Latest,
    /// The latest looks since that work. Whether one is about a job is worked out only if it matters.
    pub(super) looks: VecDeque<String>,
    /// The files that are written by processes which it left running outside any job.
    pub(super) detached_files: VecDeque<String>,
    /// Its latest call of its own was a program, as are all of an agent that has only `run_code`.
    pub(super) uses_programs: bool,
}

impl Activity {
    /// A look that is refused is still the agent turning to its job, but work counts only if it runs.
    pub(super) fn call_made(&mut self, open: &OpenCall, runs: bool) {
        match (&open.call.kind, &open.call.effect) {
            (Kind::JobWait { job, .. } | Kind::JobRead { job }, _) => _ = self.attended_jobs.put(job, ()),
            (Kind::Command(command), _) if command.in_background => {}
            (Kind::JobList, _) | (_, Effect::NoOp { sleep_ms: 1.. }) => self.turn_to_waiting(),
            (Kind::Bookkeeping | Kind::MalformedWait | Kind::Program { .. }, _) | (_, Effect::NoOp { .. }) => {}
            (_, Effect::Probe(probe)) => {
                if runs && probe.kind == ProbeKind::Content {
                    self.work();
                }
                push_bounded(&mut self.looks, probe.label.clone(), KEPT_LOOKS);
            }
            (_, Effect::Work) if runs => self.work(),
            (_, Effect::Work) => {}
        }
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, result: &str) {
        if let Some(job) = results::new_job(result) {
            self.attended_jobs.put(job, ());
            return;
        }
        match (&open.call.kind, &open.call.effect) {
            (Kind::Command(command), Effect::Work)
                if command.line.contains('>') && classify::detaches(&command.line) =>
            {
                for file in classify::written_files(&command.line) {
                    push_bounded(&mut self.detached_files, file, KEPT_FILES);
                }
            }
            (Kind::Program { .. }, Effect::Work) if !open.made_calls => self.work(),
            _ => {}
        }
    }

    pub(super) fn turn_to_waiting(&mut self) {
        self.has_worked = false;
    }

    fn work(&mut self) {
        self.has_worked = true;
        self.attended_jobs.clear();
        self.looks.clear();
    }
}
