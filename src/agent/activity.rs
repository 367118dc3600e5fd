//! Whether the agent has lately been working or only waiting, and which of its jobs it has paid attention to.

use std::collections::VecDeque;

use super::open_calls::OpenCall;
use crate::classify::{self, Effect, ProbeKind};
use crate::dialect::{Kind, results};
use crate::memory::{BoundedMap, push_bounded};

const KEPT_LOOKS: usize = 4;
const KEPT_FILES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Activity {
    /// The agent has done some work, and has not shown since that it is only waiting. It shows that by sleeping, by
    /// listing its jobs, or by ending its turn.
    pub(super) has_worked: bool,
    /// The jobs that the agent has started, waited on or read since it last worked.
    pub(super) attended_jobs: BoundedMap,
    /// Its latest call was a look or a sleep that brought nothing new.
    pub is_polling: bool,
    /// The labels of its latest looks since it last worked. Matching them to jobs needs the host's list of jobs, so
    /// that is left until a rule needs it.
    pub(super) looks: VecDeque<String>,
    /// The files that are being written by processes which the agent started with `&` or `nohup`, outside any job.
    pub(super) detached_files: VecDeque<String>,
    /// The model's latest call was `run_code`, which may be the only tool that it has. Advice must then fit a program.
    pub(super) uses_programs: bool,
}

impl Activity {
    /// `runs` is false for a refused call. That still shows which job the agent cares about, but it does no work.
    pub(super) fn call_made(&mut self, open: &OpenCall, runs: bool) {
        match (&open.call.kind, &open.call.effect) {
            (Kind::JobWait { job, .. } | Kind::JobRead { job }, _) => _ = self.attended_jobs.put(job, ()),
            (Kind::Command(command), _) if command.in_background => {}
            (Kind::JobList, _) | (_, Effect::NoOp { sleep_ms: 1.. }) => self.turn_to_waiting(),
            (Kind::Bookkeeping | Kind::MalformedWait | Kind::Program { .. }, _) | (_, Effect::NoOp { .. }) => {}
            (_, Effect::Probe(probe)) => {
                if runs && probe.kind == ProbeKind::Content {
                    self.note_work();
                }
                push_bounded(&mut self.looks, probe.label.clone(), KEPT_LOOKS);
            }
            (_, Effect::Work) if runs => self.note_work(),
            (_, Effect::Work) => {}
        }
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, result: &str) {
        if !open.made_calls {
            self.is_polling = !open.outcome.is_new && !open.call.is_work() && !open.call.is_wait();
        }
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
            (Kind::Program { .. }, Effect::Work) if !open.made_calls => self.note_work(),
            _ => {}
        }
    }

    /// The agent has shown that it has no work left, and is only waiting.
    pub(super) fn turn_to_waiting(&mut self) {
        self.has_worked = false;
    }

    fn note_work(&mut self) {
        self.has_worked = true;
        self.attended_jobs.clear();
        self.looks.clear();
    }
}
