//! The strip above the web client's message box: what it shows, and its Stop buttons.

use super::agents::{Agents, Exchange};
use super::status::{self, Report, readers_locale};
use super::{status_texts, texts};
use crate::agent::View;
use crate::config::Mode;
use crate::protocol::{Action, Event, Job, StripJob};
use crate::text::{one_line, printable};

/// Removes the `Show` actions for sessions whose strip says the same. The host can show a note only as the result of a
/// command, which looks as if the person had typed one.
///
/// `host_has_strip` covers a session that the page has only just opened, and has not yet asked about.
pub(super) fn leave_out_notes(agents: &Agents, host_has_strip: bool, actions: &mut Vec<Action>) {
    // The note about a paused goal stays. It is the only record in the log of why, which is needed after a restart.
    if actions.iter().any(|action| matches!(action, Action::PauseGoal { .. })) {
        return;
    }
    let uses_strip =
        |id: &str| agents.by_id.get(id).is_some_and(|it| it.journal.notifications.strip.is_used(host_has_strip));
    actions.retain(|action| !matches!(action, Action::Show { agent, .. } if uses_strip(agent)));
}

/// Answers `Glance` with the agent's strip. No rule hears of that event, so the model gets the same whether or not
/// someone watches.
pub(super) fn draw(agents: &mut Agents, id: &str, cx: &mut Exchange) {
    if let Some(agent) = agents.by_id.get_mut(id) {
        agent.journal.notifications.strip.note_drawn(cx.now);
    }
    let strip = status::gather(agents, id, cx, strip);
    cx.out.actions.extend(strip);
}

fn strip(view: &View, Report { mut headlines, text }: Report) -> Action {
    let mode = view.state.mode;
    // The headlines say what the guard is doing, and it does nothing in the other modes.
    if mode != Mode::On {
        headlines = vec![status::Headline::informative(view.say(status_texts::mode_set(mode), &[]))];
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
pub(super) fn stop_job(agents: &mut Agents, id: &str, job: String, cx: &mut Exchange) {
    let locale = readers_locale(agents, id, cx);
    let is_running = agents.inspect(id, locale, cx, |view, _, _| view.running_job(&job).is_some()) == Some(true);
    let answer = if is_running { status_texts::JOB_STOPPED } else { status_texts::NO_SUCH_JOB };
    cx.out.actions.push(Action::Reply { ok: is_running, text: answer.say(locale, &[("id", &one_line(&job, 40))]) });
    if is_running {
        cx.out.actions.push(Action::Kill { job: job.clone() });
        cx.out.actions.push(Action::Inject { agent: id.to_owned(), message: texts::job_stopped(&job) });
        agents.dispatch(id, cx, |agent| agent.handle(Event::StopJob { job }));
    }
}
