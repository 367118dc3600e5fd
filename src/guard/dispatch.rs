//! Takes one event of one agent to its state, then to each rule in order, then to escalation.
//! It holds no policy.

use serde_json::{Value, json};

use super::escalate::{Effects, Escalation, RuleNote};
use super::faults::run_rule;
use super::holds::Holds;
use super::journal::Journal;
use crate::agent::{AgentState, COMPARED_CHARS, EventContext, OpenCall, View};
use crate::config::{Config, Mode};
use crate::decision::Response;
use crate::protocol::{Action, Call, CallResult, Child, Event, Origin, Seen};
use crate::rules::contract::{IdleCause, Kept, Objection, Proposal, Rule, RuleEvent};
use crate::rules::{RULES, RuleId};

/// Everything that is kept for one agent.
#[derive(Debug)]
pub(super) struct Agent {
    pub state: AgentState,
    /// In the order of `RULES`.
    pub rules: Vec<Box<dyn Rule>>,
    pub escalation: Escalation,
    pub journal: Journal,
    /// The person chose its mode, so it does not follow a change of the setting.
    pub has_own_mode: bool,
    holds: Holds,
    /// When the host will send `Alarm`.
    alarm_at: Option<u64>,
}

impl Agent {
    /// The mode that the person has `chosen` for this session takes the place of the `configured` one.
    pub(super) fn new(chosen: Option<Mode>, configured: Mode, seen: &Seen, now: u64) -> Box<Self> {
        Box::new(Self {
            state: AgentState::new(chosen.unwrap_or(configured), seen),
            rules: RULES.iter().map(|kind| (kind.new)()).collect(),
            escalation: Escalation::default(),
            journal: Journal::new(now),
            has_own_mode: chosen.is_some(),
            holds: Holds::default(),
            alarm_at: None,
        })
    }

    /// The parts that must outlast a reload, always in the same order, and whether each is switched on.
    fn kept(&mut self, config: &Config) -> impl Iterator<Item = (&mut dyn Kept, bool)> {
        let rules = self.rules.iter_mut().zip(RULES);
        let rules = rules.filter_map(|(rule, kind)| Some((rule.kept()?, (kind.is_on)(config))));
        rules.chain([(&mut self.journal.notifications as _, true), (&mut self.state.waits as _, true)])
    }

    /// Resets the rule that was running when a panic came, as its state may be half changed. If none was running,
    /// it resets them all.
    pub(super) fn reset(&mut self, rule: Option<RuleId>) {
        for index in rule.map_or(0..RULES.len(), |RuleId(index)| index..index + 1) {
            self.rules[index] = (RULES[index].new)();
        }
        self.escalation.start_afresh();
    }
}

/// What the rules have proposed about the event's call. It is acted on only once all of them have been heard.
#[derive(Default)]
struct CallProposals {
    objection: Option<(RuleId, Objection)>,
    hints: Vec<RuleNote>,
}

pub(super) struct Dispatch<'a> {
    pub agent: &'a mut Agent,
    pub context: &'a EventContext<'a>,
    pub out: &'a mut Response,
}

impl Dispatch<'_> {
    /// Does `work` for one event, with what every event needs before and after.
    pub(super) fn run(mut self, work: impl FnOnce(&mut Self)) {
        self.agent.state.refresh(self.context);
        work(&mut self);
        self.escalate(Escalation::finish_stop_unless_held);
        self.set_alarm();
    }

    pub(super) fn handle(&mut self, event: Event) {
        self.agent.journal.follow(&event, &self.agent.state, self.context.now);
        if matches!(event, Event::Call(_) | Event::Result(_) | Event::Looked(_) | Event::Delivered { .. }) {
            self.agent.state.active_at = self.context.now;
        }
        match event {
            Event::Call(call) if self.agent.state.mode != Mode::Off => self.call(call),
            Event::Result(result) => self.result(&result),
            Event::Claimed { source } => self.agent.state.message_claimed(Origin::of(&source)),
            Event::Delivered { source } => self.message_delivered(Origin::of(&source)),
            Event::Stopping { turn } => self.closing(turn),
            Event::Timer {} | Event::JobSettled {} => self.review_hold(),
            Event::Alarm {} => {
                self.agent.alarm_at = None;
                // A message may have started a turn that has raised no event yet.
                self.agent.state.is_idle &= self.context.facts.child(self.context.agent) != Some(Child::Running);
                self.agent.state.cancel_timers_of_ended_jobs(self.context);
                self.tell(&RuleEvent::Alarm);
            }
            Event::OwnCallFailed {} => self.agent.state.waits.has_failed_own_call = true,
            Event::Leaving {} => self.tell(&RuleEvent::GuardLeaving),
            Event::Stopped {} => {
                self.agent.escalation.turn_aborted();
                self.end_hold();
            }
            Event::Request {} => self.escalate(|escalation, fx| escalation.late.request(fx)),
            Event::Dropped { failed } => self.escalate(|escalation, fx| escalation.late.reply_dropped(failed, fx)),
            Event::Idle { turn_end } => {
                self.agent.state.went_idle();
                let cause = self.escalate(|escalation, fx| escalation.idle(turn_end, fx));
                if cause == IdleCause::Cancelled {
                    self.agent.state.waits.cancel_wakes();
                    self.start_afresh();
                }
                self.tell(&RuleEvent::Idle(cause));
            }
            Event::Unloading {} => self.save_for_reload(),
            Event::Kept { state } => self.restore_after_reload(&state),
            _ => self.forward(&event),
        }
    }

    /// Gives the rules an event as the host sent it. Some events also change the agent's state, before or after that.
    fn forward(&mut self, event: &Event) {
        let state = &mut self.agent.state;
        match event {
            Event::Inserted { message, idle } => {
                state.message_inserted(message, *idle, self.context);
                if state.last_messages.inserted(message) && !message.next_turn {
                    self.start_afresh();
                }
            }
            Event::Approval { pending } => state.approvals.note(*pending, self.context.now),
            Event::FoundIdle {} => {
                state.is_idle = true;
                // A reload may have switched the guard off during a pause, whose deadline no one would then keep.
                if state.waits.paused_turn.is_some() {
                    let mode = std::mem::replace(&mut state.mode, Mode::On);
                    self.set_mode(mode);
                }
            }
            // News that is still in the inbox does not count, since this request would not show it.
            Event::Step { messages } if messages.iter().any(|message| message.origin().is_news()) => {
                state.waits.resume()
            }
            Event::StopJob { job } => state.waits.job_mut(job).cancel_timers(),
            Event::JobRead { job, text } => state.history.record_job_output(job, text),
            _ => {}
        }
        self.tell(&RuleEvent::Host(event));
        match event {
            Event::TurnOpening { messages } => {
                self.escalate(|escalation, fx| escalation.turn_opened(fx));
                self.agent.state.turn_opened(messages, self.context);
            }
            Event::Step { .. } => _ = self.agent.state.waits.paused_turn.take_if(|paused| paused.is_resuming),
            _ => {}
        }
    }

    fn message_delivered(&mut self, origin: Origin) {
        self.agent.state.message_delivered(origin);
        self.escalate(|escalation, fx| escalation.late.message_delivered(origin, &fx.view));
        if self.agent.state.last_messages.delivered_repeat(origin) {
            // A turn that a repeated message opens goes on with the same task.
            self.agent.state.is_between_tasks = false;
        } else if origin.is_news() {
            self.start_afresh();
        }
        if origin.is_news() {
            self.tell(&RuleEvent::NewsDelivered(origin));
        }
    }

    /// Has the rules decide again whether a held turn must stay open.
    pub(super) fn review_hold(&mut self) {
        if self.agent.state.held_since.is_some() {
            self.tell(&RuleEvent::Review);
        }
    }

    pub(super) fn end_hold(&mut self) {
        if self.agent.state.held_since.take().is_some() {
            self.out.actions.push(Action::Release { agent: self.context.agent.to_owned(), message: None });
        }
        self.tell(&RuleEvent::HoldEnded);
    }

    /// The person has chosen this mode for the session.
    pub(super) fn choose_mode(&mut self, mode: Mode) {
        self.agent.has_own_mode = true;
        self.set_mode(mode);
    }

    pub(super) fn follow_configured_mode(&mut self) {
        if !self.agent.has_own_mode {
            self.set_mode(self.context.config.mode);
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        if mode != self.agent.state.mode {
            self.tell(&RuleEvent::GuardLeaving);
            self.agent.state.waits.cancel_wakes();
            self.end_hold();
            self.start_afresh();
            self.agent.state.mode = mode;
        }
    }

    /// Switching the guard off ends the hold and the alarm that the host keeps for a disposed agent.
    pub(super) fn dispose(&mut self) {
        self.agent.state.waits = Default::default();
        self.set_mode(Mode::Off);
    }

    fn call(&mut self, call: Call) {
        if self.escalate(|escalation, fx| escalation.late.denies_any_call(fx)) {
            return;
        }
        self.begin_task_if_new();
        let mut open = self.agent.state.call_made(call, self.context);
        self.agent.escalation.call_made(&open);
        if let Some((rule, objection)) = self.consult(&RuleEvent::Call(&open), Some(&open)).objection {
            let is_denied = self.escalate(|escalation, fx| escalation.refuse(rule, objection, &open, fx));
            self.agent.state.call_objected_to(&mut open, is_denied);
            if is_denied {
                return;
            }
        }
        if open.call.is_work() {
            self.agent.escalation.work_runs(&open);
        }
        for hint in self.consult(&RuleEvent::Running(&open), Some(&open)).hints {
            self.agent.escalation.defer_hint(&open.id, hint);
        }
        let is_program = open.call.is_program();
        self.out.actions.push(Action::Watch { max_chars: COMPARED_CHARS, is_program });
        let is_held = self.agent.state.waits.held_calls.contains_key(&open.id);
        self.agent.state.call_runs(open);
        if is_held {
            self.tell(&RuleEvent::CallHeld);
        }
    }

    /// A call has ended. Its record as a held call stays only if it was cut short, since later calls depend on that.
    fn result(&mut self, result: &CallResult) {
        let Some(mut open) = self.agent.state.calls.close(&result.id) else { return };
        self.agent.state.call_ended(&mut open, result, self.context);
        let hints = self.consult(&RuleEvent::Result(&open, result), Some(&open)).hints;
        self.escalate(|escalation, fx| escalation.call_ended(&open, result, hints, fx));
        self.agent.state.waits.held_calls.retain(|_, held| !held.has_ended || held.is_cut_short());
    }

    fn closing(&mut self, turn: u64) {
        self.begin_task_if_new();
        let Some(cause) = self.escalate(Escalation::closing) else { return };
        self.agent.state.held_since = None;
        self.tell(&RuleEvent::Closing { turn, cause });
        if self.agent.state.held_since.is_none() {
            self.tell(&RuleEvent::HoldEnded);
        }
    }

    fn save_for_reload(&mut self) {
        let saved: Vec<_> = self.agent.kept(self.context.config).map(|(kept, _)| kept.save()).collect();
        if saved.iter().any(Option::is_some) {
            self.out.actions.push(Action::Keep { state: json!(saved).to_string() });
        }
    }

    fn restore_after_reload(&mut self, state: &str) {
        let saved: Vec<Option<Value>> = serde_json::from_str(state).unwrap_or_default();
        for ((kept, is_on), saved) in self.agent.kept(self.context.config).zip(saved) {
            // A rule that the reload has switched off must not go on with its alarms.
            saved.filter(|_| is_on).into_iter().for_each(|saved| kept.restore(saved));
        }
    }

    /// The first call or answer of a new task is judged without regard to the last task.
    fn begin_task_if_new(&mut self) {
        if std::mem::take(&mut self.agent.state.is_between_tasks) {
            self.start_afresh();
        }
    }

    /// Forgets the refusals and repeats so far, because something has happened that may change the results of calls.
    fn start_afresh(&mut self) {
        self.agent.escalation.start_afresh();
        self.agent.state.history.note_news();
        self.tell(&RuleEvent::News);
    }

    /// Lends escalation a view of the agent, and a way to add to the response.
    fn escalate<T>(&mut self, work: impl FnOnce(&mut Escalation, &mut Effects) -> T) -> T {
        let Agent { state, escalation, .. } = &mut *self.agent;
        work(escalation, &mut Effects { view: View::new(self.context, state), out: self.out })
    }

    /// Hands the rules an event that is not about a call, and so brings no objection and no hint.
    fn tell(&mut self, event: &RuleEvent) {
        self.consult(event, None);
    }

    /// Hands the event to each rule that is on, and passes on what they propose.
    fn consult(&mut self, event: &RuleEvent, open: Option<&OpenCall>) -> CallProposals {
        let mut about_call = CallProposals::default();
        if self.agent.state.mode == Mode::Off {
            return about_call;
        }
        let (first_new_action, mut starts_afresh) = (self.out.actions.len(), false);
        let (mut spends_wake, mut wakes, mut updates) = (false, Vec::new(), Vec::new());
        let Agent { state, rules, escalation, holds, .. } = &mut *self.agent;
        if state.held_since.is_none() {
            *holds = Holds::default();
        }
        let mut fx = Effects { view: View::new(self.context, state), out: self.out };
        let tool = open.map_or("", |open| &open.call.tool);
        for place in 0..RULES.len() {
            let index = if matches!(event, RuleEvent::Result(..)) { RULES.len() - 1 - place } else { place };
            let rule = RuleId(index);
            let is_alarm_of_other_rule = matches!(event, RuleEvent::Alarm)
                && rules[index].next_alarm(&fx.view).is_none_or(|at| at > self.context.now);
            if !(RULES[index].is_on)(self.context.config) || about_call.objection.is_some() || is_alarm_of_other_rule {
                continue;
            }
            let mut proposals = Vec::new();
            run_rule(rule, || rules[index].on(event, &fx.view, &mut proposals));
            for proposal in proposals {
                match proposal {
                    Proposal::Object(objection) => about_call.objection = Some((rule, objection)),
                    Proposal::Hint(note) => about_call.hints.push(RuleNote { rule, note }),
                    Proposal::Forgive => escalation.forgive(rule),
                    Proposal::Act(action) => fx.act(action),
                    Proposal::Hold(review_at) => holds.hold(rule, review_at),
                    Proposal::StopHolding => holds.stop_holding(rule),
                    Proposal::Remind { message, jobs } => escalation.late.remind(message, jobs, &mut fx),
                    Proposal::Record(measure, reason, target) => fx.record(rule, measure, reason, tool, &target),
                    Proposal::WakeForJob { job, text } => wakes.push((job, text)),
                    Proposal::PassOn(answer) => fx.pass_on(&answer),
                    Proposal::SpendWake => spends_wake = true,
                    Proposal::Update(change) => updates.push(change),
                    Proposal::StartAfresh => starts_afresh = true,
                }
            }
        }
        let (woken_for, texts): (Vec<_>, Vec<_>) = wakes.into_iter().unzip();
        if !texts.is_empty() {
            fx.wake(&texts);
        }
        holds.tell_host(&mut fx);
        if spends_wake {
            state.wakes.spend();
        }
        updates.into_iter().for_each(|change| change(&mut state.waits));
        woken_for.iter().for_each(|job| state.waits.note_wake(job));
        self.follow_hold(first_new_action);
        if starts_afresh || !texts.is_empty() {
            self.start_afresh();
        }
        about_call
    }

    /// Notes whether the turn is held. That is read from the actions that were really sent, since none is sent while
    /// the guard only observes.
    fn follow_hold(&mut self, from: usize) {
        let held_since = &mut self.agent.state.held_since;
        let was_held = held_since.is_some();
        for action in &self.out.actions[from..] {
            match action {
                Action::Hold { .. } => _ = held_since.get_or_insert(self.context.now),
                Action::Release { .. } => *held_since = None,
                _ => {}
            }
        }
        if was_held && held_since.is_none() {
            self.tell(&RuleEvent::HoldEnded);
        }
    }

    /// A host keeps one alarm for each agent, so it is set for the earliest time that any rule wants.
    fn set_alarm(&mut self) {
        // The settings card can switch a rule off while it has an alarm set.
        let rules_on = RULES.iter().zip(&self.agent.rules).filter(|(kind, _)| (kind.is_on)(self.context.config));
        let view = View::new(self.context, &self.agent.state);
        let at = rules_on.filter_map(|(_, rule)| rule.next_alarm(&view)).min().filter(|_| view.state.mode == Mode::On);
        if std::mem::replace(&mut self.agent.alarm_at, at) != at {
            let ms = at.map(|at| at.saturating_sub(self.context.now));
            self.out.actions.push(Action::Alarm { agent: self.context.agent.to_owned(), ms });
        }
    }
}
