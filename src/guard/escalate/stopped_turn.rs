//! The facts about a stopped turn or a refused loop, from which every text and report about it is made.

use serde::Serialize;

use super::effects::RuleNote;
use super::strikes::Repeats;
use crate::agent::{OpenCall, View};
use crate::decision::{Reason, ReportList, Reported};
use crate::dialect::Kind;
use crate::locale::Locale;
use crate::sentence::Sentence;
use crate::text::{code, one_line, printable};

const TARGET_CHARS: usize = 100;

/// What is kept of a refused call, to tell people of it.
#[derive(Clone, Debug, Serialize)]
pub(super) struct RefusedCall {
    tool: String,
    /// The command as the model wrote it, if the tool is a shell.
    #[serde(skip)]
    command: Option<String>,
}

impl RefusedCall {
    pub(super) fn of(open: &OpenCall) -> Self {
        let command = if let Kind::Command(command) = &open.call.kind { Some(printable(&command.line)) } else { None };
        Self { tool: open.call.tool.clone(), command }
    }
}

/// Its JSON form is an entry of the run report.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::guard) struct StoppedTurn {
    agent: String,
    /// The agent's name, if it is a subagent.
    pub subagent: Option<String>,
    pub rule: &'static str,
    pub reason: Reason,
    #[serde(flatten)]
    call: RefusedCall,
    pub target: String,
    /// How often the call was made, and how many of those times it was refused.
    times: u32,
    refused: u32,
}

impl StoppedTurn {
    pub(super) fn new(cause: &RuleNote, call: RefusedCall, repeats: Repeats, view: &View) -> Self {
        Self {
            agent: view.agent.to_owned(),
            subagent: view.state.parent.is_some().then(|| view.own_name()),
            rule: cause.rule,
            reason: cause.note.reason,
            call,
            target: one_line(&cause.note.target, TARGET_CHARS),
            times: repeats.ran.saturating_add(repeats.refused),
            refused: repeats.refused,
        }
    }

    pub(super) fn reported(&self, list: ReportList, sentence: Sentence, view: &View) -> Reported {
        Reported { list, json: serde_json::json!(self), line: self.say(sentence, view.config.locale) }
    }

    pub(in crate::guard) fn say(&self, sentence: Sentence, locale: Locale) -> String {
        let (times, refused) = (self.times.to_string(), self.refused.to_string());
        let subject = crate::decision::subject(&self.call.tool, &self.target);
        let exact = self.call.command.as_ref().unwrap_or(&subject);
        let block: Vec<_> = exact.lines().map(|line| format!("    {line}")).collect();
        let values = [
            ("subagent", self.subagent.as_deref().unwrap_or_default()),
            ("call", &subject),
            ("code", &code(exact, 60)),
            ("block", &block.join("\n")),
            ("times", &times),
            ("refused", &refused),
            ("reason", self.reason.words.text(locale)),
        ];
        sentence.say(locale, &values)
    }
}
