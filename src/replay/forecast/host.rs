//! A host in miniature. It runs one agent's turns under a real guard, and carries out the guard's actions.

use std::collections::VecDeque;

use super::underway::Underway;
use crate::config::{Config, Mode};
use crate::decision::Decision;
use crate::guard::Guard;
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::{Ability, Action, Event, Message, Origin, Seen, TurnEnd};
use crate::replay::world::{AGENT, Phase, World};

const MAX_QUEUED: usize = 256;
/// Far more phases than lie between two requests, so that no log can keep the host going round.
const MAX_PHASES: usize = 64;

#[derive(Default)]
pub(in crate::replay) struct Host {
    guard: Guard,
    pub world: World,
    pub(super) calls: Vec<Underway>,
    /// What the guard has decided since this was last emptied, each with the log's id of the call concerned.
    pub(super) decisions: Vec<(Decision, Option<String>)>,
    /// The guard has parked a notice, so nothing is done until the person writes.
    pub(super) is_halted: bool,
    /// The guard has paused the goal since this was last cleared.
    pub(super) has_paused_goal: bool,
    /// The ended jobs whose output the guarded model has been given, and the recorded one has yet to read.
    pub(super) outputs_given: VecDeque<String>,
    /// How far the guard's clock is ahead of the session's.
    skipped_ms: u64,
    alarm_at: Option<u64>,
    hold_timer_at: Option<u64>,
    intercepts: bool,
    /// The reply to the request at hand is dropped unless it makes a call.
    drops_reply: bool,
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

    pub(in crate::replay) fn config(&self) -> &Config {
        self.guard.config()
    }

    pub(in crate::replay) fn send(&mut self, event: Event) -> Vec<Action> {
        self.send_about(AGENT, None, event)
    }

    /// Carries out the actions that concern the agent, and returns them all for the caller's own.
    pub(super) fn send_about(&mut self, agent: &str, call: Option<String>, event: Event) -> Vec<Action> {
        let response = self.guard.handle(self.world.now.ms.saturating_add(self.skipped_ms), agent, event, &self.world);
        self.decisions.extend(response.decisions.into_iter().map(|decision| (decision, call.clone())));
        response.actions.iter().for_each(|action| self.carry_out(action));
        response.actions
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
            Action::Park => self.is_halted = true,
            Action::PauseGoal { .. } => (self.world.has_goal, self.has_paused_goal) = (false, true),
            Action::Read { job, .. } => self.give_output(job),
            Action::Intercept { .. } => self.intercepts = true,
            Action::EndWaits => self.calls.iter_mut().for_each(|call| call.end_wait(now)),
            Action::Move { call, marker, .. } => self.move_to_job(call, marker),
            _ => {}
        }
    }

    pub(super) fn give_output(&mut self, job: &str) {
        if !self.world.jobs.is_running(job) {
            push_bounded(&mut self.outputs_given, job.to_owned(), MAX_JOBS);
        }
    }

    /// Lets the time of the present hold pass for the guard alone.
    pub(super) fn skip_hold(&mut self) {
        let now = self.world.now.ms;
        let left_ms = self.hold_timer_at.as_mut().map_or(0, |at| std::mem::replace(at, now).saturating_sub(now));
        self.skipped_ms = self.skipped_ms.saturating_add(left_ms);
        self.alarm_at = self.alarm_at.map(|at| at.saturating_sub(left_ms));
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
        let text = format!("background job {job} finished");
        Message { summary: Some(text.clone()), text, ..self.new_message("tool-jobs", self.world.phase == Phase::Idle) }
    }

    pub(super) fn insert(&mut self, message: Message) {
        if self.world.inbox.len() < MAX_QUEUED {
            self.is_halted &= message.origin() != Origin::Person;
            self.world.inbox.push(message.clone());
            self.send(Event::Inserted { message, idle: self.world.phase == Phase::Idle });
        }
    }

    /// When the next alarm, hold or call runs out.
    pub(in crate::replay) fn next_deadline(&self) -> Option<u64> {
        let hold = self.hold_timer_at.filter(|_| self.world.phase == Phase::Held);
        self.calls.iter().filter_map(Underway::deadline).chain(hold).chain(self.alarm_at).min()
    }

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
    }

    /// Goes on as far as it can without the model. If that ends in a request, returns who has written for it.
    pub(super) fn run_to_request(&mut self) -> Option<Vec<Origin>> {
        for _ in 0..MAX_PHASES {
            let has_step = self.world.inbox.iter().any(|message| !message.next_turn);
            let has_turn = self.world.has_queued_turn();
            let opens_turn = match self.world.phase {
                Phase::Replied if std::mem::take(&mut self.drops_reply) => {
                    self.send(Event::Dropped { failed: false });
                    continue;
                }
                Phase::Replied if !has_step => {
                    self.world.phase = Phase::Closing;
                    self.send(Event::Stopping { turn: self.turn });
                    continue;
                }
                Phase::StepDue => false,
                Phase::Replied | Phase::Closing if has_step && !self.is_halted => false,
                Phase::Replied | Phase::Closing | Phase::Idle if has_turn => true,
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
        for message in &messages {
            self.send(Event::Delivered { source: message.source.clone() });
        }
        if !messages.is_empty() {
            self.send(Event::Step { messages: messages.clone() });
        }
        let actions = if std::mem::take(&mut self.intercepts) { self.send(Event::Request {}) } else { Vec::new() };
        self.drops_reply = actions.contains(&Action::Screen { needs_call: true });
        if actions.iter().any(|action| matches!(action, Action::Answer { .. })) {
            self.world.phase = Phase::Replied;
            return None;
        }
        Some(messages.iter().map(Message::origin).collect())
    }

    pub(super) fn go_idle(&mut self, turn_end: TurnEnd) {
        (self.world.phase, self.intercepts) = (Phase::Idle, false);
        self.calls.clear();
        self.send(Event::Idle { turn_end });
    }
}
