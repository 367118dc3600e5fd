//! The status that `/wait-guard` answers with, and the headlines that the strip shows of it.

use serde_json::Value;

use super::agents::{Agents, Exchange};
use super::dispatch::Agent;
use super::journal::{Journal, ListedDecision, Totals};
use super::status_texts as texts;
use crate::agent::View;
use crate::config::{Config, Layers, Source};
use crate::locale::Locale;
use crate::protocol::{Child, Settings};
use crate::rules::{RULES, contract::Status};
use crate::text::{bulleted, code, one_line, seconds, short_command};

const LISTED_SUBAGENT_LINES: usize = 12;
const PATH_CHARS: usize = 400;

pub(super) struct Report {
    /// Those that need the person come first.
    pub headlines: Vec<Headline>,
    /// The whole status, with the headlines in it.
    pub text: String,
}

pub(super) struct Headline {
    pub text: String,
    pub needs_person: bool,
    /// The job that it is about.
    pub job: Option<String>,
}

impl Headline {
    /// A headline that asks nothing of the person.
    pub(super) fn informative(text: String) -> Self {
        Self { text, needs_person: false, job: None }
    }
}

/// The language that the settings choose, or else that of the web client which shows this agent.
pub(super) fn readers_locale(agents: &Agents, id: &str, cx: &Exchange) -> Locale {
    agents.shared.config.locale.or(Locale::of_tag(&cx.facts.client_language(id).unwrap_or_default()))
}

/// Makes the report on one agent, and passes it to `present`. It returns `None` for an unknown agent.
pub(super) fn gather<T>(
    agents: &mut Agents,
    id: &str,
    cx: &mut Exchange,
    present: impl FnOnce(&View, Report) -> T,
) -> Option<T> {
    let locale = readers_locale(agents, id, cx);
    let mut in_subagents = Vec::new();
    for subagent in agents.live_descendants(id) {
        agents.inspect(&subagent, locale, cx, |view, agent, _| in_subagents.extend(subagent_lines(view, agent)));
    }
    agents.inspect(id, locale, cx, |view, agent, layers| present(view, report(view, agent, layers, in_subagents)))
}

fn report(view: &View, agent: &Agent, layers: &Layers, in_subagents: Vec<String>) -> Report {
    let stop = agent.journal.notifications.stop.iter().map(|stop| stop.text.text(view.locale).to_owned());
    let mut headlines = Vec::from_iter(stop.map(|text| Headline { text, needs_person: true, job: None }));
    let has_running_job = view.jobs().iter().any(|job| !job.is_settled());
    let mut lines =
        Vec::from_iter(has_running_job.then(|| view.say(texts::resumption(view.resumption(), view.cap), &[])));
    let mut unused = Vec::new();
    for (kind, rule) in RULES.iter().zip(&agent.rules) {
        let Status { headline, job, needs_person, lines: own_lines, inactive } = rule.status(view);
        headlines.extend(headline.map(|text| Headline { text, needs_person, job }));
        lines.extend(own_lines);
        let why_unused = if (kind.is_on)(view.config) { inactive } else { Some(texts::SWITCHED_OFF) };
        if let Some(why) = why_unused {
            unused.push(view.say(texts::UNUSED, &[("rule", &view.say(kind.title, &[])), ("why", &view.say(why, &[]))]));
        }
    }
    let held_loop = agent.escalation.late.held_loop().map(|turn| turn.say(texts::LOOP_HELD, view.locale));
    headlines.extend(held_loop.map(Headline::informative));
    add_work_left_running(view, &mut headlines);
    headlines.sort_by_key(|headline| !headline.needs_person);
    let internals = view.facts.missing_internals().filter(|names| !names.is_empty());
    unused.extend(internals.map(|names| view.say(texts::MISSING_INTERNALS, &[("names", &names.join(", "))])));

    let settings = view.facts.settings().unwrap_or_default();
    let problems = layers.in_effect().1.into_iter().map(|problem| (texts::PROBLEM, problem.say(view.locale)));
    let problems = problems.chain(settings.rejected.iter().map(|cause| (texts::REJECTED, one_line(cause, 300))));
    let parts = [
        vec![view.say(texts::MODE, &[("mode", &view.say(texts::mode(view.state.mode), &[]))])],
        headlines.iter().map(|headline| headline.text.clone()).collect(),
        problems.map(|(sentence, problem)| view.say(sentence, &[("problem", &problem)])).collect(),
        lines,
        subagents(view, in_subagents),
        totals(view, &agent.journal),
        decisions(view, &agent.journal),
        unused,
        settings_and_version(view, layers, &settings),
    ];
    Report { headlines, text: parts.concat().join("\n") }
}

/// An idle agent looks finished, though a subagent outlives Stop and a server outlives the turn that started it.
/// No rule waits for those, so no rule has a headline for them.
fn add_work_left_running(view: &View, headlines: &mut Vec<Headline>) {
    if view.facts.child(view.agent).is_none_or(|state| state == Child::Running) {
        return;
    }
    if let Some(name) = view.first_descendant_label(&[]) {
        let more = view.descendant_names(&[], None).len().saturating_sub(1);
        let sentence = if more == 0 { texts::SUBAGENT_STILL_RUNS } else { texts::SUBAGENTS_STILL_RUN };
        headlines.push(Headline::informative(
            view.say(sentence, &[("name", &code(&name, 60)), ("more", &more.to_string())]),
        ));
    }
    if let Some(job) = view.jobs().iter().rfind(|job| job.is_running()).filter(|_| headlines.is_empty()) {
        let text = view.say(texts::JOB_STILL_RUNS, &[("command", &short_command(&job.label))]);
        headlines.push(Headline { job: Some(job.id.clone()), ..Headline::informative(text) });
    }
}

/// A time that may be long, in the largest unit that keeps it readable.
pub(super) fn duration(view: &View, ms: u64) -> String {
    let (sentence, count) = match ms / 60_000 {
        ..2 => (texts::SECONDS, seconds(ms)),
        minutes @ ..120 => (texts::MINUTES, minutes.to_string()),
        minutes => (texts::HOURS, (minutes / 60).to_string()),
    };
    view.say(sentence, &[("count", &count)])
}

/// Each setting that someone has set, with where they set it, and then the version.
fn settings_and_version(view: &View, layers: &Layers, settings: &Settings) -> Vec<String> {
    let path = |path: &Option<String>| one_line(path.as_deref().unwrap_or_default(), PATH_CHARS);
    let changed = view.config.settings().filter_map(|(key, value, default)| {
        let sentence = match layers.source(key) {
            Source::Block => default.map(|_| texts::FROM_BLOCK)?,
            Source::EarlierCard => texts::FROM_EARLIER_CARD,
            Source::Card => texts::FROM_CARD,
        };
        // A list or a free text is left out, because it may be long or hold a secret.
        let setting = match value {
            Value::String(word) if Config::takes_a_word(key) => format!("{key}: {word}"),
            Value::String(_) | Value::Array(_) => key.to_owned(),
            value => format!("{key}: {value}"),
        };
        Some(view.say(sentence, &[("setting", &setting), ("path", &path(&settings.card_file))]))
    });
    let mut lines = bulleted(view.say(texts::SETTINGS, &[]), Some(view.say(texts::ALL_DEFAULTS, &[])), changed);
    lines.push(view.say(texts::VERSION, &[("version", env!("WAIT_GUARD_VERSION"))]));
    lines.extend(settings.file.is_some().then(|| view.say(texts::SETTINGS_FILE, &[("path", &path(&settings.file))])));
    lines
}

/// A subagent's headlines and running jobs, for the status of an ancestor.
fn subagent_lines(view: &View, agent: &Agent) -> Vec<String> {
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
    let line = |(totals, enforced, sentence): (&Totals, _, _)| {
        let counts: Vec<_> = totals.counts(enforced).map(total).collect();
        let mut line = view.say(sentence, &[("totals", &counts.join(texts::SEPARATOR.text(view.locale)))]);
        if !enforced && totals.calls_after_end > 0 {
            line += &view.say(texts::CALLS_AFTER_END, &[("count", &totals.calls_after_end.to_string())]);
        }
        (!counts.is_empty()).then_some(line)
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
    let lines = journal.latest.iter().map(|ListedDecision { at, decision, subagent }| {
        let is_on_call = !decision.tool.is_empty();
        let sentence = match (decision.enforced, is_on_call) {
            (true, false) => texts::DECISION,
            (true, true) => texts::DECISION_ON_CALL,
            (false, false) => texts::OBSERVED_DECISION,
            (false, true) => texts::OBSERVED_DECISION_ON_CALL,
        };
        let measure = if is_on_call { texts::measure_on_call } else { texts::measure };
        let subject = match decision.subject() {
            subject if is_on_call || subject.is_empty() => subject,
            subject => view.say(texts::IN_BRACKETS, &[("text", &subject)]),
        };
        let values = [
            ("age", &*duration(view, view.since(*at))),
            ("measure", measure(decision.measure).text(view.locale)),
            ("subject", &subject),
            ("reason", decision.reason.words.text(view.locale)),
        ];
        let line = view.say(sentence, &values);
        match subagent {
            Some(name) => view.say(texts::OF_SUBAGENT, &[("subagent", name), ("line", &line)]),
            None => line,
        }
    });
    let [heading, when_empty] = [texts::DECISIONS, texts::NO_DECISIONS]
        .map(|sentence| view.say(sentence, &[("age", &duration(view, view.since(journal.began_at)))]));
    bulleted(heading, Some(when_empty), lines)
}
