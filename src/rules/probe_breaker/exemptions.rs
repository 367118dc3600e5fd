//! What config says of tools and commands, ahead of the classifier.

use regex::RegexSet;
use serde_json::Value;

use crate::classify::{self, Effect};
use crate::config::Config;

#[derive(Debug)]
pub(crate) struct Exemptions {
    tools: Option<RegexSet>,
    commands: Option<RegexSet>,
    probe_tools: Option<RegexSet>,
}

impl Exemptions {
    pub(crate) fn new(config: &Config) -> Self {
        let wildcards = |names: &[String]| {
            let patterns = names.iter().map(|name| format!("^{}$", regex::escape(name).replace(r"\*", ".*")));
            compile(&patterns.collect::<Vec<_>>())
        };
        Self {
            tools: wildcards(&config.exempt_tools),
            commands: compile(&config.exempt_commands),
            probe_tools: wildcards(&config.probe_tools),
        }
    }

    pub(crate) fn exempts_tool(&self, tool: &str) -> bool {
        matches(&self.tools, tool)
    }

    pub(crate) fn reads_arguments(&self, tool: &str) -> bool {
        classify::reads_arguments(tool) || matches(&self.probe_tools, tool)
    }

    pub(crate) fn effect(&self, tool: &str, arguments: &Value) -> Effect {
        let command = || arguments["command"].as_str().filter(|_| classify::is_shell(tool));
        if self.exempts_tool(tool) || command().is_some_and(|command| matches(&self.commands, command)) {
            Effect::Work
        } else if matches(&self.probe_tools, tool) && !classify::is_shell(tool) && arguments.is_object() {
            Effect::Probe(classify::named_probe(tool, arguments))
        } else {
            classify::call(tool, arguments)
        }
    }
}

fn compile(patterns: &[String]) -> Option<RegexSet> {
    (!patterns.is_empty()).then(|| RegexSet::new(patterns).ok()).flatten()
}

fn matches(patterns: &Option<RegexSet>, text: &str) -> bool {
    patterns.as_ref().is_some_and(|patterns| patterns.is_match(text))
}
