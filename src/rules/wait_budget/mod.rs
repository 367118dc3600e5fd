//! Bounds the time that an agent blocks on a job whose notice would have woken it.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   52 times over
//! ```
//!
//! A cap on one call is not enough, because a model chains waits just under it. So each job has a
//! total budget too, and an old job has none. Where no notice will come, waiting is the only way
//! to get the result, so waits are not budgeted, and repeated ones grow.

mod accounts;
mod durations;
mod growth;
mod insistence;
mod interruptions;
mod sleeps;
mod texts;

use accounts::Accounts;
use durations::Durations;
use growth::Growth;
use insistence::Insistence;
use interruptions::Interruptions;
use sleeps::Sleeps;

use super::contract::{CloseCause, Note, Objection, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{OpenCall, View};
use crate::config::{LongWaits, Mode};
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Command, Kind, results, tools};
use crate::memory::ByCall;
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

#[derive(Debug, Default)]
struct WaitBudget {
    accounts: Accounts,
    budgeted: ByCall<BudgetedWait>,
    durations: Durations,
    growth: Growth,
    insistence: Insistence,
    interruptions: Interruptions,
    sleeps: Sleeps,
}

#[derive(Debug)]
struct BudgetedWait {
    /// Charged at its start, so that parallel waits share the budget.
    in_advance_ms: u64,
    /// It was shortened in place of a refusal, whose advice is still due if the job outlasts it.
    owes_advice: bool,
}

impl Rule for WaitBudget {
    fn on(&mut self, event: &RuleEvent, view: &View) -> Vec<Proposal> {
        match *event {
            RuleEvent::Call(open) => {
                let objection =
                    self.objection(open, view).and_then(|objection| self.insistence.weigh(objection, open, view));
                objection.map(Proposal::Object).into_iter().collect()
            }
            RuleEvent::Running(open) => self.running(open, view),
            RuleEvent::Result(open, result) => self.ended(open, result, view),
            RuleEvent::Progress(_) => {
                self.insistence.moved_on();
                vec![Proposal::Forgive]
            }
            RuleEvent::Closing { cause: CloseCause::Forced, .. } => {
                self.insistence.turn_was_ended(view);
                Vec::new()
            }
            RuleEvent::Inserted { message, .. } => {
                let ends_sleep = self.sleeps.hear(message, view);
                if message.origin() == Origin::Person {
                    self.growth.clear();
                    if ends_sleep {
                        self.interruptions.use_pending(view);
                    }
                }
                let is_time = self.interruptions.hear(message, view) || ends_sleep;
                self.end_waits_if(is_time, view)
            }
            RuleEvent::Alarm => {
                let is_time = self.interruptions.are_due(view.now);
                self.end_waits_if(is_time, view)
            }
            RuleEvent::News => {
                self.insistence.moved_on();
                self.accounts.forget_advice();
                Vec::new()
            }
            RuleEvent::Idle(_) => {
                self.budgeted.clear();
                self.interruptions.clear();
                self.sleeps = Sleeps::default();
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn next_alarm(&self) -> Option<u64> {
        self.interruptions.due_at()
    }

    fn status(&self, view: &View) -> Status {
        let is_on = view.config.wait_budget && view.state.mode != Mode::Off;
        let jobs = view.jobs().iter().filter(|job| !job.is_settled()).map(|job| {
            let (age, left) = (seconds(job.age_ms), seconds(self.accounts.left_ms(job, view)));
            let line = match view.is_service(job) {
                true => texts::SERVICE_JOB,
                false if is_on && self.is_budgeted(job, view) => texts::JOB,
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
        let Kind::JobWait { timeout_ms, .. } = open.call.kind else {
            let (job, sleep_ms) = sleeps::disguised_wait(open, view).filter(|(job, _)| self.is_budgeted(job, view))?;
            return Some(refuse(texts::DISGUISED_WAIT, job, Some(sleep_ms), view));
        };
        let job = open.job.as_ref().filter(|job| self.is_budgeted(job, view))?;
        let over_budget = self.over_budget(job, timeout_ms, view).filter(|_| !self.is_shortened_instead(job, view));
        let reason = over_budget.or_else(|| self.interruptions.is_ignored(view).then_some(texts::PERSON_WAITING))?;
        Some(refuse(reason, job, timeout_ms.map(|ms| ms.min(view.longest_wait_ms())), view))
    }

    fn is_budgeted(&self, job: &Job, view: &View) -> bool {
        view.config.long_waits != LongWaits::Hold && view.resumes_after(job) && !self.insistence.insists_on(job)
    }

    fn over_budget(&self, job: &Job, timeout_ms: Option<u64>, view: &View) -> Option<Reason> {
        let config = view.config;
        if accounts::is_too_old(job, view) {
            Some(texts::JOB_TOO_OLD)
        } else if self.accounts.left_ms(job, view) == 0 {
            Some(texts::BUDGET_SPENT)
        } else if timeout_ms.is_some_and(|ms| ms > config.per_call_max_ms) || config.per_call_max_ms == 0 {
            Some(texts::WAIT_TOO_LONG)
        } else {
            None
        }
    }

    fn allowance_ms(&self, job: &Job, view: &View) -> u64 {
        self.accounts.left_ms(job, view).min(view.config.per_call_max_ms)
    }

    /// With nothing left, `shorten` reads the job once: more waits of no length would be a busy loop.
    fn is_shortened_instead(&self, job: &Job, view: &View) -> bool {
        let allowance_ms = self.allowance_ms(job, view);
        match view.config.long_waits {
            LongWaits::Shorten => allowance_ms > 0 || !self.accounts.was_advised(&job.id),
            _ => allowance_ms > 0 && self.durations.ends_within(job, allowance_ms, view),
        }
    }

    fn running(&mut self, open: &OpenCall, view: &View) -> Vec<Proposal> {
        if open.call.is_work() && !matches!(open.call.kind, Kind::Bookkeeping) {
            self.growth.clear();
            self.sleeps = Sleeps::default();
        }
        // It runs, so the model has been given no refusal that it could ignore.
        if open.was_objected_to {
            self.insistence.moved_on();
        }
        let action = match (&open.call.kind, &open.job) {
            (Kind::JobWait { .. }, Some(job)) if open.was_objected_to && !job.is_settled() => {
                self.budgeted.put(&open.id, BudgetedWait { in_advance_ms: 0, owes_advice: false });
                return Vec::new();
            }
            (Kind::JobWait { timeout_ms, .. }, Some(job)) if !job.is_settled() => {
                return self.grant(open, job, *timeout_ms, view);
            }
            (Kind::AgentWait, _) => Action::AbortableWait {
                value: results::agent_wait_timed_out(),
                at_once: self.interruptions.use_pending(view),
            },
            (Kind::TerminalWait { terminal }, _) => {
                Action::TerminalWait { terminal: terminal.clone(), at_once: self.interruptions.use_pending(view) }
            }
            _ => match self.sleeps.take_over(open, &self.insistence, &mut self.interruptions, view) {
                Some(sleep) => sleep,
                None => return Vec::new(),
            },
        };
        vec![Proposal::Act(action)]
    }

    fn grant(&mut self, open: &OpenCall, job: &Job, timeout_ms: Option<u64>, view: &View) -> Vec<Proposal> {
        let is_interrupted = self.interruptions.use_pending(view);
        let (asked_ms, ms, reason) = if self.is_budgeted(job, view) {
            let asked_ms = timeout_ms.unwrap_or(view.config.default_wait_ms);
            let ms = asked_ms.min(self.allowance_ms(job, view));
            let is_over = self.over_budget(job, timeout_ms, view).is_some();
            let always_shortens = view.config.long_waits == LongWaits::Shorten;
            let owes_advice = !is_interrupted && (is_over || always_shortens && ms < asked_ms);
            self.budgeted.put(&open.id, BudgetedWait { in_advance_ms: ms, owes_advice });
            self.accounts.charge(&job.id, 0, ms);
            (asked_ms, ms, if is_over && !always_shortens { texts::KNOWN_TO_BE_SHORT } else { texts::OVER_BUDGET })
        } else {
            let asked_ms = view.unguarded_wait_ms(timeout_ms);
            // A service will not end, but the wait shows what it prints as it starts.
            if view.is_service(job) {
                (asked_ms, asked_ms.min(view.config.per_call_max_ms), texts::SERVICE)
            } else if is_interrupted || interruptions::has_unread_news(view) {
                (asked_ms, asked_ms, texts::REPEATED_WAIT)
            } else {
                (asked_ms, self.growth.next_ms(&job.id, asked_ms, open, view), texts::REPEATED_WAIT)
            }
        };
        self.interruptions.wait_begins(&open.id, view.now.saturating_add(asked_ms.min(ms)), ms > asked_ms);
        let measure = if ms > asked_ms { Measure::Lengthen } else { Measure::Shorten };
        let change = (ms != asked_ms).then(|| Proposal::Retime(measure, reason, job.id.clone(), ms));
        let ms = if is_interrupted { 0 } else { ms.min(view.longest_wait_ms()) };
        change
            .into_iter()
            .chain([Proposal::Act(Action::Wait { ms, job: job.id.clone(), read: tools::plain_read(&job.id) })])
            .collect()
    }

    fn end_waits_if(&mut self, is_time: bool, view: &View) -> Vec<Proposal> {
        if !is_time {
            return Vec::new();
        }
        self.sleeps.take_back_added_time(view);
        vec![Proposal::Act(Action::EndWaits)]
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Vec<Proposal> {
        self.interruptions.wait_ends(&open.id);
        match &open.call.kind {
            Kind::JobWait { job, timeout_ms } => {
                self.sleeps.job_read(job, result);
                self.settle(open, job, *timeout_ms, result, view).map(Proposal::Hint).into_iter().collect()
            }
            Kind::JobRead { job } => {
                self.sleeps.job_read(job, result);
                Vec::new()
            }
            Kind::Command(Command { line, in_background: false, .. }) => {
                if !result.is_error {
                    self.durations.note(line, view.ran_ms(open), results::was_cut_short(&result.text));
                }
                self.sleeps.ended(open, result, view)
            }
            Kind::Program { .. } => self.sleeps.ended(open, result, view),
            Kind::AgentWait | Kind::TerminalWait { .. } if !result.is_error && view.is_person_queued() => {
                vec![Proposal::Hint(message_queued(None, view))]
            }
            _ => Vec::new(),
        }
    }

    fn settle(
        &mut self,
        open: &OpenCall,
        job: &str,
        timeout_ms: Option<u64>,
        result: &CallResult,
        view: &View,
    ) -> Option<Note> {
        let still_runs = !result.is_error && !results::is_settled(&result.text);
        if let Some(BudgetedWait { in_advance_ms, owes_advice }) = self.budgeted.take(&open.id) {
            let waited_ms = result.waited_ms.unwrap_or(view.ran_ms(open));
            self.accounts.charge(job, in_advance_ms, waited_ms);
            if !(owes_advice && still_runs) {
                return None;
            }
            self.accounts.note_advice(job);
            let wait_ms = timeout_ms.map(|ms| ms.min(view.longest_wait_ms()).saturating_sub(waited_ms));
            let note = Note::new(texts::OVER_BUDGET, job, texts::wait_shortened(job, waited_ms, view.means()));
            return Some(Note { promise: Some(Promise { wait_ms, ..Promise::about(job) }), ..note });
        }
        if still_runs {
            self.growth.ran_out(job);
        }
        (still_runs && view.is_person_queued()).then(|| message_queued(Some(job), view))
    }
}

/// The model cannot see a queued message, and would wait once more.
fn message_queued(job: Option<&str>, view: &View) -> Note {
    let note = Note::new(texts::PERSON_WAITING, job.unwrap_or_default(), texts::message_queued(job));
    Note { promise: job.filter(|_| view.will_wake()).map(Promise::about), ..note }
}

fn refuse(reason: Reason, job: &Job, wait_ms: Option<u64>, view: &View) -> Objection {
    let text = texts::wait_refused(reason, job, view.config, view.means());
    let note =
        Note { promise: Some(Promise { wait_ms, ..Promise::about(&job.id) }), ..Note::new(reason, &job.id, text) };
    Objection { note, what: "wait", patience: PATIENCE, is_loop: false, ran: 0 }
}
