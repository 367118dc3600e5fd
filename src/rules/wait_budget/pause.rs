//! Pauses a turn at a long wait.

use super::{over_budget, texts};
use crate::agent::{Awaited, Guarantee, Interruption, PausedTurn, View};
use crate::config::LongWaits;
use crate::decision::Measure;
use crate::protocol::{Ability, Action, Job};
use crate::rules::contract::Proposal;
use crate::text::{seconds, short_command};

/// Whether the agent would be woken for this job if its turn ended now. Unread news would keep the turn going.
pub(super) fn may_rest_for(job: &Job, view: &View) -> bool {
    let is_woken = view.resumes_after(job) && view.can_check_in();
    view.config.long_waits != LongWaits::Hold && is_woken && !view.has_unread_news()
}

/// Whether this job is all that the agent has running. If it is not, a pause would cost requests, because the end of
/// each other job or subagent would wake the agent too.
pub(super) fn is_only_work(job: &Job, view: &View) -> bool {
    view.awaited_jobs().all(|other| other.id == job.id) && !view.has_children()
}

/// Whether the turn can pause without costing a request. For that the guard must be able to end the turn itself, and to
/// attach the job's output when it wakes the agent.
pub(super) fn is_possible(job: &Job, view: &View) -> bool {
    let has_abilities = [Ability::Pause, Ability::Intercept].into_iter().all(|ability| view.can(ability));
    has_abilities && view.counts_on(Guarantee::Outputs) && view.can_make_call(Ability::Read) && may_rest_for(job, view)
}

/// The call has blocked for as long as it may. Things may have changed meanwhile, so the conditions are checked again.
pub(super) fn begin(call: &str, view: &View, out: &mut Vec<Proposal>) {
    let Some(wait) = view.state.waits.held_calls.get(call).and_then(|held| held.wait.as_ref()) else { return };
    let Awaited::Job(id) = &wait.awaited else { return };
    let Some(job) = view.running_job(id).filter(|job| is_possible(job, view)) else { return };
    let (deadline, left_ms) = (wait.until, wait.until.saturating_sub(view.now));
    let reason = match wait.cause() {
        None if is_only_work(job, view) => over_budget(job, left_ms, view).unwrap_or(texts::WAIT_TOO_LONG),
        // The message starts the next turn at once, so the agent does not rest, whatever else is running.
        Some(cause @ Interruption::PersonQueued) => cause.reason(),
        _ => return,
    };
    let paused = PausedTurn { job: id.clone(), is_resuming: false, has_notice: false };
    out.extend([
        Proposal::Record(Measure::PauseTurn, reason, id.clone()),
        Proposal::Act(Action::Pause { text: texts::paused(id, left_ms) }),
        // Another plugin's reminder would continue the turn at once, so the request that it brings is left out.
        Proposal::Act(Action::Intercept { agent: view.agent.to_owned() }),
        Proposal::update_job(id, move |job| (job.deadline, job.output.is_due) = (Some(deadline), true)),
        Proposal::update(|waits| waits.paused_turn = Some(paused)),
    ]);
}

/// The job that the turn is paused for, and the time that is left until its deadline.
pub(super) fn paused_for<'a>(view: &'a View) -> Option<(&'a Job, u64)> {
    let job = view.running_job(&view.state.waits.paused_turn.as_ref()?.job)?;
    Some((job, view.job_record(&job.id)?.deadline?.saturating_sub(view.now)))
}

/// Tells the person that the turn is only paused, because a client shows it exactly like a finished one.
pub(super) fn tell_person(view: &View) -> Option<Proposal> {
    let (job, left_ms) = paused_for(view).filter(|_| view.inbox().is_empty() && !view.has_goal())?;
    let text = view.say(texts::PAUSED_NOTE, &[("label", &short_command(&job.label)), ("left", &seconds(left_ms))]);
    Some(Proposal::Act(Action::Show { agent: view.agent.to_owned(), text }))
}
