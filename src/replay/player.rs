//! Does for a log what the adapter does for a live host: turns what happens into the guard's events.

use super::calls::OpenCall;
use super::log::{self, Header, Record, Splice};
use super::tally::Tally;
use super::world::{Change, MAX_QUEUED, World, describe};
use crate::config::{Config, Mode};
use crate::decision::Outcome;
use crate::guard::Guard;
use crate::protocol::{Event, Message, Seen};

/// The guard's name for the session. No id in a log is empty, so no child can share it.
const AGENT: &str = "";

pub(super) struct Player {
    pub guard: Guard,
    pub world: World,
    pub tally: Tally,
    pub open: Vec<OpenCall>,
    /// The latest time that the log gave.
    pub last_time: Option<u64>,
    /// A turn is open, or about to open.
    is_busy: bool,
    /// The turn has yet to take its first step.
    is_opening: bool,
    /// What the step at hand has taken from the inbox.
    claimed: Vec<Message>,
}

impl Player {
    pub(super) fn new(header: &Header, config: &Config) -> Self {
        let mut player = Self {
            guard: Guard::new(Config { mode: Mode::Observe, ..config.clone() }),
            world: World::new(header, config),
            tally: Tally::default(),
            open: Vec::new(),
            last_time: None,
            is_busy: false,
            is_opening: false,
            claimed: Vec::new(),
        };
        player.send(Event::Seen(Seen::default()));
        player
    }

    pub(super) fn play(&mut self, time: Option<u64>, record: Record) {
        // A call that is still open here was cut off, and did not last through the gap.
        if matches!(record, Record::TurnStart(_) | Record::StepStart | Record::Resumed) {
            self.abandon_calls();
        }
        self.advance(time);
        match record {
            Record::TurnStart(number) => self.turn_started(number),
            Record::TurnEnd { reason } => self.turn_ended(&reason),
            Record::StepStart => self.step_started(),
            Record::SystemPrompt { has_stock_persona } => self.world.marks.has_stock_persona |= has_stock_persona,
            Record::Usage { tokens } => self.tally.request(tokens),
            Record::Splice(splice) => self.spliced(&splice),
            Record::Delivered(message) => self.delivered(&message),
            Record::Call(call) => self.call_began(&call),
            Record::Result(result) => self.call_ended(result),
            Record::NestedResult(call, result) => self.nested_call_ended(&call, result),
            Record::JobStarted(event) => self.world.job_started(&event),
            Record::JobSettled(event) => self.world.job_settled(&event.job_id),
            Record::ChildCreated(entry) => self.world.children.catalogue(&entry),
            Record::Resumed => self.resumed(),
        }
        for change in std::mem::take(&mut self.world.children.changes) {
            let (child, event) = match change {
                Change::Started(child) => (child, Event::ChildStarted { parent: Some(AGENT.to_owned()) }),
                Change::Ended(child) => (child, Event::ChildEnded {}),
            };
            self.guard.handle(self.world.now.ms, &child, event, &self.world);
        }
    }

    pub(super) fn finish(&mut self) {
        self.abandon_calls();
        self.tally.close_turn();
    }

    pub(super) fn ask(&mut self, event: Event) -> Outcome {
        self.guard.handle(self.world.now.ms, AGENT, event, &self.world)
    }

    /// For an event that concerns no call.
    fn send(&mut self, event: Event) {
        for decision in self.ask(event).decisions {
            self.tally.decided(decision, None, self.last_time);
        }
    }

    /// The log's times are the wall clock's, which can be set back. The guard's clock cannot.
    fn advance(&mut self, time: Option<u64>) {
        self.world.now.record += 1;
        let Some(time) = time else { return };
        let elapsed = time.saturating_sub(self.last_time.replace(time).unwrap_or(time));
        self.world.now.ms = self.world.now.ms.saturating_add(elapsed);
        self.charge_waits(elapsed);
    }

    fn turn_started(&mut self, number: Option<u64>) {
        self.tally.open_turn(number);
        (self.is_busy, self.is_opening) = (true, true);
        self.claimed.clear();
    }

    fn step_started(&mut self) {
        if std::mem::take(&mut self.is_opening) {
            self.send(Event::TurnOpening { messages: self.claimed.clone() });
        }
    }

    fn turn_ended(&mut self, reason: &str) {
        self.abandon_calls();
        self.is_opening = false;
        let closed_itself = matches!(reason, "completed" | "max-tokens");
        if closed_itself {
            self.send(Event::Stopping { turn: self.tally.turn_number() });
        }
        self.is_busy = closed_itself && self.world.inbox.has_queued_turn();
        if !self.is_busy {
            self.send(Event::Idle { turn_end: reason.to_owned().into() });
        }
    }

    fn spliced(&mut self, splice: &Splice) {
        let (removed, inserted) = self.world.inbox.splice(splice);
        if self.is_busy && splice.outcome.is_none() {
            for message in removed {
                self.send(Event::Claimed { source: message.source.clone() });
                self.claimed.push(message);
            }
            self.claimed.drain(..self.claimed.len().saturating_sub(MAX_QUEUED));
        }
        for (logged, message) in splice.inserted.iter().zip(inserted) {
            self.world.message_arrived(logged, &message);
            let idle = !self.is_busy;
            self.is_busy |= message.next_turn;
            self.send(Event::Inserted { message, idle });
        }
    }

    fn delivered(&mut self, logged: &log::Message) {
        let message = describe(logged, false);
        match self.claimed.iter().position(|claimed| claimed.id == message.id) {
            Some(index) => drop(self.claimed.remove(index)),
            // A plugin can add a message to a step without the inbox.
            None => self.world.message_arrived(logged, &message),
        }
        self.send(Event::Delivered { source: message.source });
    }

    fn resumed(&mut self) {
        self.world.restart();
        self.is_busy = false;
        self.send(Event::Gone {});
        self.send(Event::Seen(Seen::default()));
    }
}
