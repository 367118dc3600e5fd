//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Alert, Measure, Reason, reason};
use crate::protocol::Job;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, one_line, seconds};

pub(super) const TITLE: Sentence =
    sentence("check-ins, which tell an agent of a job that does not end", "定时回访，用于在任务迟迟不结束时告知代理");
pub(super) const DUE: Sentence = sentence(
    "Check-in: in {seconds} s the agent will be asked to look at {id}, if that is still running.",
    "定时回访：若 {seconds} 秒后 {id} 仍在运行，会请代理查看它。",
);

pub(super) const STILL_RUNNING: Reason =
    reason("check-in", "a check-in, as the job was still running", "任务仍在运行，定时回访")
        .alerts_on(Measure::Wake, Alert::JobStalled);

/// `next_ms` is the time to the job's next check-in, if there is one.
pub(super) fn check_in(job: &Job, next_ms: Option<u64>) -> String {
    let printed = match job.printed {
        Some(0) => " It has printed nothing.".into(),
        Some(bytes) => format!(" It has printed {bytes} bytes."),
        None => String::new(),
    };
    let next = match next_ms {
        Some(ms) => format!("The next check-in is in {} s.", seconds(ms)),
        None => "This is the last check-in: from now on you hear of it only if it finishes.".into(),
    };
    let (id, label, age) = (&job.id, one_line(&job.label, 60), seconds(job.age_ms));
    format!(
        "{TAG} Check-in: job {id} ({label}) is still running after {age} s.{printed} {next}\n\
         If its job_output shows that it is stuck, stop it with job_kill. Otherwise end the turn to keep waiting."
    )
}

#[test]
fn the_texts_are_current() {
    let job = |age_ms, printed| Job { label: "npm test".into(), printed, ..Job::running("bash-1", age_ms) };
    let texts = [
        ("A check-in", check_in(&job(68_000, Some(0)), Some(240_000))),
        ("The last, on a host that cannot tell what a job printed", check_in(&job(1_268_000, None), None)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
