//! What the Node adapter is told when it loads, so that it needs no tool names and no limits of its own.

use serde::Serialize;

use crate::config::{Config, Mode};
use crate::dialect::tools;
use crate::guard::DESCRIPTION;
use crate::protocol::{Ability, Origin};
use crate::rules::prompt;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Setup {
    /// Lines for stderr about the config.
    problems: Vec<String>,
    /// The adapter has a case for every action, so it has every ability.
    abilities: &'static [Ability],
    /// Whether the core wants the event `Output`.
    watches_output: bool,
    /// The fixed text of the system-prompt section, if there is one.
    policy: Option<String>,
    command_description: &'static str,
    job_tool: &'static str,
    /// The argument by which that tool takes a job's id.
    job_argument: &'static str,
    program_tool: &'static str,
    subagent_tool: &'static str,
    shell_tools: [&'static str; 2],
    person_sources: [&'static str; 3],
    /// The cap on wakes that host 0.1 fills in when no one sets it.
    default_host_wakes: u32,
    /// Larger arguments are left out. This is more than a model can write in one call.
    max_argument_chars: usize,
    /// How much is sent of a job's label, of a message's text and of a result that is to be quoted.
    excerpt_chars: usize,
    /// How long a held turn waits for the plugin to come back from a reload.
    reload_ms: u64,
    alert_command: Vec<String>,
    /// How long that program may run.
    alert_limit_ms: u64,
    decision_log: Option<String>,
    /// The words that the strip's mode switch may send.
    modes: &'static [&'static str],
}

impl Setup {
    pub(crate) fn new(config: &Config, problems: Vec<String>) -> Self {
        Self {
            problems,
            abilities: Ability::ALL,
            watches_output: !config.wake_on_output.is_empty(),
            policy: prompt::policy(config),
            command_description: DESCRIPTION.text(config.locale),
            job_tool: tools::JOB_OUTPUT,
            job_argument: tools::JOB_ID,
            program_tool: tools::PROGRAM,
            subagent_tool: tools::SUBAGENT,
            shell_tools: tools::SHELLS,
            person_sources: Origin::PERSON_SOURCES,
            default_host_wakes: 3,
            max_argument_chars: 1 << 21,
            excerpt_chars: crate::agent::MESSAGE_CHARS,
            reload_ms: 5000,
            alert_command: config.alert_command.clone(),
            alert_limit_ms: 10_000,
            decision_log: config.decision_log.clone(),
            modes: Mode::WORDS,
        }
    }
}
