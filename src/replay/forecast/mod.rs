//! Plays a session again as it would have gone with the guard on, and counts the requests that result.
//!
//! ```text
//! recorded   start · wait 1 s · wait 1 s · wait 1 s · wait 1 s · answer     6 requests
//! guarded    start · wait 1 s · wait 2 s ··········· wait 4 s · answer     5 requests
//! ```
//!
//! Two agents move along the same clock here: the recorded one, and the guarded one in the simulated `host`. The real
//! rules decide what the guard does. This file holds what is assumed of the guarded model:
//!
//! - It makes the recorded calls at the recorded times, and does all the recorded work in the end.
//! - While the guard waits or polls for it, it skips the recorded waits and repeats. When the guard's wait runs out,
//!   it joins the recorded model again.
//! - It answers any other message from the guard with one request, in which it ends its turn.
//! - The rounds of its goal go as recorded, however long the guard puts them off.
//! - It goes on with a refused loop until the guard stops its turn. A model that takes the advice needs two requests
//!   fewer than that. The forecast lies between the two, because it does not count the second refusal.

mod host;
mod running_call;

use host::{Host, MOVED_JOB};
pub(super) use running_call::CallOutcome;
use running_call::RunningCall;

use super::tally::Tally;
use super::world::{Phase, World};
use crate::config::Config;
use crate::decision::Measure;
use crate::dialect::results;
use crate::protocol::{Action, Call, CallResult, Event, Message, Origin, SessionKind, TurnEnd};
use crate::rules::goal_pacing::IDLE_ROUNDS;

/// A usual figure for English.
const BYTES_PER_TOKEN: u64 = 4;
/// Far more than the guard asks for at one moment.
const MAX_REPLIES_AT_ONCE: usize = 16;

/// Whether the guarded model is making the recorded calls, and if not, why.
#[derive(Debug, Default, PartialEq)]
enum GuardedModel {
    #[default]
    FollowsLog,
    /// Its turn has ended for this job. It goes on when the job ends, or at the deadline of its wait.
    WaitsForJob(String),
    /// The guard has stopped its turn for a loop.
    StoppedInLoop,
    /// The guard has paused its goal, or refused to start the same work again. Only the person can make it go on.
    NeedsPerson,
}

/// How far the recorded agent has got in its turn. A step is one model request and the calls that it makes.
#[derive(Clone, Copy, Default, PartialEq)]
enum RecordedState {
    #[default]
    Idle,
    BetweenSteps,
    /// In a step whose request the guarded model has not made, at least so far.
    InSkippedStep,
    /// In a step whose request the guarded model has made too.
    InSharedStep,
}

/// What the guarded model does with its next request.
#[derive(Clone, Copy, Default, PartialEq)]
enum NextReply {
    #[default]
    AsRecorded,
    /// It only ends its turn, in a request that the log does not have.
    EndsTurn,
    /// It has been woken by a message that the recorded model has yet to read. The reply in the log's current step
    /// was written without that message, so it takes the reply of the next step.
    NeedsNewStep,
}

/// One of the calls in the log.
pub(super) struct RecordedCall {
    pub call: Call,
    /// The log's id of the model's own call, which for a nested call is its program.
    pub logged_id: String,
    /// The start of its command or its arguments.
    pub input: String,
    /// The job that it waits on or looks at.
    pub job: Option<String>,
    /// It does more than wait or repeat an earlier call.
    pub is_work: bool,
    /// It starts a job or a subagent.
    pub starts_work: bool,
    /// It is a wait or a sleep that the model makes directly.
    pub blocks: bool,
}

#[derive(Default)]
pub(super) struct Forecast {
    pub host: Host,
    pub tally: Tally,
    model: GuardedModel,
    recorded_state: RecordedState,
    next_reply: NextReply,
    /// The wait that the recorded model is in, if the guarded one has skipped it. It makes that call after all if its
    /// own wait runs out first.
    skipped_wait: Option<RecordedCall>,
    /// The id and the output of a job that ended while the guarded model was not waiting on it. The log has no later
    /// read of that job, so the guard must attach the output, or the model must spend a request on it.
    missed_output: Option<(String, String)>,
    refusals_in_a_row: u32,
}

/// The player calls these as it meets each kind of record.
impl Forecast {
    pub(super) fn new(world: World, config: &Config) -> Self {
        Self { host: Host::new(world, config), ..Self::default() }
    }

    pub(super) fn is_in_recorded_turn(&self) -> bool {
        self.recorded_state != RecordedState::Idle
    }

    /// Whether the guarded agent is free to answer a person while the recorded one is not.
    pub(super) fn is_freed_by_guard(&self) -> bool {
        let world = &self.host.world;
        let is_resting = self.model != GuardedModel::FollowsLog && world.is_resting();
        self.is_in_recorded_turn() && is_resting && world.kind() == SessionKind::Interactive
    }

    pub(super) fn has_stopped_a_loop(&self) -> bool {
        self.model == GuardedModel::StoppedInLoop
    }

    /// Whether the guarded model is waiting or has been stopped. It then skips the recorded waits and repeats, and
    /// makes a recorded call only if that does work.
    pub(super) fn skips_repeats(&self) -> bool {
        match self.host.world.phase {
            Phase::Requesting => false,
            Phase::Held => true,
            Phase::Calling if self.recorded_state == RecordedState::InSkippedStep => true,
            _ => self.model != GuardedModel::FollowsLog,
        }
    }

    pub(super) fn turn_started(&mut self) {
        self.recorded_state = RecordedState::BetweenSteps;
        // The guarded agent was expecting a request that the recorded one never made.
        if self.host.world.phase == Phase::Requesting && self.host.world.has_queued_turn() {
            self.host.world.phase = Phase::Closing;
        }
    }

    pub(super) fn step_started(&mut self) {
        if self.next_reply == NextReply::NeedsNewStep {
            self.next_reply = NextReply::AsRecorded;
        }
    }

    /// The request counts as saved until the guarded model turns out to make it too.
    pub(super) fn request_recorded(&mut self, tokens: u64) {
        let host = &mut self.host;
        self.tally.section_tokens.get_or_insert_with(|| host.section().len() as u64 / BYTES_PER_TOKEN);
        self.tally.request(tokens);
        self.tally.add_net_requests(-1);
        self.recorded_state = RecordedState::InSkippedStep;
    }

    pub(super) fn call_recorded(&mut self, recorded: RecordedCall) -> CallOutcome {
        let has_made_request =
            self.host.world.phase == Phase::Calling && self.recorded_state != RecordedState::InSkippedStep;
        let is_in_shared_request = has_made_request && self.model == GuardedModel::FollowsLog;
        let is_made = match &recorded.call.program {
            Some(program) => self.host.is_in(program),
            None => is_in_shared_request || self.makes_request(Some(&recorded)),
        };
        if is_made {
            return self.make_call(recorded);
        }
        if matches!(self.model, GuardedModel::StoppedInLoop | GuardedModel::NeedsPerson) || self.host.is_parked {
            return CallOutcome::SkippedAfterStop;
        }
        self.skipped_wait = Some(recorded).filter(|recorded| recorded.blocks);
        CallOutcome::SkippedAsNeedless
    }

    /// `job` is the job that the call was about, and whether the recorded model has learned of its end from the call.
    pub(super) fn result_recorded(
        &mut self,
        key: &str,
        input_hash: u64,
        result: Option<CallResult>,
        job: Option<(&str, bool)>,
    ) {
        self.skipped_wait.take_if(|skipped| skipped.call.id == key);
        if self.host.is_in(key) {
            result.iter().for_each(|result| self.host.show_poll_result(key, input_hash, result));
            self.host.set_result(key, result);
            self.return_calls();
        } else if let Some(result) = result {
            self.host.show_poll_result(key, input_hash, &result);
            match job {
                // Only now does the log show what the guard has read for the model.
                Some((job, _)) if self.take_given_output(job) => self.attach_output(job, result.text),
                Some((job, true)) => self.job_ended_unseen(job, result.text),
                _ => self.end_moved_job(key, result.text),
            }
            return self.return_calls();
        }
        // A command that timed out is moved only when its recorded result comes, and so has just become a job. The
        // log shows no more of it, so that job ends at once.
        self.end_moved_job(key, String::new());
    }

    /// The latest recorded request has no call left open.
    pub(super) fn step_ended(&mut self, had_calls: bool) {
        if self.recorded_state == RecordedState::InSkippedStep && !had_calls && self.makes_request(None) {
            (self.host.world.phase, self.refusals_in_a_row) = (Phase::Replied, 0);
        }
        if self.is_in_recorded_turn() {
            self.recorded_state = RecordedState::BetweenSteps;
        }
        self.run();
    }

    /// The recorded turn is over, though a damaged log may not say how it ended.
    pub(super) fn turn_closed(&mut self) {
        self.recorded_state = RecordedState::Idle;
    }

    pub(super) fn turn_ended(&mut self, end: TurnEnd) {
        self.host.outputs_given.clear();
        if end == TurnEnd::Stopped {
            self.host.world.inbox.clear();
            self.missed_output = None;
        }
        if end == TurnEnd::Stopped || self.model == GuardedModel::StoppedInLoop {
            self.model = GuardedModel::FollowsLog;
        }
        let world = &mut self.host.world;
        if end != TurnEnd::Completed {
            world.has_goal = false;
            self.host.go_idle(end);
        } else if world.phase == Phase::Requesting && self.model == GuardedModel::FollowsLog && !world.has_goal {
            world.phase = Phase::Replied;
        }
    }

    pub(super) fn message_recorded(&mut self, mut message: Message) {
        let (origin, phase) = (message.origin(), self.host.world.phase);
        // The message that starts a goal's round shows that the goal is still active, however the last turn ended.
        self.host.world.has_goal |= origin == Origin::Goal && self.model != GuardedModel::NeedsPerson;
        // The simulated host and its guard send such messages themselves.
        let is_simulated = matches!(origin, Origin::Guard | Origin::Goal);
        // Another plugin's reminder is about calls that a resting agent has not made.
        let is_stale_reminder = origin == Origin::Plugin && !message.next_turn && self.host.world.is_resting();
        let cannot_resume_it = self.model == GuardedModel::NeedsPerson && origin != Origin::Person;
        if is_simulated || is_stale_reminder || cannot_resume_it {
            return;
        }
        if self.model == GuardedModel::NeedsPerson {
            self.model = GuardedModel::FollowsLog;
        }
        let job = results::noticed_job(&message.text).map(str::to_owned);
        let left_recorded_agent_idle = !self.is_in_recorded_turn() && !message.next_turn && phase == Phase::Idle;
        // The real host chooses a message's queue by whether its agent is idle, and the two agents may differ in that.
        if phase == Phase::Idle && self.is_in_recorded_turn() {
            message.next_turn = true;
        } else if phase == Phase::Held && origin != Origin::Person {
            message.next_turn = false;
        }
        self.host.insert(message);
        // The guard wakes the agent for a message that woke no one in the log. The log cannot show what follows, so the
        // model is assumed to read the job's output and end its turn.
        if left_recorded_agent_idle && self.host.world.has_queued_turn() {
            (self.missed_output, self.next_reply) = (job.map(|job| (job, String::new())), NextReply::EndsTurn);
        }
    }

    /// News has reached the recorded model, so what it does next is a reaction to that.
    pub(super) fn news_recorded(&mut self) {
        if self.model != GuardedModel::NeedsPerson {
            self.model = GuardedModel::FollowsLog;
        }
        self.step_started();
    }

    /// A headless run or a subagent may have exited while its work was still running. The guard would have kept its
    /// turn open, so this lets that work end and counts the requests that follow.
    pub(super) fn finish(&mut self) {
        let world = &mut self.host.world;
        if world.phase == Phase::Held && world.kind() != SessionKind::Interactive {
            let job = world.jobs.end_all(world.now);
            world.children.end_all();
            let notice = job.as_ref().map(|job| self.host.notice_of(job));
            (self.missed_output, self.next_reply) = (job.map(|job| (job, String::new())), NextReply::EndsTurn);
            self.host.insert(notice.unwrap_or_else(|| self.host.new_message("subagent-settled", false)));
            self.run();
        }
    }
}

/// What the guarded model does.
impl Forecast {
    /// Lets the guarded agent go on by itself, until it needs the log's next record or some time to pass.
    pub(super) fn run(&mut self) {
        for _ in 0..MAX_REPLIES_AT_ONCE {
            self.host.fire_timers();
            self.return_calls();
            let world = &mut self.host.world;
            // In a shared step the model may have made further calls, which the log has yet to show.
            let has_no_more_calls =
                self.recorded_state != RecordedState::InSharedStep || self.next_reply == NextReply::EndsTurn;
            if world.phase == Phase::Calling && self.host.calls.is_empty() && has_no_more_calls {
                world.phase = Phase::StepDue;
            }
            let was_resting = !matches!(world.phase, Phase::StepDue | Phase::Replied);
            let Some(origins) = self.host.run_to_request() else { break };
            self.apply_decisions();
            self.answer_request(&origins, was_resting);
        }
        self.apply_decisions();
    }

    /// The guarded agent is about to make a request. If the log has no such request, as for a check-in, it is counted
    /// and answered here. Otherwise it stays open, and the log's next request answers it.
    fn answer_request(&mut self, origins: &[Origin], was_resting: bool) {
        let is_from_the_guard = origins.contains(&Origin::Guard) && !origins.iter().any(|from| from.is_news());
        // The model never waited on a moved command, so a message about one is a check-in and not a deadline.
        let is_deadline =
            is_from_the_guard && matches!(&self.model, GuardedModel::WaitsForJob(job) if !job.starts_with(MOVED_JOB));
        let is_in_step = matches!(self.recorded_state, RecordedState::InSkippedStep | RecordedState::InSharedStep);
        if is_deadline {
            self.model = GuardedModel::FollowsLog;
        } else if is_from_the_guard || self.next_reply == NextReply::EndsTurn {
            self.read_missed_output(None);
            self.tally.add_net_requests(1);
            (self.host.world.phase, self.next_reply, self.refusals_in_a_row) =
                (Phase::Replied, NextReply::AsRecorded, 0);
        } else if is_in_step && matches!(self.model, GuardedModel::WaitsForJob(_)) {
            // The log has the answer to this message later on, and it is counted there.
            self.host.world.phase = Phase::Replied;
        }
        if was_resting && !is_deadline {
            self.next_reply = NextReply::NeedsNewStep;
        }
        let joins_log = self.host.world.phase == Phase::Requesting && self.model == GuardedModel::FollowsLog;
        if let Some(wait) = self.skipped_wait.take_if(|_| joins_log)
            && self.makes_request(Some(&wait))
        {
            self.make_call(wait);
        }
    }

    /// Says whether the guarded model makes the latest recorded request, and counts it if so. `recorded` is one of the
    /// request's calls, if it has any.
    fn makes_request(&mut self, recorded: Option<&RecordedCall>) -> bool {
        let (job, is_work) = recorded.map_or((None, false), |call| (call.job.as_deref(), call.is_work));
        let is_waiting = self.host.world.phase == Phase::Calling || matches!(self.model, GuardedModel::WaitsForJob(_));
        let has_output = self.host.outputs_given.iter().any(|given| Some(&**given) == job);
        // The guarded model has given this reply already, as its closing answer or before it was woken.
        let has_answered =
            recorded.is_none() && (self.has_stopped_a_loop() || self.next_reply == NextReply::NeedsNewStep);
        // A reply that follows a wait is given, however long the guard makes that wait.
        let is_needed = is_work || recorded.is_none() && is_waiting;
        let has_reason_to_skip = has_output || has_answered || self.skips_repeats();
        let is_skipped = self.host.is_parked || has_reason_to_skip && !is_needed;
        // The log of a guarded turn shows what the model really did.
        if is_skipped && !self.tally.is_guarded() {
            return false;
        }
        let is_new_request =
            std::mem::replace(&mut self.recorded_state, RecordedState::InSharedStep) == RecordedState::InSkippedStep;
        if is_new_request && is_waiting {
            self.finish_waiting();
        }
        if is_work {
            self.model = GuardedModel::FollowsLog;
        }
        self.read_missed_output(job);
        self.tally.add_net_requests(is_new_request.into());
        true
    }

    /// The guarded model would make its next request only when its longer wait is over. Here that wait is cut short,
    /// so that the two agents stay on one clock.
    fn finish_waiting(&mut self) {
        for call in &mut self.host.calls {
            call.pause_at = None;
            call.interrupt(self.host.world.now.ms);
        }
        while self.host.return_one().is_some() {}
        if matches!(self.model, GuardedModel::WaitsForJob(_)) {
            self.host.skip_to(self.host.alarm_at);
            self.host.fire_timers();
            self.host.run_to_request();
            self.model = GuardedModel::FollowsLog;
        }
    }

    fn make_call(&mut self, recorded: RecordedCall) -> CallOutcome {
        let RecordedCall { call, logged_id, input, job, is_work, starts_work, .. } = recorded;
        let is_nested = call.program.is_some();
        let awaited = job.clone().filter(|job| is_nested && self.host.world.jobs.is_running(job));
        let outcome = self.host.begin_call(call, RunningCall { logged_id, input, job, ..RunningCall::default() });
        match (outcome, awaited) {
            (CallOutcome::RefusedAsLoop, _) => {
                self.refusals_in_a_row += 1;
                // The second refusal is not counted, for the reason that the top of this file gives.
                self.tally.add_net_requests(-i64::from(self.refusals_in_a_row == 2));
                if starts_work {
                    self.end_turn_as(GuardedModel::NeedsPerson);
                }
            }
            (CallOutcome::RefusedOtherwise, Some(job)) => self.end_turn_as(GuardedModel::WaitsForJob(job)),
            // The call cannot work as it is written, so the model spends a request on making it in another way.
            (CallOutcome::RefusedOtherwise, None) => {
                self.tally.add_net_requests(1);
                return CallOutcome::Made;
            }
            _ if is_work && !is_nested => self.refusals_in_a_row = 0,
            _ => {}
        }
        outcome
    }

    /// The guarded model ends its turn with its next reply, and is then in this state.
    fn end_turn_as(&mut self, model: GuardedModel) {
        if !self.tally.is_guarded() {
            (self.model, self.next_reply) = (model, NextReply::EndsTurn);
        }
    }

    /// Ends the guarded agent's calls whose time has come, and notes what each means for the model's next request.
    fn return_calls(&mut self) {
        while let Some(call) = self.host.return_one() {
            let Some(job) = call.job else { continue };
            let was_cut_for_a_message = call.cut_at.is_some() && self.host.world.has_message_from_person();
            if self.host.paused_call.as_ref() == Some(&call.key) {
                (self.host.world.phase, self.model) = (Phase::Replied, GuardedModel::WaitsForJob(job));
            } else if self.host.world.jobs.is_running(&job) {
                if was_cut_for_a_message {
                    self.end_turn_as(GuardedModel::WaitsForJob(job));
                }
            } else if self.recorded_state != RecordedState::InSharedStep {
                // The wait outlasted the recorded one and saw the job end, which the recorded model has yet to read.
                self.host.give_output(&job);
            }
        }
        self.apply_decisions();
    }

    /// Acts on what the guard has decided, and enters it in the tally.
    fn apply_decisions(&mut self) {
        for (decision, logged_id) in std::mem::take(&mut self.host.decisions) {
            match decision.measure {
                _ if self.tally.is_guarded() => {}
                Measure::EndTurn => self.model = GuardedModel::StoppedInLoop,
                Measure::Pause => self.model = GuardedModel::NeedsPerson,
                Measure::Hold if decision.reason == IDLE_ROUNDS => self.host.skip_to(self.host.hold_timer_at),
                _ => {}
            }
            self.tally.decided(decision, logged_id);
        }
        if matches!(&self.model, GuardedModel::WaitsForJob(job) if !self.host.world.jobs.is_running(job)) {
            self.model = GuardedModel::FollowsLog;
        }
    }
}

/// How the guarded model gets the output of a job that has ended.
impl Forecast {
    /// A moved command ends when its recorded call does.
    fn end_moved_job(&mut self, key: &str, output: String) {
        let (job, world) = (format!("{MOVED_JOB}{key}"), &mut self.host.world);
        if world.jobs.is_running(&job) {
            world.jobs.set_status(&job, "completed", world.now);
            self.job_ended_unseen(&job, output);
        }
    }

    /// The recorded model saw this job end in a call that the guarded one was not in. The log has no notice for such
    /// a job, so one is made up.
    fn job_ended_unseen(&mut self, job: &str, output: String) {
        self.missed_output = Some((job.to_owned(), output));
        if self.model == GuardedModel::StoppedInLoop {
            self.model = GuardedModel::FollowsLog;
        }
        if self.host.world.is_resting() && !self.host.world.has_notice_of(job) {
            self.host.insert(self.host.notice_of(job));
        }
    }

    /// Unless the guard has read the missed output for the model, or the log's next call does so anyway, the model
    /// spends a request on reading it.
    fn read_missed_output(&mut self, next_read: Option<&str>) {
        let Some((job, output)) = self.missed_output.take() else { return };
        if self.take_given_output(&job) {
            self.attach_output(&job, output);
        } else if next_read != Some(&job) {
            self.tally.add_net_requests(1);
        }
    }

    fn take_given_output(&mut self, job: &str) -> bool {
        let given = &mut self.host.outputs_given;
        given.iter().position(|given| given == job).and_then(|index| given.remove(index)).is_some()
    }

    /// If the output is too long to attach, the guard leaves it for the model, which spends a request on it.
    fn attach_output(&mut self, job: &str, text: String) {
        self.missed_output.take_if(|(missed, _)| missed == job);
        let actions = self.host.send(Event::JobRead { job: job.to_owned(), text });
        self.tally.add_net_requests(actions.contains(&Action::PutBack).into());
    }
}
