//! The `wait-guard` binary, run as people run it.

mod archive;
mod check;
mod files;
mod forecast;
mod guarded;
mod language;
mod log;
mod output;
mod page;
mod profile;
mod rules;
mod since;
mod suggestions;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use log::Log;

/// A scratch folder, in which the command runs.
struct Scratch(TempDir);

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path: PathBuf = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wait-guard"));
        command.args(args).current_dir(self.path());
        for name in ["DSH_HOME", "LC_ALL", "LC_MESSAGES", "LANG", "npm_command"] {
            command.env_remove(name);
        }
        command.env("HOME", self.path()).env("USERPROFILE", self.path()).env("TZ", "UTC");
        command
    }

    fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// The session that `replay --json` gives for a file with this content.
fn session_in(content: impl AsRef<[u8]>, config: &str) -> Value {
    let ran =
        Scratch::new().write("log", content).write("c", config).run(&["replay", "--json", "--config", "c", "log"]);
    assert_eq!((ran.code, &*ran.stderr), (0, ""), "{}", ran.stdout);
    ran.json()["sessions"][0].take()
}

fn session(log: &Log) -> Value {
    session_in(log.text(), "")
}

/// Each finding as `CALL ACTION REASON`.
fn findings(session: &Value) -> Vec<String> {
    let words =
        |finding: &Value| ["callId", "action", "reason"].map(|key| finding[key].as_str().unwrap_or("-")).join(" ");
    session["findings"].as_array().unwrap().iter().map(words).collect()
}

/// The same, without what the guard's timers did.
fn findings_at_calls(session: &Value) -> Vec<String> {
    findings(session)
        .into_iter()
        .filter(|finding| !["- wake check-in", "- wake deadline"].contains(&&**finding))
        .collect()
}

/// One turn of three calls, the last two of them long waits.
fn long_waits(format: u64) -> Log {
    let mut log = Log::new(format);
    log.prompt().background("bash-1").wait("bash-1", 115_000).wait("bash-1", 115_000).end();
    log
}
