//! Decides how the time of a wait passes: the call blocks, or the turn pauses.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}    the session is busy for two minutes
//! ```
//!
//! A wait within the budget blocks. A longer one pauses the turn, which costs no request and frees the session. The
//! job's notice, the wait's deadline or a message continues it. A cap on one call would not be enough, because a model
//! chains waits just under it, so each job has a total budget too, and an old job has none.

pub(super) mod deadlines;
mod pause;
mod sleeps;
mod status;
mod texts;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Awaited, Interruption, JobRecord, LastWait, OpenCall, View, Wait};
use crate::config::{LongWaits, Mode};
use crate::decision::{Measure, Reason};
use crate::dialect::{Kind, results, tools};
use crate::protocol::{Action, CallResult, Event, Job, Origin};
use crate::text::one_line;

pub(super) const RULE: RuleKind = RuleKind {
    name: "wait-budget",
    title: texts::TITLE,
    is_on: |config| config.wait_budget,
    guarantees: None,
    new: || Box::new(WaitBudget),
};

/// All that it remembers is in the agent's records of jobs and held calls.
#[derive(Debug)]
struct WaitBudget;

impl Rule for WaitBudget {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Call(open) => out.extend(refuse_in_program(open, view).into_iter().flatten()),
            RuleEvent::Running(open) => hold(open, view, out),
            RuleEvent::Host(Event::Pausable { call }) => pause::begin(call, view, out),
            RuleEvent::Result(open, result) => ended(open, result, view, out),
            RuleEvent::Closing { .. } => out.extend(pause::tell_person(view)),
            _ => {}
        }
    }

    fn status(&self, view: &View) -> Status {
        status::of(view)
    }
}

/// How long one more wait on this job may block.
fn allowance_ms(job: &Job, view: &View) -> u64 {
    let config = view.config;
    let left_ms = config.total_budget_ms.saturating_sub(view.job_record(&job.id).map_or(0, |it| it.waited_ms));
    if is_too_old(job, view) { 0 } else { left_ms.min(config.per_call_max_ms) }
}

fn is_too_old(job: &Job, view: &View) -> bool {
    view.less_approvals(job.age_ms) > view.config.young_ms
}

/// Why a wait of this length is over the budget, if it is.
fn over_budget(job: &Job, ms: u64, view: &View) -> Option<Reason> {
    let reason = if is_too_old(job, view) {
        texts::JOB_TOO_OLD
    } else if ms > view.config.per_call_max_ms {
        texts::WAIT_TOO_LONG
    } else {
        texts::BUDGET_SPENT
    };
    (ms > allowance_ms(job, view)).then_some(reason)
}

/// A turn cannot pause in the middle of a program. So a long wait there is refused, and the model is asked to end its
/// turn.
fn refuse_in_program(open: &OpenCall, view: &View) -> Option<[Proposal; 3]> {
    let (Kind::JobWait { timeout_ms, .. }, Some(_)) = (&open.call.kind, &open.program) else { return None };
    let is_first = |job: &&Job| !view.job_record(&job.id).is_some_and(|record| record.was_refused);
    let may_rest = |job: &&Job| !open.has_siblings && pause::may_rest_for(job, view) && pause::is_only_work(job, view);
    let job = open.job.as_ref().filter(is_first).filter(may_rest)?;
    let asked_ms = view.unguarded_wait_ms(*timeout_ms);
    // A wait that names no time is not asking for a long one.
    let reason = over_budget(job, timeout_ms.map_or(1, |_| asked_ms), view)?;
    let note = Note::new(reason, &job.id, texts::refused_in_program(job, asked_ms));
    let (deadline, step) = (view.now.saturating_add(asked_ms), open.step);
    Some([
        // Each refusal is about another job, so none of them counts toward stopping the turn.
        Proposal::Forgive,
        Proposal::Object(Objection { note, what: "wait", patience: 1, is_loop: false, ran: 0 }),
        Proposal::update_job(&job.id, move |job| {
            (job.was_refused, job.output.is_wanted, job.deadline) = (true, true, Some(deadline));
            job.last_wait = Some(LastWait { ms: asked_ms, ends_at: deadline, step });
        }),
    ])
}

/// Takes over the waiting of any call that only waits, so that it can be ended when the agent is needed.
fn hold(open: &OpenCall, view: &View, out: &mut Vec<Proposal>) {
    let tool_wait = || view.new_wait(open, Awaited::Tool, u64::MAX, u64::MAX);
    let (wait, action) = match (&open.call.kind, &open.job) {
        (Kind::JobWait { timeout_ms, .. }, Some(job)) if !job.is_settled() => {
            wait_on_job(open, job, *timeout_ms, view, out)
        }
        (Kind::AgentWait, _) => {
            let wait = tool_wait();
            // The tool would not notice that the last teammate has already finished. While another runs, the model
            // would only wait again, so the call is left to wait for that one.
            let has_settled =
                view.inbox().iter().any(|it| it.origin() == Origin::Settlement && !view.has_children_besides(it));
            let at_once = wait.interrupted.is_some() || has_settled;
            (wait, Action::AbortableWait { value: results::agent_wait_timed_out(), at_once })
        }
        (Kind::TerminalWait { terminal }, _) => {
            let wait = tool_wait();
            let at_once = wait.interrupted.is_some();
            (wait, Action::TerminalWait { terminal: terminal.clone(), at_once })
        }
        _ => {
            let Some(sleep) = sleeps::take_over(open, view) else { return };
            sleep
        }
    };
    if let Awaited::Job(job) | Awaited::WorkInSleep(Some(job)) = &wait.awaited {
        let last_wait = Some(LastWait { ms: wait.until - view.now, ends_at: wait.until, step: open.step });
        out.push(Proposal::update_job(job, move |job| (job.last_wait, job.was_woken_for) = (last_wait, false)));
    }
    out.extend(Proposal::hold_wait(open, wait, action));
}

fn wait_on_job(
    open: &OpenCall,
    job: &Job,
    timeout_ms: Option<u64>,
    view: &View,
    out: &mut Vec<Proposal>,
) -> (Wait, Action) {
    let asked_ms = view.unguarded_wait_ms(timeout_ms);
    let is_repeat = view.job_record(&job.id).is_some_and(|record| record.last_wait.is_some());
    // A server never ends, so the first wait on it is kept short, which is enough to show what it prints as it starts.
    // If the model then waits again, it gets the whole time that it asks for.
    let ms = if view.is_service(job) && open.is_alone() && !is_repeat {
        asked_ms.min(view.config.per_call_max_ms)
    } else {
        view.wait_length_ms(open, job, asked_ms)
    };
    if ms != asked_ms {
        let (measure, reason) =
            if ms > asked_ms { (Measure::Lengthen, texts::REPEATED_WAIT) } else { (Measure::Shorten, texts::SERVICE) };
        out.push(Proposal::Record(measure, reason, job.id.clone()));
    }
    let wait = view.new_wait(open, Awaited::Job(job.id.clone()), asked_ms, ms);
    let blocks_ms = if wait.interrupted.is_some() { 0 } else { ms };
    let may_pause = open.is_alone() && pause::is_possible(job, view);
    let over_budget = over_budget(job, ms, view).filter(|_| may_pause && pause::is_only_work(job, view));
    // A wait within the budget pauses only if a queued message ends it, since that message needs the turn to end.
    let pause_after_ms = may_pause.then(|| match (over_budget, view.config.long_waits) {
        _ if wait.interrupted.is_some() => 0,
        (None, _) => ms,
        (Some(_), LongWaits::Shorten) => allowance_ms(job, view),
        (Some(_), _) => 0,
    });
    // In observe mode the host never sends `Pausable`, so the pause that would have happened is recorded now.
    let observed = over_budget.filter(|_| view.state.mode == Mode::Observe);
    out.extend(observed.map(|reason| Proposal::Record(Measure::PauseTurn, reason, job.id.clone())));
    // This call takes the place of any earlier deadline or check-in.
    out.push(Proposal::update_job(&job.id, JobRecord::cancel_timers));
    (wait, Action::Wait { ms: blocks_ms, job: job.id.clone(), read: tools::plain_read(&job.id), pause_after_ms })
}

fn ended(open: &OpenCall, result: &CallResult, view: &View, out: &mut Vec<Proposal>) {
    let Some(wait) = view.held_call(open).and_then(|held| held.wait.as_ref()) else { return };
    let is_paused = view.state.waits.paused_turn.is_some();
    let ended_at = wait.interrupted.map_or(wait.until, |(_, at)| at);
    let early_cause = wait.cause().filter(|_| ended_at < wait.asked_until && !is_paused);
    match &wait.awaited {
        Awaited::Job(job) => {
            let waited_ms = result.waited_ms.unwrap_or(view.ran_ms(open));
            // If a message cuts a long wait short, the model still expects to see the job when that wait would have
            // timed out. So that time becomes the job's deadline.
            let was_long = wait.asked_until.saturating_sub(open.started_at) > view.config.per_call_max_ms;
            let is_owed = was_long && early_cause.is_some_and(Interruption::is_message) && view.can_check_in();
            let deadline = is_owed.then_some(wait.asked_until);
            out.push(Proposal::update_job(job, move |job| {
                job.waited_ms = job.waited_ms.saturating_add(waited_ms);
                job.deadline = job.deadline.or(deadline);
            }));
            out.extend(early_cause.map(|cause| Proposal::Record(Measure::Shorten, cause.reason(), job.clone())));
            // The model would take a job that outlasts its timeout for one that hangs.
            if wait.until < wait.asked_until && early_cause.is_none() && view.running_job(job).is_some() {
                out.push(Proposal::Hint(Note::new(texts::SERVICE, job, texts::service_wait_shortened(job, waited_ms))));
            }
        }
        Awaited::WorkInSleep(_) | Awaited::EndOfSleep => {
            let lengthened = (ended_at > wait.asked_until).then_some((Measure::Lengthen, texts::REPEATED_WAIT));
            if let (Awaited::WorkInSleep(Some(job)), Some(_)) = (&wait.awaited, lengthened) {
                out.push(Proposal::update_job(job, |job| job.has_overslept = true));
            }
            let change = early_cause.map(|cause| (Measure::Shorten, cause.reason())).or(lengthened);
            out.extend(change.map(|(measure, why)| Proposal::Record(measure, why, one_line(open.call.source(), 80))));
        }
        Awaited::ChangeInPoll | Awaited::Tool => {}
    }
}
