//! Counts attempts in the ledger, and says when a count has reached its limit.

use indexmap::IndexSet;

use super::attempt::{Allowance, Attempt, Change, ResultKind};
use super::delays::GRACE_MS;
use super::failures::Scope;
use super::ledger::{Ledger, Since};
use crate::agent::{OpenCall, Role, View};
use crate::classify::ProbeKind;
use crate::config::Config;
use crate::protocol::Job;

/// In multiples of `repeatLimit`: the requests that may go into testing a rate limit.
const RATE_LIMIT_TEST_FACTOR: u32 = 4;
/// How much higher the limits are for calls that may be repeated on purpose.
const DELIBERATE_FACTOR: u32 = 3;
/// In multiples of `probeLimit`: the reads of a job that keeps printing.
const PRINTING_JOB_FACTOR: u32 = 3;
/// How often one program may repeat a look without a delay.
const BUSY_LOOP_REPEATS: u32 = 24;
/// A shorter sleep before a first look only gives a server time to start.
const START_UP_DELAY_MS: u64 = 5000;
/// How many calls of a cycle are named to the model.
const NAMED_CALLS: usize = 4;

/// Something that has gone on for too long, with how often it has happened.
#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub kind: LoopKind,
    pub times: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum LoopKind {
    NoOps,
    /// Looks that show nothing new.
    Unchanged,
    /// Reads of a job whose notice will wake the agent anyway.
    Polling,
    /// One program looks again and again without a delay.
    Busy,
    /// One call fails in the same way each time.
    Failure,
    /// Calls with changing arguments fail in the same way each time.
    RewordedFailure(Scope),
    Repeat,
    /// One job or subagent is started again and again.
    Relaunch,
    /// `is_polling` says that the cycle is one call that succeeds, with only sleeps and to-do lists around it.
    Cycle {
        labels: Vec<String>,
        is_polling: bool,
    },
}

impl LoopKind {
    pub(super) fn after(self, times: u32) -> Loop {
        Loop { kind: self, times }
    }
}

pub(super) fn count<T>(items: impl Iterator<Item = T>) -> u32 {
    items.count() as u32
}

/// How many model requests, before that of `next`, made these attempts.
fn count_requests<'a>(attempts: impl Iterator<Item = &'a Attempt>, next: &Attempt) -> u32 {
    let mut steps: Vec<u64> = attempts.map(|attempt| attempt.step).filter(|step| *step != next.step).collect();
    steps.dedup();
    steps.len() as u32
}

/// The loop in which `next` would be one attempt too many. Cycles are left to [`cycle`].
pub(super) fn reached(ledger: &Ledger, next: &Attempt, open: &OpenCall, view: &View) -> Option<Loop> {
    match (next.role, next.allowance) {
        (Role::Look(_), Some(Allowance::SameProgram)) => busy_loop(ledger, next, open, view),
        (_, Some(_)) => None,
        (Role::NoOp | Role::Sleep, _) => no_ops(ledger, view.config),
        (Role::Look(_), _) => looks(ledger, next, open, view).or_else(|| repeats(ledger, next, open, view.config)),
        _ => repeats(ledger, next, open, view.config),
    }
}

fn no_ops(ledger: &Ledger, config: &Config) -> Option<Loop> {
    let is_idling = |attempt: &&Attempt| attempt.role.is_no_op() && attempt.allowance.is_none();
    let is_fruitless = |it: &&Attempt| it.change == Change::Unchanged && it.allowance != Some(Allowance::SlowPoll);
    let since_last_change = count(ledger.since(Since::Work).take_while(is_fruitless).filter(is_idling));
    // A loop of sleeps and looks is the same loop whichever comes first, so a no-op before the first look counts too.
    let mut earlier = ledger.since(Since::Work).skip_while(is_fruitless);
    let began_with_no_op = earlier.next().is_some_and(|first_look| first_look.allowance.is_none())
        && earlier.next().filter(is_idling).is_some_and(|no_op| !(1..START_UP_DELAY_MS).contains(&no_op.delay.ms))
        && earlier.all(|attempt| !attempt.role.is_look());
    let times = since_last_change + u32::from(began_with_no_op);
    (times + 1 >= config.noop_limit).then(|| LoopKind::NoOps.after(times))
}

/// How often a target has been looked at since the last work. A program counts once.
pub(super) fn count_looks(ledger: &Ledger, call: u64) -> u32 {
    count(ledger.looks_at(call).filter(|look| look.allowance != Some(Allowance::SameProgram)))
}

/// Whether `probeLimit` applies to the look after this one. A retry or a test of a server has a higher limit.
fn is_plain_look(attempt: &Attempt) -> bool {
    attempt.role.is_look() && matches!(attempt.result, ResultKind::Success | ResultKind::Failure)
}

/// The last look at the target of `next`, unless the host knows that `next` will show more.
fn comparable_look<'a>(ledger: &'a Ledger, next: &Attempt, open: &OpenCall) -> Option<&'a Attempt> {
    let last = ledger.looks_at(next.call).next().filter(|last| is_plain_look(last))?;
    let job_has_printed = next.printed.zip(last.printed).is_some_and(|(now, then)| now > then);
    let job_has_ended = !last.outcome.shows_finished_job && open.job.as_ref().is_some_and(Job::is_settled);
    (!job_has_printed && !job_has_ended).then_some(last)
}

fn will_be_woken_for_job(open: &OpenCall, view: &View) -> bool {
    open.job.as_ref().is_some_and(|job| view.resumes_after(job))
}

fn looks(ledger: &Ledger, next: &Attempt, open: &OpenCall, view: &View) -> Option<Loop> {
    let last = comparable_look(ledger, next, open)?;
    let (times, limit) = (count_looks(ledger, next.call), view.config.probe_limit);
    // The first look and the next one are not among those that showed no change.
    if last.change != Change::Changed && count_unchanged_looks(ledger, next, times) + 2 >= limit {
        return Some(LoopKind::Unchanged.after(times));
    }
    let is_polling = times + 1 >= limit.saturating_mul(PRINTING_JOB_FACTOR) && will_be_woken_for_job(open, view);
    is_polling.then(|| LoopKind::Polling.after(times))
}

/// The looks that showed nothing new: those at the target of `next`, or those at any target if they are more.
fn count_unchanged_looks(ledger: &Ledger, next: &Attempt, looks_at_target: u32) -> u32 {
    let reading = Role::Look(ProbeKind::Content);
    // Reading a further file is work, so a glance at a job between files is no loop.
    let since_reading = ledger.since(Since::Work).take_while(|it| it.role != reading || it.change != Change::FirstLook);
    let at_target = since_reading.filter(|it| it.call == next.call).take_while(|it| it.change == Change::Unchanged);
    let at_target = count(at_target.filter(|attempt| attempt.role.is_look() && attempt.counts()));
    // Files are read once more before they are edited, however many they are.
    if next.role == reading && looks_at_target == 1 {
        return at_target;
    }
    // The looks of one model request count once, because the model chose them all at the same time.
    let anywhere = ledger.since(Since::Work).take_while(|it| it.change == Change::Unchanged && !it.is_forgotten);
    at_target.max(count_requests(anywhere.filter(|it| is_plain_look(it) && it.allowance.is_none()), next))
}

fn busy_loop(ledger: &Ledger, next: &Attempt, open: &OpenCall, view: &View) -> Option<Loop> {
    comparable_look(ledger, next, open)?;
    // A loop that sleeps is one long wait, which is right unless a notice would do the waiting.
    let counts_despite_delays = will_be_woken_for_job(open, view);
    // A loop that reads something new in each round may read its schema in each round too. A job that
    // keeps printing is new at every read, and still no reason to spin.
    let restarts_count = |attempt: &Attempt| match attempt.change {
        Change::Changed => attempt.call == next.call && !open.call.reads_job(),
        change => change == Change::FirstLook,
    };
    let rounds = ledger.since(Since::Work).take_while(|attempt| !restarts_count(attempt));
    let rounds = rounds.filter(|attempt| attempt.call == next.call && attempt.shown_in == next.shown_in);
    let times = count(rounds.filter(|attempt| attempt.is_immediate || counts_despite_delays));
    (times >= BUSY_LOOP_REPEATS).then(|| LoopKind::Busy.after(times))
}

/// Whether the limits on repeats, failures and cycles apply to `next`. A read takes a job's output away, so equal
/// results mean nothing there, and only the limits on looks apply unless the host rejects the read.
pub(super) fn has_general_limits(ledger: &Ledger, next: &Attempt, open: &OpenCall) -> bool {
    let was_rejected = || open.job.is_none() && ledger.latest(next.call).is_some_and(Attempt::has_failed);
    next.allowance.is_none() && (!open.call.reads_job() || was_rejected())
}

/// The setting for a kind of call may be raised above the general ones, and must then not be overruled by them.
fn limit_of_role(attempt: &Attempt, config: &Config) -> u32 {
    match attempt.role {
        Role::Look(_) => config.probe_limit,
        Role::NoOp | Role::Sleep => config.noop_limit,
        _ => 0,
    }
}

fn repeats(ledger: &Ledger, next: &Attempt, open: &OpenCall, config: &Config) -> Option<Loop> {
    let last = ledger.latest(next.call).filter(|_| has_general_limits(ledger, next, open))?;
    let attempts = ledger.since(if last.outcome.is_launch { Since::FirstEver } else { Since::Progress });
    let with_pair =
        |pair: u64| attempts.clone().filter(move |attempt| attempt.outcome.pair == pair && attempt.counts());
    let mut since_last = attempts.clone().take_while(|attempt| attempt.call != next.call);
    let (kind, limit, times) = if last.has_failed() {
        (LoopKind::Failure, config.failure_limit, count(with_pair(last.outcome.pair)))
    } else if last.outcome.is_launch {
        // Starting several equal workers at once is one decision.
        (LoopKind::Relaunch, config.repeat_limit, count_requests(with_pair(last.outcome.pair), next))
    } else {
        // The same result after a different action is the answer to a different question.
        let is_same_question = |it: &&Attempt| it.follows.zip(next.follows).is_none_or(|(then, now)| then == now);
        (LoopKind::Repeat, config.repeat_limit, count(with_pair(last.outcome.pair).filter(is_same_question)))
    };
    let factor = match last.result {
        ResultKind::RateLimitTest => RATE_LIMIT_TEST_FACTOR,
        ResultKind::Numbered | ResultKind::Acknowledgement => DELIBERATE_FACTOR,
        // A silent command has the usual limit by itself, and the higher one as part of a cycle.
        ResultKind::Silent if attempts.clone().any(|it| it.call != next.call && !it.role.is_filler()) => {
            DELIBERATE_FACTOR
        }
        // A numbered run may need a step before or after it each time.
        ResultKind::Success if attempts.clone().any(|it| it.result == ResultKind::Numbered) => DELIBERATE_FACTOR,
        // Another command that was silent may have changed what this call works on.
        _ if attempts.clone().any(|other| other.result == ResultKind::Silent && other.call != next.call) => {
            DELIBERATE_FACTOR
        }
        _ => 1,
    };
    let is_at_limit = times + 1 >= limit.saturating_mul(factor).max(limit_of_role(last, config));
    // Stepping back through pages that were seen before shows a different one each time.
    let mut is_stepping_back =
        || since_last.any(|other| !other.role.is_filler() && count(with_pair(other.outcome.pair)) == 1);
    (is_at_limit && !is_stepping_back()).then(|| kind.after(times))
}

/// The cycle that the latest attempts have gone round as often as they may, with its calls. The last of
/// those is the one that comes next.
pub(super) fn cycle(ledger: &Ledger, config: &Config) -> Option<(Loop, Vec<u64>)> {
    let sequence = |moment| {
        let attempts = ledger.since(moment).filter(|attempt| attempt.allowance != Some(Allowance::SameProgram));
        // Making several things alike gives a new id in each round. That is left to the limit on repeats.
        let makes_things = |attempt: &Attempt| attempt.outcome.has_new_ids && !attempt.has_failed();
        let mut attempts: Vec<_> = attempts.take_while(|attempt| attempt.counts() && !makes_things(attempt)).collect();
        attempts.dedup_by_key(|attempt| attempt.outcome.pair);
        attempts
    };
    // A cycle's first round is new, so only the later ones come after the last progress.
    let longest = sequence(Since::Progress).len() / (config.cycle_limit as usize - 1);
    let attempts = if longest < 2 { Vec::new() } else { sequence(Since::News) };
    let (round, rounds) = (2..=longest).find_map(|length| {
        let matching = attempts
            .iter()
            .zip(attempts.get(length..)?)
            .take_while(|(now, then)| now.outcome.pair == then.outcome.pair);
        let (round, rounds) = (&attempts[..length], count(matching) / length as u32 + 1);
        (rounds >= config.cycle_limit && rounds >= cycle_limit(round, config)).then_some((round, rounds))
    })?;
    let real_calls = || round.iter().filter(|attempt| !attempt.role.is_filler());
    let is_one_call = real_calls().count() < 2;
    let slept_ms = round[0].slept_ms.saturating_sub(ledger.since(Since::Progress).last()?.slept_ms);
    // One call between short sleeps is a retry, which has the limit of that call.
    if is_one_call && round.iter().any(|attempt| attempt.role == Role::Sleep) && slept_ms <= GRACE_MS {
        return None;
    }
    let labels: IndexSet<_> = round.iter().rev().filter_map(|it| Some(it.quotes.as_ref()?.label.clone())).collect();
    let (labels, is_polling) =
        (labels.into_iter().take(NAMED_CALLS).collect(), is_one_call && !real_calls().any(|it| it.has_failed()));
    Some((LoopKind::Cycle { labels, is_polling }.after(rounds), round.iter().map(|attempt| attempt.call).collect()))
}

/// How often a cycle may make this round.
fn cycle_limit(round: &[&Attempt], config: &Config) -> u32 {
    let has = |kind| round.iter().any(|attempt| attempt.result == kind);
    let is_numbered = has(ResultKind::Numbered) && !round.iter().any(|attempt| attempt.has_failed());
    let has_several_calls = round.iter().filter(|attempt| !attempt.role.is_filler()).count() > 1;
    let hides_its_effect =
        has(ResultKind::Silent) && has_several_calls || round.iter().all(|it| it.result == ResultKind::Acknowledgement);
    let limit = config.cycle_limit.saturating_mul(if is_numbered || hides_its_effect { DELIBERATE_FACTOR } else { 1 });
    limit.max(round.iter().map(|attempt| limit_of_role(attempt, config)).min().unwrap_or(0))
}
