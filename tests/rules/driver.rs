use std::time::Duration;

use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::abi::{Host, OTHER_EVENTS};
use dsh_wait_guard::driver::Driver;
use dsh_wait_guard::protocol::Action;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::fake_host::{Actions, Fake, ROOT, World, bash};

struct OnTokioTime(Instant, World);

impl Host for OnTokioTime {
    fn now_ms(&self) -> u64 {
        self.0.elapsed().as_millis() as u64
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        self.1.ask(question)
    }
}

/// Sends an event that is written as JSON, and gives the actions as JSON.
fn send(driver: &Driver<OnTokioTime>, agent: &str, event: &Value) -> Vec<Value> {
    as_json(driver.send_event(agent, &serde_json::from_str(&event.to_string()).unwrap()))
}

fn as_json(actions: Vec<Action>) -> Vec<Value> {
    actions.iter().map(|action| json!(action)).collect()
}

fn with_child(config: Value, parent: Option<&str>) -> Driver<OnTokioTime> {
    let Fake { mut hooks, world, .. } = Fake::new(config);
    let driver = Driver::new(hooks.by_event.remove(OTHER_EVENTS).unwrap(), OnTokioTime(Instant::now(), world));
    send(&driver, "child", &json!({"childStarted": {"parent": parent}}));
    driver
}

/// How many seconds the turn is held when `meanwhile` happens after five, and with what actions.
async fn hold(driver: &Driver<OnTokioTime>, meanwhile: impl FnOnce()) -> (u64, Vec<Value>) {
    let began = Instant::now();
    let held = async {
        let actions =
            as_json(driver.hold_turn(ROOT, 1, async || serde_json::from_value(json!([{"id": "child"}])).ok()).await);
        (began.elapsed().as_secs(), actions.into_iter().filter(|action| action["do"] == "release").collect())
    };
    let interfere = async {
        sleep(Duration::from_secs(5)).await;
        meanwhile();
    };
    tokio::join!(held, interfere).0
}

#[tokio::test(start_paused = true)]
async fn a_hold_ends_with_a_message_a_settlement_or_an_unload() {
    for parent in [Some(ROOT), None] {
        let driver = with_child(json!({"nudge": false}), parent);
        let message = json!({"inserted": {"message": {"source": "user"}}});
        assert_eq!(hold(&driver, || drop(send(&driver, ROOT, &message))).await, (5, vec![]));
        assert_eq!(hold(&driver, || drop(send(&driver, "child", &json!({"childEnded": {}})))).await, (5, vec![]));
        assert_eq!(hold(&driver, || ()).await, (0, vec![]));
        let driver = with_child(json!({}), parent);
        assert_eq!(hold(&driver, || driver.close()).await, (5, vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn silence_ends_in_a_nudge_and_a_stopped_hold_leaves_nothing_behind() {
    let driver = with_child(json!({}), Some(ROOT));
    assert!(timeout(Duration::from_secs(50), hold(&driver, || ())).await.is_err());
    assert!(!send(&driver, ROOT, &json!({"command": {"input": ""}}))[0]["text"].to_string().contains("Turn held"));
    let (seconds, actions) = hold(&driver, || ()).await;
    assert_eq!(seconds, 60);
    assert!(actions[0]["message"]["text"].as_str().unwrap().contains("After 60 s"));
}

#[tokio::test(start_paused = true)]
async fn what_is_shown_to_a_held_agent_is_the_hosts_to_show_and_ends_no_hold() {
    let driver = with_child(json!({"nudge": false}), Some(ROOT));
    let mut shown = Vec::new();
    let child_loops = || {
        for id in 0..5 {
            send(
                &driver,
                "child",
                &json!({"call": {"id": id.to_string(), "tool": "bash", "arguments": {"command": "true"}}}),
            );
            send(&driver, "child", &json!({"result": {"id": id.to_string()}}));
        }
        shown = send(&driver, "child", &json!({"stopping": {"turn": 1}}));
    };
    assert!(timeout(Duration::from_secs(50), hold(&driver, child_loops)).await.is_err());
    assert_eq!(Actions(shown).get("show").unwrap()["agent"], ROOT);
}

#[tokio::test(start_paused = true)]
async fn a_stopped_turn_keeps_its_summary_its_alert_and_its_exit_code() {
    let mut fake = Fake::new(json!({}));
    fake.world.session = json!({"kind": "headless"});
    assert!((0..9).any(|_| fake.play(&bash("tail a.log", "")).has("intercept")));
    let Fake { mut hooks, world, .. } = fake;
    let driver = Driver::new(hooks.by_event.remove(OTHER_EVENTS).unwrap(), OnTokioTime(Instant::now(), world));
    let close = async || Actions(as_json(driver.hold_turn(ROOT, 1, async || None).await));
    let send = |event| Actions(send(&driver, ROOT, &event));
    assert!(send(json!({"request": {}})).has("answer"));
    assert!(close().await.text("release").contains("This turn is over"));
    assert!(send(json!({"request": {}})).text("fallback").contains("This turn was stopped"));
    assert_eq!(close().await.get("publish").unwrap()["fields"]["event"], "turn-stopped");
    assert_eq!(send(json!({"idle": {"turnEnd": "completed"}})).get("report").unwrap()["exitCode"], 3);
}
