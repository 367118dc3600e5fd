//! A Rust host that follows `docs/embedding.md` of release 0.3.0, and knows nothing that came later.

#[path = "../support/built.rs"]
mod built;

use std::collections::HashMap;

use abi_stable::StableAbi;
use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::abi::{self, Context, Hook, Host};
use serde_json::{Value, json};

const ABILITIES: &str = "alarm followUp inject pauseGoal endChild keep intercept screen move kill restore read repeat \
    sleep abortableWait terminalWait report publish strip";
/// The actions that it knows besides those that have the name of an ability.
const ACTIONS: &str = "watch refuse hint endTurn cutProgram cancelTurn wait endWaits hold release list wake park show \
    reply section warn answer fallback movable attach repeatable";

#[derive(Default)]
struct Embedder {
    hooks: HashMap<String, Hook>,
    session_kind: &'static str,
    jobs: Vec<Value>,
    inbox: Vec<Value>,
}

impl Context for Embedder {
    fn on(&mut self, event: RStr<'_>, hook: Hook) {
        self.hooks.insert(event.into(), hook);
    }

    fn warn(&mut self, line: RStr<'_>) {
        panic!("{line}");
    }
}

impl Host for Embedder {
    fn now_ms(&self) -> u64 {
        0
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        let answer = match serde_json::from_str::<Value>(&question).unwrap()["ask"].as_str().unwrap() {
            "session" => json!({"kind": self.session_kind}),
            "jobs" => json!(self.jobs),
            "job" => json!(self.jobs.first()),
            "inbox" => json!(self.inbox),
            _ => Value::Null,
        };
        answer.to_string().into()
    }
}

impl Embedder {
    /// Gives the actions by their names, and fails on one that this host could not carry out.
    fn fire(&self, hook: &str, agent: &str, payload: Value) -> HashMap<String, Value> {
        let reply = self.hooks[hook].call(agent, &payload.to_string(), self);
        let named = |action: Value| (action["do"].as_str().unwrap().to_owned(), action);
        let actions: HashMap<_, _> = serde_json::from_str::<Vec<_>>(&reply).unwrap().into_iter().map(named).collect();
        let is_known = |name: &String| ACTIONS.split(' ').chain(ABILITIES.split(' ')).any(|known| known == name);
        assert!(actions.keys().all(is_known) && !actions.contains_key("warn"), "{payload} gave {reply}");
        actions
    }

    fn send(&self, agent: &str, event: Value) -> HashMap<String, Value> {
        self.fire("wait-guard/event", agent, event)
    }

    fn call(&self, agent: &str, tool: &str, arguments: Value) -> HashMap<String, Value> {
        let actions = self.fire("tools/pre-execute", agent, json!({"id": "1", "tool": tool, "arguments": arguments}));
        if actions.contains_key("watch") {
            self.fire("tools/post-execute", agent, json!({"id": "1", "text": "the same"}));
        }
        actions
    }

    fn close(&self, agent: &str) -> HashMap<String, Value> {
        self.fire("agent/turn-stopping", agent, json!({"turn": 1}))
    }
}

#[test]
fn a_host_that_follows_the_manual_of_0_3_0_loads_the_library_and_is_guarded() {
    // The loader compares both of these versions with those that the host was compiled with.
    let (_, layout) = abi::Hook::LAYOUT.package_and_version();
    let interface = <abi::WaitGuardRef as abi_stable::library::RootModule>::VERSION_STRINGS;
    assert_eq!((layout.version.as_str(), interface.version.as_str()), ("0.1.0", "1.0.0"));

    let mut host = Embedder { session_kind: "headless", ..Embedder::default() };
    abi::load(&built::library()).unwrap().apply(&mut host, r#"{"headlessExitCode": 7}"#).unwrap();
    host.send("", json!({"host": {"can": ABILITIES.split(' ').collect::<Vec<_>>()}}));

    // A turn is kept open for its subagent.
    host.send("helper", json!({"childStarted": {"parent": "parent"}}));
    assert_eq!(host.close("parent")["hold"]["agent"], "parent");
    assert_eq!(host.send("helper", json!({"childEnded": {}}))["release"]["message"], Value::Null);

    // A loop is stopped, gets a last answer, and is reported.
    assert!((0..9).any(|_| host.call("looper", "bash", json!({"command": "tail a.log"})).contains_key("intercept")));
    assert_eq!(host.send("looper", json!({"request": {}}))["answer"]["text"], "");
    assert!(host.close("looper")["release"]["message"]["text"].is_string());
    assert!(host.send("looper", json!({"request": {}}))["fallback"]["text"].is_string());
    host.close("looper");
    assert_eq!(host.send("looper", json!({"idle": {"turnEnd": "completed"}}))["report"]["exitCode"], 7);

    // A run that leaves a job is reminded of it, and keeps its answer.
    host.jobs.push(json!({"id": "bash-1", "label": "make", "status": "running", "ageMs": 8000}));
    assert!(host.close("builder").contains_key("intercept"));
    host.send("builder", json!({"delivered": {"source": "wait-guard"}}));
    assert_eq!(host.send("builder", json!({"request": {}}))["screen"]["needsCall"], true);

    // A long wait blocks, since this host cannot pause a turn, and the person's message ends it.
    host.session_kind = "interactive";
    let arguments = json!({"job_id": "bash-1", "wait": true, "timeout_ms": 115_000});
    let wait = host.fire("tools/pre-execute", "main", json!({"id": "2", "tool": "job_output", "arguments": arguments}));
    assert_eq!((&wait["wait"]["job"], &wait["wait"]["ms"]), (&json!("bash-1"), &json!(115_000)));
    host.inbox.push(json!({"id": "m", "source": "user"}));
    assert!(host.send("main", json!({"inserted": {"message": host.inbox[0]}})).contains_key("endWaits"));
    assert_eq!(host.send("main", json!({"command": {"input": "off"}}))["reply"]["ok"], true);
}
