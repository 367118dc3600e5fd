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

use host::{Admission, Host, MOVED_JOB};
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
enum Course {
    #[default]
    FollowsLog,
    /// Its turn has ended for this job. It goes on when the job ends, or at the deadline of its wait.
    Awaits(String),
    /// The guard has stopped its turn for a loop.
    Stopped,
    /// The guard has paused its goal, or refused to start the same work again. Only the person can make it go on.
    GaveUp,
}

/// Where the recorded agent is.
#[derive(Clone, Copy, Default, PartialEq)]
enum LogState {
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
    /// It has been woken by something that the recorded model has yet to read, so a recorded reply that was written
    /// without that news is of no use to it.
    NeedsNewStep,
}

/// What becomes of a recorded call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Verdict {
    #[default]
    Made,
    RefusedAsLoop,
    /// It is a long wait inside a program, where the turn cannot pause.
    RefusedAsWait,
    /// The guarded model never makes it, because its loop has been stopped.
    CutOff,
    /// The guarded model never makes it, because the guard is waiting for it or has given it the result already.
    Spared,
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
    course: Course,
    log_state: LogState,
    next_reply: NextReply,
    /// The wait that the recorded model is in, if the guarded one has skipped it. It makes that call after all if its
    /// own wait runs out first.
    skipped_wait: Option<RecordedCall>,
    /// A job that has ended and its output, which no later call in the log will give the guarded model.
    missed_output: Option<(String, String)>,
    refusals_in_a_row: u32,
}

/// What the log says.
impl Forecast {
    pub(super) fn new(world: World, config: &Config) -> Self {
        Self { host: Host::new(world, config), ..Self::default() }
    }

    pub(super) fn is_log_busy(&self) -> bool {
        self.log_state != LogState::Idle
    }

    /// Whether the guarded agent is free to answer a person while the recorded one is not.
    pub(super) fn is_freed(&self) -> bool {
        let world = &self.host.world;
        let is_resting = self.course != Course::FollowsLog && world.is_resting();
        self.is_log_busy() && is_resting && world.kind() == SessionKind::Interactive
    }

    pub(super) fn has_stopped_a_loop(&self) -> bool {
        self.course == Course::Stopped
    }

    /// Whether the guarded model is away from the log, so that it makes a recorded call only if that is work.
    pub(super) fn skips_repeats(&self) -> bool {
        match self.host.world.phase {
            Phase::Requesting => false,
            Phase::Held => true,
            Phase::Calling if self.log_state == LogState::InSkippedStep => true,
            _ => self.course != Course::FollowsLog,
        }
    }

    pub(super) fn turn_started(&mut self) {
        self.log_state = LogState::BetweenSteps;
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
        self.tally.forecast(-1);
        self.log_state = LogState::InSkippedStep;
    }

    pub(super) fn call_recorded(&mut self, recorded: RecordedCall) -> Verdict {
        let has_made_request = self.host.world.phase == Phase::Calling && self.log_state != LogState::InSkippedStep;
        let is_made = match &recorded.call.program {
            Some(program) => self.host.is_in(program),
            None => has_made_request && self.course == Course::FollowsLog || self.makes_request(Some(&recorded)),
        };
        if is_made {
            return self.make_call(recorded);
        }
        if matches!(self.course, Course::Stopped | Course::GaveUp) || self.host.is_parked {
            return Verdict::CutOff;
        }
        self.skipped_wait = Some(recorded).filter(|recorded| recorded.blocks);
        Verdict::Spared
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
        // The guard moves a command that times out only when its recorded result says so.
        self.end_moved_job(key, String::new());
    }

    /// The latest recorded request has no call left open.
    pub(super) fn step_ended(&mut self, had_calls: bool) {
        if self.log_state == LogState::InSkippedStep && !had_calls && self.makes_request(None) {
            (self.host.world.phase, self.refusals_in_a_row) = (Phase::Replied, 0);
        }
        if self.is_log_busy() {
            self.log_state = LogState::BetweenSteps;
        }
        self.run();
    }

    /// The recorded turn is over, though a damaged log may not say how it ended.
    pub(super) fn turn_left(&mut self) {
        self.log_state = LogState::Idle;
    }

    pub(super) fn turn_ended(&mut self, end: TurnEnd) {
        self.host.outputs_given.clear();
        if end == TurnEnd::Stopped {
            self.host.world.inbox.clear();
            self.missed_output = None;
        }
        if end == TurnEnd::Stopped || self.course == Course::Stopped {
            self.course = Course::FollowsLog;
        }
        let world = &mut self.host.world;
        if end != TurnEnd::Completed {
            world.has_goal = false;
            self.host.go_idle(end);
        } else if world.phase == Phase::Requesting && self.course == Course::FollowsLog && !world.has_goal {
            world.phase = Phase::Replied;
        }
    }

    pub(super) fn message_recorded(&mut self, mut message: Message) {
        let (origin, phase) = (message.origin(), self.host.world.phase);
        // A round shows that the goal has outlasted whatever ended the last turn.
        self.host.world.has_goal |= origin == Origin::Goal && self.course != Course::GaveUp;
        // The simulated host and its guard send such messages themselves.
        let is_simulated = matches!(origin, Origin::Guard | Origin::Goal);
        // Another plugin's reminder is about calls that a resting agent has not made.
        let is_stale_reminder = origin == Origin::Plugin && !message.next_turn && self.host.world.is_resting();
        if is_simulated || is_stale_reminder || self.course == Course::GaveUp && origin != Origin::Person {
            return;
        }
        if self.course == Course::GaveUp {
            self.course = Course::FollowsLog;
        }
        let job = results::noticed_job(&message.text).map(str::to_owned);
        let left_recorded_agent_idle = !self.is_log_busy() && !message.next_turn && phase == Phase::Idle;
        // The real host chooses a message's queue by whether its agent is idle, and the two agents may differ in that.
        if phase == Phase::Idle && self.is_log_busy() {
            message.next_turn = true;
        } else if phase == Phase::Held && origin != Origin::Person {
            message.next_turn = false;
        }
        self.host.insert(message);
        // If the guard wakes the agent for it, the log does not show what that leads to.
        if left_recorded_agent_idle && self.host.world.has_queued_turn() {
            (self.missed_output, self.next_reply) = (job.map(|job| (job, String::new())), NextReply::EndsTurn);
        }
    }

    /// News has reached the recorded model, so what it does next is a reaction to that.
    pub(super) fn news_recorded(&mut self) {
        if self.course != Course::GaveUp {
            self.course = Course::FollowsLog;
        }
        self.step_started();
    }

    /// The log of a headless run or a subagent ends where its held turn would have gone on to hear the result.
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
            let has_no_more_calls = self.log_state != LogState::InSharedStep || self.next_reply == NextReply::EndsTurn;
            if world.phase == Phase::Calling && self.host.calls.is_empty() && has_no_more_calls {
                world.phase = Phase::StepDue;
            }
            let was_resting = !matches!(world.phase, Phase::StepDue | Phase::Replied);
            let Some(origins) = self.host.run_to_request() else { break };
            self.follow_decisions();
            self.answer_request(&origins, was_resting);
        }
        self.follow_decisions();
    }

    /// The guarded agent is about to make a request. Unless this answers it, the log's next request does.
    fn answer_request(&mut self, origins: &[Origin], was_resting: bool) {
        let is_from_the_guard = origins.contains(&Origin::Guard) && !origins.iter().any(|from| from.is_news());
        // The model never waited on a moved command, so a message about one is a check-in and not a deadline.
        let is_deadline =
            is_from_the_guard && matches!(&self.course, Course::Awaits(job) if !job.starts_with(MOVED_JOB));
        let is_in_step = matches!(self.log_state, LogState::InSkippedStep | LogState::InSharedStep);
        if is_deadline {
            self.course = Course::FollowsLog;
        } else if is_from_the_guard || self.next_reply == NextReply::EndsTurn {
            self.read_missed_output(None);
            self.tally.forecast(1);
            (self.host.world.phase, self.next_reply, self.refusals_in_a_row) =
                (Phase::Replied, NextReply::AsRecorded, 0);
        } else if is_in_step && matches!(self.course, Course::Awaits(_)) {
            // The log has the answer to this message later on, and it is counted there.
            self.host.world.phase = Phase::Replied;
        }
        if was_resting && !is_deadline {
            self.next_reply = NextReply::NeedsNewStep;
        }
        let joins_log = self.host.world.phase == Phase::Requesting && self.course == Course::FollowsLog;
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
        let is_waiting = self.host.world.phase == Phase::Calling || matches!(self.course, Course::Awaits(_));
        let has_output = self.host.outputs_given.iter().any(|given| Some(&**given) == job);
        // The guarded model has given this reply already, as its closing answer or before it was woken.
        let has_answered =
            recorded.is_none() && (self.has_stopped_a_loop() || self.next_reply == NextReply::NeedsNewStep);
        // A reply that follows a wait is given, however long the guard makes that wait.
        let is_needed = is_work || recorded.is_none() && is_waiting;
        let is_skipped = self.host.is_parked || (has_output || has_answered || self.skips_repeats()) && !is_needed;
        // The log of a guarded turn shows what the model really did.
        if is_skipped && !self.tally.is_guarded() {
            return false;
        }
        let is_new_request = std::mem::replace(&mut self.log_state, LogState::InSharedStep) == LogState::InSkippedStep;
        if is_new_request && is_waiting {
            self.finish_waiting();
        }
        if is_work {
            self.course = Course::FollowsLog;
        }
        self.read_missed_output(job);
        self.tally.forecast(is_new_request.into());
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
        if matches!(self.course, Course::Awaits(_)) {
            self.host.skip_to_alarm();
            self.host.fire_timers();
            self.host.run_to_request();
            self.course = Course::FollowsLog;
        }
    }

    fn make_call(&mut self, recorded: RecordedCall) -> Verdict {
        let RecordedCall { call, logged_id, input, job, is_work, starts_work, .. } = recorded;
        let is_nested = call.program.is_some();
        let awaited = job.clone().filter(|job| is_nested && self.host.world.jobs.is_running(job));
        match (self.host.begin_call(call, RunningCall { logged_id, input, job, ..RunningCall::default() }), awaited) {
            (Admission::Admitted, _) if is_work && !is_nested => self.refusals_in_a_row = 0,
            (Admission::Admitted, _) => {}
            (Admission::RefusedAsLoop, _) => {
                self.refusals_in_a_row += 1;
                self.tally.forecast(-i64::from(self.refusals_in_a_row == 2));
                if starts_work {
                    self.end_turn_and(Course::GaveUp);
                }
                return Verdict::RefusedAsLoop;
            }
            (Admission::RefusedOtherwise, Some(job)) => {
                self.end_turn_and(Course::Awaits(job));
                return Verdict::RefusedAsWait;
            }
            // The call cannot work as it is written, so the model makes it again in another way.
            (Admission::RefusedOtherwise, None) => self.tally.forecast(1),
        }
        Verdict::Made
    }

    fn end_turn_and(&mut self, course: Course) {
        if !self.tally.is_guarded() {
            (self.course, self.next_reply) = (course, NextReply::EndsTurn);
        }
    }

    fn return_calls(&mut self) {
        while let Some(call) = self.host.return_one() {
            let Some(job) = call.job else { continue };
            let was_cut_for_a_message = call.cut_at.is_some() && self.host.world.has_message_from_person();
            if self.host.paused_call.as_ref() == Some(&call.key) {
                (self.host.world.phase, self.course) = (Phase::Replied, Course::Awaits(job));
            } else if self.host.world.jobs.is_running(&job) {
                if was_cut_for_a_message {
                    self.end_turn_and(Course::Awaits(job));
                }
            } else if self.log_state != LogState::InSharedStep {
                // The wait outlasted the recorded one and saw the job end, which the recorded model has yet to read.
                self.host.give_output(&job);
            }
        }
        self.follow_decisions();
    }

    /// Acts on what the guard has decided, and enters it in the tally.
    fn follow_decisions(&mut self) {
        for (decision, logged_id) in std::mem::take(&mut self.host.decisions) {
            match decision.measure {
                _ if self.tally.is_guarded() => {}
                Measure::EndTurn => self.course = Course::Stopped,
                Measure::Pause => self.course = Course::GaveUp,
                Measure::Hold if decision.reason == IDLE_ROUNDS => self.host.skip_hold(),
                _ => {}
            }
            self.tally.decided(decision, logged_id);
        }
        if matches!(&self.course, Course::Awaits(job) if !self.host.world.jobs.is_running(job)) {
            self.course = Course::FollowsLog;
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
        if self.course == Course::Stopped {
            self.course = Course::FollowsLog;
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
            self.tally.forecast(1);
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
        self.tally.forecast(actions.contains(&Action::PutBack).into());
    }
}
