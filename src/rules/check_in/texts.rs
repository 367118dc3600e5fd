//! What this rule says: to the person in both languages, and to the model.

use crate::agent::WaitLimits;
use crate::decision::{Alert, Measure, Reason, reason};
use crate::protocol::Job;
use crate::sentence::{Sentence, sentence};
use crate::text::{TAG, one_line, seconds};

pub(super) const TITLE: Sentence =
    sentence("check-ins, which tell an agent of a job that does not end", "定时回访，用于在任务迟迟不结束时告知代理");
pub(super) const WOKEN: Sentence = sentence(
    "Still running after {seconds} s, so the agent was woken to look: {label}",
    "已运行 {seconds} 秒，已唤醒代理去查看：{label}",
);
pub(super) const DUE: Sentence = sentence(
    "Check-in: in {seconds} s the agent will be asked to look at {id}, if that is still running.",
    "定时回访：若 {seconds} 秒后 {id} 仍在运行，会请代理查看它。",
);

pub(super) const STILL_RUNNING: Reason =
    reason("check-in", "a check-in, as the job was still running", "任务仍在运行，定时回访")
        .alerts_on(Measure::Wake, Alert::JobStalled);

pub(super) fn check_in(job: &Job, limits: WaitLimits) -> String {
    let printed = match job.printed {
        Some(0) => " It has printed nothing.".into(),
        Some(bytes) => format!(" It has printed {bytes} bytes."),
        None => String::new(),
    };
    let (id, label, age) = (&job.id, one_line(&job.label, 60), seconds(job.age_ms));
    format!(
        "{TAG} Check-in: job {id} ({label}) is still running after {age} s.{printed}\n\
         If it is stuck, stop it with job_kill. If you still need its result, wait for it: {}.",
        limits.wait_call(id)
    )
}

#[test]
fn the_texts_are_current() {
    let job = |printed| Job { label: "npm test".into(), printed, ..Job::running("bash-1", 308_000) };
    let texts = [
        ("A check-in", check_in(&job(Some(0)), WaitLimits::USUAL)),
        ("The same, on a host that cannot tell what a job printed", check_in(&job(None), WaitLimits::USUAL)),
    ];
    crate::generated::assert_texts(file!(), &texts);
}
