//! Times `wait-guard replay --json` against decompressing and scanning the same generated logs.
//!
//! `cargo bench --bench replay -- [MEGABYTES]`. The size is that of the JSON, and is 1000 by default,
//! or 100 under `BENCH=short`.

#[allow(dead_code)]
#[path = "../tests/cli/log.rs"]
mod log;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use log::{Log, QUIET};

const ROUNDS: usize = 5;
const EVENTS_PER_FRAME: usize = 8;
/// Makes this program the command, so that it can tell its own peak memory.
const AS_COMMAND: &str = "--as-command";
/// Stands in for what tools print and what models write.
const CORPUS: &str = concat!(include_str!("../src/replay/log/record.rs"), include_str!("../tests/host/replay.test.js"));

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if args.first().is_some_and(|first| first == AS_COMMAND) {
        assert_eq!(dsh_wait_guard::run_cli(args[1..].iter().map(Into::into)), 0);
        return eprint!("{}", peak_memory().unwrap_or_else(|| "not measured on this system".to_owned()));
    }
    // `cargo test --all-targets` runs this too, without `--bench`.
    let usual = match std::env::var("BENCH").as_deref() {
        _ if !args.iter().any(|arg| arg == "--bench") => 1,
        Ok("short") => 100,
        _ => 1000,
    };
    let megabytes: usize = args.iter().find_map(|arg| arg.parse().ok()).unwrap_or(usual);
    let folder = tempfile::tempdir().unwrap();
    let logs = generate(folder.path(), megabytes * 1_000_000);
    let stored: u64 = logs.iter().map(|log| log.metadata().unwrap().len()).sum();
    println!("{megabytes} MB of JSON in {} logs, {} MB on disk", logs.len(), stored / 1_000_000);

    let runs: [(&str, &[&str]); 2] = [("replay", &[]), ("replay --jobs 1", &["--jobs", "1"])];
    let mut scanning = Duration::MAX;
    let mut replays = runs.map(|_| (Duration::MAX, String::new()));
    for _ in 0..ROUNDS {
        scanning = scanning.min(timed(|| logs.iter().for_each(|log| scan(log))));
        for ((_, options), (best, memory)) in runs.iter().zip(&mut replays) {
            *best = timed(|| *memory = replay(folder.path(), options)).min(*best);
        }
    }
    println!("Best of {ROUNDS} rounds. The scan has one thread.");
    println!("{:<21}{:.2} s", "decompress and scan", scanning.as_secs_f64());
    for ((name, _), (best, memory)) in runs.iter().zip(replays) {
        let ratio = best.div_duration_f64(scanning);
        println!("{name:<21}{:.2} s, {ratio:.2} times the scan, peak memory {memory}", best.as_secs_f64());
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn scan(log: &Path) {
    let mut text = BufReader::with_capacity(128 * 1024, zstd::Decoder::new(File::open(log).unwrap()).unwrap());
    let mut line = Vec::new();
    while text.read_until(b'\n', &mut line).unwrap() > 0 {
        serde_json::from_slice::<IgnoredAny>(&line).unwrap();
        line.clear();
    }
}

/// Gives the command's peak memory.
fn replay(folder: &Path, options: &[&str]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([AS_COMMAND, "replay", "--json"]).args(options).arg(folder);
    let done = command.stdout(Stdio::null()).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stderr).unwrap()
}

fn peak_memory() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned())
}

/// One log is a tenth of the whole, to show that memory does not follow a log's length.
fn generate(folder: &Path, bytes: usize) -> Vec<PathBuf> {
    let mut rng = Rng::with_seed(1);
    let (mut logs, mut written) = (Vec::new(), 0);
    while written < bytes {
        let size = if logs.is_empty() { bytes / 10 } else { rng.usize(200_000..8_000_000).min(bytes - written) };
        let mut agent = Agent { log: Log::new([0, 4][logs.len() % 2]), rng: rng.fork() };
        written += agent.work_for(size);
        logs.push(folder.join(format!("{}.jsonl.zstd", logs.len())));
        fs::write(logs.last().unwrap(), agent.log.frames(EVENTS_PER_FRAME).concat()).unwrap();
    }
    logs
}

/// A coding agent that mostly reads, edits and runs commands, and now and then loops.
struct Agent {
    log: Log,
    rng: Rng,
}

impl Agent {
    fn work_for(&mut self, bytes: usize) -> usize {
        let mut written = 0;
        while written < bytes {
            let start = self.log.lines.len();
            self.log.prompt();
            (0..self.rng.usize(3..40)).for_each(|_| self.act());
            self.log.end();
            written += self.log.lines[start..].iter().map(|line| line.len() + 1).sum::<usize>();
        }
        written
    }

    fn act(&mut self) {
        let n = self.rng.u32(..100_000);
        let (file, job) = (format!("src/part_{n}.rs"), format!("bash-{n}"));
        let (short, long) = (self.prose(1_500), self.prose(10_000));
        match self.rng.u32(..100) {
            ..30 => self.call("read", json!({"file_path": file})).result(long),
            30..40 => self.call("grep", json!({"pattern": format!("name_{n}"), "path": "src"})).result(short),
            40..60 => {
                self.call("edit", json!({"file_path": file, "old_string": "todo!()", "new_string": short})).result("ok")
            }
            60..92 => {
                let commands = [
                    format!("cd /project && cargo test part_{n} 2>&1 | tail -n 40"),
                    format!("git diff --stat && git log --oneline -n 5 -- {file}"),
                    format!("grep -rn 'name_{n}' src | head -n 30"),
                    format!("sed -n '1,120p' {file}"),
                    format!("python3 - <<'EOF'\nimport json\nprint(json.load(open('data/{n}.json'))['rows'][:3])\nEOF"),
                ];
                let (command, output) = (self.rng.choice(commands), self.prose(4_000));
                self.call("bash", json!({"command": command, "description": "Look into the failure"})).result(output)
            }
            92..98 => {
                let code = format!(
                    "const file = await tools.read({{ file_path: '{file}' }});\nreturn file.lines.slice(0, 40);"
                );
                self.call("run_code", json!({"code": code}))
                    .nested("read", json!({"file_path": file}), 5, long)
                    .result(short)
            }
            98 => {
                self.log.background(&job);
                for _ in 0..self.rng.usize(1..10) {
                    self.call("job_output", log::wait_arguments(&job, 115_000)).pass(115_000).result(QUIET);
                }
                let notice = self.log.job_notice(&job);
                self.log.insert("next-step", &notice).claim("next-step", &notice)
            }
            _ => {
                for _ in 0..self.rng.usize(3..12) {
                    self.call("bash", json!({"command": format!("sleep 5; tail -n 20 build-{n}.log")})).result(short);
                }
                &mut self.log
            }
        };
    }

    /// A step: the reply as it streamed and as a whole, then its call.
    fn call(&mut self, tool: &str, arguments: Value) -> &mut Log {
        let (thought, json) = (self.prose(800), arguments.to_string());
        let content = [
            json!({"type": "reasoning", "text": thought}),
            json!({"type": "tool-call", "id": "call", "name": tool, "arguments": json}),
        ];
        let chunk = |chunk: Value| ("assistant/chunk", json!({ "chunk": chunk }));
        let stream = [
            chunk(json!({"type": "block-start", "index": 0, "blockType": "reasoning"})),
            ("reasoning-chunks", self.deltas("texts", thought)),
            chunk(json!({"type": "block-end", "index": 0, "block": content[0]})),
            chunk(json!({"type": "block-start", "index": 1, "blockType": "tool-call"})),
            ("tool-call-chunks", self.deltas("args", &json)),
            chunk(json!({"type": "block-end", "index": 1, "block": content[1]})),
            chunk(json!({"type": "finish", "reason": {"kind": "tool-calls"}})),
        ];
        let mut reply = json!({"message": {"role": "assistant", "content": content}});
        self.log.step().pass(self.rng.u64(500..8_000));
        if self.log.format == 0 {
            for (kind, data) in stream {
                self.log.event(kind, data);
            }
        } else {
            reply["stream"] = stream.into_iter().map(|(_, data)| data).collect();
        }
        self.log.reply(reply).announce(tool, &arguments)
    }

    fn deltas(&mut self, key: &str, text: &str) -> Value {
        let chars: Vec<char> = text.chars().collect();
        let tokens: Vec<String> = chars.chunks(4).map(String::from_iter).collect();
        let gaps: Vec<u8> = tokens.iter().map(|_| self.rng.u8(..40)).collect();
        json!({"dt": gaps, key: tokens})
    }

    fn prose(&mut self, most: usize) -> &'static str {
        let start = self.rng.usize(..CORPUS.len() - most);
        &CORPUS[CORPUS.floor_char_boundary(start)..CORPUS.floor_char_boundary(start + self.rng.usize(40..most))]
    }
}
