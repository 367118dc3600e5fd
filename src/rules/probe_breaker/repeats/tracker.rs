//! Takes each call through the ledger: before it runs, as it runs, and with its result.

use std::collections::HashSet;

use super::attempt::{Attempt, Names};
use super::ledger::{Ledger, Outcome, Pair, Role, Standing};
use super::lockout::Lockout;
use super::pauses::Pauses;
use super::rerun::{Excuse, Rerun};
use super::verdict::{self, Loop};
use crate::agent::{COMPARED_CHARS, OpenCall, View};
use crate::classify::text::hash;
use crate::classify::{self, Setback};
use crate::memory::ByCall;
use crate::protocol::CallResult;
use crate::rules::contract::Proposal;

/// A longer first result is not kept, and is taken to have been what the second one is.
const KEPT_BYTES: usize = 4096;
/// A request that follows the last after no longer a sleep may be one of a burst.
const AT_ONCE_MS: u64 = 1000;
/// A tool that is named for waiting, and takes this long, has waited.
const WAITED_MS: u64 = 5000;
/// In multiples of `repeatLimit`: the calls without progress after which compaction excuses nothing.
const COMPACTION_FACTOR: u64 = 2;

/// What is made of a call, before it runs or after.
#[derive(Debug, Default)]
pub(in crate::rules::probe_breaker) struct Verdict {
    /// Before the call, it is to be refused. After it, the next such call will be. With the call's label.
    pub looping: Option<(Loop, String)>,
    /// It repeats for a reason, so the lower limits on probes and no-ops do not apply.
    pub is_excused: bool,
    /// Its result's fingerprint, where that was worked out.
    pub fingerprint: Option<u64>,
    /// As it runs: which call it is, unless it is a filler, and how long it will sleep.
    pub key: Option<u64>,
    pub sleep_ms: u64,
}

#[derive(Debug, Default)]
pub(in crate::rules::probe_breaker) struct Repeats {
    ledger: Ledger,
    names: Names,
    pauses: Pauses,
    lockout: Lockout,
    reruns: ByCall<Rerun>,
    /// The cycle that was last refused, with its calls. Going on with half of one would only break it
    /// in a new way, which passes for progress.
    refused_cycle: Option<(Loop, Vec<u64>)>,
    /// Set by progress, until the guard has been told.
    pub has_progressed: bool,
}

impl Repeats {
    /// Everything may have changed. A server that is starting still is.
    pub fn start_afresh(&mut self) {
        *self = Self { pauses: std::mem::take(&mut self.pauses), ..Self::default() };
        self.pauses.note_progress();
    }

    pub fn note_progress(&mut self) {
        self.restart_counts();
        self.lockout = Lockout::default();
    }

    /// Whether the call is a rewrite of the to-do list that finishes nothing.
    pub fn is_filler(&self, open: &OpenCall) -> bool {
        open.call.identity.as_ref().is_some_and(|identity| identity.plan.is_some())
            && self.names.attempt(open).is_some_and(|attempt| attempt.role == Role::Filler)
    }

    pub fn note_sleep(&mut self, sleep_ms: u64) {
        self.pauses.slept_ms = self.pauses.slept_ms.saturating_add(sleep_ms);
    }

    /// Forgets how often these calls' results were seen. False if a loop has gone on too long for that.
    pub fn compacted(&mut self, calls: &[String], view: &View) -> bool {
        let is_honoured = self.ledger.calls_since_progress() <= COMPACTION_FACTOR * u64::from(view.config.repeat_limit);
        if is_honoured {
            self.refused_cycle = None;
            let calls: HashSet<u64> = calls.iter().map(hash).collect();
            self.ledger.forget_runs(|shown_in| calls.contains(&shown_in));
        }
        is_honoured
    }

    pub fn before(&mut self, open: &OpenCall, view: &View) -> Verdict {
        let Some(attempt) = self.names.attempt(open) else { return Verdict::default() };
        let excuse = Rerun::of(&attempt, &mut self.ledger, &self.pauses, view).and_then(|rerun| rerun.excuse);
        let is_excused = self.is_excused(&attempt, excuse);
        let is_rejected = |pair: &mut Pair| pair.standing.is_failure() && open.job.is_none();
        let is_judged =
            excuse.is_none() && (!attempt.reads_job() || self.ledger.latest(attempt.key).is_some_and(is_rejected));
        let looping = is_judged.then(|| {
            let found = self.locked_out(&attempt, view).or_else(|| self.repeating(&attempt, view));
            found.or_else(|| self.cycling(&attempt, view))
        });
        Verdict { looping: looping.flatten().map(|found| (found, attempt.label())), is_excused, ..Verdict::default() }
    }

    /// Notes a call that goes ahead. The proposal asks for as much of its result as is needed.
    pub fn running(&mut self, open: &OpenCall, view: &View) -> (Verdict, Option<Proposal>) {
        let Some(attempt) = self.names.attempt(open) else {
            if open.call.is_work() {
                self.note_progress();
            }
            return Default::default();
        };
        let rerun = Rerun::of(&attempt, &mut self.ledger, &self.pauses, view);
        let is_excused = self.is_excused(&attempt, rerun.as_ref().and_then(|rerun| rerun.excuse));
        self.note_sleep(attempt.sleep_ms);
        self.names.note(&attempt);
        let mut verdict = Verdict {
            is_excused,
            key: (attempt.role == Role::Call).then_some(attempt.key),
            sleep_ms: attempt.sleep_ms,
            ..Verdict::default()
        };
        let watch = match rerun {
            // What a program does is told by its calls, unless it turns out to make none.
            _ if open.call.is_program() && attempt.role == Role::Call => None,
            _ if open.program.is_some() && attempt.role != Role::Call && attempt.identity.plan.is_none() => None,
            // The call itself says all that there is to compare.
            rerun if attempt.role != Role::Call || attempt.identity.plan.is_some() => {
                let items = attempt.identity.plan.as_ref().map_or(0, |plan| plan.open.len() as u64);
                let rerun = rerun.unwrap_or(Rerun::first(&attempt));
                let seen = self.ledger.take(attempt.key, items, false, |_| items);
                self.enter(&attempt, &rerun, seen, view).outcome = Outcome::Masked(items);
                verdict.looping = self.about_to_loop(&attempt, rerun.excuse, view);
                None
            }
            Some(rerun) => {
                self.reruns.put(&open.id, rerun);
                Some(Proposal::Watch(COMPARED_CHARS))
            }
            None => {
                let first = Rerun::first(&attempt);
                self.enter(&attempt, &first, None, view);
                Some(Proposal::Watch(KEPT_BYTES))
            }
        };
        (verdict, watch)
    }

    pub fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Verdict {
        let attempt = self.names.attempt(open).filter(|attempt| attempt.role == Role::Call && !open.made_calls);
        let Some(attempt) = attempt.filter(|attempt| attempt.identity.plan.is_none()) else {
            return Verdict::default();
        };
        let hidden = self.names.hidden_in(&result.text);
        let text = hidden.as_deref().unwrap_or(&result.text);
        let setback = attempt.setback(result);
        let standing = match setback {
            Some(Setback::Dropped) => Standing::Dropped,
            _ if attempt.has_failed(result) => Standing::Failed,
            _ => Standing::Succeeded,
        };
        let mut verdict = Verdict::default();
        let rerun = self.reruns.take(&open.id).or_else(|| {
            let alone = Rerun::first(&attempt);
            open.call.is_program().then(|| Rerun::of(&attempt, &mut self.ledger, &self.pauses, view).unwrap_or(alone))
        });
        let is_new = match &rerun {
            None => {
                if let Some(pair) = self.ledger.latest(attempt.key).filter(|p| matches!(p.outcome, Outcome::Unknown)) {
                    (pair.standing, pair.ended_at) = (standing, view.now);
                    if !result.clipped && text.len() <= KEPT_BYTES {
                        pair.outcome = Outcome::Unmasked(text.into());
                    }
                }
                true
            }
            Some(_) if result.clipped => {
                self.restart_counts();
                true
            }
            Some(rerun) => {
                let fingerprint = attempt.fingerprint(text);
                let seen =
                    self.ledger.take(rerun.key, fingerprint, standing.is_failure(), |text| attempt.fingerprint(text));
                let is_new = seen.is_none();
                let is_at_once = !is_new && rerun.pause.ms <= AT_ONCE_MS && standing == Standing::Succeeded;
                let has_waited =
                    attempt.identity.is_wait && !standing.is_failure() && view.since(open.started_at) >= WAITED_MS;
                let excuse = rerun.excuse.or(has_waited.then_some(Excuse::BackOff));
                let pair = self.enter(&attempt, &Rerun { excuse, ..*rerun }, seen, view);
                pair.outcome = Outcome::Masked(fingerprint);
                pair.standing = is_at_once.then(|| attempt.sampling(text)).flatten().unwrap_or(standing);
                verdict.fingerprint = Some(fingerprint).filter(|_| hidden.is_none());
                is_new
            }
        };
        if is_new && setback == Some(Setback::NotListening) || !standing.is_failure() && attempt.may_start_server() {
            self.pauses.note_start(view.now);
        }
        let is_unauthorised = setback == Some(Setback::Unauthorised);
        match is_unauthorised.then(|| attempt.authority()).flatten() {
            Some(authority) => self.lockout.note(classify::fingerprint(text), authority),
            None if is_new => self.lockout = Lockout::default(),
            None => {}
        }
        // A start that has now taken too long is no excuse for the next check.
        let excuse = rerun.and_then(|rerun| {
            rerun
                .excuse
                .filter(|excuse| *excuse != Excuse::StartUp || self.pauses.awaits_start(rerun.pause.ms, view.now))
        });
        verdict.is_excused = self.is_excused(&attempt, excuse);
        verdict.looping = match self.locked_out(&attempt, view).filter(|_| is_unauthorised) {
            Some(found) => Some((found, attempt.label())),
            None if is_new || attempt.reads_job() && !result.is_error => None,
            None => self.about_to_loop(&attempt, excuse, view),
        };
        verdict
    }

    fn restart_counts(&mut self) {
        self.refused_cycle = None;
        self.ledger.note_progress();
        self.pauses.note_progress();
        self.has_progressed = true;
    }

    fn is_excused(&mut self, attempt: &Attempt, excuse: Option<Excuse>) -> bool {
        match excuse {
            Some(Excuse::BackOff | Excuse::Growing | Excuse::StartUp) => true,
            Some(Excuse::SameProgram) => false,
            None => {
                attempt.open.call.look().is_some()
                    && self.ledger.latest(attempt.key).is_some_and(|pair| {
                        matches!(pair.standing, Standing::Dropped | Standing::Sampled | Standing::LimitTested)
                    })
            }
        }
    }

    /// Enters a run in the ledger. `seen` is its pair, unless that is new.
    fn enter(&mut self, attempt: &Attempt, run: &Rerun, seen: Option<Pair>, view: &View) -> &mut Pair {
        let has_repeated = seen.is_some();
        if !has_repeated && run.role == Role::Call {
            self.restart_counts();
        }
        let counts = matches!(run.excuse, None | Some(Excuse::Growing | Excuse::StartUp));
        let pair = self.ledger.put(seen.unwrap_or_else(|| Pair::new(run.key, run.role)), counts);
        (pair.shown_in, pair.ended_at) = (attempt.shown_in(), view.now);
        (pair.slept_ms, pair.pause) = (self.pauses.slept_ms, run.pause);
        if has_repeated && pair.label.is_none() {
            pair.label = Some(attempt.label().into());
        }
        pair
    }

    fn locked_out(&self, attempt: &Attempt, view: &View) -> Option<Loop> {
        let times = self.lockout.times;
        let is_barred = times.saturating_add(1) >= view.config.failure_limit
            && attempt.authority().is_some_and(|authority| self.lockout.bars(authority));
        is_barred.then_some(Loop::Lockout { times })
    }

    fn repeating(&self, attempt: &Attempt, view: &View) -> Option<Loop> {
        let has_own_limit = attempt.role == Role::Call || attempt.identity.plan.is_some();
        verdict::repeat(&self.ledger, self.ledger.places(attempt.key).next().filter(|_| has_own_limit)?, view.config)
    }

    fn cycling(&mut self, attempt: &Attempt, view: &View) -> Option<Loop> {
        let found = self.ledger.places(attempt.key).find_map(|place| {
            let found = verdict::cycle(&self.ledger, place, &self.pauses, view.config)?;
            Some((found, self.ledger.lap_from(place).map(|pair| pair.call).collect()))
        });
        self.refused_cycle = found.or(self.refused_cycle.take());
        self.refused_cycle.as_ref().filter(|(_, calls)| calls.contains(&attempt.key)).map(|(found, _)| found.clone())
    }

    /// After a run: the loop for which the next call in it will be refused.
    fn about_to_loop(&self, attempt: &Attempt, excuse: Option<Excuse>, view: &View) -> Option<(Loop, String)> {
        excuse.is_none().then_some(())?;
        let found = self
            .repeating(attempt, view)
            .or_else(|| verdict::cycle(&self.ledger, self.ledger.last_lap()?, &self.pauses, view.config))?;
        Some((found, attempt.label()))
    }
}
