//! What the person is shown of an agent's jobs and waits.

use super::{allowance_ms, pause, texts};
use crate::agent::View;
use crate::config::Mode;
use crate::protocol::{Feature, Job};
use crate::rules::contract::Status;
use crate::text::{bulleted, one_line, seconds, short_command};

pub(super) fn of(view: &View) -> Status {
    let is_on = view.config.wait_budget && view.state.mode != Mode::Off;
    let line = |job: &Job| {
        let sentence = match view.is_service(job) {
            true => texts::SERVICE_JOB,
            false if is_on && pause::may_rest_for(job, view) => texts::JOB_THAT_PAUSES,
            false => texts::JOB_THAT_BLOCKS,
        };
        let (label, age, left) = (one_line(&job.label, 40), seconds(job.age_ms), seconds(allowance_ms(job, view)));
        view.say(sentence, &[("id", &job.id), ("label", &label), ("age", &age), ("left", &left)])
    };
    let jobs = view.jobs().iter().filter(|job| !job.is_settled()).map(line);
    let no_wake = (!view.will_wake()).then_some(texts::INACTIVE_NO_WAKE);
    let (job, headline) = headline(view).unzip();
    Status {
        headline,
        job,
        needs_person: false,
        lines: bulleted(view.say(texts::JOBS, &[]), Some(view.say(texts::NO_JOBS, &[])), jobs),
        inactive: view.facts.lacks(Feature::Jobs).then_some(texts::INACTIVE_NO_JOBS).or(no_wake),
    }
}

/// Says which job the agent waits for: in a paused turn, in a call, or by having ended its turn.
fn headline(view: &View) -> Option<(String, String)> {
    let say = |sentence, job: &Job, left_ms| {
        let (label, age, left) = (short_command(&job.label), seconds(job.age_ms), seconds(left_ms));
        let values = [("label", label.as_str()), ("seconds", &age), ("left", &left)];
        (job.id.clone(), view.say(sentence, &values))
    };
    if let Some((job, left_ms)) = pause::paused_for(view) {
        return Some(say(texts::PAUSED, job, left_ms));
    }
    let in_call = view.state.calls.iter().filter(|open| open.call.is_wait()).find_map(|open| open.call.kind.job());
    // A job that was moved, or that the agent was woken for, has a headline of its own.
    let has_own_headline =
        |job: &Job| view.job_record(&job.id).is_some_and(|it| it.moved.is_some() || it.was_woken_for);
    let at_rest = || view.awaited_jobs().filter(|job| !job.is_fork() && !has_own_headline(job)).last();
    let job = in_call.and_then(|id| view.running_job(id)).or_else(|| at_rest().filter(|_| view.is_resting()))?;
    Some(say(texts::WAITING_FOR, job, 0))
}
