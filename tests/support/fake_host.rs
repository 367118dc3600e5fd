//! A host with a fake clock, which drives the plugin through its stable ABI.

use std::collections::HashMap;

use abi_stable::std_types::{RStr, RString};
use dsh_wait_guard::abi::{self, Context, Hook, Host, WaitGuardRef};
use dsh_wait_guard::protocol::Ability;
use serde_json::{Value, json};

pub const ROOT: &str = "root";

#[derive(Default)]
pub struct Hooks {
    pub by_event: HashMap<String, Hook>,
    pub warnings: Vec<String>,
}

impl Context for Hooks {
    fn on(&mut self, event: RStr<'_>, hook: Hook) {
        self.by_event.insert(event.into(), hook);
    }

    fn warn(&mut self, line: RStr<'_>) {
        self.warnings.push(line.into());
    }
}

/// The facts. Jobs and the inbox are the root agent's.
#[derive(Default)]
pub struct World {
    pub now: u64,
    pub jobs: Vec<Value>,
    pub inbox: Vec<Value>,
    pub session: Value,
    pub children: HashMap<String, &'static str>,
    pub program_limits: Value,
    pub has_goal: bool,
    /// The calls from now on share their requests with others.
    pub has_siblings: bool,
    pub can_move: Option<bool>,
    pub answer: Option<&'static str>,
    pub missing: Vec<&'static str>,
}

impl World {
    fn aged(&self, job: &Value) -> Value {
        let mut job = job.clone();
        job["ageMs"] = (self.now - job["startedAt"].as_u64().unwrap()).into();
        job
    }
}

impl Host for World {
    fn now_ms(&self) -> u64 {
        self.now
    }

    fn ask(&self, question: RStr<'_>) -> RString {
        let question: Value = serde_json::from_str(&question).unwrap();
        let about = question["about"].as_str().unwrap_or_default();
        let answer = match question["ask"].as_str().unwrap() {
            "jobs" | "inbox" if about != ROOT => json!([]),
            "job" => self.jobs.iter().find(|job| job["id"] == question["id"]).map(|job| self.aged(job)).into(),
            "jobs" => self.jobs.iter().map(|job| self.aged(job)).collect(),
            "inbox" => json!(self.inbox),
            "session" => self.session.clone(),
            "child" => json!(self.children.get(about)),
            "programLimits" => self.program_limits.clone(),
            "canMove" => self.can_move.into(),
            "goal" => self.has_goal.into(),
            "answer" => json!(self.answer),
            "missing" => json!(self.missing),
            _ => Value::Null,
        };
        answer.to_string().into()
    }
}

#[derive(Debug, Default)]
pub struct Actions(pub Vec<Value>);

impl Actions {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|action| action["do"] == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The text of that action, or of the message that it carries; empty if there is none.
    pub fn text(&self, name: &str) -> &str {
        let text = self.get(name).and_then(|action| action["text"].as_str().or(action["message"]["text"].as_str()));
        text.unwrap_or_default()
    }

    /// What became of a call: `R`efused, its turn `E`nded or `C`ancelled, `h`inted, or `.`.
    pub fn letter(&self) -> char {
        let letters = [("cancelTurn", 'C'), ("endTurn", 'E'), ("intercept", 'E'), ("refuse", 'R'), ("hint", 'h')];
        letters.into_iter().find(|(name, _)| self.has(name)).map_or('.', |(_, letter)| letter)
    }
}

pub struct Fake {
    pub hooks: Hooks,
    pub world: World,
    ids: u64,
}

impl Fake {
    /// A host with every ability, as the one that ships is.
    pub fn new(config: Value) -> Self {
        let host = Self::with(abi::root_module(), config);
        host.tell(ROOT, json!({"host": {"can": Ability::ALL}}));
        host
    }

    /// A host that has yet to declare its abilities.
    pub fn with(module: WaitGuardRef, config: Value) -> Self {
        let mut hooks = Hooks::default();
        module.apply(&mut hooks, &config.to_string()).unwrap();
        Self { hooks, world: World { now: 1_000_000, session: json!({}), ..World::default() }, ids: 0 }
    }

    pub fn fire(&self, hook: &str, agent: &str, payload: &Value) -> Actions {
        let reply = self.hooks.by_event[hook].call(agent, &payload.to_string(), &self.world);
        let actions = Actions(serde_json::from_str(&reply).unwrap());
        assert!(!actions.text("warn").contains("unguarded"), "{actions:?} for {payload}");
        actions
    }

    pub fn tell(&self, agent: &str, event: Value) -> Actions {
        self.fire(abi::OTHER_EVENTS, agent, &event)
    }

    pub fn pass(&mut self, ms: u64) {
        self.world.now += ms;
    }

    pub fn start_job(&mut self, id: &str) -> &mut Value {
        let job = json!({"id": id, "kind": "bash", "label": "make", "status": "running", "startedAt": self.world.now});
        self.world.jobs.push_mut(job)
    }

    pub fn begin(&mut self, tool: &str, arguments: &Value, program: Option<&str>) -> (String, Actions) {
        self.begin_in_step(tool, arguments, program, &Value::Null)
    }

    fn begin_in_step(
        &mut self,
        tool: &str,
        arguments: &Value,
        program: Option<&str>,
        step: &Value,
    ) -> (String, Actions) {
        self.ids += 1;
        let id = self.ids.to_string();
        let mut call = json!({"id": id, "tool": tool, "arguments": arguments, "program": program, "step": step});
        call["hasSiblings"] = self.world.has_siblings.into();
        (id, self.fire("tools/pre-execute", ROOT, &call))
    }

    pub fn end(&self, id: &str, text: &str) -> Actions {
        self.fire("tools/post-execute", ROOT, &json!({"id": id, "text": text, "isError": text.starts_with("Error: ")}))
    }

    /// Plays one call in the form of `tests/cases`, and gives every action that it led to.
    pub fn play(&mut self, call: &Value) -> Actions {
        self.play_within(call, None)
    }

    fn play_within(&mut self, call: &Value, program: Option<&str>) -> Actions {
        self.pass(call["gapMs"].as_u64().unwrap_or(0));
        let (id, mut actions) =
            self.begin_in_step(call["tool"].as_str().unwrap(), &call["args"], program, &call["step"]);
        if !actions.has("watch") || actions.has("refuse") {
            return actions;
        }
        let mut result = call["result"].as_str().unwrap().to_owned();
        for nested in call["nested"].as_array().into_iter().flatten() {
            let nested = self.play_within(nested, Some(&id));
            if nested.has("refuse") {
                result = format!("Error: code run failed (exception): ToolCallError: {}", nested.text("refuse"));
                actions.0.extend(nested.0);
                break;
            }
        }
        self.pass(call["takesMs"].as_u64().unwrap_or(0));
        actions.0.extend(self.end(&id, &result).0);
        actions
    }

    /// One letter for each call.
    pub fn play_all(&mut self, calls: impl IntoIterator<Item = Value>) -> String {
        calls.into_iter().map(|call| self.play(&call).letter()).collect()
    }

    pub fn insert(&mut self, mut message: Value, idle: bool) -> Actions {
        self.ids += 1;
        message["id"] = format!("message-{}", self.ids).into();
        self.world.inbox.push(message.clone());
        self.tell(ROOT, json!({"inserted": {"message": message, "idle": idle}}))
    }

    pub fn stop(&self) -> Actions {
        self.fire("agent/turn-stopping", ROOT, &json!({"turn": 1}))
    }

    pub fn start_child(&mut self, id: &str, parent: &str) {
        self.world.children.insert(id.into(), "running");
        self.tell(id, json!({"seen": {"parent": parent}}));
        self.tell(id, json!({"childStarted": {"parent": parent}}));
    }

    pub fn end_child(&mut self, id: &str) -> Actions {
        self.world.children.remove(id);
        self.tell(id, json!({"childEnded": {}}))
    }

    pub fn command(&self, input: &str) -> Actions {
        self.tell(ROOT, json!({"command": {"input": input}}))
    }
}

pub fn tool(name: &str, args: Value, result: &str) -> Value {
    json!({"tool": name, "args": args, "result": result, "gapMs": 2000})
}

pub fn bash(command: &str, result: &str) -> Value {
    tool("bash", json!({"command": command}), result)
}

pub fn job_read(output: &str) -> Value {
    let output = if output.is_empty() { "(no new output)" } else { output };
    tool("job_output", json!({"job_id": "bash-1"}), &format!("{output}\n[status: running]"))
}

pub fn wait(timeout_ms: Option<u64>, takes_ms: u64) -> Value {
    let mut call = job_read("");
    call["args"]["wait"] = true.into();
    if let Some(ms) = timeout_ms {
        call["args"]["timeout_ms"] = ms.into();
    }
    call["takesMs"] = takes_ms.into();
    call
}

pub fn program(code: &str, nested: &[Value], result: &str) -> Value {
    json!({"tool": "run_code", "args": {"code": code}, "nested": nested, "result": result, "gapMs": 2000})
}
