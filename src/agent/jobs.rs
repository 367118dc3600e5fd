//! Which of an agent's jobs will end, and which one a call is about.

use super::view::View;
use super::waits::JobRecord;
use crate::classify;
use crate::protocol::Job;

/// What a call is looking at or sleeping for, as far as its text shows.
#[derive(Clone, Copy)]
pub(crate) enum CallSubject<'a> {
    Job(&'a Job),
    /// A job that is a server, and so will not end.
    Service,
    /// A process that the host does not track, so that no notice comes from it.
    Detached,
    Unknown,
}

impl View<'_> {
    /// Whether the job is a server, a watcher or a log follower.
    pub(crate) fn is_service(&self, job: &Job) -> bool {
        !job.is_fork() && (self.config.service_commands.matches(&job.label) || classify::is_service(&job.label))
    }

    /// Whether the job can be expected to end, and to send a notice then.
    pub(crate) fn is_awaited(&self, job: &Job) -> bool {
        job.will_notify() && !self.is_service(job)
    }

    pub(crate) fn awaited_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs().iter().filter(|job| self.is_awaited(job))
    }

    /// `call` is a command or a call's label. It is about a job if it names the job's id, or a file that the job
    /// writes.
    pub(crate) fn subject_of(&self, call: &str) -> CallSubject<'_> {
        let is_in_a_path = |c: char| c.is_alphanumeric() || "-_.+@".contains(c);
        let mentions = |name: &str| !name.is_empty() && call.split(|c| !is_in_a_path(c)).any(|word| word == name);
        let mentions_file = |path: &String| path.rsplit(['/', '\\']).next().is_some_and(mentions);
        let is_about = |job: &&Job| mentions(&job.id) || classify::written_files(&job.label).iter().any(mentions_file);
        let concerned: Vec<_> = self.jobs().iter().filter(|job| !job.is_settled()).filter(is_about).collect();
        match concerned.iter().rfind(|job| !self.is_service(job)) {
            Some(job) => CallSubject::Job(job),
            None if !concerned.is_empty() => CallSubject::Service,
            None if self.state.activity.detached_files.iter().any(mentions_file) => CallSubject::Detached,
            None => CallSubject::Unknown,
        }
    }

    pub(crate) fn job_record(&self, id: &str) -> Option<&JobRecord> {
        self.state.waits.jobs.get(id)
    }

    /// The job records whose deadlines and check-ins may fire now. There are none while the agent is working, because
    /// it needs no waking then.
    pub(crate) fn timers(&self) -> impl Iterator<Item = (&str, &JobRecord)> {
        let records = self.is_resting().then(|| self.state.waits.jobs.iter());
        records.into_iter().flatten().map(|(id, record)| (id.as_str(), record))
    }

    /// Whether the agent is in a wait on this running job, or has just been woken to look at it.
    pub(crate) fn is_attending_to(&self, job: &Job) -> bool {
        let is_paused_for_it = self.state.waits.paused_turn.as_ref().is_some_and(|paused| paused.job == job.id);
        let is_in_wait =
            self.state.calls.iter().any(|open| open.call.is_wait() && open.call.kind.job() == Some(&job.id));
        let was_woken_for_it = self.job_record(&job.id).is_some_and(|record| record.was_woken_for);
        job.is_running() && (is_paused_for_it || is_in_wait || was_woken_for_it)
    }

    /// Whether the agent seems to have nothing to do but wait for this job: it has done no work since it last
    /// started, read or looked at the job, or the job is a moved command that would still be blocking it.
    pub(crate) fn is_waiting_for(&self, job: &Job) -> bool {
        let activity = &self.state.activity;
        let is_about_it =
            |look: &String| matches!(self.subject_of(look), CallSubject::Job(about) if about.id == job.id);
        let would_block = self.job_record(&job.id).and_then(|it| it.moved).is_some_and(|it| it.blocks_until > self.now);
        !activity.has_worked
            || would_block
            || activity.attended_jobs.contains_key(&job.id)
            || activity.looks.iter().any(is_about_it)
    }
}
