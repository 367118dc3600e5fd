//! The guard with the world that it asks, and those who keep account of its decisions.

use super::clues::Clues;
use super::forecast::Forecast;
use super::found::Found;
use super::log::Header;
use super::tally::Tally;
use super::world::World;
use crate::config::{Config, Mode};
use crate::decision::Decision;
use crate::guard::Guard;
use crate::protocol::{Ability, Action, Event, Seen};

/// The guard's name for the session. No id in a log is empty, so no child can share it.
pub(super) const AGENT: &str = "";
/// What the adapter can do, of the things that some decision depends on.
const ABILITIES: &[Ability] =
    &[Ability::Alarm, Ability::FollowUp, Ability::PauseGoal, Ability::Intercept, Ability::Move, Ability::Sleep];

pub(super) struct Observer {
    guard: Guard,
    pub world: World,
    pub tally: Tally,
    pub forecast: Forecast,
    pub clues: Clues,
    /// The latest time that the log gave.
    pub last_time: Option<u64>,
}

impl Observer {
    pub(super) fn new(header: &Header, config: &Config) -> Self {
        let mut observer = Self {
            guard: Guard::new(Config { mode: Mode::Observe, ..config.clone() }),
            world: World::new(header, config),
            tally: Tally::default(),
            forecast: Forecast::default(),
            clues: Clues::default(),
            last_time: None,
        };
        observer.send(Event::Host { can: ABILITIES.to_vec() });
        observer.send(Event::Seen(Seen::default()));
        observer
    }

    /// The caller passes the decisions on to [`Self::decided`].
    pub(super) fn ask(&mut self, agent: &str, event: Event) -> (Vec<Action>, Vec<Decision>) {
        let response = self.guard.handle(self.world.now.ms, agent, event, &self.world);
        (response.actions, response.decisions)
    }

    /// For an event that concerns no call.
    pub(super) fn send(&mut self, event: Event) {
        for decision in self.ask(AGENT, event).1 {
            self.decided(decision, None);
        }
    }

    pub(super) fn decided(&mut self, decision: Decision, call_id: Option<String>) {
        self.forecast.decided(&decision, &self.world, self.guard.config());
        self.clues.decided(&decision);
        self.tally.decided(decision, call_id, self.last_time);
    }

    /// Enters the forecast so far under the turn at hand.
    pub(super) fn book_forecast(&mut self) {
        self.tally.add(std::mem::take(&mut self.forecast.change));
    }

    pub(super) fn note_endless_jobs(&mut self) {
        let clues = self.clues.endless_jobs(&self.world, self.guard.config());
        self.tally.found.extend(clues.into_iter().map(Found::Clue));
    }
}
