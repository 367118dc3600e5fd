//! A simulated host. It runs one agent's turns under a real guard, and carries out the guard's actions.

use std::collections::VecDeque;

use super::running_call::{CallOutcome, Polling, RunningCall};
use crate::config::{Config, Mode};
use crate::decision::{Decision, RefusedAs, Response};
use crate::dialect::results;
use crate::guard::Guard;
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::{Ability, Action, Call, CallResult, Event, Facts, Message, Origin, Seen, TurnEnd};
use crate::replay::world::{AGENT, Phase, World};

const MAX_QUEUED: usize = 256;
/// Far more phases than lie between two requests. The limit is there so that no log can make the host loop for ever.
const MAX_PHASES: usize = 64;
/// What the host says of a wait in which nothing has happened.
const NO_NEW_OUTPUT: &str = "(no new output)\n[status: running]";
/// Begins the id of a job that the guard has made of a command. No such job exists in the log.
pub(super) const MOVED_JOB: &str = "moved-";

/// What the guard has asked for concerning a model request.
#[derive(Clone, Copy, Default, PartialEq)]
enum Interception {
    #[default]
    None,
    /// It wants to be told before the next request is made.
    NextRequest,
    /// The reply to the current request is dropped unless it makes a call.
    DropsPlainReply,
}

#[derive(Default)]
pub(in crate::replay) struct Host {
    pub guard: Guard,
    pub world: World,
    pub(super) calls: Vec<RunningCall>,
    /// What the guard has decided since this was last emptied, each with the log's id of the call concerned.
    pub(super) decisions: Vec<(Decision, Option<String>)>,
    /// The guard has set a job's notice aside, because the agent was woken too often. The agent then does nothing
    /// until the person writes.
    pub(super) is_parked: bool,
    /// The ended jobs whose output the guarded model has been given, and the recorded one has yet to read.
    pub(super) outputs_given: VecDeque<String>,
    /// The key of the latest call at which the guard paused the turn.
    pub paused_call: Option<String>,
    /// How far the guard's clock is ahead of the session's.
    skipped_ms: u64,
    pub(super) alarm_at: Option<u64>,
    pub(super) hold_timer_at: Option<u64>,
    interception: Interception,
    turn: u64,
}

impl Host {
    pub(super) fn new(world: World, config: &Config) -> Self {
        let mut host =
            Self { guard: Guard::new(Config { mode: Mode::On, ..config.clone() }), world, ..Self::default() };
        host.send(Event::Host { can: Ability::ALL.to_vec() });
        host.send(Event::Seen(Seen::default()));
        host
    }

    pub(in crate::replay) fn send(&mut self, event: Event) -> Vec<Action> {
        self.send_about(AGENT, None, event).actions
    }

    /// Gives the guard an event, and carries out the actions that concern the whole agent. The caller must carry out
    /// those that concern one call or request.
    fn send_about(&mut self, agent: &str, logged_id: Option<String>, event: Event) -> Response {
        let now = self.world.now.ms.saturating_add(self.skipped_ms);
        let mut response = self.guard.handle(now, agent, event, &self.world);
        for mut decision in response.decisions.drain(..) {
            // The reader of a report knows a moved command by its text, and not by an id that was made up here.
            let moved = decision.target.starts_with(MOVED_JOB).then(|| self.world.job(AGENT, &decision.target));
            decision.target = moved.flatten().map_or(decision.target, |job| job.label);
            self.decisions.push((decision, logged_id.clone()));
        }
        response.actions.iter().for_each(|action| self.carry_out(action));
        response
    }

    fn carry_out(&mut self, action: &Action) {
        let (now, is_closing) = (self.world.now.ms, matches!(self.world.phase, Phase::Closing | Phase::Held));
        let after = |ms: &Option<u64>| ms.map(|ms| now.saturating_add(ms));
        match action {
            Action::Alarm { ms, .. } => self.alarm_at = after(ms),
            Action::Hold { timer_ms, .. } if is_closing => {
                (self.world.phase, self.hold_timer_at) = (Phase::Held, after(timer_ms));
            }
            Action::Release { message, .. } if is_closing => {
                self.world.phase = Phase::Closing;
                if message.is_some() {
                    self.insert(self.new_message("wait-guard", false));
                }
            }
            Action::FollowUp { .. } => self.insert(self.new_message("wait-guard", true)),
            Action::Wake { message, .. } => {
                self.world.inbox.iter_mut().for_each(|pending| pending.next_turn |= pending.id == *message);
            }
            Action::Park => self.is_parked = true,
            Action::PauseGoal { .. } => self.world.has_goal = false,
            Action::Read { job, .. } => self.give_output(job),
            Action::Intercept { .. } => self.interception = Interception::NextRequest,
            Action::EndWaits => self.calls.iter_mut().for_each(|call| call.interrupt(now)),
            Action::Move { call, marker, .. } => self.move_to_job(call, marker),
            _ => {}
        }
    }

    pub(super) fn give_output(&mut self, job: &str) {
        if !self.world.jobs.is_running(job) {
            push_bounded(&mut self.outputs_given, job.to_owned(), MAX_JOBS);
        }
    }

    /// What the guard adds to the system prompt.
    pub(super) fn section(&mut self) -> String {
        let text = |action| if let Action::Section { text, .. } = action { Some(text) } else { None };
        self.send(Event::Prompt {}).into_iter().filter_map(text).collect()
    }

    pub(super) fn new_message(&self, source: &str, next_turn: bool) -> Message {
        Message { next_turn, ..Message::new(format!("{source}-{}", self.world.now.ms), source) }
    }

    /// The host's notice that this job has finished.
    pub(super) fn notice_of(&self, job: &str) -> Message {
        let (text, summary) = (format!("background job {job} finished"), Some(job.to_owned()));
        Message { text, summary, ..self.new_message("tool-jobs", self.world.phase == Phase::Idle) }
    }

    pub(super) fn insert(&mut self, message: Message) {
        if self.world.inbox.len() < MAX_QUEUED {
            self.is_parked &= message.origin() != Origin::Person;
            self.world.inbox.push(message.clone());
            self.send(Event::Inserted { message, idle: self.world.phase == Phase::Idle });
        }
    }
}

/// Timers.
impl Host {
    /// When the next alarm, hold or call runs out.
    pub(in crate::replay) fn next_deadline(&self) -> Option<u64> {
        let hold = self.hold_timer_at.filter(|_| self.world.phase == Phase::Held);
        let calls = self.calls.iter().flat_map(|call| [call.returns_at(), call.pause_at]).flatten();
        calls.filter(|at| *at > self.world.now.ms).chain(hold).chain(self.alarm_at).min()
    }

    /// Moves the guard's clock on to the time of one of its timers, and leaves the session's clock where it is. The
    /// guard then believes that it has waited, while the log goes on at its recorded times.
    pub(super) fn skip_to(&mut self, time: Option<u64>) {
        let ms = time.map_or(0, |time| time.saturating_sub(self.world.now.ms));
        self.skipped_ms = self.skipped_ms.saturating_add(ms);
        [self.alarm_at, self.hold_timer_at] =
            [self.alarm_at, self.hold_timer_at].map(|at| Some(at?.saturating_sub(ms)));
    }

    /// Tells the guard of the subagents that have started or ended, and of each timer that is due.
    pub(super) fn fire_timers(&mut self) {
        let now = self.world.now.ms;
        let parent = || Some(AGENT.to_owned());
        for (child, has_started) in std::mem::take(&mut self.world.children.changes) {
            let start =
                [Event::ChildStarted { parent: parent() }, Event::Seen(Seen { parent: parent(), ..Seen::default() })];
            for event in if has_started { start } else { [Event::Gone {}, Event::ChildEnded {}] } {
                self.send_about(&child, None, event);
            }
        }
        if self.alarm_at.take_if(|at| *at <= now).is_some() {
            self.send(Event::Alarm {});
        }
        if self.hold_timer_at.take_if(|at| *at <= now).is_some() && self.world.phase == Phase::Held {
            // A log does not show what its subagents do, so each is taken to have just made a step.
            for child in self.world.children.running() {
                self.send_about(&child, None, Event::Delivered { source: "plugin".to_owned() });
            }
            self.send(Event::Timer {});
        }
        self.offer_pause();
    }

    /// Tells the guard when a wait has blocked for as long as it may, and ends that wait if the guard pauses the turn.
    /// A turn can pause only at a call that is alone in its request.
    fn offer_pause(&mut self) {
        let (now, [call]) = (self.world.now.ms, &mut self.calls[..]) else { return };
        let (key, logged_id) = (call.key.clone(), Some(call.logged_id.clone()));
        let was_interrupted = call.cut_at == Some(call.waits_until);
        let is_due = call.pause_at.take_if(|at| *at <= now).is_some_and(|at| at < call.waits_until || was_interrupted);
        let offer = Event::Pausable { call: key.clone() };
        let is_pause = |action: &Action| matches!(action, Action::Pause { .. });
        if is_due && self.send_about(AGENT, logged_id, offer).actions.iter().any(is_pause) {
            self.calls.iter_mut().for_each(|call| (call.waits_until, call.cut_at) = (now, Some(now)));
            self.paused_call = Some(key);
        }
    }
}

/// Turns and steps.
impl Host {
    /// Runs the host's agent loop until it needs the model or has nothing to do. If it needs the model, this returns
    /// the origins of the messages that go into the request.
    pub(super) fn run_to_request(&mut self) -> Option<Vec<Origin>> {
        for _ in 0..MAX_PHASES {
            let has_step = self.world.inbox.iter().any(|message| !message.next_turn);
            let opens_turn = match self.world.phase {
                Phase::Replied if self.interception == Interception::DropsPlainReply => {
                    self.interception = Interception::None;
                    self.send(Event::Dropped { failed: false });
                    continue;
                }
                Phase::Replied if !has_step => {
                    self.world.phase = Phase::Closing;
                    self.send(Event::Stopping { turn: self.turn });
                    continue;
                }
                Phase::StepDue => false,
                Phase::Replied | Phase::Closing if has_step && !self.is_parked => false,
                Phase::Replied | Phase::Closing | Phase::Idle if self.world.has_queued_turn() => true,
                Phase::Replied | Phase::Closing => {
                    self.go_idle(TurnEnd::Completed);
                    continue;
                }
                Phase::Idle if self.world.has_goal => {
                    self.insert(self.new_message("goal", true));
                    true
                }
                Phase::Idle | Phase::Held | Phase::Requesting | Phase::Calling => return None,
            };
            if let Some(origins) = self.begin_step(opens_turn) {
                return Some(origins);
            }
        }
        None
    }

    /// Returns `None` if the guard keeps the step from making its request.
    fn begin_step(&mut self, opens_turn: bool) -> Option<Vec<Origin>> {
        let inbox = &mut self.world.inbox;
        let mut messages: Vec<_> = inbox.extract_if(.., |message| !message.next_turn).collect();
        messages.extend((opens_turn && !inbox.is_empty()).then(|| inbox.remove(0)));
        self.world.phase = Phase::Requesting;
        for message in &messages {
            self.send(Event::Claimed { source: message.source.clone() });
        }
        self.turn += u64::from(opens_turn);
        if opens_turn && self.send(Event::TurnOpening { messages: messages.clone() }).contains(&Action::Park) {
            self.world.inbox.extend(messages.into_iter().map(|message| Message { next_turn: false, ..message }));
            self.world.phase = Phase::Closing;
            return None;
        }
        if !messages.is_empty() {
            self.send(Event::Step { messages: messages.clone() });
        }
        for message in &messages {
            self.send(Event::Delivered { source: message.source.clone() });
        }
        if std::mem::take(&mut self.interception) == Interception::NextRequest {
            for action in self.send(Event::Request {}) {
                match action {
                    Action::Screen { needs_call: true } => self.interception = Interception::DropsPlainReply,
                    Action::Answer { .. } => self.world.phase = Phase::Replied,
                    _ => {}
                }
            }
        }
        (self.world.phase == Phase::Requesting).then(|| messages.iter().map(Message::origin).collect())
    }

    pub(super) fn go_idle(&mut self, turn_end: TurnEnd) {
        (self.world.phase, self.interception) = (Phase::Idle, Interception::None);
        self.calls.clear();
        self.send(Event::Idle { turn_end });
    }
}

/// Calls.
impl Host {
    pub(super) fn begin_call(&mut self, call: Call, mut running: RunningCall) -> CallOutcome {
        (running.key, running.program, self.world.phase) = (call.id.clone(), call.program.clone(), Phase::Calling);
        let response = self.send_about(AGENT, Some(running.logged_id.clone()), Event::Call(call));
        for action in response.actions {
            running.apply(&action, self.world.now.ms);
            if let Action::Refuse { text, .. } = action {
                // Inside a program a refusal is an exception, which the program is assumed not to catch.
                if let Some(program) = &running.program {
                    self.set_result(program, Some(CallResult { is_error: true, ..CallResult::new("", text) }));
                }
                return if response.refused_as == Some(RefusedAs::Loop) {
                    CallOutcome::RefusedAsLoop
                } else {
                    CallOutcome::RefusedOtherwise
                };
            }
        }
        self.calls.push(running);
        CallOutcome::Made
    }

    /// Whether the guarded agent is in this call, and still lacks its result.
    pub(super) fn is_in(&self, key: &str) -> bool {
        self.calls.iter().any(|call| call.key == key && call.result.is_none())
    }

    /// The recorded call has ended. If the log has no result for it, the call is dropped and the guard is not told.
    pub(super) fn set_result(&mut self, key: &str, result: Option<CallResult>) {
        let Some(result) = result else { return self.calls.retain(|call| call.key != key) };
        let asks = self.calls.iter().any(|call| call.key == key && call.asks_at_timeout);
        if asks && results::timed_out_after_ms(&result.text).is_some() {
            self.send(Event::TimedOut { call: key.to_owned() });
        }
        if let Some(call) = self.calls.iter_mut().find(|call| call.key == key) {
            call.result.get_or_insert(result);
        }
    }

    /// The guard repeats a poll for the model until its result changes. Replay runs nothing, so the model's own
    /// recorded repeats supply those results. This shows the guard such a result, and ignores any other.
    pub(super) fn show_poll_result(&mut self, key: &str, input_hash: u64, result: &CallResult) {
        let is_first_look = |call: &RunningCall| call.polling == Polling::Watched && call.key == key;
        let is_polled = |call: &RunningCall| is_first_look(call) || call.polling == Polling::Repeating(input_hash);
        let Some(index) = self.calls.iter().position(is_polled) else { return };
        let copy = |id: &str| CallResult { is_error: result.is_error, ..CallResult::new(id, &result.text) };
        let actions = self.send(Event::Looked(copy(&self.calls[index].key)));
        let goes_on = actions.iter().any(|action| matches!(action, Action::Repeat { .. }));
        self.calls[index].polling = if goes_on { Polling::Repeating(input_hash) } else { Polling::No };
        self.calls[index].result = Some(copy(""));
    }

    fn move_to_job(&mut self, key: &str, marker: &str) {
        let Some(call) = self.calls.iter_mut().find(|call| call.key == key) else { return };
        let (job, now) = (format!("{MOVED_JOB}{key}"), self.world.now);
        self.world.jobs.start(&job, Some("bash"), &call.input, now, now);
        (call.result, call.job) = (Some(CallResult::new("", marker.replace("{job}", &job))), Some(job));
        (call.waits_until, call.cut_at) = (now.ms, Some(now.ms));
    }

    /// Gives the guard the result of one call whose time has come, and returns that call.
    pub(super) fn return_one(&mut self) -> Option<RunningCall> {
        let (now, jobs) = (self.world.now.ms, &self.world.jobs);
        let is_over = |call: &RunningCall| {
            // A wait ends with its job. The result then matters, so the wait stays until the log has given one.
            let has_job_ended = call.cut_at.is_some() && call.job.as_ref().is_some_and(|job| !jobs.is_running(job));
            let is_due =
                if has_job_ended { call.result.is_some() } else { call.returns_at().is_some_and(|at| at <= now) };
            is_due && !self.calls.iter().any(|nested| nested.program.as_ref() == Some(&call.key))
        };
        let mut call = self.calls.remove(self.calls.iter().position(is_over)?);
        let has_no_result = call.result.is_none();
        let mut result = call.result.take().unwrap_or_else(|| CallResult::new("", NO_NEW_OUTPUT));
        let end = result.text.floor_char_boundary(call.max_chars);
        (result.id, result.clipped) = (call.key.clone(), end < result.text.len());
        result.text.truncate(end);
        self.send_about(AGENT, Some(call.logged_id.clone()), Event::Result(result));
        if let Some(program) = call.program.as_ref().filter(|_| has_no_result) {
            self.set_result(program, Some(CallResult::new("", NO_NEW_OUTPUT)));
        }
        Some(call)
    }
}
