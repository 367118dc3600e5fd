//! What a tool call is, and what running it can achieve.

use std::sync::Arc;

use serde_json::Value;

use super::identity::Identity;
use super::readers::{self, is_reader, is_shell};
use crate::classify::text::hash;
use crate::classify::{self, Effect, Probe, ProbeKind, StatusQuery, program};
use crate::config::Config;

/// Enough of a command to name it, and to tell what it starts.
const KEPT_COMMAND_BYTES: usize = 8 * 1024;

#[derive(Debug)]
pub(crate) struct ToolCall {
    /// The tool's name, which only this module compares with anything.
    pub tool: String,
    pub kind: Kind,
    /// A program is work here unless it is a no-op: the calls that it makes tell the rest.
    pub effect: Effect,
    /// The settings say that it always counts as work.
    pub is_exempt: bool,
    /// `None` for a call that is new however often it is made.
    pub identity: Option<Identity>,
}

#[derive(Debug, Default)]
pub(crate) enum Kind {
    Program {
        code: Arc<str>,
        timeout_ms: Option<u64>,
    },
    Command(Command),
    /// `job_output` with `wait: true`.
    JobWait {
        job: String,
        timeout_ms: Option<u64>,
    },
    /// A wait whose arguments the host will reject.
    MalformedWait,
    JobRead {
        job: String,
    },
    JobKill {
        job: String,
    },
    JobList,
    /// A call that reads or updates the to-do list or the goal.
    Bookkeeping,
    Delegation {
        description: Option<String>,
        /// On some hosts it waits for the answer.
        may_block: bool,
    },
    /// A wait for any teammate.
    AgentWait,
    /// It sends a terminal nothing, and waits for what comes.
    TerminalWait {
        terminal: String,
    },
    #[default]
    Other,
}

#[derive(Debug)]
pub(crate) struct Command {
    /// Its start, if it is very long.
    pub line: String,
    pub timeout_ms: Option<u64>,
    pub in_background: bool,
    /// Equal for the same command in the same folder.
    pub identity: u64,
}

impl ToolCall {
    pub(crate) fn read(tool: &str, arguments: &Value, config: &Config) -> Self {
        let kind = Kind::read(tool, arguments);
        let command = || arguments["command"].as_str().filter(|_| is_shell(tool));
        let is_exempt =
            config.exempt_tools.matches(tool) || command().is_some_and(|line| config.exempt_commands.matches(line));
        let effect = match &kind {
            _ if is_exempt => Effect::Work,
            Kind::Program { code, .. } => {
                program::no_op(code).map_or(Effect::Work, |sleep_ms| Effect::NoOp { sleep_ms })
            }
            Kind::JobWait { .. } => readers::call(tool, arguments),
            _ if config.probe_tools.matches(tool) && !is_shell(tool) && arguments.is_object() => {
                Effect::Probe(readers::named_probe(tool, arguments))
            }
            _ => readers::call(tool, arguments),
        };
        Self { tool: tool.to_owned(), kind, effect, is_exempt, identity: Identity::read(tool, arguments) }
    }

    pub(crate) fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Program { .. })
    }

    pub(crate) fn is_wait(&self) -> bool {
        matches!(self.kind, Kind::JobWait { .. } | Kind::MalformedWait)
    }

    /// Whether it only waits, so that ending it early loses nothing.
    pub(crate) fn can_be_ended(&self) -> bool {
        self.is_wait() || matches!(self.kind, Kind::AgentWait | Kind::TerminalWait { .. })
    }

    /// Whether it is known to be work before it has run.
    pub(crate) fn is_work(&self) -> bool {
        matches!(self.effect, Effect::Work) && !self.is_wait() && (self.is_exempt || !self.is_program())
    }

    /// `Some` if it is known to only read. A wait is not counted as such a look, although it reads its job.
    pub(crate) fn look(&self) -> Option<&Probe> {
        match &self.effect {
            Effect::Probe(probe) if !self.is_wait() => Some(probe),
            _ => None,
        }
    }

    pub(crate) fn reads_job(&self) -> bool {
        matches!(self.kind, Kind::JobRead { .. } | Kind::JobWait { .. })
    }

    /// The command line, if it is a call of a shell.
    pub(crate) fn command(&self) -> Option<&str> {
        if let Kind::Command(command) = &self.kind { Some(&command.line) } else { None }
    }

    /// The argument that names a call of any other tool, such as its path.
    pub(crate) fn subject(&self) -> &str {
        self.identity.as_ref().map_or("", |identity| &identity.subject)
    }

    /// The words that say what it does: a command's line, or the name of any other tool.
    pub(crate) fn command_or_tool(&self) -> &str {
        self.command().unwrap_or(&self.tool)
    }

    /// `Some` if it is on the short list of calls that the guard may repeat for the model.
    pub(crate) fn status_query(&self) -> Option<StatusQuery> {
        let subject = self.look().map(|_| self.subject())?;
        match self.tool.as_str() {
            "read" => classify::is_regular_file(subject).then(StatusQuery::default),
            "web_fetch" => classify::is_status_page(subject).then(StatusQuery::default),
            _ => classify::status_query(self.kind.whole_command()?),
        }
    }

    /// A hash of the tool and what it acts on, and the arguments that only say how. `None` if that cannot be told.
    pub(crate) fn target_and_wording(&self) -> Option<(u64, Vec<String>)> {
        let identity = self.identity.as_ref()?;
        if self.command().is_none() {
            return Some((identity.target, identity.wording.clone()));
        }
        let (target, wording) = classify::target_and_wording(self.kind.whole_command()?);
        Some((hash((identity.other_arguments, target)), wording))
    }

    /// The text of a command or a program.
    pub(crate) fn source(&self) -> &str {
        match &self.kind {
            Kind::Command(command) => &command.line,
            Kind::Program { code, .. } => code,
            _ => "",
        }
    }

    /// Whether its tool is one for the agent's own jobs or subagents.
    pub(crate) fn is_about_own_work(&self) -> bool {
        self.kind.job().is_some()
            || matches!(self.kind, Kind::Delegation { .. })
            || self.look().is_some_and(|probe| probe.kind == ProbeKind::OwnWork)
            || self.tool == "send_message"
    }

    /// How long any call is certain to sleep, including a command that is work.
    pub(crate) fn certain_sleep_ms(&self) -> u64 {
        match (&self.effect, &self.identity) {
            (Effect::Work, Some(identity)) => identity.sleep_ms,
            _ => self.sleep_ms(),
        }
    }

    /// How long a look or a no-op is certain to sleep.
    pub(crate) fn sleep_ms(&self) -> u64 {
        match &self.effect {
            Effect::NoOp { sleep_ms } => *sleep_ms,
            Effect::Probe(probe) => probe.sleep_ms,
            Effect::Work => 0,
        }
    }
}

impl Kind {
    /// This is cheap, because it parses no command and no program.
    pub(crate) fn read(tool: &str, arguments: &Value) -> Self {
        let text = |key: &str| arguments[key].as_str();
        let job = || text("job_id").map(str::to_owned);
        let kind = match tool {
            "run_code" => text("code")
                .map(|code| Self::Program { code: code.into(), timeout_ms: millis(&arguments["timeoutMs"]) }),
            "job_output" if arguments["wait"] == true => {
                let timeout_ms = arguments.get("timeout_ms").map(millis);
                let job = job().filter(|_| timeout_ms != Some(None));
                Some(job.map_or(Self::MalformedWait, |job| Self::JobWait { job, timeout_ms: timeout_ms.flatten() }))
            }
            "job_output" => job().map(|job| Self::JobRead { job }),
            "job_kill" => job().map(|job| Self::JobKill { job }),
            "job_list" => Some(Self::JobList),
            "wait_agent" => Some(Self::AgentWait),
            "terminal_send" if text("text") == Some("") && arguments["run_in_background"] != true => {
                text("sessionId").map(|terminal| Self::TerminalWait { terminal: terminal.to_owned() })
            }
            "todo_write" | "create_goal" | "update_goal" | "get_goal" => Some(Self::Bookkeeping),
            _ if is_shell(tool) => text("command").map(|line| {
                Self::Command(Command {
                    line: line[..line.floor_char_boundary(KEPT_COMMAND_BYTES)].to_owned(),
                    timeout_ms: millis(&arguments["timeoutMs"]),
                    in_background: arguments["run_in_background"] == true,
                    identity: hash((line.trim(), text("workdir").unwrap_or("."))),
                })
            }),
            _ if tool.starts_with("subagent") => Some(Self::Delegation {
                description: text("description").map(str::to_owned),
                may_block: arguments["run_in_background"] != true,
            }),
            _ => None,
        };
        kind.unwrap_or(Self::Other)
    }

    /// Whether a result of this tool is text from anywhere, which may well quote the host's own words.
    pub(crate) fn relays_text(tool: &str) -> bool {
        tool == "run_code" || is_reader(tool)
    }

    /// A command's line, unless that was too long to keep.
    pub(crate) fn whole_command(&self) -> Option<&str> {
        let Self::Command(Command { line, .. }) = self else { return None };
        (line.len() + char::MAX_LEN_UTF8 <= KEPT_COMMAND_BYTES).then_some(line)
    }

    /// The job that it names.
    pub(crate) fn job(&self) -> Option<&str> {
        match self {
            Self::JobWait { job, .. } | Self::JobRead { job } | Self::JobKill { job } => Some(job),
            _ => None,
        }
    }
}

fn millis(value: &Value) -> Option<u64> {
    value.as_f64().filter(|ms| *ms > 0.0).map(|ms| ms.ceil() as u64)
}
