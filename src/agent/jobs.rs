//! Which of an agent's jobs will end, and which one a call is about.

use super::view::View;
use crate::classify;
use crate::config::Config;
use crate::protocol::Job;

/// What a call is looking at, or sleeping for.
#[derive(Clone, Copy)]
pub(crate) enum Concern<'a> {
    Job(&'a Job),
    Service,
    /// A process that the host does not track, so that no notice comes from it.
    Detached,
    Unknown,
}

/// Whether a job with this command is a server, a watcher or a log follower.
pub(crate) fn is_service_command(command: &str, config: &Config) -> bool {
    config.service_commands.matches(command) || classify::is_service(command)
}

impl View<'_> {
    pub(crate) fn is_service(&self, job: &Job) -> bool {
        !job.is_fork() && is_service_command(&job.label, self.config)
    }

    /// Whether the job can be expected to end, and to send a notice then.
    pub(crate) fn is_awaited(&self, job: &Job) -> bool {
        job.will_notify() && !self.is_service(job)
    }

    pub(crate) fn awaited_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs().iter().filter(|job| self.is_awaited(job))
    }

    /// `call` is any text of a call. It is about a job if it has the job's id, or a file that the job writes.
    pub(crate) fn concern(&self, call: &str) -> Concern<'_> {
        let is_in_a_path = |c: char| c.is_alphanumeric() || "-_.+@".contains(c);
        let mentions = |name: &str| !name.is_empty() && call.split(|c| !is_in_a_path(c)).any(|word| word == name);
        let mentions_file = |path: &String| path.rsplit(['/', '\\']).next().is_some_and(mentions);
        let is_about = |job: &&Job| mentions(&job.id) || classify::written_files(&job.label).iter().any(mentions_file);
        let concerned: Vec<_> = self.jobs().iter().filter(|job| !job.is_settled()).filter(is_about).collect();
        match concerned.iter().rfind(|job| !self.is_service(job)) {
            Some(job) => Concern::Job(job),
            None if !concerned.is_empty() => Concern::Service,
            None if self.state.activity.detached_files.iter().any(mentions_file) => Concern::Detached,
            None => Concern::Unknown,
        }
    }

    /// The running job that the guard has moved for the person, and how much longer it could have blocked the agent.
    pub(crate) fn moved_for_person(&self) -> Option<(&Job, u64)> {
        let (job, until) = self.state.activity.moved_for_person.as_ref()?;
        Some((self.running_job(job)?, until.saturating_sub(self.now)))
    }

    /// Whether the agent has done no work since it started this job, last looked at it, or began this turn.
    pub(crate) fn is_waiting_for(&self, job: &Job) -> bool {
        let activity = &self.state.activity;
        let is_about_it = |look: &String| matches!(self.concern(look), Concern::Job(about) if about.id == job.id);
        let would_block = self.moved_for_person().is_some_and(|(moved, ms)| moved.id == job.id && ms > 0);
        !activity.has_worked
            || would_block
            || activity.attended_jobs.contains_key(&job.id)
            || activity.looks.iter().any(is_about_it)
    }
}
