//! Bounds the time that an agent blocks on a job whose notice would have woken it.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   52 times over
//! ```
//!
//! A cap on one call is not enough, because a model chains waits just under it. So each job has a
//! total budget too, and an old job has none. The model is told once for each job to end its turn.
//! If it goes on waiting, or if no notice will come, its waits are not budgeted. Repeated waits grow.

mod accounts;
mod caused_looks;
mod durations;
mod growth;
mod interruptions;
mod sleeps;
mod texts;

use accounts::Accounts;
use caused_looks::CausedLooks;
use durations::Durations;
use growth::Growth;
use interruptions::Interruptions;
use sleeps::Sleeps;

use super::contract::{CloseCause, Kept, Note, Objection, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{OpenCall, View};
use crate::config::{LongWaits, Mode};
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Command, Kind, results, tools};
use crate::memory::Latest;
use crate::protocol::{Action, CallResult, Child, Event, Feature, Job, Origin};
use crate::text::{bulleted, code, one_line, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "wait-budget",
    title: texts::TITLE,
    is_on: |config| config.wait_budget,
    backs: None,
    new: || Box::<WaitBudget>::default(),
};

#[derive(Debug, Default)]
struct WaitBudget {
    accounts: Accounts,
    budgeted: Latest<BudgetedWait>,
    durations: Durations,
    growth: Growth,
    interruptions: Interruptions,
    sleeps: Sleeps,
    caused_looks: CausedLooks,
}

#[derive(Debug, Default)]
struct BudgetedWait {
    /// Charged at its start, so that parallel waits share the budget.
    in_advance_ms: u64,
    is_cut: bool,
    /// Then the advice is still due if the job outlasts it.
    replaces_refusal: bool,
}

impl Rule for WaitBudget {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Call(open) => {
                self.caused_looks.call_made(open);
                // Each refusal is about another job, so none of them counts toward stopping the turn.
                out.extend(
                    self.objection(open, view).into_iter().flat_map(|it| [Proposal::Forgive, Proposal::Object(it)]),
                );
            }
            RuleEvent::Running(open) => self.running(open, view, out),
            RuleEvent::Result(open, result) => self.ended(open, result, view, out),
            RuleEvent::Host(Event::JobRead { job, text }) => self.sleeps.job_read(job, text),
            RuleEvent::Promised(Promise { job: Some(job), .. }) => {
                self.accounts.advised.put(job, ());
                self.caused_looks.note_advice(job);
            }
            RuleEvent::Woken(job) if view.is_woken_with_output() => {
                self.caused_looks.note_wake(job, self.accounts.was_advised(job));
                self.accounts.advised.put(job, ());
            }
            RuleEvent::Host(Event::Moved { job })
                if view.inbox().iter().any(|message| message.origin() == Origin::Person) =>
            {
                self.accounts.advised.put(job, ());
                self.caused_looks.note_move();
                // The end of this job will wake the agent once more, which is no reason to wait on its others.
                view.awaited_jobs().for_each(|job| self.accounts.charge(&job.id, 0, view.config.total_budget_ms));
            }
            RuleEvent::NewsDelivered(origin) => self.caused_looks.news_heard(origin, view),
            RuleEvent::Closing { cause, .. } => self.caused_looks.turn_closes(cause == CloseCause::Forced),
            RuleEvent::Host(Event::Inserted { message, .. }) => {
                let ends_sleep = self.sleeps.hear(message, view);
                if message.origin() == Origin::Person {
                    self.growth = Growth::default();
                    if ends_sleep {
                        self.interruptions.use_pending(view);
                    }
                }
                if self.interruptions.hear(message, view) || ends_sleep {
                    self.end_waits(view, out);
                }
            }
            RuleEvent::Alarm if self.interruptions.are_due(view.now) => self.end_waits(view, out),
            RuleEvent::Idle(_) => {
                self.budgeted.clear();
                self.interruptions.clear();
                self.sleeps = Sleeps::default();
            }
            _ => {}
        }
    }

    fn next_alarm(&self) -> Option<u64> {
        self.interruptions.due_at()
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(&mut self.accounts)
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
            headline: waiting_headline(view),
            job: None,
            needs_person: false,
            lines: bulleted(view.say(texts::JOBS, &[]), Some(view.say(texts::NO_JOBS, &[])), jobs),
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
        let reason = self.over_budget(job, timeout_ms, view).filter(|_| !self.is_shortened_instead(job, view))?;
        Some(refuse(reason, job, timeout_ms.map(|ms| ms.min(view.longest_wait_ms())), view))
    }

    fn is_budgeted(&self, job: &Job, view: &View) -> bool {
        // An agent that rested beside its subagents would be woken by each of them, at one request apiece.
        let can_rest = view.resumes_after(job) && !view.has_children();
        view.config.long_waits != LongWaits::Hold && can_rest && !self.accounts.was_advised(&job.id)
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

    fn is_shortened_instead(&self, job: &Job, view: &View) -> bool {
        let allowance_ms = self.allowance_ms(job, view);
        view.config.long_waits == LongWaits::Shorten
            || allowance_ms > 0 && self.durations.ends_within(job, allowance_ms, view)
    }

    fn running(&mut self, open: &OpenCall, view: &View, out: &mut Vec<Proposal>) {
        if open.call.is_work() && !matches!(open.call.kind, Kind::Bookkeeping) {
            self.growth = Growth::default();
            self.sleeps = Sleeps::default();
        }
        match (&open.call.kind, &open.job) {
            (Kind::JobWait { .. }, Some(job)) if open.was_objected_to && !job.is_settled() => {
                self.budgeted.put(&open.id, BudgetedWait::default());
            }
            (Kind::JobWait { timeout_ms, .. }, Some(job)) if !job.is_settled() => {
                self.grant(open, job, *timeout_ms, view, out)
            }
            (Kind::JobRead { .. }, Some(job)) if self.caused_looks.lasts_ms(open, job, view).is_some() => {
                self.grant(open, job, Some(0), view, out)
            }
            (Kind::AgentWait, _) => {
                let at_once = self.interruptions.use_pending(view) || interruptions::has_unread_news(view);
                out.push(Proposal::Act(Action::AbortableWait { value: results::agent_wait_timed_out(), at_once }));
            }
            (Kind::TerminalWait { terminal }, _) => {
                let at_once = self.interruptions.use_pending(view);
                out.push(Proposal::Act(Action::TerminalWait { terminal: terminal.clone(), at_once }));
            }
            _ => out
                .extend(self.sleeps.take_over(open, &self.accounts, &mut self.interruptions, view).map(Proposal::Act)),
        }
    }

    fn grant(&mut self, open: &OpenCall, job: &Job, timeout_ms: Option<u64>, view: &View, out: &mut Vec<Proposal>) {
        let caused_ms = self.caused_looks.lasts_ms(open, job, view);
        // A queued message that has moved a command has had its effect.
        let is_interrupted = self.interruptions.use_pending(view) && caused_ms.is_none();
        let is_budgeted = self.is_budgeted(job, view);
        let asked_ms = match is_budgeted {
            true => timeout_ms.unwrap_or(view.config.default_wait_ms),
            false => view.unguarded_wait_ms(timeout_ms),
        };
        let (mut ms, mut reason) = if view.is_service(job) {
            // A service will not end, but the wait shows what it prints as it starts.
            (asked_ms.min(view.config.per_call_max_ms), texts::SERVICE)
        } else if is_interrupted || interruptions::has_unread_news(view) {
            (asked_ms, texts::REPEATED_WAIT)
        } else if let Some(ms) = caused_ms {
            (ms.max(asked_ms), texts::REPEATED_WAIT)
        } else {
            (self.growth.next_ms(&job.id, asked_ms, open, view), texts::REPEATED_WAIT)
        };
        if is_budgeted {
            let is_over = self.over_budget(job, timeout_ms, view).is_some();
            let always_shortens = view.config.long_waits == LongWaits::Shorten;
            ms = ms.min(self.allowance_ms(job, view));
            self.accounts.charge(&job.id, 0, ms);
            let is_cut = ms < asked_ms;
            let replaces_refusal = is_over || always_shortens && is_cut;
            self.budgeted.put(&open.id, BudgetedWait { in_advance_ms: ms, is_cut, replaces_refusal });
            if ms < asked_ms {
                reason = if is_over && !always_shortens { texts::KNOWN_TO_BE_SHORT } else { texts::OVER_BUDGET };
            }
        }
        self.interruptions.wait_begins(&open.id, view.now.saturating_add(asked_ms.min(ms)), ms > asked_ms);
        let measure = if ms > asked_ms { Measure::Lengthen } else { Measure::Shorten };
        out.extend((ms != asked_ms).then(|| Proposal::Record(measure, reason, job.id.clone())));
        let ms = if is_interrupted { 0 } else { ms.min(view.longest_wait_ms()) };
        out.push(Proposal::Act(Action::Wait { ms, job: job.id.clone(), read: tools::plain_read(&job.id) }));
    }

    fn end_waits(&mut self, view: &View, out: &mut Vec<Proposal>) {
        self.sleeps.take_back_added_time(view);
        out.push(Proposal::Act(Action::EndWaits));
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View, out: &mut Vec<Proposal>) {
        self.caused_looks.call_ended(open, view);
        let was_interrupted = self.interruptions.wait_ends(&open.id);
        match &open.call.kind {
            Kind::JobWait { job, timeout_ms } => {
                self.sleeps.job_read(job, &result.text);
                out.extend(
                    was_interrupted.then(|| Proposal::Record(Measure::Shorten, texts::PERSON_WROTE, job.clone())),
                );
                out.extend(self.settle(open, job, *timeout_ms, result, view).map(Proposal::Hint));
            }
            Kind::JobRead { job } => self.sleeps.job_read(job, &result.text),
            Kind::Command(Command { line, in_background: false, .. }) => {
                if !result.is_error {
                    self.durations.note(line, view.ran_ms(open), results::was_cut_short(&result.text));
                }
                self.sleeps.ended(open, result, view, out)
            }
            Kind::Program { .. } => self.sleeps.ended(open, result, view, out),
            Kind::AgentWait | Kind::TerminalWait { .. } if !result.is_error && view.is_person_queued() => {
                out.push(Proposal::Hint(message_queued(None)));
            }
            _ => {}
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
        let waited_ms = result.waited_ms.unwrap_or(view.ran_ms(open));
        let budgeted = self.budgeted.shift_remove(&open.id);
        budgeted.iter().for_each(|wait| self.accounts.charge(job, wait.in_advance_ms, waited_ms));
        if !still_runs {
            return None;
        }
        self.growth.ran_out(job);
        // A long wait says when the model would have looked again, which is then the time for a check-in.
        let wait_ms = timeout_ms.filter(|ms| *ms > view.config.per_call_max_ms);
        let wait_ms = wait_ms.map(|ms| ms.min(view.longest_wait_ms()).saturating_sub(waited_ms));
        let promise = Promise { wait_ms, ..Promise::about(job) };
        if view.is_person_queued() {
            return Some(Note { promise: view.will_wake().then_some(promise), ..message_queued(Some(job)) });
        }
        // Cutting a wait has cost the model a request already, and refusing its next one would cost a second.
        let is_spent = || view.running_job(job).is_some_and(|job| self.accounts.left_ms(job, view) == 0);
        budgeted.filter(|wait| {
            (wait.replaces_refusal || wait.is_cut && is_spent()) && !interruptions::has_unread_news(view)
        })?;
        let note = Note::new(texts::OVER_BUDGET, job, texts::wait_shortened(job, waited_ms, view.means()));
        Some(Note { promise: Some(promise), ..note })
    }
}

/// Says which job the agent waits for, in a call or by having ended its turn.
fn waiting_headline(view: &View) -> Option<String> {
    let in_call = view.state.calls.iter().filter(|open| open.call.is_wait()).find_map(|open| open.call.kind.job());
    let is_resting = || view.state.held_since.is_some() || view.facts.child(view.agent) != Some(Child::Running);
    let at_rest = || view.awaited_jobs().filter(|job| !job.is_fork()).last().filter(|_| is_resting());
    let job = in_call.and_then(|id| view.running_job(id)).or_else(at_rest)?;
    Some(view.say(texts::WAITING_FOR, &[("label", &code(&job.label, 60)), ("seconds", &seconds(job.age_ms))]))
}

/// The model cannot see a queued message, and would wait once more.
fn message_queued(job: Option<&str>) -> Note {
    Note::new(texts::PERSON_WAITING, job.unwrap_or_default(), texts::message_queued(job))
}

fn refuse(reason: Reason, job: &Job, wait_ms: Option<u64>, view: &View) -> Objection {
    let text = texts::wait_refused(reason, job, view.config, view.means());
    let note =
        Note { promise: Some(Promise { wait_ms, ..Promise::about(&job.id) }), ..Note::new(reason, &job.id, text) };
    Objection { note, what: "wait", patience: 1, is_loop: false, ran: 0 }
}
