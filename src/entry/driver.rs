//! Holds turns for a Rust host on tokio. The core only names deadlines; this does the sleeping.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::abi::{Hook, Host};
use crate::protocol::{Action, Event, Listed};

/// For each agent whose turn is held, the channel to the task that is holding it.
type Holds = HashMap<String, UnboundedSender<Action>>;

/// Sends events to the guard, and carries out its `hold`, `list` and `release` actions.
pub struct Driver<H> {
    hook: Hook,
    host: H,
    /// `None` once closed. Locked around each event, so that actions arrive in the order decided.
    holds: Mutex<Option<Holds>>,
}

impl<H: Host> Driver<H> {
    /// `hook` is the one registered as [`OTHER_EVENTS`](super::abi::OTHER_EVENTS).
    pub fn new(hook: Hook, host: H) -> Self {
        Self { hook, host, holds: Mutex::new(Some(HashMap::new())) }
    }

    /// Sends one event, and gives the actions that are the host's to carry out.
    pub fn send_event(&self, agent: &str, event: &Event) -> Vec<Action> {
        let holds = self.holds();
        let Some(holds) = holds.as_ref() else { return Vec::new() };
        let mut for_host = Vec::new();
        for action in self.hook.send(agent, event, &self.host) {
            if let Action::Hold { agent, .. } | Action::List { agent } | Action::Release { agent, .. } = &action {
                // Sending fails only when the hold is over, and then there is nothing left to do.
                holds.get(agent).and_then(|hold| hold.send(action).ok());
            } else {
                for_host.push(action);
            }
        }
        for_host
    }

    /// Await this where a turn would close. It returns once the turn may close, with the actions that are the host's to
    /// carry out. A `release` among them has a message for the next step. Drop the future to stop the turn.
    ///
    /// `list` gives the agent's descendants, if it can. It is called only where lifecycle events are not enough.
    pub async fn hold_turn(
        &self,
        agent: &str,
        turn: u64,
        mut list: impl AsyncFnMut() -> Option<Vec<Listed>>,
    ) -> Vec<Action> {
        let (sender, mut orders) = unbounded_channel();
        self.holds().as_mut().map(|holds| holds.insert(agent.to_owned(), sender));
        let mut held = HeldTurn { driver: self, agent, has_ended: false };
        let mut actions = self.send_event(agent, &Event::Stopping { turn });
        let (mut deadline, mut must_list) = (None, false);
        let mut next = orders.try_recv().ok();
        while let Some(order) = next {
            match order {
                Action::Hold { timer_ms, .. } => {
                    deadline = timer_ms.and_then(|ms| Instant::now().checked_add(Duration::from_millis(ms)));
                }
                Action::List { .. } => must_list = true,
                release => {
                    actions.extend(matches!(release, Action::Release { message: Some(_), .. }).then_some(release));
                    break;
                }
            }
            let mut listing = pin!(async { list().await });
            next = loop {
                tokio::select! {
                    biased;
                    order = orders.recv() => break order,
                    () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                        deadline = None;
                        actions.extend(self.send_event(agent, &Event::Timer {}));
                    }
                    rows = &mut listing, if must_list => {
                        must_list = false;
                        actions.extend(self.send_event(agent, &Event::Listed { rows }));
                    }
                }
            };
        }
        held.has_ended = true;
        actions
    }

    /// Unloads the guard: every hold ends at once, and later events get no actions.
    pub fn close(&self) {
        *self.holds() = None;
    }

    fn holds(&self) -> MutexGuard<'_, Option<Holds>> {
        self.holds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Cleans up after a hold. If its future was dropped before the hold had ended, the person has stopped the turn.
struct HeldTurn<'a, H: Host> {
    driver: &'a Driver<H>,
    agent: &'a str,
    has_ended: bool,
}

impl<H: Host> Drop for HeldTurn<'_, H> {
    fn drop(&mut self) {
        self.driver.holds().as_mut().map(|holds| holds.remove(self.agent));
        if !self.has_ended {
            self.driver.send_event(self.agent, &Event::Stopped {});
        }
    }
}
