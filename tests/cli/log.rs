//! Writes session logs as the host does, for the tests and the benchmark.

use serde_json::{Value, json};

pub const QUIET: &str = "(no new output)\n[status: running]";
pub const TOKENS_PER_REQUEST: u64 = 1020;

pub struct Log {
    pub lines: Vec<String>,
    pub format: u64,
    pub time: u64,
    turn: u64,
    step: u64,
    calls: u64,
}

impl Log {
    pub fn new(format: u64) -> Self {
        Self::with_header(format, json!({}))
    }

    pub fn with_header(format: u64, fields: Value) -> Self {
        let mut header = json!({"type": "session", "version": format, "id": "one", "createdAt": 0, "cwd": "/project"});
        header.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        Self { lines: vec![header.to_string()], format, time: 1_800_000_000_000, turn: 0, step: 0, calls: 0 }
    }

    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// The header in a frame of its own, then one frame for each batch.
    pub fn frames(&self, batch: usize) -> Vec<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(0).unwrap();
        let batches = self.lines[..1].chunks(1).chain(self.lines[1..].chunks(batch));
        batches.map(|lines| compressor.compress((lines.join("\n") + "\n").as_bytes()).unwrap()).collect()
    }

    pub fn event(&mut self, kind: &str, data: Value) -> &mut Self {
        let (seq, time) = (self.lines.len() - 1, self.time);
        let surface = if kind.ends_with("/message") || kind == "tool/result" { r#","surfaceOp":"append""# } else { "" };
        self.lines.push(format!(r#"{{"type":"{kind}","seq":{seq},"time":{time},"data":{data}{surface}}}"#));
        self
    }

    pub fn pass(&mut self, ms: u64) -> &mut Self {
        self.time += ms;
        self
    }

    pub fn message(&self, source: Value, text: &str) -> Value {
        json!({"id": format!("m{}-{text}", self.lines.len()), "role": "user", "source": source, "content": blocks(text)})
    }

    pub fn job_notice(&self, job: &str) -> Value {
        let mut source = if self.format < 4 {
            json!({"kind": "plugin", "plugin": "tool-jobs"})
        } else {
            json!({"kind": "tool-jobs"})
        };
        source["summary"] = format!("{job} finished").into();
        self.message(source, &format!("background job {job} (bash: make) finished [status: completed, exit code: 0]."))
    }

    pub fn settlement(&self, child: &str) -> Value {
        self.message(json!({"kind": "subagent-settled", "senderSessionId": child}), "It finished.")
    }

    pub fn insert(&mut self, target: &str, message: &Value) -> &mut Self {
        self.event("agent/inbox/spliced", json!({"target": target, "start": 0, "inserted": [message]}))
    }

    pub fn claim(&mut self, target: &str, message: &Value) -> &mut Self {
        self.event("agent/inbox/spliced", json!({"target": target, "start": 0, "removedCount": 1, "inserted": []}));
        self.step().event("user/message", message.clone())
    }

    /// Opens a turn with this message.
    pub fn wake(&mut self, message: &Value) -> &mut Self {
        (self.turn, self.step) = (self.turn + 1, 0);
        let turn = self.turn;
        self.insert("next-turn", message).event("turn/start", json!({"turn": turn})).claim("next-turn", message)
    }

    pub fn prompt(&mut self) -> &mut Self {
        self.wake(&self.message(json!({"kind": "user"}), "Go."))
    }

    pub fn end(&mut self) -> &mut Self {
        self.event("turn/end", json!({"turn": self.turn, "reason": {"kind": "completed"}}))
    }

    pub fn step(&mut self) -> &mut Self {
        self.step += 1;
        self.event("step/start", json!({"turn": self.turn, "step": self.step}))
    }

    /// The model's reply, with what else the host logs of it.
    pub fn reply(&mut self, mut data: Value) -> &mut Self {
        data["usage"] = json!({"inputTokens": 100, "cacheReadTokens": 900, "outputTokens": 20, "reasoningTokens": 5});
        self.event("assistant/message", data)
    }

    /// The system prompt, with these words after the host's own.
    pub fn system_prompt(&mut self, added: &str) -> &mut Self {
        let prompt = format!("Collect every job with job_output.\n{added}");
        match self.format {
            ..3 => self.event("request/header", json!({"header": {"system": prompt}})),
            _ => self.event("system/message", json!({"message": {"content": blocks(&prompt)}})),
        }
    }

    /// A step that only answers.
    pub fn say(&mut self) -> &mut Self {
        self.step().pass(1000).reply(json!({}))
    }

    pub fn repeat(&mut self, times: usize, play: impl Fn(&mut Self) -> &mut Self) -> &mut Self {
        (0..times).fold(self, |log, _| play(log))
    }

    /// Calls are numbered `call-1`, `call-2` and so on.
    pub fn announce(&mut self, tool: &str, arguments: &Value) -> &mut Self {
        self.calls += 1;
        let (id, arguments) = (format!("call-{}", self.calls), arguments.to_string());
        let data = json!({"turn": self.turn, "step": self.step, "callId": id, "name": tool, "arguments": arguments});
        self.event("tool/call", data)
    }

    /// A step that makes one call.
    pub fn begin(&mut self, tool: &str, arguments: &Value) -> &mut Self {
        self.step().pass(1000).reply(json!({})).announce(tool, arguments)
    }

    pub fn answer(&mut self, call: u64, content: Value, is_error: bool) -> &mut Self {
        let result = json!({"toolCallId": format!("call-{call}"), "content": content, "isError": is_error});
        let message = if self.format < 4 { json!({"role": "user", "content": [result]}) } else { result };
        self.event("tool/result", json!({"turn": self.turn, "step": self.step, "message": message}))
    }

    pub fn result(&mut self, text: &str) -> &mut Self {
        self.answer(self.calls, blocks(text), text.starts_with("Error: "))
    }

    pub fn call(&mut self, tool: &str, arguments: Value, result: &str) -> &mut Self {
        self.begin(tool, &arguments).result(result)
    }

    pub fn bash(&mut self, command: &str, result: &str) -> &mut Self {
        self.call("bash", json!({"command": command, "description": "run"}), result)
    }

    pub fn background(&mut self, job: &str) -> &mut Self {
        self.call(
            "bash",
            json!({"command": "make", "run_in_background": true}),
            &format!("started background job {job}"),
        )
    }

    /// A wait that lasts to its timeout.
    pub fn wait(&mut self, job: &str, ms: u64) -> &mut Self {
        self.begin("job_output", &wait_arguments(job, ms)).pass(ms).result(QUIET)
    }

    /// A call by the program that was begun last.
    pub fn nested(&mut self, tool: &str, arguments: Value, ms: u64, result: &str) -> &mut Self {
        let root = format!("call-{}", self.calls);
        let kind = if self.format < 3 { "tool/code-dispatch" } else { "tool/ptc-dispatch" };
        let id = format!("{root}:{}", self.lines.len());
        let mut data = json!({"rootCallId": root, "subCallId": id, "name": tool, "arguments": arguments});
        self.event(&format!("{kind}-start"), data.clone()).pass(ms);
        (data["content"], data["isError"]) = (blocks(result), result.starts_with("Error: ").into());
        self.event(kind, data)
    }
}

pub fn blocks(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

pub fn wait_arguments(job: &str, ms: u64) -> Value {
    json!({"job_id": job, "wait": true, "timeout_ms": ms})
}
