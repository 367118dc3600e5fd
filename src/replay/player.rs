//! Takes a log's records one by one, keeps its clock, and passes each on to whatever it concerns.

use super::calls::Calls;
use super::figures::{Deeds, Figures};
use super::forecast::Forecast;
use super::log::{self, Header, Record};
use super::world::World;
use crate::config::Config;
use crate::memory::Latest;
use crate::protocol::{Event, Origin, Seen, TurnEnd};

/// More than an inbox holds.
const REMEMBERED_MESSAGES: usize = 256;
/// A damaged log may leap by centuries, and some timers repeat for ever.
const MAX_TIMERS_AT_ONCE: usize = 2000;

#[derive(Default)]
pub(super) struct Player {
    pub forecast: Forecast,
    calls: Calls,
    pub title: Option<String>,
    step_has_calls: bool,
    /// When the model ended a turn that is still open, on the session's clock.
    replied_at: Option<u64>,
    /// The ids of the latest messages. One may be logged each time that it is queued, and again when it is read.
    messages: Latest<(), REMEMBERED_MESSAGES>,
    /// Requests for the person's approval that are still open.
    approvals: u32,
}

impl Player {
    pub(super) fn new(header: &Header, config: &Config) -> Self {
        Self { forecast: Forecast::new(World::new(header, config), config), ..Self::default() }
    }

    pub(super) fn play(&mut self, time: Option<u64>, record: Record) {
        // What is still open here was cut off, and did not last through the gap.
        match record {
            Record::StepStart | Record::Request(_) => self.end_step(),
            Record::TurnStart(_) => self.leave_turn(),
            Record::Resumed => self.shut_down(),
            _ => {}
        }
        self.forecast.host.world.now.record += 1;
        self.advance(time);
        self.step_has_calls |= matches!(record, Record::Call(_));
        let forecast = &mut self.forecast;
        if let Some(since) = self.replied_at.take_if(|_| matches!(record, Record::StepStart | Record::TurnEnd(_))) {
            forecast.tally.held(since..forecast.host.world.now.ms);
        }
        let world = &mut forecast.host.world;
        match record {
            Record::TurnStart(number) => {
                forecast.tally.open_turn(number, world.now.ms);
                forecast.turn_started();
            }
            Record::TurnEnd(end) => {
                self.leave_turn();
                self.forecast.turn_ended(end);
            }
            Record::StepStart => forecast.is_ahead = false,
            Record::StepEnd => {
                self.replied_at = (!self.step_has_calls).then_some(world.now.ms);
                self.end_step();
            }
            Record::Title(title) => self.title = Some(title).filter(|title| !title.is_empty()),
            Record::Switched { is_on } => forecast.tally.is_guarded = is_on,
            Record::SystemPrompt { has_stock_persona, has_policy } => {
                world.marks.has_stock_persona |= has_stock_persona;
                forecast.tally.set_guarded(has_policy || forecast.tally.is_guarded);
            }
            Record::Request(tokens) => forecast.request_recorded(tokens),
            Record::Splice(splice) => {
                let next_turn = &*splice.target == "next-turn";
                if splice.outcome.is_some() && splice.inserted.is_empty() {
                    world.withdraw_message(next_turn);
                }
                splice.inserted.iter().for_each(|message| self.arrived(message, next_turn));
            }
            Record::Delivered(message) => self.delivered(&message),
            Record::Call(call) => self.calls.began(&call, forecast),
            Record::Result(result) => self.calls.ended(result, forecast),
            Record::NestedResult(call, result) => self.calls.nested_ended(&call, result, forecast),
            Record::JobStarted(event) => world.job_started(&event),
            Record::JobSettled(event) => world.job_settled(&event.id),
            Record::ChildCreated(entry) => world.children.catalogue(&entry),
            Record::Goal { is_active } => world.has_goal = is_active,
            Record::Compacted(gone) => self.calls.compacted(gone, forecast),
            Record::Approval { is_pending } => {
                self.approvals = self.approvals.saturating_add_signed(if is_pending { 1 } else { -1 });
                forecast.host.send(Event::Approval { pending: is_pending });
            }
            Record::Resumed => _ = forecast.host.send(Event::Seen(Seen::default())),
        }
        self.forecast.go_on();
    }

    /// Moves on to this moment, and drops all that was counted before it.
    pub(super) fn count_from(&mut self, time: u64) {
        self.advance(Some(time));
        self.forecast.tally.start_over(self.forecast.is_log_busy, self.forecast.host.world.now.ms);
    }

    pub(super) fn finish(&mut self) {
        self.end_step();
        self.forecast.finish();
        self.forecast.tally.close_turn();
    }

    /// Lets time pass, and stops at each timer on the way. The log's times are the wall clock's, which can
    /// be set back. The guard's clock cannot.
    fn advance(&mut self, time: Option<u64>) {
        let Some(time) = time else { return };
        let from = self.forecast.tally.time.unwrap_or(time).min(time);
        let end_ms = self.forecast.host.world.now.ms.saturating_add(time - from);
        self.forecast.tally.time = Some(from);
        self.forecast.tally.session.period.get_or_insert((time, time)).1 = time;
        for _ in 0..MAX_TIMERS_AT_ONCE {
            let Some(at_ms) = self.forecast.host.next_deadline().filter(|at_ms| *at_ms < end_ms) else { break };
            self.pass_until(at_ms);
            self.forecast.go_on();
        }
        self.pass_until(end_ms);
        self.forecast.tally.time = Some(time);
    }

    fn pass_until(&mut self, at_ms: u64) {
        let forecast = &mut self.forecast;
        let elapsed = at_ms.saturating_sub(forecast.host.world.now.ms);
        forecast.host.world.now.ms += elapsed;
        forecast.tally.time = forecast.tally.time.map(|time| time.saturating_add(elapsed));
        let spent = if self.approvals > 0 { Figures::default() } else { self.calls.charge(elapsed) };
        let [turn_ms, freed_ms] = [forecast.is_log_busy, forecast.is_freed()].map(|is| elapsed * u64::from(is));
        forecast.tally.add(Figures { turn_ms, freed_ms, ..spent });
    }

    fn end_step(&mut self) {
        self.calls.abandon(&mut self.forecast);
        self.forecast.step_ended(std::mem::take(&mut self.step_has_calls));
        self.approvals = 0;
    }

    fn leave_turn(&mut self) {
        self.end_step();
        (self.forecast.is_log_busy, self.replied_at) = (false, None);
    }

    fn arrived(&mut self, logged: &log::Message, next_turn: bool) {
        let message = logged.describe(next_turn);
        if message.id.is_empty() || self.messages.put(&message.id, ()).is_none() {
            self.forecast.host.world.message_arrived(logged, &message);
            self.forecast.message_recorded(message);
        }
    }

    fn delivered(&mut self, logged: &log::Message) {
        // A plugin can add a message to a step without the inbox.
        self.arrived(logged, false);
        let origin = logged.describe(false).origin();
        self.forecast.tally.guard_did(Deeds { messages: (origin == Origin::Guard).into(), ..Deeds::default() });
        self.forecast.tally.delivered(origin);
        if origin.is_news() {
            self.forecast.news_recorded();
        }
    }

    /// The session is being loaded from disk, so whatever it had running went when the host did.
    fn shut_down(&mut self) {
        self.calls.abandon(&mut self.forecast);
        self.forecast.host.world.restart();
        self.leave_turn();
        self.forecast.turn_ended(TurnEnd::Stopped);
        self.forecast.tally.set_guarded(false);
        self.forecast.host.send(Event::Gone {});
    }
}
