//! Does for a log what the adapter does for a live host: turns what happens into the guard's events.

use super::calls::Calls;
use super::figures::{Deeds, Figures};
use super::log::{self, Header, Record, Splice};
use super::observer::{AGENT, Observer};
use super::world::{Change, MAX_QUEUED, describe};
use crate::config::Config;
use crate::protocol::{Event, Message, Origin, Seen, TurnEnd};

pub(super) struct Player {
    pub observer: Observer,
    calls: Calls,
    /// A turn is open, or about to open.
    is_busy: bool,
    is_turn_open: bool,
    /// The turn has yet to take its first step.
    is_opening: bool,
    step_began_ms: u64,
    /// What the step at hand has taken from the inbox.
    claimed: Vec<Message>,
    /// Requests for the person's approval that are still open.
    approvals: u32,
}

impl Player {
    pub(super) fn new(header: &Header, config: &Config) -> Self {
        Self {
            observer: Observer::new(header, config),
            calls: Calls::default(),
            is_busy: false,
            is_turn_open: false,
            is_opening: false,
            step_began_ms: 0,
            claimed: Vec::new(),
            approvals: 0,
        }
    }

    pub(super) fn play(&mut self, time: Option<u64>, record: Record) {
        // What is still open here was cut off, and did not last through the gap.
        match record {
            Record::StepStart => self.end_step(),
            Record::TurnStart(_) => self.leave_turn(),
            Record::Resumed => self.shut_down(),
            _ => {}
        }
        self.observer.world.now.record += 1;
        self.advance(time);
        let observer = &mut self.observer;
        match record {
            Record::TurnStart(number) => self.turn_started(number),
            Record::TurnEnd { reason } => self.turn_ended(&reason),
            Record::StepStart => self.step_started(),
            Record::SystemPrompt { has_stock_persona, has_policy } => {
                observer.world.marks.has_stock_persona |= has_stock_persona;
                if has_policy {
                    observer.tally.set_guarded(true);
                }
            }
            Record::GuardsReply => {}
            Record::Request { tokens } => {
                observer.tally.request(tokens);
                observer.forecast.request_made(self.step_began_ms, &observer.world);
            }
            Record::Splice(splice) => self.spliced(&splice),
            Record::Delivered(message) => self.delivered(&message),
            Record::Call(call) => self.calls.began(&call, observer),
            Record::Result(result) => self.calls.ended(result, observer),
            Record::NestedResult(call, result) => self.calls.nested_ended(&call, result, observer),
            Record::JobStarted(event) => observer.world.job_started(&event),
            Record::JobSettled(event) => observer.world.job_settled(&event.job_id),
            Record::ChildCreated(entry) => observer.world.children.catalogue(&entry),
            Record::Goal { is_active } => observer.world.has_goal = is_active,
            Record::Compacted(gone) => self.calls.compacted(gone, observer),
            Record::Approval { is_pending } => {
                self.approvals =
                    if is_pending { self.approvals.saturating_add(1) } else { self.approvals.saturating_sub(1) };
                observer.send(Event::Approval { pending: is_pending });
            }
            Record::Resumed => observer.send(Event::Seen(Seen::default())),
        }
        for change in std::mem::take(&mut self.observer.world.children.changes) {
            match change {
                Change::Started(child) => {
                    self.observer.ask(&child, Event::ChildStarted { parent: Some(AGENT.to_owned()) })
                }
                Change::Ended(child) => self.observer.ask(&child, Event::ChildEnded {}),
            };
        }
    }

    /// Moves on to this moment, and drops all that was counted before it.
    pub(super) fn count_from(&mut self, time: u64) {
        self.advance(Some(time));
        self.observer.book_forecast();
        self.observer.tally.start_over(self.is_turn_open, self.observer.world.now.ms);
    }

    pub(super) fn finish(mut self) -> Observer {
        self.calls.abandon(&mut self.observer);
        let mut observer = self.observer;
        observer.forecast.finish(&observer.world);
        observer.book_forecast();
        observer.note_endless_jobs();
        observer.tally.close_turn();
        observer
    }

    /// The log's times are the wall clock's, which can be set back. The guard's clock cannot.
    fn advance(&mut self, time: Option<u64>) {
        let (observer, Some(time)) = (&mut self.observer, time) else { return };
        let elapsed = time.saturating_sub(observer.last_time.replace(time).unwrap_or(time));
        if elapsed == 0 {
            return;
        }
        observer.world.now.ms = observer.world.now.ms.saturating_add(elapsed);
        observer.forecast.time_passed(&observer.world);
        let spent = if self.approvals > 0 { Figures::default() } else { self.calls.charge(elapsed) };
        observer.tally.add(Figures { turn_ms: if self.is_turn_open { elapsed } else { 0 }, ..spent });
    }

    fn turn_started(&mut self, number: Option<u64>) {
        self.observer.book_forecast();
        self.observer.tally.open_turn(number, self.observer.world.now.ms);
        (self.is_busy, self.is_turn_open, self.is_opening) = (true, true, true);
        self.claimed.clear();
    }

    fn step_started(&mut self) {
        self.step_began_ms = self.observer.world.now.ms;
        if std::mem::take(&mut self.is_opening) {
            self.observer.forecast.turn_opened(self.claimed.last().map(Message::origin));
            self.observer.send(Event::TurnOpening { messages: self.claimed.clone() });
        }
    }

    fn end_step(&mut self) {
        self.calls.abandon(&mut self.observer);
        self.observer.forecast.request_ended(&self.observer.world);
        self.approvals = 0;
    }

    fn leave_turn(&mut self) {
        self.end_step();
        (self.is_turn_open, self.is_opening) = (false, false);
    }

    fn turn_ended(&mut self, reason: &str) {
        self.leave_turn();
        let observer = &mut self.observer;
        let closed_itself = matches!(reason, "completed" | "max-tokens");
        if closed_itself {
            observer.send(Event::Stopping { turn: observer.tally.turn_number() });
        }
        let turn_end = reason.to_owned().into();
        if turn_end == TurnEnd::Stopped {
            observer.forecast.interrupted();
        }
        self.is_busy = closed_itself && observer.world.inbox.has_queued_turn();
        if !self.is_busy {
            observer.send(Event::Idle { turn_end });
        }
    }

    fn spliced(&mut self, splice: &Splice) {
        let observer = &mut self.observer;
        let (removed, inserted) = observer.world.inbox.splice(splice);
        if self.is_busy && splice.outcome.is_none() {
            for message in removed {
                observer.send(Event::Claimed { source: message.source.clone() });
                self.claimed.push(message);
            }
            self.claimed.drain(..self.claimed.len().saturating_sub(MAX_QUEUED));
        }
        for (logged, message) in splice.inserted.iter().zip(inserted) {
            observer.world.message_arrived(logged, &message);
            let idle = !self.is_busy;
            self.is_busy |= message.next_turn;
            observer.send(Event::Inserted { message, idle });
        }
    }

    fn delivered(&mut self, logged: &log::Message) {
        let (observer, message) = (&mut self.observer, describe(logged, false));
        match self.claimed.iter().position(|claimed| claimed.id == message.id) {
            Some(index) => drop(self.claimed.remove(index)),
            // A plugin can add a message to a step without the inbox.
            None => observer.world.message_arrived(logged, &message),
        }
        observer.tally.guard_did(Deeds { messages: (message.origin() == Origin::Guard).into(), ..Deeds::default() });
        observer.forecast.delivered(message.origin());
        observer.send(Event::Delivered { source: message.source });
    }

    /// The session is being loaded from disk, so whatever it had running went when the host did.
    fn shut_down(&mut self) {
        self.leave_turn();
        self.is_busy = false;
        let observer = &mut self.observer;
        observer.forecast.interrupted();
        observer.note_endless_jobs();
        observer.tally.set_guarded(false);
        observer.world.restart();
        observer.send(Event::Gone {});
    }
}
