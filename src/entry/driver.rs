//! Holds turns for a Rust host on tokio. The core only names deadlines; this does the sleeping.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::abi::{Hook, Host};
use crate::protocol::{Action, Event, Listed};

type Holds = HashMap<String, UnboundedSender<Value>>;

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
    pub fn send(&self, agent: &str, event: &Value) -> Vec<Value> {
        let holds = self.holds();
        let Some(holds) = holds.as_ref() else { return Vec::new() };
        let mut actions: Vec<Value> =
            serde_json::from_str(&self.hook.call(agent, &event.to_string(), &self.host)).unwrap_or_default();
        for action in
            actions.extract_if(.., |action| matches!(action["do"].as_str(), Some("hold" | "list" | "release")))
        {
            if let Some(hold) = action["agent"].as_str().and_then(|agent| holds.get(agent)) {
                // Its receiver is gone only when the hold is over.
                let _ = hold.send(action);
            }
        }
        actions
    }

    /// [`send`](Self::send) with types.
    pub fn send_event(&self, agent: &str, event: &Event) -> Vec<Action> {
        typed(self.send(agent, &json!(event)))
    }

    /// [`turn_stopping`](Self::turn_stopping) with types.
    pub async fn hold_turn(
        &self,
        agent: &str,
        turn: u64,
        list: impl AsyncFnMut() -> Option<Vec<Listed>>,
    ) -> Vec<Action> {
        typed(self.hold(agent, turn, list).await)
    }

    /// Awaited where a turn would close. Returns once it may, with the host's actions: a `release`
    /// among them has a message for the next step. Drop the future to stop the turn.
    ///
    /// `list` gives the rows of the agent's descendants, or `null`. It is called only where
    /// lifecycle events are not enough.
    pub async fn turn_stopping(&self, agent: &str, turn: u64, list: impl AsyncFnMut() -> Value) -> Vec<Value> {
        self.hold(agent, turn, list).await
    }

    async fn hold<Rows: Serialize>(&self, agent: &str, turn: u64, mut list: impl AsyncFnMut() -> Rows) -> Vec<Value> {
        let (sender, mut orders) = unbounded_channel();
        self.holds().as_mut().map(|holds| holds.insert(agent.to_owned(), sender));
        let _cleanup = Cleanup { driver: self, agent };
        let mut actions = self.send(agent, &json!({"stopping": {"turn": turn}}));
        let mut deadline = None;
        let mut next = orders.try_recv().ok();
        let mut must_list = false;
        while let Some(order) = next {
            match order["do"].as_str() {
                Some("hold") => deadline = deadline_of(&order),
                Some("list") => must_list = true,
                _ => {
                    actions.extend(Some(order).filter(|release| !release["message"].is_null()));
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
                        actions.extend(self.send(agent, &json!({"timer": {}})));
                    }
                    rows = &mut listing, if must_list => {
                        must_list = false;
                        actions.extend(self.send(agent, &json!({"listed": {"rows": rows}})));
                    }
                }
            };
        }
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

fn typed(actions: Vec<Value>) -> Vec<Action> {
    serde_json::from_value(actions.into()).unwrap_or_default()
}

fn deadline_of(hold: &Value) -> Option<Instant> {
    Instant::now().checked_add(Duration::from_millis(hold["timerMs"].as_u64()?))
}

struct Cleanup<'a, H: Host> {
    driver: &'a Driver<H>,
    agent: &'a str,
}

impl<H: Host> Drop for Cleanup<'_, H> {
    fn drop(&mut self) {
        self.driver.holds().as_mut().map(|holds| holds.remove(self.agent));
        self.driver.send(self.agent, &json!({"stopped": {}}));
    }
}
