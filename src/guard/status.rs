//! The status that `/wait-guard` answers with, and the headlines that a client's strip shows of it.

use super::dispatch::Agent;
use super::journal::{Dated, Journal, Totals};
use super::status_texts as texts;
use crate::agent::View;
use crate::config::{Mode, Problem, card};
use crate::protocol::{Action, Settings};
use crate::rules::RULES;
use crate::text::{bulleted, code, one_line, seconds};

const LISTED_SUBAGENT_LINES: usize = 12;
const PATH_CHARS: usize = 400;

/// `in_subagents` comes from [`subagent_lines`], for each live descendant.
pub(super) fn strip(view: &View, agent: &Agent, problems: &[Problem], in_subagents: Vec<String>) -> Action {
    let (mut pressing, mut calm) =
        (Vec::from_iter(agent.journal.told.stop.iter().map(|stop| stop.text.clone())), vec![]);
    let has_running_job = view.jobs().iter().any(|job| !job.is_settled());
    let mut lines = Vec::from_iter(has_running_job.then(|| view.say(texts::wake(view.wake(), view.cap), &[])));
    let mut unused = Vec::new();
    for (kind, rule) in RULES.iter().zip(&agent.rules) {
        let status = rule.status(view);
        if status.needs_person { &mut pressing } else { &mut calm }.extend(status.headline);
        lines.extend(status.lines);
        if let Some(why) = if (kind.is_on)(view.config) { status.inactive } else { Some(texts::SWITCHED_OFF) } {
            unused.push(view.say(texts::UNUSED, &[("rule", &view.say(kind.title, &[])), ("why", &view.say(why, &[]))]));
        }
    }
    calm.extend(agent.escalation.held_loop().map(|turn| turn.say(texts::LOOP_HELD, view.config.locale)));
    let internals = view.facts.missing_internals().filter(|names| !names.is_empty());
    unused.extend(internals.map(|names| view.say(texts::MISSING_INTERNALS, &[("names", &names.join(", "))])));

    let (mode, settings) = (view.state.mode, view.facts.settings().unwrap_or_default());
    let (needs_person, headlines) = (!pressing.is_empty() && mode == Mode::On, [pressing, calm].concat());
    let problems = problems.iter().map(|problem| (texts::PROBLEM, problem.say(view.config.locale)));
    let problems = problems.chain(settings.rejected.iter().map(|cause| (texts::REJECTED, one_line(cause, 300))));
    let status = [
        vec![view.say(texts::MODE, &[("mode", &view.say(texts::mode(mode), &[]))])],
        headlines.clone(),
        problems.map(|(sentence, problem)| view.say(sentence, &[("problem", &problem)])).collect(),
        lines,
        subagents(view, in_subagents),
        totals(view, &agent.journal),
        decisions(view, &agent.journal),
        unused,
        about(view, &settings),
    ];
    // The rules' headlines say what the guard is doing, and it does nothing in the other modes.
    let headlines = if mode == Mode::On { headlines } else { vec![view.say(texts::mode_set(mode), &[])] };
    Action::Strip { mode: mode.word().to_owned(), headlines, needs_person, status: status.concat().join("\n") }
}

/// Where each setting in effect came from, and the version.
fn about(view: &View, settings: &Settings) -> Vec<String> {
    let path = |path: &Option<String>| one_line(path.as_deref().unwrap_or_default(), PATH_CHARS);
    let changed = card::changed(view.config, &settings.card_keys).into_iter().map(|(key, value)| {
        let setting = value.map_or_else(|| key.to_owned(), |value| format!("{key}: {value}"));
        match settings.card_keys.iter().any(|saved| saved == key) {
            true => view.say(texts::FROM_CARD, &[("setting", &setting), ("path", &path(&settings.card_file))]),
            false => view.say(texts::FROM_BLOCK, &[("setting", &setting)]),
        }
    });
    let mut lines = bulleted(view.say(texts::SETTINGS, &[]), Some(view.say(texts::ALL_DEFAULTS, &[])), changed);
    lines.push(view.say(texts::VERSION, &[("version", env!("WAIT_GUARD_VERSION"))]));
    lines.extend(settings.file.is_some().then(|| view.say(texts::SETTINGS_FILE, &[("path", &path(&settings.file))])));
    lines
}

/// A subagent's hold and its jobs, for the status of an ancestor.
pub(super) fn subagent_lines(view: &View, agent: &Agent) -> Vec<String> {
    let jobs = view.jobs().iter().filter(|job| !job.is_settled()).map(|job| {
        let (label, age) = (code(&job.label, 40), seconds(job.age_ms));
        view.say(texts::SUBAGENT_JOB, &[("id", &job.id), ("label", &label), ("age", &age)])
    });
    let lines = agent.rules.iter().filter_map(|rule| rule.status(view).headline).chain(jobs);
    let name = std::cell::LazyCell::new(|| view.own_name());
    lines.map(|line| view.say(texts::OF_SUBAGENT, &[("subagent", &name), ("line", &line)])).collect()
}

fn subagents(view: &View, mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > LISTED_SUBAGENT_LINES {
        let left = lines.split_off(LISTED_SUBAGENT_LINES).len();
        lines.push(view.say(texts::MORE, &[("count", &left.to_string())]));
    }
    bulleted(view.say(texts::SUBAGENTS, &[]), None, lines.into_iter())
}

fn totals(view: &View, journal: &Journal) -> Vec<String> {
    let total = |(measure, count): (_, u64)| {
        view.say(texts::TOTAL, &[("count", &count.to_string()), ("measure", &view.say(texts::measure(measure), &[]))])
    };
    let line = |(of, enforced, sentence): (&Totals, _, _)| {
        let totals: Vec<_> = of.of(enforced).map(total).collect();
        let line = view.say(sentence, &[("totals", &totals.join(&view.say(texts::SEPARATOR, &[])))]);
        let count = if enforced { 0 } else { of.calls_after_end };
        let after = view.say(texts::CALLS_AFTER_END, &[("count", &count.to_string())]);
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
    bulleted(view.say(texts::DECISIONS, &[]), Some(view.say(texts::NO_DECISIONS, &[])), lines)
}
