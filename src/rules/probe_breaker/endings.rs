//! Enters a call that has ended in the ledger, and works out the hint that it has earned.

use super::excuses::Excuse;
use super::ledger::{Details, Run, Sight, Since, Standing};
use super::limits::{self, LoopKind};
use super::lockout::Lockout;
use super::programs::{Novelty, Program};
use super::{ProbeBreaker, calls, notes, texts};
use crate::agent::{OpenCall, Outcome, Role, View};
use crate::classify::text::hash;
use crate::classify::{self, Setback};
use crate::dialect::results;
use crate::protocol::CallResult;
use crate::rules::contract::Note;
use crate::text::excerpt;

/// A request that follows the last one after no longer a sleep than this may be one of a burst.
const AT_ONCE_MS: u64 = 1000;
/// A tool that is named for waiting, and takes this long, has really waited.
const WAITED_MS: u64 = 5000;

impl ProbeBreaker {
    pub(super) fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        self.busy_until = self.busy_until.max(view.now);
        let run = self.running.shift_remove(&open.id)?;
        match self.programs.shift_remove(&open.id) {
            Some(program) if open.made_calls => return self.program_ended(program, open, result),
            Some(_) => self.note_work(),
            None => {}
        }
        if run.role == Role::Wait {
            if results::is_quiet_and_running(&result.text) {
                return notes::about_quiet_wait(&mut self.short_waits, open, view);
            }
            self.short_waits = 0;
        }
        let is_new = self.enter(run, open, result, view);
        let hint = self.hint(open, is_new, view).filter(|_| !open.was_objected_to);
        let Some(id) = &open.program else { return hint };
        let program = self.programs.get_mut(id)?;
        program.note(self.ledger.since(Since::News).next()?, &result.text);
        program.has_progressed |= is_new;
        program.hint = program.hint.take().filter(|_| !is_new).or(hint);
        None
    }

    fn program_ended(&mut self, program: Program, open: &OpenCall, result: &CallResult) -> Option<Note> {
        // What a program returns after a refusal is only that refusal.
        let novelty = if open.has_denial { Novelty::None } else { self.familiar.end(&program, result) };
        if novelty >= Novelty::SinceWork {
            self.ledger.credit_looks_in(hash(&open.id));
        }
        if novelty == Novelty::Whole && !program.has_progressed {
            self.note_progress();
            self.lockout = Lockout::default();
        }
        let is_obsolete = |hint: &Note| match hint.reason {
            texts::UNCHANGED | texts::NO_OP => novelty >= Novelty::SinceWork,
            _ => novelty == Novelty::Whole && !program.has_progressed,
        };
        program.hint.filter(|hint| !open.has_objection && !is_obsolete(hint))
    }

    /// Completes a run with its result and enters it in the ledger. Says whether it was progress.
    fn enter(&mut self, mut run: Run, open: &OpenCall, result: &CallResult, view: &View) -> bool {
        let has_failed = open.call.has_failed(result);
        if has_failed && open.call.reads_job() {
            run.role = Role::Action;
        }
        run.ended_at = view.now;
        run.is_settled = open.call.reads_job() && results::is_settled(&result.text);
        run.is_launch = open.call.launched(&result.text).is_some();
        let Outcome { pair, is_new, is_first_ever, has_new_ids } = open.outcome;
        (run.pair, run.is_renewal) = (pair, has_new_ids);
        run.sight = self.ledger.sight_of(&run);
        let setback = calls::setback(open, result);
        run.standing = match setback {
            Some(Setback::Passing) => Standing::Interrupted,
            _ if has_failed => Standing::Failed,
            _ if is_new => Standing::Succeeded,
            _ => self.standing_of_repeat(&run, open, &result.text).unwrap_or_default(),
        };
        // A program is given a nested result and the model is not, so that must not be quoted.
        let quotable = if open.program.is_some() { "" } else { &result.text };
        let shown = (run.sight != Sight::Same).then(|| (calls::shown_in(open).to_owned(), excerpt(quotable)));
        run.details = Some(Box::new(Details { label: calls::label(open), shown }));

        if is_new && setback == Some(Setback::NotListening) || !has_failed && calls::may_start_server(open) {
            self.pauses.note_start(view.now);
        }
        self.review_excuse(&mut run, open, view);
        match (setback == Some(Setback::Unauthorised)).then(|| calls::authority(open)).flatten() {
            Some(authority) => self.lockout.note(classify::fingerprint(&result.text), authority),
            None if is_new => self.lockout = Lockout::default(),
            None => {}
        }
        if is_new {
            self.note_progress();
        }
        if is_first_ever {
            self.ledger.mark(Since::Discovery);
        }
        self.ledger.enter(run);
        is_new
    }

    fn standing_of_repeat(&self, run: &Run, open: &OpenCall, result: &str) -> Option<Standing> {
        let sampling = (run.pause.ms <= AT_ONCE_MS).then(|| calls::sampling(open, result)).flatten();
        let purpose = || calls::purpose(run, self.ledger.latest(run.call)?, open, result);
        sampling.filter(|standing| *standing == Standing::LimitTested).or_else(purpose).or(sampling)
    }

    /// Corrects the excuse that a run began with, now that its length is known.
    fn review_excuse(&self, run: &mut Run, open: &OpenCall, view: &View) {
        let is_wait_tool = open.call.command().is_none() && classify::names_wait(&open.call.tool);
        if is_wait_tool && !run.standing.is_failure() && view.since(open.started_at) >= WAITED_MS {
            run.excuse = Some(Excuse::BackOff);
        }
        // A start that has now taken too long is no excuse for the next check.
        if run.excuse == Some(Excuse::StartUp) && !self.pauses.awaits_start(run.pause, view.now) {
            run.excuse = run.is_only_way_to_wait.then_some(Excuse::Paced);
        }
    }

    /// The hint for the run that was entered last. It warns if the same call would now be refused.
    fn hint(&self, open: &OpenCall, is_new: bool, view: &View) -> Option<Note> {
        let run = self.ledger.since(Since::News).next().filter(|run| run.excuse.is_none())?;
        let next = Run { call: run.call, role: run.role, follows: run.follows, step: u64::MAX, ..Run::default() };
        let is_repeat = !is_new && limits::is_judged_by_pairs(&self.ledger, &next, open);
        let found = limits::reached(&self.ledger, &next, open, view)
            .filter(|found| run.sight == Sight::Same && found.kind != LoopKind::Polling)
            .or_else(|| self.lockout.barring(open, view.config))
            .or_else(|| is_repeat.then(|| limits::cycle(&self.ledger, view.config))?.map(|(found, _)| found));
        found
            .map(|found| notes::warning(&found, run, open, view))
            .or_else(|| notes::about_look(&self.ledger, run, open, view))
    }
}
