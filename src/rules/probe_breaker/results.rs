//! Enters a call that has ended in the ledger, and works out the hint that it has earned.

use super::attempt::{Allowance, Attempt, Change, Quotes, ResultKind};
use super::failures::FailureStreak;
use super::ledger::Since;
use super::limits::{self, LoopKind};
use super::programs::{Novelty, Program};
use super::{ProbeBreaker, calls, notes, texts};
use crate::agent::{OpenCall, Role, View};
use crate::classify::text::hash;
use crate::classify::{self, FailureCause};
use crate::dialect::results;
use crate::protocol::CallResult;
use crate::rules::contract::Note;
use crate::text::excerpt;

/// A tool that is named for waiting, and takes this long, has really waited.
const WAITED_MS: u64 = 5000;

impl ProbeBreaker {
    pub(super) fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        self.busy_until = self.busy_until.max(view.now);
        let attempt = self.running.shift_remove(&open.id)?;
        match self.programs.shift_remove(&open.id) {
            Some(program) if open.made_calls => return self.program_ended(program, open, result),
            Some(_) => self.note_work(),
            None => {}
        }
        if attempt.role == Role::Wait {
            if results::is_quiet_and_running(&result.text) {
                return notes::about_quiet_wait(&mut self.short_waits, open, view);
            }
            self.short_waits = 0;
        }
        self.enter(attempt, open, result, view);
        let hint = self.hint(open, view).filter(|_| !open.was_objected_to);
        let Some(id) = &open.program else { return hint };
        // The model reads only the program's result, so the hint waits for that.
        let program = self.programs.get_mut(id)?;
        program.note(self.ledger.since(Since::News).next()?, &result.text);
        program.has_progressed |= open.outcome.is_new;
        program.hint = program.hint.take().filter(|_| !open.outcome.is_new).or(hint);
        None
    }

    fn program_ended(&mut self, program: Program, open: &OpenCall, result: &CallResult) -> Option<Note> {
        // What a program returns after a refusal is only that refusal.
        let novelty = if open.has_denial { Novelty::Seen } else { self.seen_programs.end(&program, result) };
        let (justifies_looks, is_progress) =
            (novelty > Novelty::Seen, novelty == Novelty::New && !program.has_progressed);
        if justifies_looks {
            self.ledger.credit_looks_in(hash(&open.id));
        }
        if is_progress {
            self.note_progress();
            self.failures = FailureStreak::default();
        }
        let is_obsolete = |hint: &Note| {
            if [texts::UNCHANGED, texts::NO_OP].contains(&hint.reason) { justifies_looks } else { is_progress }
        };
        program.hint.filter(|hint| !open.has_objection && !is_obsolete(hint))
    }

    /// Completes an attempt with its result, and enters it in the ledger.
    fn enter(&mut self, mut attempt: Attempt, open: &OpenCall, result: &CallResult, view: &View) {
        let (has_failed, cause) = (open.call.has_failed(result), calls::failure_cause(open, result));
        if has_failed && open.call.reads_job() {
            attempt.role = Role::Action;
        }
        (attempt.outcome, attempt.ended_at) = (open.outcome, view.now);
        attempt.change = self.ledger.change_shown_by(&attempt);
        attempt.result = match self.ledger.latest(attempt.call).filter(|_| !open.outcome.is_new) {
            _ if cause == Some(FailureCause::Transient) => ResultKind::TransientFailure,
            _ if has_failed => ResultKind::Failure,
            Some(last) => calls::kind_of_repeat(&attempt, last, open, &result.text).unwrap_or_default(),
            None => ResultKind::Success,
        };
        // A program is given a nested result and the model is not, so that must not be quoted.
        let quotable = if open.program.is_some() { "" } else { &result.text };
        let shown =
            (attempt.change != Change::Unchanged).then(|| (calls::shown_in(open).to_owned(), excerpt(quotable)));
        attempt.quotes = Some(Box::new(Quotes { label: calls::label(open), shown }));

        let finds_no_server_yet = open.outcome.is_new && cause == Some(FailureCause::NotListening);
        if finds_no_server_yet || !has_failed && calls::may_start_server(open) {
            self.delays.note_server_start(view.now);
        }
        self.review_allowance(&mut attempt, open, view);
        if !attempt.role.is_filler() {
            self.failures.note(open, result, cause);
        }
        if open.outcome.is_new {
            self.note_progress();
        }
        if open.outcome.is_first_ever {
            self.ledger.mark(Since::FirstEver);
        }
        self.ledger.enter(attempt);
    }

    /// Corrects the allowance that an attempt began with, now that its length is known.
    fn review_allowance(&self, attempt: &mut Attempt, open: &OpenCall, view: &View) {
        let is_wait_tool = open.call.command().is_none() && classify::names_wait(&open.call.tool);
        if is_wait_tool && !attempt.has_failed() && view.since(open.started_at) >= WAITED_MS {
            attempt.allowance = Some(Allowance::BackOff);
        }
        if attempt.allowance == Some(Allowance::ServerStarting)
            && !self.delays.is_server_starting(attempt.delay, view.now)
        {
            attempt.allowance = attempt.is_only_way_to_wait.then_some(Allowance::SlowPoll);
        }
    }

    /// The hint for the attempt that was entered last. It warns if the same call would be refused in the next request.
    fn hint(&self, open: &OpenCall, view: &View) -> Option<Note> {
        let last = self.ledger.since(Since::News).next().filter(|last| last.allowance.is_none())?;
        let next =
            Attempt { call: last.call, role: last.role, follows: last.follows, step: u64::MAX, ..Attempt::default() };
        let may_be_cycle = !open.outcome.is_new && limits::has_general_limits(&self.ledger, &next, open);
        let found = limits::reached(&self.ledger, &next, open, view)
            .filter(|found| last.change == Change::Unchanged && found.kind != LoopKind::Polling)
            .or_else(|| self.reworded_failure(&next, open, view))
            .or_else(|| may_be_cycle.then(|| limits::cycle(&self.ledger, view.config))?.map(|(found, _)| found));
        found
            .map(|found| notes::warning(&found, last, open, view))
            .or_else(|| notes::about_look(&self.ledger, last, open, view))
    }
}
