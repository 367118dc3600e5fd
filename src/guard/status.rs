//! The status that `/wait-guard` answers with.

use super::escalate::StoppedTurn;
use super::journal::{Dated, Journal, Totals};
use super::status_texts as texts;
use crate::agent::View;
use crate::config::Problem;
use crate::rules::contract::{RuleKind, Status};
use crate::text::{bulleted, one_line, seconds};

const LISTED_SUBAGENT_LINES: usize = 12;
const PATH_CHARS: usize = 400;

/// What the status tells beyond the agent's own state.
pub(super) struct Background<'a> {
    pub problems: &'a [Problem],
    /// From [`subagent_lines`], for each live descendant.
    pub subagents: Vec<String>,
}

pub(super) fn text<'a>(
    view: &View,
    rules: impl Iterator<Item = (&'a RuleKind, Status)>,
    journal: &Journal,
    paused_goal: Option<&StoppedTurn>,
    background: Background,
) -> String {
    let mut headlines = vec![view.say(texts::MODE, &[("mode", &view.say(texts::mode(view.state.mode), &[]))])];
    let mut lines = vec![view.say(texts::wake(view.wake()), &[])];
    let mut unused = Vec::new();
    for (kind, status) in rules {
        headlines.extend(status.headline);
        lines.extend(status.lines);
        if let Some(why) = if (kind.is_on)(view.config) { status.inactive } else { Some(texts::SWITCHED_OFF) } {
            unused.push(view.say(texts::UNUSED, &[("rule", &view.say(kind.title, &[])), ("why", &view.say(why, &[]))]));
        }
    }
    headlines.extend(paused_goal.map(|turn| turn.say(texts::GOAL_PAUSED, view.config.locale)));
    let settings = view.facts.settings().unwrap_or_default();
    let problems = background.problems.iter().map(|problem| problem.say(view.config.locale));
    headlines.extend(problems.map(|problem| view.say(texts::PROBLEM, &[("problem", &problem)])));
    headlines.extend(settings.rejected.map(|why| view.say(texts::REJECTED, &[("problem", &one_line(&why, 300))])));
    let internals = view.facts.missing_internals().filter(|names| !names.is_empty());
    unused.extend(internals.map(|names| view.say(texts::MISSING_INTERNALS, &[("names", &names.join(", "))])));
    let mut about = vec![view.say(texts::VERSION, &[("version", env!("WAIT_GUARD_VERSION"))])];
    about.extend(settings.file.map(|path| view.say(texts::SETTINGS_FILE, &[("path", &one_line(&path, PATH_CHARS))])));
    let subagents = subagents(view, background.subagents);
    [headlines, lines, subagents, totals(view, journal), decisions(view, journal), unused, about].concat().join("\n")
}

/// A subagent's hold and its jobs, for the status of an ancestor.
pub(super) fn subagent_lines(view: &View, rules: impl Iterator<Item = Status>) -> Vec<String> {
    let jobs = view.jobs().iter().filter(|job| !job.is_settled()).map(|job| {
        let (label, age) = (one_line(&job.label, 40), seconds(job.age_ms));
        view.say(texts::SUBAGENT_JOB, &[("id", &job.id), ("label", &label), ("age", &age)])
    });
    let lines = rules.filter_map(|status| status.headline).chain(jobs);
    let name = std::cell::LazyCell::new(|| view.own_name());
    lines.map(|line| view.say(texts::OF_SUBAGENT, &[("subagent", &name), ("line", &line)])).collect()
}

fn subagents(view: &View, mut lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return lines;
    }
    if lines.len() > LISTED_SUBAGENT_LINES {
        let left = lines.split_off(LISTED_SUBAGENT_LINES).len();
        lines.push(view.say(texts::MORE, &[("count", &left.to_string())]));
    }
    bulleted(view.say(texts::SUBAGENTS, &[]), String::new(), lines.into_iter())
}

fn totals(view: &View, journal: &Journal) -> Vec<String> {
    let total = |(measure, count): (_, u64)| {
        view.say(texts::TOTAL, &[("count", &count.to_string()), ("measure", &view.say(texts::measure(measure), &[]))])
    };
    let line = |(of, enforced, sentence): (&Totals, _, _)| {
        let totals: Vec<_> = of.of(enforced).map(total).collect();
        let line = view.say(sentence, &[("totals", &totals.join(&view.say(texts::SEPARATOR, &[])))]);
        let count = if enforced { 0 } else { of.calls_after_end };
        let after = view.say(texts::calls_after_end(count), &[("count", &count.to_string())]);
        (!totals.is_empty()).then(|| if count == 0 { line } else { line + &after })
    };
    let kinds = [
        (&journal.own, true, texts::TOTALS),
        (&journal.own, false, texts::OBSERVED_TOTALS),
        (&journal.subagents, true, texts::SUBAGENT_TOTALS),
        (&journal.subagents, false, texts::OBSERVED_SUBAGENT_TOTALS),
    ];
    kinds.into_iter().filter_map(line).collect()
}

fn decisions(view: &View, journal: &Journal) -> Vec<String> {
    let lines = journal.latest.iter().map(|Dated { at, decision, subagent }| {
        let sentence = match (decision.enforced, decision.tool.is_empty()) {
            (true, true) => texts::DECISION,
            (true, false) => texts::DECISION_ON_CALL,
            (false, true) => texts::OBSERVED_DECISION,
            (false, false) => texts::OBSERVED_DECISION_ON_CALL,
        };
        let measure = if decision.tool.is_empty() { texts::measure } else { texts::measure_on_call };
        let values = [
            ("age", seconds(view.since(*at))),
            ("measure", view.say(measure(decision.measure), &[])),
            ("subject", decision.subject()),
            ("reason", view.say(decision.reason.words, &[])),
        ];
        let line = view.say(sentence, &values.each_ref().map(|(name, value)| (*name, value.as_str())));
        match subagent {
            Some(name) => view.say(texts::OF_SUBAGENT, &[("subagent", name), ("line", &line)]),
            None => line,
        }
    });
    bulleted(view.say(texts::DECISIONS, &[]), view.say(texts::NO_DECISIONS, &[]), lines)
}
