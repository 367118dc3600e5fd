//! The session's jobs, as far as results, notices and job events tell.

use indexmap::IndexMap;

use super::Moment;
use crate::dialect::results;
use crate::protocol::Job;
use crate::replay::log::clip_name;

/// Far more than a host lets one agent run. At the limit, a job that has ended is forgotten first.
const MAX_JOBS: usize = 128;

pub(super) struct KnownJob {
    job: Job,
    started_at: u64,
    /// The number of the latest record that told of it.
    last_record: u64,
}

#[derive(Default)]
pub(in crate::replay) struct Jobs {
    pub(super) known: IndexMap<String, KnownJob>,
    /// This host can tell that a job has printed something, before it is read.
    pub counts_output: bool,
}

impl Jobs {
    pub(in crate::replay) fn knows(&self, id: &str) -> bool {
        self.known.contains_key(id)
    }

    pub(in crate::replay) fn is_running(&self, id: &str) -> bool {
        self.known.get(id).is_some_and(|known| known.job.is_running())
    }

    /// The latest job whose id appears as a whole word in this program.
    pub(in crate::replay) fn named_in(&self, code: &str) -> Option<&str> {
        let ends_a_word = |at: usize| !code[at..].starts_with(char::is_alphanumeric);
        let is_named =
            |id: &&str| id.contains('-') && code.match_indices(*id).any(|(at, _)| ends_a_word(at + id.len()));
        self.known.keys().rev().map(String::as_str).find(is_named)
    }

    /// Lets every job end, and returns the id of one that was still running.
    pub(in crate::replay) fn end_all(&mut self, at: Moment) -> Option<String> {
        let running: Vec<_> = self.known.values_mut().filter(|known| known.job.is_running()).collect();
        let id = running.first().map(|known| known.job.id.clone());
        running.into_iter().for_each(|known| known.set_status("completed", at));
        id
    }

    pub(super) fn get(&self, id: &str, now: u64) -> Option<Job> {
        self.known.get(id).map(|known| known.at(now))
    }

    pub(super) fn all(&self, now: u64) -> Vec<Job> {
        self.known.values().map(|known| known.at(now)).collect()
    }

    /// A call that began at `called` has started this job. Ids are reused, so an older job with this id is forgotten.
    /// An entry that was updated after `called` is this very job, and is kept: a quick job's notice is logged before
    /// the result of the call that started it.
    pub(in crate::replay) fn start(&mut self, id: &str, kind: Option<&str>, label: &str, called: Moment, now: Moment) {
        self.known.retain(|other, known| other != id || known.last_record > called.record);
        let job = &mut self.entry(id, now).job;
        if let Some(kind) = kind {
            clip_name(kind).clone_into(&mut job.kind);
        }
        if job.label.is_empty() {
            clip_name(label).clone_into(&mut job.label);
        }
    }

    /// A job that was not known before counts as started at this moment.
    pub(in crate::replay) fn set_status(&mut self, id: &str, status: &str, at: Moment) {
        self.entry(id, at).set_status(status, at);
    }

    /// Takes the result of `job_output`.
    pub(super) fn read(&mut self, id: &str, result: &str, called: Moment, now: Moment) {
        let Some(status) = results::job_status(result) else { return };
        let known = self.entry(id, called);
        // Results are logged in the order of their calls, so this one may be older than a notice that came before it.
        if !known.job.is_settled() || known.last_record <= called.record {
            known.set_status(status, now);
        }
        known.job.printed = known.job.printed.map(|count| count + u64::from(!results::is_quiet_and_running(result)));
    }

    /// Takes the result of `job_list`.
    pub(super) fn list(&mut self, result: &str, called: Moment) {
        for (id, status) in results::listed_jobs(result).take(MAX_JOBS) {
            if status != "running" || !self.knows(id) {
                self.set_status(id, status, called);
            }
        }
    }

    fn entry(&mut self, id: &str, at: Moment) -> &mut KnownJob {
        let id = clip_name(id);
        if self.known.len() == MAX_JOBS && !self.knows(id) {
            self.known.shift_remove_index(self.known.values().position(|known| known.job.is_settled()).unwrap_or(0));
        }
        let known = self.known.entry(id.to_owned()).or_insert_with(|| {
            let kind = id.rsplit_once('-').map_or("", |(kind, _)| kind).to_owned();
            let job = Job { kind, printed: self.counts_output.then_some(0), ..Job::running(id, 0) };
            KnownJob { job, started_at: at.ms, last_record: at.record }
        });
        known.last_record = known.last_record.max(at.record);
        known
    }
}

impl KnownJob {
    fn set_status(&mut self, status: &str, at: Moment) {
        clip_name(status).clone_into(&mut self.job.status);
        let ran_ms = self.job.ran_ms.unwrap_or(at.ms.saturating_sub(self.started_at));
        self.job.ran_ms = self.job.is_settled().then_some(ran_ms);
    }

    fn at(&self, now: u64) -> Job {
        Job { age_ms: now.saturating_sub(self.started_at), ..self.job.clone() }
    }
}
