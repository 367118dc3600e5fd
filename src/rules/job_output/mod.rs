//! Gives an agent the output that it was waiting for in the same request as the message that wakes it.
//!
//! ```text
//! background job bash-1 finished. Read its output with job_output.
//! job_output {job_id: "bash-1"}                                       a whole request, for a certain call
//! ```
//!
//! The guard makes that call through the host's tool hooks, so other plugins can redact or deny it. It reads only
//! output that was asked for, since any other might be a secret that the model would never have looked at. The
//! output comes as a message, which stays in the model's context where a tool's result could be pruned, so its size is
//! limited.

mod texts;

use super::contract::{Note, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{Guarantee, JobOutput, OpenCall, View};
use crate::dialect::{Kind, results};
use crate::protocol::{Ability, Action, CallResult, Event, Message, Origin};

pub(super) const RULE: RuleKind = RuleKind {
    name: "job-output",
    title: texts::TITLE,
    is_on: |config| config.wake_with_output,
    guarantees: Some(Guarantee::Outputs),
    new: || Box::<Attachments>::default(),
};

/// These limits include the heading and the fence.
const MAX_BYTES_PER_JOB: usize = 8000;
const MAX_BYTES_PER_REQUEST: usize = 16_000;
/// A smaller attachment would be little more than its heading.
const MIN_BYTES: usize = 500;

#[derive(Debug, Default)]
struct Attachments {
    /// How much has been attached to the request that is being prepared.
    attached_bytes: usize,
}

impl Rule for Attachments {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Result(open, result) => note_call(open, result, view, out),
            RuleEvent::Host(Event::Step { messages }) if !view.state.waits.skips_request() => {
                self.attached_bytes = 0;
                read_jobs(messages, view, out);
            }
            RuleEvent::Host(Event::JobRead { job, text }) => self.attach(job, text, view, out),
            _ => {}
        }
    }
}

impl Attachments {
    fn attach(&mut self, id: &str, text: &str, view: &View, out: &mut Vec<Proposal>) {
        // Another plugin may have replaced the text, status line and all.
        let is_running = || view.facts.job(view.agent, id).is_some_and(|job| !job.is_settled());
        let has_ended = if results::job_status(text).is_some() { results::is_settled(text) } else { !is_running() };
        let room = MAX_BYTES_PER_JOB.min(MAX_BYTES_PER_REQUEST.saturating_sub(self.attached_bytes));
        let attachment = (room >= MIN_BYTES).then(|| texts::attachment(id, has_ended, text, room));
        let is_whole = attachment.as_ref().is_some_and(|(_, is_whole)| *is_whole);
        if let Some((message, _)) = attachment {
            self.attached_bytes += message.text.len();
            let outdates = is_whole.then(|| results::NOTICE_ADVICE.to_owned());
            out.push(Proposal::Act(Action::Attach { message, outdates }));
        }
        out.extend((!is_whole).then_some(Proposal::Act(Action::PutBack)));
        let cut = (!is_whole).then(|| if view.can(Ability::PutBack) { String::new() } else { text.to_owned() });
        out.push(Proposal::update_job(id, move |job| {
            job.output = JobOutput { is_wanted: true, is_due: false, is_exhausted: has_ended && is_whole, cut };
        }));
    }
}

/// Follows which output the model has asked for, and which it has had.
fn note_call(open: &OpenCall, result: &CallResult, view: &View, out: &mut Vec<Proposal>) {
    let moved_to = open.moved_to.as_deref();
    out.extend(moved_to.map(|job| Proposal::update_job(job, |job| job.output.is_wanted = true)));
    let Some(job) = &open.job else { return };
    // A model that reads a job again and gets nothing new is waiting for that job too.
    let is_wait = matches!(open.call.kind, Kind::JobWait { .. }) || !open.outcome.is_new;
    let (was_read, has_ended) = (!result.is_error, results::is_settled(&result.text));
    let kept = view.job_record(&job.id).and_then(|record| record.output.cut.as_ref());
    if let Some(text) = kept.filter(|text| was_read && !text.is_empty()) {
        out.push(Proposal::Hint(Note::new(texts::OUTPUT_WAS_CUT, &job.id, texts::earlier_output(text))));
    }
    out.push(Proposal::update_job(&job.id, move |job| {
        job.output.is_wanted |= is_wait;
        if was_read {
            (job.output.is_exhausted, job.output.cut) = (has_ended, None);
        }
    }));
}

/// Asks the host to read each job whose output belongs in the coming request.
fn read_jobs(messages: &[Message], view: &View, out: &mut Vec<Proposal>) {
    for (id, record) in view.state.waits.jobs.iter() {
        let is_its_notice =
            |message: &&Message| message.origin() == Origin::Job && results::noticed_job(&message.text) == Some(id);
        let (notice, output) = (messages.iter().find(is_its_notice), &record.output);
        let is_due = notice.map_or(output.is_due, |notice| !results::has_inline_output(&notice.text));
        // Output that was too long once would only be cut again.
        let has_more = !output.is_exhausted && output.cut.is_none();
        if is_due && output.is_wanted && has_more && view.can_make_call(Ability::Read) {
            out.push(Proposal::Act(Action::Read { job: id.clone(), notice: notice.map(|notice| notice.id.clone()) }));
        }
        out.extend(output.is_due.then(|| Proposal::update_job(id, |job| job.output.is_due = false)));
    }
}
