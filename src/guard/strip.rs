//! The strip above the web client's message box: what it shows, its Stop buttons, and whether the person uses it.

use serde::{Deserialize, Serialize};

use super::agents::{Agents, Moment};
use super::status::{self, Report, readers_locale};
use super::{status_texts, texts};
use crate::agent::{AgentState, View};
use crate::config::{Layers, Mode};
use crate::decision::Response;
use crate::protocol::{Action, Event, Job, Origin, StripJob};
use crate::text::{one_line, printable};

/// A visible strip asks once a second. One that has been silent for this long is not in front of the person.
const STRIP_GONE_MS: u64 = 3000;

/// Whether the person follows a session in the strip, or from a client that has none and so needs notes.
///
/// A hidden page does not ask for the strip, and neither does one that has another session open. The strip will
/// still tell the person when they come back, so it counts as used until they write from somewhere else.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct StripUse {
    last_asked_at: Option<u64>,
    person_wrote_elsewhere: bool,
}

impl StripUse {
    pub(super) fn follow(&mut self, event: &Event, state: &AgentState, now: u64) {
        // A subagent's first prompt only looks as if a person had written it.
        let is_from_person = state.parent.is_none()
            && matches!(event, Event::Inserted { message, .. } if message.origin() == Origin::Person);
        let is_visible = self.last_asked_at.is_some_and(|at| now.saturating_sub(at) <= STRIP_GONE_MS);
        self.person_wrote_elsewhere |= is_from_person && !is_visible;
    }
}

/// Drops the notes for sessions whose strip says the same, since a note looks as if the person had typed a command.
///
/// `host_has_strip` covers a session that the page has only just opened, and has not yet asked about.
pub(super) fn leave_out_notes(agents: &Agents, host_has_strip: bool, actions: &mut Vec<Action>) {
    // The note about a paused goal stays. It is the only record in the log of why, which is needed after a restart.
    if actions.iter().any(|action| matches!(action, Action::PauseGoal { .. })) {
        return;
    }
    let uses_strip = |id: &str| {
        let strip = agents.by_id.get(id).map(|agent| &agent.journal.notifications.strip);
        strip.is_some_and(|strip| (host_has_strip || strip.last_asked_at.is_some()) && !strip.person_wrote_elsewhere)
    };
    actions.retain(|action| !matches!(action, Action::Show { agent, .. } if uses_strip(agent)));
}

/// No rule hears of this, so the model gets the same whether or not someone watches.
pub(super) fn draw(agents: &mut Agents, layers: &Layers, id: &str, at: Moment, out: &mut Response) {
    if let Some(agent) = agents.by_id.get_mut(id) {
        agent.journal.notifications.strip = StripUse { last_asked_at: Some(at.now), person_wrote_elsewhere: false };
    }
    let strip = status::gather(agents, layers, id, at, out, strip);
    out.actions.extend(strip);
}

fn strip(view: &View, Report { mut headlines, text }: Report) -> Action {
    let mode = view.state.mode;
    // The headlines say what the guard is doing, and it does nothing in the other modes.
    if mode != Mode::On {
        headlines = vec![status::Headline::calm(view.say(status_texts::mode_set(mode), &[]))];
    }
    let row = |job: &Job| StripJob {
        id: job.id.clone(),
        state: view.say(status_texts::RUNNING_FOR, &[("age", &status::duration(view, job.age_ms))]),
        command: printable(&job.label),
    };
    let jobs: Vec<_> = view.jobs().iter().filter(|job| job.is_running()).map(row).collect();
    // A Stop button beside a headline about something else would not say what it stops.
    let only_job = headlines.first().and_then(|first| first.job.clone());
    let only_job = only_job.filter(|id| matches!(&jobs[..], [job] if job.id == *id));
    let count = if jobs.len() == 1 { status_texts::ONE_JOB } else { status_texts::JOB_COUNT };
    let is_counted = only_job.is_none() && !jobs.is_empty();
    Action::Strip {
        mode: mode.word().to_owned(),
        needs_person: headlines.first().is_some_and(|first| first.needs_person),
        headlines: headlines.into_iter().map(|headline| headline.text).collect(),
        status: text,
        job_count: is_counted.then(|| view.say(count, &[("count", &jobs.len().to_string())])),
        jobs,
        only_job,
        labels: status_texts::STRIP_LABELS.iter().map(|(name, label)| (*name, label.text(view.locale))).collect(),
    }
}

/// Kills one of the agent's running jobs. The agent is told with its next message, and is not woken for it.
///
/// It is the person who acts here, so this works in every mode.
pub(super) fn stop_job(agents: &mut Agents, id: &str, job: String, at: Moment, out: &mut Response) {
    let locale = readers_locale(agents, id, at);
    let is_running = agents.inspect(id, locale, at, out, |view, _| view.running_job(&job).is_some()) == Some(true);
    let answer = if is_running { status_texts::JOB_STOPPED } else { status_texts::NO_SUCH_JOB };
    out.actions.push(Action::Reply { ok: is_running, text: answer.say(locale, &[("id", &one_line(&job, 40))]) });
    if is_running {
        out.actions.push(Action::Kill { job: job.clone() });
        out.actions.push(Action::Inject { agent: id.to_owned(), message: texts::job_stopped(&job) });
        agents.dispatch(id, at, out, |agent| agent.handle(Event::StopJob { job }));
    }
}
