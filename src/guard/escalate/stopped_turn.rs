//! The facts about a stopped turn or a refused loop, from which every text and report about it is made.

use serde::Serialize;

use super::effects::RuleNote;
use super::strikes::Repeats;
use crate::agent::{OpenCall, View};
use crate::decision::{Reason, ReportList, Reported};
use crate::dialect::Kind;
use crate::locale::Locale;
use crate::rules::RuleId;
use crate::sentence::Sentence;
use crate::text::{code, one_line, printable};

const TARGET_CHARS: usize = 100;

/// Its JSON form is an entry of the run report.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoppedTurn {
    agent: String,
    /// The agent's name, if it is a subagent.
    pub subagent: Option<String>,
    pub rule: RuleId,
    pub reason: Reason,
    tool: String,
    /// The command as the model wrote it, if the tool is a shell.
    #[serde(skip)]
    command: Option<String>,
    pub target: String,
    #[serde(flatten)]
    pub(super) repeats: Repeats,
}

impl StoppedTurn {
    pub(super) fn new(cause: &RuleNote, open: &OpenCall, repeats: Repeats, view: &View) -> Self {
        Self {
            agent: view.agent.to_owned(),
            subagent: view.state.parent.is_some().then(|| view.own_name()),
            rule: cause.rule,
            reason: cause.note.reason,
            tool: open.call.tool.clone(),
            command: if let Kind::Command(command) = &open.call.kind { Some(printable(&command.line)) } else { None },
            target: one_line(&cause.note.target, TARGET_CHARS),
            repeats,
        }
    }

    pub(super) fn reported(&self, list: ReportList, sentence: Sentence, view: &View) -> Reported {
        Reported { list, json: serde_json::json!(self), line: self.say(sentence, view.config.locale) }
    }

    pub(crate) fn say(&self, sentence: Sentence, locale: Locale) -> String {
        let (times, refused) = (self.repeats.times.to_string(), self.repeats.refused.to_string());
        let subject = crate::decision::subject(&self.tool, &self.target);
        let exact = self.command.as_ref().unwrap_or(&subject);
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
