//! Wakes an agent at the time when its wait would have returned, unless a notice has done so.
//!
//! The model's timeout says how long the job should take. Whatever became of the call, the model looks at the job then.

use super::pause::paused_for;
use super::texts;
use crate::agent::View;
use crate::decision::Measure;
use crate::rules::contract::{Proposal, Rule, RuleEvent, RuleKind};

pub(in crate::rules) const RULE: RuleKind = RuleKind {
    // A deadline that has been set is kept even if the wait budget is switched off meanwhile.
    is_on: |_| true,
    new: || Box::new(Deadlines),
    ..super::RULE
};

#[derive(Debug)]
struct Deadlines;

impl Rule for Deadlines {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match event {
            RuleEvent::Alarm => wake_at_deadlines(view, out),
            RuleEvent::GuardLeaving => out.extend(wake_without_guard(view)),
            _ => {}
        }
    }

    fn next_alarm(&self, view: &View) -> Option<u64> {
        view.timers().filter_map(|(_, job)| job.deadline).min()
    }
}

fn wake_at_deadlines(view: &View, out: &mut Vec<Proposal>) {
    for (id, _) in view.timers().filter(|(_, record)| record.deadline.is_some_and(|at| at <= view.now)) {
        out.push(Proposal::update_job(id, |job| job.deadline = None));
        let job = view.running_job(id);
        out.extend(job.map(|_| Proposal::Record(Measure::Wake, texts::DEADLINE, id.to_owned())));
        let text = job.map_or_else(|| texts::ended_without_notice(id), texts::deadline_passed);
        out.push(Proposal::WakeForJob { job: id.to_owned(), text });
    }
}

/// Nothing would keep the deadline once the guard has left, so the agent goes back to waiting by itself.
fn wake_without_guard(view: &View) -> Option<Proposal> {
    let (job, _) = paused_for(view).filter(|_| view.is_resting())?;
    Some(Proposal::WakeForJob { job: job.id.clone(), text: texts::pause_ended_early(&job.id) })
}
