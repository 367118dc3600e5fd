//! A call that the guard can end early, what may end it, and how long a wait lasts otherwise.

use serde::{Deserialize, Serialize};

use super::open_calls::OpenCall;
use super::view::View;
use crate::decision::{Reason, reason};
use crate::dialect::Kind;
use crate::protocol::{Job, Message, Origin};

/// A call that the guard has taken control of. A command such as `sleep 60; tail build.log` has both a `wait` and a
/// `movable` part: first the guard does the sleeping, and then the rest of the command runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct HeldCall {
    /// The request that made it.
    pub step: u64,
    /// The guard does the waiting, so it can return the call early.
    pub wait: Option<Wait>,
    /// The host runs its command so that it can be moved to the background.
    pub movable: Option<Movable>,
    /// Its result has come.
    pub has_ended: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub awaited: Awaited,
    /// When it would have ended without the guard, which is the time that the model asked for.
    pub asked_until: u64,
    /// When it ends if nothing interrupts it.
    pub until: u64,
    /// Why and when it was ended early.
    pub interrupted: Option<(Interruption, u64)>,
}

/// What a held call is waiting for, which decides what may end it early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Awaited {
    /// A `job_output` call waits on this job.
    Job(String),
    /// The call sleeps until the agent's jobs and subagents are done. If it goes on to look at one job, this is its id.
    WorkInSleep(Option<String>),
    /// The call sleeps for its whole length, even if the agent's work ends sooner. Either it waits for something that
    /// the host does not track, or the other calls of its request count on the delay.
    EndOfSleep,
    /// The guard repeats a look until its result changes.
    ChangeInPoll,
    /// A tool waits for a teammate or a terminal.
    Tool,
}

/// A command in the foreground that the guard can move to the background.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Movable {
    /// Why it is to be moved, and how long it will have run by then.
    pub due: Option<(Interruption, u64)>,
    pub was_moved: bool,
    /// The job that it has become, whether the guard moved it or the host did at its timeout.
    pub job: Option<String>,
}

/// Why a held call ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Interruption {
    /// The person has written into the running turn.
    PersonSteered,
    /// The person's message waits for the next turn.
    PersonQueued,
    /// A subagent, or a subagent's parent, has written.
    AgentWrote,
    /// The jobs or subagents that a sleep was waiting for have finished.
    WorkFinished,
    /// Some other message has come. A wait that the guard has lengthened then ends at the time the model asked for.
    OtherNews,
    /// The host's default timeout is about to kill the command.
    DefaultTimeout,
    /// The guard has been switched off, or is unloading.
    GuardLeft,
}

impl Interruption {
    pub(crate) fn reason(self) -> Reason {
        match self {
            Self::PersonSteered => {
                const { reason("person-steered", "you wrote while it ran", "它运行时你发来了消息") }
            }
            Self::PersonQueued => {
                const { reason("person-queued", "your message was queued behind it", "你的消息排在它之后") }
            }
            Self::AgentWrote => {
                const { reason("agent-wrote", "another agent wrote to this one", "另一个代理发来了消息") }
            }
            Self::WorkFinished => {
                const {
                    reason("work-finished", "the work that it slept for had finished", "它所等待的工作已经结束")
                }
            }
            Self::OtherNews => {
                const { reason("other-news", "there was other news for the agent", "有其他消息要告知代理") }
            }
            Self::DefaultTimeout => {
                const {
                    reason("default-timeout", "the host's timeout would have killed it", "宿主的超时本会终止它")
                }
            }
            Self::GuardLeft => const { reason("guard-left", "the guard was switched off", "守卫已被关闭") },
        }
    }

    pub(crate) fn is_person(self) -> bool {
        matches!(self, Self::PersonSteered | Self::PersonQueued)
    }

    pub(crate) fn is_message(self) -> bool {
        self.is_person() || self == Self::AgentWrote
    }
}

impl Wait {
    pub(crate) fn cause(&self) -> Option<Interruption> {
        self.interrupted.map(|(cause, _)| cause)
    }
}

impl HeldCall {
    /// Whether the call returns before what it waited for is done, so that calls which were to follow must not run.
    pub(crate) fn is_cut_short(&self) -> bool {
        let by_message = |wait: &Wait| match wait.awaited {
            // On the bare host too, a teammate's message ends such a wait.
            Awaited::Tool => wait.cause().is_some_and(Interruption::is_person),
            _ => wait.cause().is_some_and(Interruption::is_message),
        };
        self.wait.as_ref().is_some_and(by_message) || self.movable.as_ref().is_some_and(|it| it.job.is_some())
    }
}

impl View<'_> {
    pub(crate) fn held_call(&self, open: &OpenCall) -> Option<&HeldCall> {
        self.state.waits.held_calls.get(&open.id)
    }

    pub(crate) fn movable(&self, open: &OpenCall) -> Option<&Movable> {
        self.held_call(open)?.movable.as_ref()
    }

    /// How long a wait or a sleep for this job is to last. That is what the model asked for, unless the call repeats
    /// one that ran out: then it doubles, so that a long job costs a few requests and not hundreds.
    pub(crate) fn wait_length_ms(&self, open: &OpenCall, job: &Job, asked_ms: u64) -> u64 {
        // Other calls of the request would be delayed too, and a server never ends.
        let may_grow = !open.has_siblings && self.is_awaited(job) && !self.has_unread_news();
        let last = self.job_record(&job.id).and_then(|record| record.last_wait);
        // A program that waits in a loop spends no requests, and has counted on its own pace.
        let Some(last) = last.filter(|last| may_grow && last.ends_at <= self.now && last.step != open.step) else {
            return asked_ms;
        };
        let longest_ms = self.config.per_call_max_ms.max(job.tolerable_delay_ms());
        last.ms.saturating_mul(2).min(longest_ms).min(self.time_allowed_ms(open)).max(asked_ms)
    }

    /// The longest that the guard may make this call wait, given the host's limits and the call's own.
    pub(crate) fn time_allowed_ms(&self, open: &OpenCall) -> u64 {
        let own_ms = match &open.call.kind {
            Kind::Command(command) => command.timeout_ms,
            Kind::Program { .. } => Some(self.program_limits(open).deadline_ms),
            _ => None,
        };
        // A program keeps a quarter of its remaining time for what it does after the wait.
        let in_program_ms = self.program_of(open).map(|program| {
            self.program_limits(program).deadline_ms.saturating_sub(self.since(program.started_at)) / 4 * 3
        });
        own_ms.into_iter().chain(in_program_ms).fold(self.longest_wait_ms(), u64::min)
    }

    /// The record of a wait that begins now, and is to last `ms` where the model asked for `asked_ms`. It is
    /// interrupted from the start if a message is already waiting for the agent.
    pub(crate) fn new_wait(&self, open: &OpenCall, awaited: Awaited, asked_ms: u64, ms: u64) -> Wait {
        let (asked_until, until) = (self.now.saturating_add(asked_ms), self.now.saturating_add(ms));
        let mut wait = Wait { awaited, asked_until, until, interrupted: None };
        wait.interrupted = self.interruption_of(&wait, open.step).filter(|(_, at)| *at <= self.now);
        wait
    }

    /// Why and when the messages in the inbox end this wait early, if they do.
    pub(crate) fn interruption_of(&self, wait: &Wait, step: u64) -> Option<(Interruption, u64)> {
        let was_lengthened = wait.until > wait.asked_until;
        // Once the guard has added time to a sleep, the model looks at other moments than it would have, and might see
        // the job's end later. So the sleeps after that one end with their own job, even if others are still running.
        let is_late_for =
            |job: &str| self.job_record(job).is_some_and(|it| it.has_overslept) && self.running_job(job).is_none();
        let has_finished = match &wait.awaited {
            Awaited::WorkInSleep(Some(job)) if is_late_for(job) => true,
            Awaited::WorkInSleep(_) => self.has_work_just_finished(),
            _ => false,
        };
        let at_once = has_finished.then_some(Interruption::WorkFinished).or_else(|| self.waiting_message(step));
        let after_asked_time = || (was_lengthened && self.has_unread_news()).then_some(Interruption::OtherNews);
        at_once.map(|cause| (cause, self.now)).or_else(|| Some((after_asked_time()?, wait.asked_until.max(self.now))))
    }

    /// Whether a message in the inbox should interrupt the calls of this request, and if so, whose it is.
    pub(crate) fn waiting_message(&self, step: u64) -> Option<Interruption> {
        let has_written = |origin| self.inbox().iter().any(|message| message.origin() == origin && !message.next_turn);
        let is_used_up = |message: &Message| {
            self.state.waits.used_message.as_ref().is_some_and(|(id, used_in)| *id == message.id && *used_in != step)
        };
        if has_written(Origin::Person) {
            Some(Interruption::PersonSteered)
        } else if has_written(Origin::Agent) {
            Some(Interruption::AgentWrote)
        } else {
            self.queued_message().filter(|message| !is_used_up(message)).map(|_| Interruption::PersonQueued)
        }
    }

    /// Whether the inbox has the notice of the last of the agent's jobs and subagents. A sleep that ended with an
    /// earlier one would only be followed by another.
    fn has_work_just_finished(&self) -> bool {
        self.unread_notice()
            .is_some_and(|notice| self.awaited_jobs().next().is_none() && !self.has_children_besides(notice))
    }
}
