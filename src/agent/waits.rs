//! What an agent is waiting for: one record for each of its jobs, and one for each call that the guard holds.
//!
//! Several rules take part in one wait. They all read these records, and propose their changes to them, so that
//! no rule has to signal to another. The records outlast a reload of the plugin.

use serde::{Deserialize, Serialize};

use super::held_call::HeldCall;
use super::open_calls::OpenCall;
use crate::memory::BoundedMap;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Waits {
    /// By the id of the job.
    pub jobs: BoundedMap<JobRecord>,
    /// By the id of the call. One that was cut short stays until the model's next request, as the other calls of its
    /// request may depend on it.
    pub held_calls: BoundedMap<HeldCall>,
    pub paused_turn: Option<PausedTurn>,
    /// The id of the queued message that last cut a call short, and the request that made that call. One message
    /// interrupts only one request. Otherwise a model that does not end its turn to read it could never wait again.
    pub used_message: Option<(String, u64)>,
    /// The host has denied a call that the guard made for this agent, so the guard neither makes nor promises another.
    pub has_failed_own_call: bool,
}

/// A turn that the guard has ended at a wait, from then until the model's next request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PausedTurn {
    pub job: String,
    /// Something has come that the model must see, so its next request is made.
    pub is_resuming: bool,
    /// A job's notice has come, which wakes the agent without the guard's help.
    pub has_notice: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    /// The [identity](crate::dialect::Command::identity) of its command.
    pub command: Option<u64>,
    /// The agent has been told that it has started this command a second time.
    pub was_copied: bool,
    /// How long the agent has blocked on it in all.
    pub waited_ms: u64,
    /// The latest wait or sleep for it, since the agent last worked or heard from the person.
    pub last_wait: Option<LastWait>,
    /// A sleep for it has lasted longer than the model asked.
    pub has_overslept: bool,
    /// A wait on it has been refused inside a program. Refusing another would only cost a request.
    pub was_refused: bool,
    /// The time at which the model's wait would have timed out, if that wait is no longer blocking. The guard wakes the
    /// agent then.
    pub deadline: Option<u64>,
    pub check_in: CheckIn,
    /// The guard has woken the agent to look at it, and the agent has not waited on it or heard from the person since.
    pub was_woken_for: bool,
    pub moved: Option<MovedCommand>,
    pub output: JobOutput,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LastWait {
    pub ms: u64,
    pub ends_at: u64,
    /// The request that made it.
    pub step: u64,
}

/// The guard's own reminders of a job for which the model has set no deadline.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CheckIn {
    pub sent: u32,
    pub due_at: Option<u64>,
    /// Until this time, output from the job puts the check-in off.
    pub deferrable_until: u64,
    /// How much the job had printed when the check-in was set or last put off.
    pub printed: Option<u64>,
}

/// A job that the guard has made of a command in the foreground.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct MovedCommand {
    /// The time until which the call would have blocked the agent, had it not been moved.
    pub blocks_until: u64,
    pub stage: MoveStage,
}

/// Stop kills a moved command, as it would have in the foreground, until the message that moved it has been answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum MoveStage {
    MessageUnread,
    MessageUnanswered,
    OrdinaryJob,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobOutput {
    /// The model or the person has asked for it. The guard reads no other job, since output may be large or secret.
    pub is_wanted: bool,
    /// The agent is being resumed for this job, so its next request is to have the output.
    pub is_due: bool,
    /// The job has ended, and the model has been given the rest.
    pub is_exhausted: bool,
    /// The guard has attached only the end of this text, and the model has not read the job since. It is empty
    /// where the host itself keeps the output readable.
    pub cut: Option<String>,
}

impl JobRecord {
    pub(crate) fn has_timer(&self) -> bool {
        self.deadline.is_some() || self.check_in.due_at.is_some()
    }

    pub(crate) fn cancel_timers(&mut self) {
        (self.deadline, self.check_in.due_at) = (None, None);
    }
}

impl Waits {
    pub(crate) fn job_mut(&mut self, id: &str) -> &mut JobRecord {
        self.jobs.get_or_put(id, JobRecord::default)
    }

    /// Whether the next request is to be left out, because the turn is paused and nothing has come to continue it.
    pub(crate) fn skips_request(&self) -> bool {
        self.paused_turn.as_ref().is_some_and(|paused| !paused.is_resuming)
    }

    pub(crate) fn resume(&mut self) {
        self.paused_turn.iter_mut().for_each(|paused| paused.is_resuming = true);
    }

    pub(crate) fn note_wake(&mut self, id: &str) {
        let job = self.job_mut(id);
        (job.was_woken_for, job.output.is_due) = (true, true);
        self.resume();
    }

    pub(super) fn call_ended(&mut self, open: &OpenCall, has_job_ended: bool, now: u64) {
        if let Some(held) = self.held_calls.get_mut(&open.id) {
            held.has_ended = true;
            // If the job ended just as a message came, the wait got its result and does not count as interrupted.
            held.wait.iter_mut().for_each(|wait| _ = wait.interrupted.take_if(|_| has_job_ended));
            held.movable.iter_mut().for_each(|movable| movable.job.clone_from(&open.moved_to));
        }
        // The model has looked at the job since the time that it asked for, so it needs no wake for that.
        if let Some(job) = open.job.as_ref().and_then(|job| self.jobs.get_mut(&job.id)) {
            job.deadline.take_if(|deadline| *deadline <= now && self.paused_turn.is_none());
        }
    }

    pub(super) fn person_wrote(&mut self) {
        self.jobs.values_mut().for_each(|job| job.was_woken_for = false);
        self.forget_last_waits();
    }

    /// After work, or a message from the person, the next wait does not count as a repeat, so it is not lengthened.
    pub(super) fn forget_last_waits(&mut self) {
        self.jobs.values_mut().for_each(|job| job.last_wait = None);
    }

    /// After Stop or a change of mode, the guard owes the agent no wake.
    pub(crate) fn cancel_wakes(&mut self) {
        self.jobs.values_mut().for_each(JobRecord::cancel_timers);
        self.paused_turn = None;
    }
}
