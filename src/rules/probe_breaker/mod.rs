//! Cuts loops by their results, and refuses no real work.
//!
//! ```text
//! bash "tail -n 3 build.log"            Compiling ledger-cli
//! bash "sleep 5; tail -n 10 build.log"  Compiling ledger-cli     and 45 more
//! ```
//!
//! Matching repeated arguments would miss this loop, and would refuse a test that is rerun after each edit. So the
//! agent's history decides whether a call together with its result is new, and this rule counts those that are not.
//! That covers failures, tools that no table knows and cycles of any length. A call that is known to only look, or to
//! do nothing, differs in having a lower limit.

mod attempt;
mod calls;
mod delays;
mod failures;
mod ledger;
mod limits;
mod notes;
mod programs;
mod results;
mod texts;

use std::collections::HashSet;

use attempt::Attempt;
use delays::Delays;
use failures::FailureStreak;
use ledger::{Ledger, Since};
use limits::{Loop, LoopKind};
use programs::{Program, SeenPrograms};
use serde_json::json;

use super::contract::{Objection, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{Awaited, OpenCall, Role, View};
use crate::classify::program;
use crate::classify::text::hash;
use crate::decision::Measure;
use crate::dialect::Kind;
use crate::memory::BoundedMap;
use crate::protocol::{Action, Event, Message, Origin};

pub(super) const RULE: RuleKind = RuleKind {
    name: "probe-breaker",
    title: texts::TITLE,
    is_on: |config| config.probe_breaker,
    guarantees: None,
    new: || Box::<ProbeBreaker>::default(),
};

const MAX_PROGRAMS: usize = 16;
/// In multiples of `repeatLimit`: after this many calls without progress, a result that compaction removed still
/// counts.
const COMPACTION_FACTOR: usize = 2;

#[derive(Debug, Default)]
struct ProbeBreaker {
    ledger: Ledger,
    delays: Delays,
    failures: FailureStreak,
    seen_programs: SeenPrograms,
    /// The attempts whose results have not come yet.
    running: BoundedMap<Attempt>,
    programs: BoundedMap<Program, MAX_PROGRAMS>,
    /// The ledger's position when a cycle was last refused.
    cycle_refused_at: Option<u64>,
    /// How many short waits in a row have shown nothing.
    short_waits: u32,
    /// When the agent's last call or sleep ended. Silence is measured from then.
    busy_until: u64,
    /// Set by progress, until the guard has been told.
    has_progressed: bool,
}

impl Rule for ProbeBreaker {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        let is_looping =
            self.ledger.since(Since::Progress).len() > COMPACTION_FACTOR * view.config.repeat_limit as usize;
        match *event {
            RuleEvent::Call(open) => out.extend(self.objection(open, view).map(Proposal::Object)),
            RuleEvent::Result(open, result) => out.extend(self.ended(open, result, view).map(Proposal::Hint)),
            RuleEvent::Running(open) => self.running(open, view, out),
            RuleEvent::News => {
                self.ledger.mark(Since::News);
                self.note_outside_change();
                self.seen_programs = SeenPrograms::default();
            }
            RuleEvent::Host(Event::Inserted { message, .. }) if is_instruction(message, view) => {
                self.ledger.mark(Since::FirstEver)
            }
            // Output that no run of a job has given before shows that starting it again got somewhere.
            RuleEvent::Host(Event::JobRead { .. }) if view.state.history.last_outcome().is_first_ever => {
                self.ledger.mark(Since::FirstEver)
            }
            // A goal may do each batch in a job that always prints the same.
            RuleEvent::Closing { .. } if has_round_run_a_job(view) => self.ledger.mark(Since::FirstEver),
            RuleEvent::Host(Event::Compacted { calls }) if !is_looping => {
                let calls: HashSet<u64> = calls.iter().map(hash).collect();
                self.ledger.forget(|shown_in| calls.contains(&shown_in));
            }
            RuleEvent::Idle(_) => self.programs.clear(),
            _ => {}
        }
        out.extend(std::mem::take(&mut self.has_progressed).then_some(Proposal::Forgive));
    }
}

impl ProbeBreaker {
    fn note_progress(&mut self) {
        self.ledger.mark(Since::Progress);
        self.has_progressed = true;
    }

    fn note_work(&mut self) {
        self.ledger.mark(Since::Work);
        self.seen_programs.work_calls += 1;
        self.short_waits = 0;
    }

    /// Anything may have changed in a way that the ledger does not show.
    fn note_outside_change(&mut self) {
        self.note_work();
        self.note_progress();
        self.failures = FailureStreak::default();
    }

    fn program_of(&mut self, open: &OpenCall) -> Option<&mut Program> {
        self.programs.get_mut(open.program.as_ref()?)
    }

    /// The attempt that a call begins. `None` for a call that is new however often it is made.
    fn begin(&self, open: &OpenCall, view: &View) -> Option<Attempt> {
        let (key, previous) = (open.key?, self.ledger.since(Since::News).next());
        let mut attempt = Attempt {
            call: key.call,
            role: key.role,
            wording: open.call.look().map_or(0, |probe| probe.wording),
            follows: previous
                .filter(|it| it.role == Role::Action && it.call != key.call)
                .map(|previous| previous.outcome.pair),
            number: open.call.identity.as_ref()?.number,
            step: open.step,
            shown_in: hash(calls::shown_in(open)),
            printed: open.job.as_ref().and_then(|job| job.printed),
            ..Attempt::default()
        };
        self.delays.measure(&mut attempt, open, &self.ledger, view);
        Some(attempt)
    }

    /// A no-op inside a program is judged only where it is all that the program does.
    fn is_judged(&self, attempt: &Attempt, open: &OpenCall) -> bool {
        let Some(id) = &open.program else { return true };
        self.programs.get(id).is_some_and(|program| !attempt.role.is_no_op() || program.is_one_call)
    }

    fn objection(&mut self, open: &OpenCall, view: &View) -> Option<Objection> {
        if open.program.is_none() && view.since(self.busy_until) > view.config.probe_window_ms {
            self.note_outside_change();
        }
        self.busy_until = view.now;
        let next = self.begin(open, view).filter(|next| self.is_judged(next, open))?;
        let mut found = limits::reached(&self.ledger, &next, open, view);
        if found.is_none() && limits::has_general_limits(&self.ledger, &next, open) {
            found = self.reworded_failure(&next, open, view).or_else(|| self.cycle(&next, view));
        }
        let found = found?;
        let is_spared = self.program_of(open).is_some_and(|program| program.may_exceed_limit(&next, &found.kind));
        (!is_spared).then(|| notes::objection(&found, &self.ledger, &next, open, view))
    }

    fn reworded_failure(&self, next: &Attempt, open: &OpenCall, view: &View) -> Option<Loop> {
        let times = self.failures.reached_by(open, next.step, view.config.failure_limit)?;
        Some(LoopKind::RewordedFailure(self.failures.scope).after(times))
    }

    /// Once a cycle has been refused, all its calls are. Going on with half of it would only break it in
    /// a new way, which would pass for progress.
    fn cycle(&mut self, next: &Attempt, view: &View) -> Option<Loop> {
        let (found, calls) = limits::cycle(&self.ledger, view.config)?;
        let position = Some(self.ledger.position);
        if calls.last() == Some(&next.call) {
            self.cycle_refused_at = position;
        }
        (self.cycle_refused_at == position && calls.contains(&next.call)).then_some(found)
    }

    fn running(&mut self, open: &OpenCall, view: &View, out: &mut Vec<Proposal>) {
        self.busy_until = view.now.saturating_add(open.call.certain_sleep_ms());
        let attempt = self.begin(open, view);
        self.delays.note_sleep(open.call.certain_sleep_ms());
        match (attempt.as_ref().map(|attempt| attempt.role), &open.call.kind) {
            (None, _) if open.call.is_work() => {
                self.note_outside_change();
                self.ledger.mark(Since::FirstEver);
            }
            (Some(Role::Action), Kind::Program { code, .. }) => {
                self.delays.note_sleep(program::opening_sleep(code).unwrap_or(0));
                self.programs.put(&open.id, self.seen_programs.begin(code));
            }
            (Some(Role::Action), _) if open.call.is_work() => self.note_work(),
            _ => {}
        }
        if let Some(attempt) = attempt.filter(|attempt| !attempt.role.is_no_op() || self.is_judged(attempt, open)) {
            // A call that was never made before is progress whatever it gives, also for the rest of its request.
            let can_be_progress = matches!(attempt.role, Role::Action | Role::Look(_)) && !open.call.is_program();
            if can_be_progress && open.key.is_some_and(|key| !key.was_made_before) {
                self.note_progress();
            }
            if let Some(ms) = delays::added_sleep_ms(&attempt, &self.ledger, open, view) {
                let wait = view.new_wait(open, Awaited::ChangeInPoll, 0, ms);
                let [hold, sleep] = Proposal::hold_wait(open, wait, Action::Sleep { ms, arguments: json!({}) });
                // A message that ended the sleep would keep the other calls of the request from running.
                out.extend((!open.has_siblings).then_some(hold));
                out.extend([sleep, Proposal::Record(Measure::Lengthen, texts::ONLY_WAY_TO_WAIT, calls::label(open))]);
            }
            self.running.put(&open.id, attempt);
        }
        if let Some(program) = self.program_of(open) {
            program.is_one_call = false;
            program.hint.take_if(|_| open.call.is_work());
        }
    }
}

/// Whether a message comes from the person, or from the agent that gave this one its task.
fn is_instruction(message: &Message, view: &View) -> bool {
    let is_from_parent =
        view.state.parent.is_some() && (message.sender.is_none() || message.sender == view.state.parent);
    message.origin() == Origin::Person || message.origin() == Origin::Agent && is_from_parent
}

/// Whether this round of a goal has run a command, and the agent's latest job has succeeded.
fn has_round_run_a_job(view: &View) -> bool {
    let has_succeeded = || view.jobs().last().is_some_and(|job| job.is_settled() && !job.has_failed());
    view.state.round.ran_command && view.has_goal() && has_succeeded()
}
