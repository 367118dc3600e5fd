//! Bounds the time that an agent blocks on a job whose notice would have woken it.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   52 times over
//! ```
//!
//! A cap on one call is not enough, because a model chains waits just under it. So each job has a
//! total budget too, and an old job has none. Where no notice will come, waiting is the only way
//! to get the result, and nothing is budgeted.

mod accounts;
mod texts;

use std::collections::VecDeque;

use accounts::Accounts;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Concern, OpenCall, View};
use crate::classify::{Effect, program};
use crate::config::Mode;
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Kind, program_traits, results};
use crate::memory::{ByCall, push_bounded};
use crate::protocol::{Action, CallResult, Feature, Job, Origin};
use crate::text::{bulleted, one_line, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "wait-budget",
    title: texts::TITLE,
    is_on: |config| config.wait_budget,
    new: || Box::<WaitBudget>::default(),
};

/// A refused wait costs no time, and the model may fairly try a shorter one or another job.
const PATIENCE: u32 = 7;
const MAX_REMEMBERED_MESSAGES: usize = 16;

#[derive(Debug, Default)]
struct WaitBudget {
    accounts: Accounts,
    /// What each budgeted wait was charged in advance, so that parallel waits share the budget.
    in_advance: ByCall<u64>,
    /// Messages that have ended a wait. Each ends one only, or a queued one would end them all.
    used_messages: VecDeque<String>,
}

impl Rule for WaitBudget {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        match *event {
            RuleEvent::Call(open) => self.objection(open, view).map(Proposal::Object).into_iter().collect(),
            RuleEvent::Running(open) => self.grant(open, view).unwrap_or_default(),
            RuleEvent::Result(open, result) => {
                self.settle(open, result, view).map(Proposal::Hint).into_iter().collect()
            }
            RuleEvent::Progress(_) => vec![Proposal::Forgive],
            RuleEvent::Inserted { message, .. }
                if message.origin() == Origin::Person && view.state.calls.iter().any(|open| open.call.is_wait()) =>
            {
                push_bounded(&mut self.used_messages, message.id.clone(), MAX_REMEMBERED_MESSAGES);
                vec![Proposal::Act(Action::EndWaits)]
            }
            RuleEvent::Idle(_) => {
                self.in_advance.clear();
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn status(&self, view: &View) -> Status {
        let is_on = view.config.wait_budget && view.state.mode != Mode::Off;
        let jobs = view.jobs().iter().filter(|job| !job.is_settled()).map(|job| {
            let (age, left) = (seconds(job.age_ms), seconds(self.accounts.left_ms(job, view.config)));
            let line = match view.is_service(job) {
                true => texts::SERVICE_JOB,
                false if is_on && view.resumes_after(job) => texts::JOB,
                false => texts::UNBUDGETED_JOB,
            };
            view.say(line, &[("id", &job.id), ("label", &one_line(&job.label, 40)), ("age", &age), ("left", &left)])
        });
        let no_wake = (!view.will_wake()).then_some(texts::INACTIVE_NO_WAKE);
        Status {
            headline: None,
            lines: bulleted(view.say(texts::JOBS, &[]), view.say(texts::NO_JOBS, &[]), jobs),
            inactive: view.facts.lacks(Feature::Jobs).then_some(texts::INACTIVE_NO_JOBS).or(no_wake),
        }
    }
}

impl WaitBudget {
    fn objection(&self, open: &OpenCall, view: &View) -> Option<Objection> {
        let Kind::JobWait { timeout_ms, .. } = open.call.kind else { return disguised_wait(open, view) };
        let (job, config) = (open.job.as_ref().filter(|job| view.resumes_after(job))?, view.config);
        let reason = if job.age_ms > config.young_ms {
            texts::JOB_TOO_OLD
        } else if self.accounts.left_ms(job, config) == 0 {
            texts::BUDGET_SPENT
        } else if timeout_ms.is_some_and(|ms| ms > config.per_call_max_ms) || config.per_call_max_ms == 0 {
            texts::WAIT_TOO_LONG
        } else if person_messages(view).any(|id| self.used_messages.contains(id)) {
            texts::PERSON_WAITING
        } else {
            return None;
        };
        Some(refuse(reason, job, timeout_ms.map(|ms| ms.min(view.longest_wait_ms())), view))
    }

    fn grant(&mut self, open: &OpenCall, view: &View) -> Option<Vec<Proposal>> {
        let Kind::JobWait { timeout_ms, .. } = open.call.kind else { return None };
        let (job, config) = (open.job.as_ref().filter(|job| !job.is_settled())?, view.config);
        if open.was_objected_to {
            self.in_advance.put(&open.id, 0);
            return None;
        }
        let mut proposals = Vec::new();
        let ms = if view.resumes_after(job) {
            let asked = timeout_ms.unwrap_or(config.default_wait_ms);
            let ms = asked.min(config.per_call_max_ms).min(self.accounts.left_ms(job, config));
            self.accounts.charge(&job.id, 0, *self.in_advance.put(&open.id, ms));
            proposals
                .extend((ms < asked).then(|| Proposal::Record(Measure::Shorten, texts::OVER_BUDGET, job.id.clone())));
            ms.min(view.longest_wait_ms())
        } else if view.is_service(job) {
            // It will not end, but the wait shows what it prints as it starts.
            let asked = view.unguarded_wait_ms(timeout_ms);
            let is_shortened = asked > config.per_call_max_ms;
            proposals.extend(is_shortened.then(|| Proposal::Record(Measure::Shorten, texts::SERVICE, job.id.clone())));
            asked.min(config.per_call_max_ms)
        } else {
            view.unguarded_wait_ms(timeout_ms)
        };
        proposals.push(Proposal::Act(Action::Wait { ms: if self.use_pending_messages(view) { 0 } else { ms } }));
        Some(proposals)
    }

    fn settle(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        let Kind::JobWait { job, .. } = &open.call.kind else { return None };
        if let Some(in_advance_ms) = self.in_advance.take(&open.id) {
            self.accounts.charge(job, in_advance_ms, result.waited_ms.unwrap_or(view.since(open.started_at)));
            return None;
        }
        // The model cannot see a queued message, and would follow the advice to wait once more.
        (!result.is_error && !results::is_settled(&result.text) && view.is_person_queued()).then(|| Note {
            promise: view.will_wake().then(|| Promise::about(job)),
            ..Note::new(texts::PERSON_WAITING, job, texts::message_queued(job))
        })
    }

    /// Whether the person wrote before this wait began, and no wait has ended for it yet.
    fn use_pending_messages(&mut self, view: &View) -> bool {
        let unused: Vec<_> = person_messages(view).filter(|id| !self.used_messages.contains(id)).collect();
        for id in &unused {
            push_bounded(&mut self.used_messages, (*id).clone(), MAX_REMEMBERED_MESSAGES);
        }
        !unused.is_empty()
    }
}

/// A long foreground sleep while the agent's own job runs is a wait under another name.
fn disguised_wait(open: &OpenCall, view: &View) -> Option<Objection> {
    let (sleep_ms, program) = match (&open.call.kind, &open.call.effect) {
        (Kind::Program { code, .. }, Effect::Work) if !open.call.is_exempt => {
            (program::opening_sleep(code)?, Some(code))
        }
        _ => (open.call.sleep_ms(), None),
    };
    if sleep_ms <= view.config.per_call_max_ms || view.state.pause.covers(sleep_ms, view.now) {
        return None;
    }
    let job = match view.concern(open.call.source()) {
        Concern::Job(job) => job,
        Concern::Unknown => view.awaited_jobs().last()?,
        Concern::Service | Concern::Detached => return None,
    };
    if !view.resumes_after(job) {
        return None;
    }
    // A program's own form of `sleep 115; tail build.log`.
    let only_looks =
        program.map(|code| program_traits(code)).is_none_or(|traits| !traits.opaque && traits.actions.is_empty());
    only_looks.then(|| refuse(texts::DISGUISED_WAIT, job, Some(sleep_ms), view))
}

fn refuse(reason: Reason, job: &Job, wait_ms: Option<u64>, view: &View) -> Objection {
    let text = texts::wait_refused(reason, job, view.config, view.means());
    let note =
        Note { promise: Some(Promise { wait_ms, ..Promise::about(&job.id) }), ..Note::new(reason, &job.id, text) };
    Objection { note, what: "wait", patience: PATIENCE, is_loop: false, ran: 0 }
}

fn person_messages<'a>(view: &'a View) -> impl Iterator<Item = &'a String> {
    let messages = view.inbox().iter().filter(|message| message.origin() == Origin::Person);
    messages.map(|message| &message.id).take(MAX_REMEMBERED_MESSAGES)
}
