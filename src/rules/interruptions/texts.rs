//! What this rule says: to the person in both languages, and to the model.

use crate::agent::{Interruption, View};
use crate::decision::{Reason, reason};
use crate::dialect::results;
use crate::protocol::{Message, Origin};
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, name_list, seconds};

pub(super) const TITLE: Sentence = sentence("ending a wait when the agent is needed", "在需要代理时结束等待");

pub(super) const WOULD_OVERTAKE: Reason =
    reason("would-overtake", "the command before it has not finished", "它前面的命令尚未结束");

const QUEUED: &str = "A message from the user is queued behind this turn. End the turn to read it";

/// Follows the host's marker of a moved command, where the host has no such result of its own.
pub(super) fn goes_on(killed_after_ms: Option<u64>) -> String {
    let limit = killed_after_ms.map(|ms| format!(" It is killed once it has run for {} s in all.", seconds(ms)));
    let limit = limit.unwrap_or_default();
    format!("It was not stopped: do not start it again. job_output gives the rest, and job_kill stops it.{limit}")
}

pub(super) fn why_moved(cause: Interruption, job: &str) -> String {
    match cause {
        Interruption::PersonQueued => message_queued(Some(job)),
        _ => format!("{TAG} The user has written, so this call returned early. Answer them first: job {job} goes on."),
    }
}

pub(super) fn message_queued(job: Option<&str>) -> String {
    format!("{TAG} {QUEUED}: {} goes on.", job.map_or("what you wait for".to_owned(), |job| format!("job {job}")))
}

pub(super) fn not_run(job: Option<&str>) -> String {
    match job {
        Some(job) => format!(
            "{TAG} Not run: an earlier call of this step is still running, as background job {job}. \
             Make this call again once that job has finished, or now if it does not depend on it."
        ),
        None => format!(
            "{TAG} Not run: a message ended an earlier wait of this step. \
             Make this call again once you have waited, or now if it does not depend on that."
        ),
    }
}

pub(super) fn sleep_ended(slept_ms: u64, cause: Interruption, view: &View) -> String {
    let name = |notice: &Message| match notice.origin() {
        Origin::Job => results::noticed_job(&notice.text).map(|job| format!("job {job}")),
        Origin::Settlement => notice.sender.as_ref().map(|child| format!("subagent {}", view.name_of(child))),
        _ => None,
    };
    sleep_ended_by(slept_ms, cause, &view.inbox().iter().filter_map(name).collect::<Vec<_>>())
}

fn sleep_ended_by(slept_ms: u64, cause: Interruption, finished: &[String]) -> String {
    let why = match cause {
        Interruption::WorkFinished => {
            format!("this has finished: {}. If it was for something else, sleep again", name_list(finished))
        }
        Interruption::PersonQueued => format!("the user has written. {QUEUED}"),
        Interruption::PersonSteered => "the user has written".into(),
        _ => "there is a message for you".into(),
    };
    format!("{TAG} The sleep was ended after {} s, as {why}.", seconds(slept_ms))
}

#[test]
fn the_texts_are_current() {
    let (marker, job) = (results::moved_marker(60_000, "bash-1"), Some("bash-1"));
    let slept = |cause| sleep_ended_by(8000, cause, &["job bash-1".into()]);
    let texts = [
        ("After the output of a moved call, on host 0.1", format!("{marker}\n{}", goes_on(Some(600_000)))),
        ("Added to it when the person steered", why_moved(Interruption::PersonSteered, "bash-1")),
        ("Added to a moved call or a wait while the person's message is queued", message_queued(job)),
        ("A later call of the same request", not_run(job)),
        ("The same, after a sleep", not_run(None)),
        ("Added to a sleep whose work has finished", slept(Interruption::WorkFinished)),
        ("Added to a sleep that a queued message ended", slept(Interruption::PersonQueued)),
        ("Added to a sleep that a subagent's message ended", slept(Interruption::AgentWrote)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
