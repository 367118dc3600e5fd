//! The driver that a binary built against 0.1.0 carries. Frozen.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until};

use super::abi::{Hook, Host};

type Holds = HashMap<String, UnboundedSender<Value>>;

pub struct Driver<H> {
    hook: Hook,
    host: H,
    holds: Mutex<Option<Holds>>,
}

impl<H: Host> Driver<H> {
    pub fn new(hook: Hook, host: H) -> Self {
        Self { hook, host, holds: Mutex::new(Some(HashMap::new())) }
    }

    pub fn send(&self, agent: &str, event: &Value) -> Vec<Value> {
        let holds = self.holds();
        let Some(holds) = holds.as_ref() else { return Vec::new() };
        let mut actions: Vec<Value> =
            serde_json::from_str(&self.hook.call(agent, &event.to_string(), &self.host)).unwrap_or_default();
        for action in actions.extract_if(.., |action| action["agent"].is_string()) {
            if let Some(hold) = action["agent"].as_str().and_then(|agent| holds.get(agent)) {
                // Its receiver is gone only when the hold is over.
                let _ = hold.send(action);
            }
        }
        actions
    }

    pub async fn turn_stopping(&self, agent: &str, turn: u64, mut list: impl AsyncFnMut() -> Value) -> Vec<Value> {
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

    fn holds(&self) -> MutexGuard<'_, Option<Holds>> {
        self.holds.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
