//! Counts runs in the ledger, and says when a count has reached its limit.

use super::excuses::{Excuse, GRACE_MS};
use super::ledger::{Ledger, Run, Sight, Since, Standing};
use crate::agent::{OpenCall, Role, View};
use crate::classify::ProbeKind;
use crate::config::Config;
use crate::protocol::Job;

/// In multiples of `repeatLimit`: the requests that may go into testing a rate limit.
const LIMIT_TEST_FACTOR: u32 = 4;
/// How much higher the limits are for calls that succeed and are repeated on purpose.
const DELIBERATE_FACTOR: u32 = 3;
/// In multiples of `probeLimit`: the reads of a job that keeps printing.
const CHATTY_JOB_FACTOR: u32 = 3;
/// How often one program may repeat a look without a pause.
const BUSY_REPEATS: u32 = 24;
/// A shorter sleep before a first look gives a server time to start.
const START_UP_PAUSE_MS: u64 = 5000;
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
    /// One program looks again and again without a pause.
    Busy,
    Failure,
    /// One authorisation failure under reworded arguments.
    Lockout,
    Repeat,
    /// One job or subagent is started again and again.
    Relaunch,
    /// `is_polling` says that the cycle is one call that succeeds, with only fillers around it.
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

/// The loop in which `next` would be one run too many. Cycles are left to [`cycle`].
pub(super) fn reached(ledger: &Ledger, next: &Run, open: &OpenCall, view: &View) -> Option<Loop> {
    match (next.role, next.excuse) {
        (Role::Look(_), Some(Excuse::SameProgram)) => busy(ledger, next, open, view),
        (_, Some(_)) => None,
        (Role::NoOp | Role::Sleep, _) => no_ops(ledger, view.config),
        (Role::Look(_), _) => looks(ledger, next, open, view).or_else(|| repeats(ledger, next, open, view.config)),
        _ => repeats(ledger, next, open, view.config),
    }
}

fn no_ops(ledger: &Ledger, config: &Config) -> Option<Loop> {
    let is_idling = |run: &&Run| run.role.is_no_op() && run.excuse.is_none();
    let is_in_vain = |run: &&Run| run.sight == Sight::Same && run.excuse != Some(Excuse::Paced);
    let since_news = count(ledger.since(Since::Work).take_while(is_in_vain).filter(is_idling));
    // A loop of sleeps and looks is the same loop whichever comes first, so a no-op before the first look counts too.
    let mut earlier = ledger.since(Since::Work).skip_while(is_in_vain);
    let opened_the_loop = earlier.next().is_some_and(|look| look.excuse.is_none())
        && earlier.next().filter(is_idling).is_some_and(|run| !(1..START_UP_PAUSE_MS).contains(&run.pause.ms))
        && earlier.all(|run| !run.role.is_look());
    let times = since_news + u32::from(opened_the_loop);
    (times + 1 >= config.noop_limit).then(|| LoopKind::NoOps.after(times))
}

/// How often a target has been looked at since the last work. A program counts once.
pub(super) fn looks_at(ledger: &Ledger, call: u64) -> u32 {
    count(ledger.looks_at(call).filter(|run| run.excuse != Some(Excuse::SameProgram)))
}

/// Whether `probeLimit` applies to the look after this one. A retry or a test of a server has a higher limit.
fn is_plain_look(run: &Run) -> bool {
    run.role.is_look() && matches!(run.standing, Standing::Succeeded | Standing::Failed)
}

/// The last look at the target of `next`, unless the host knows that `next` will show more.
fn comparable_look<'a>(ledger: &'a Ledger, next: &Run, open: &OpenCall) -> Option<&'a Run> {
    let last = ledger.looks_at(next.call).next().filter(|last| is_plain_look(last))?;
    let has_printed = next.printed.zip(last.printed).is_some_and(|(now, then)| now > then);
    let has_ended = !last.is_settled && open.job.as_ref().is_some_and(Job::is_settled);
    (!has_printed && !has_ended).then_some(last)
}

fn notice_comes(open: &OpenCall, view: &View) -> bool {
    open.job.as_ref().is_some_and(|job| view.resumes_after(job))
}

fn looks(ledger: &Ledger, next: &Run, open: &OpenCall, view: &View) -> Option<Loop> {
    let last = comparable_look(ledger, next, open)?;
    let (times, limit) = (looks_at(ledger, next.call), view.config.probe_limit);
    if last.sight != Sight::Changed && in_vain(ledger, next, times) + 2 >= limit {
        return Some(LoopKind::Unchanged.after(times));
    }
    (times + 1 >= limit.saturating_mul(CHATTY_JOB_FACTOR) && notice_comes(open, view))
        .then(|| LoopKind::Polling.after(times))
}

/// The looks that showed nothing new: those at the target of `next`, or those at any target if they are more.
fn in_vain(ledger: &Ledger, next: &Run, looks_at_target: u32) -> u32 {
    let content = Role::Look(ProbeKind::Content);
    // Reading a further file is work, so a glance at a job between files is no loop.
    let since_reading = ledger.since(Since::Work).take_while(|run| run.role != content || run.sight != Sight::First);
    let at_target = since_reading.filter(|run| run.call == next.call).take_while(|run| run.sight == Sight::Same);
    let at_target = count(at_target.filter(|run| run.role.is_look() && run.counts()));
    // Files are read once more before they are edited, however many they are.
    if next.role == content && looks_at_target == 1 {
        return at_target;
    }
    // The looks of one model request count once, because the model chose them all at the same time.
    let anywhere = ledger.since(Since::Work).take_while(|run| run.sight == Sight::Same && !run.is_forgotten);
    at_target.max(count_steps(anywhere.filter(|run| is_plain_look(run) && run.excuse.is_none()), next))
}

fn busy(ledger: &Ledger, next: &Run, open: &OpenCall, view: &View) -> Option<Loop> {
    comparable_look(ledger, next, open)?;
    // A loop that pauses is one long wait, which is right unless a notice would do the waiting.
    let is_needless = notice_comes(open, view);
    // A loop that reads something new in each round may read its schema in each round too. A job that
    // keeps printing is new at every read, and still no reason to spin.
    let is_news = |run: &Run| {
        run.sight == Sight::First || run.sight == Sight::Changed && run.call == next.call && !open.call.reads_job()
    };
    let rounds = ledger.since(Since::Work).take_while(|run| !is_news(run));
    let rounds = rounds.filter(|run| run.call == next.call && run.shown_in == next.shown_in);
    let times = count(rounds.filter(|run| run.is_hasty || is_needless));
    (times >= BUSY_REPEATS).then(|| LoopKind::Busy.after(times))
}

/// A read takes a job's output away, so only the limits on looks apply to it, unless the host rejects it.
pub(super) fn is_judged_by_pairs(ledger: &Ledger, next: &Run, open: &OpenCall) -> bool {
    let was_rejected = || open.job.is_none() && ledger.latest(next.call).is_some_and(|last| last.standing.is_failure());
    next.excuse.is_none() && (!open.call.reads_job() || was_rejected())
}

/// The setting for a kind of call may be raised above the general ones, and must then not be overruled by them.
fn own_limit(run: &Run, config: &Config) -> u32 {
    match run.role {
        Role::Look(_) => config.probe_limit,
        Role::NoOp | Role::Sleep => config.noop_limit,
        _ => 0,
    }
}

fn repeats(ledger: &Ledger, next: &Run, open: &OpenCall, config: &Config) -> Option<Loop> {
    let last = ledger.latest(next.call).filter(|_| is_judged_by_pairs(ledger, next, open))?;
    let runs = ledger.since(if last.is_launch { Since::Discovery } else { Since::Progress });
    let runs_of = |pair: u64| runs.clone().filter(move |run| run.pair == pair && run.counts());
    let mut since_last = runs.clone().take_while(|run| run.call != next.call);
    let (kind, limit) = match last.standing {
        Standing::Failed | Standing::Interrupted => (LoopKind::Failure, config.failure_limit),
        _ if last.is_launch => (LoopKind::Relaunch, config.repeat_limit),
        _ => (LoopKind::Repeat, config.repeat_limit),
    };
    let factor = match last.standing {
        Standing::LimitTested => LIMIT_TEST_FACTOR,
        Standing::Numbered | Standing::Acknowledged => DELIBERATE_FACTOR,
        // A numbered run may need a step before or after it each time.
        Standing::Succeeded if runs.clone().any(|run| run.standing == Standing::Numbered) => DELIBERATE_FACTOR,
        _ => 1,
    };
    let times = match kind {
        // Starting several equal workers at once is one decision.
        LoopKind::Relaunch => count_steps(runs_of(last.pair), next),
        // The same result after a different action is the answer to a different question.
        LoopKind::Repeat if next.follows.is_some() => {
            count(runs_of(last.pair).filter(|run| run.follows.is_none() || run.follows == next.follows))
        }
        _ => count(runs_of(last.pair)),
    };
    // Stepping back through pages that were seen before shows a different one each time.
    let mut is_moving = || since_last.any(|other| !other.role.is_filler() && count(runs_of(other.pair)) == 1);
    (times + 1 >= limit.saturating_mul(factor).max(own_limit(last, config)) && !is_moving()).then(|| kind.after(times))
}

/// How many model requests, before that of `next`, made these runs.
fn count_steps<'a>(runs: impl Iterator<Item = &'a Run>, next: &Run) -> u32 {
    let mut steps: Vec<u64> = runs.map(|run| run.step).filter(|step| *step != next.step).collect();
    steps.dedup();
    steps.len() as u32
}

/// The cycle that the latest runs have gone round as often as they may, with its calls. The last of
/// those is the one that comes next.
pub(super) fn cycle(ledger: &Ledger, config: &Config) -> Option<(Loop, Vec<u64>)> {
    let sequence = |moment| {
        let runs = ledger.since(moment).filter(|run| run.excuse != Some(Excuse::SameProgram));
        // Making several things alike gives a new id in each round. That is left to the limit on repeats.
        let makes_things = |run: &Run| run.is_renewal && !run.standing.is_failure();
        let mut runs: Vec<&Run> = runs.take_while(|run| run.counts() && !makes_things(run)).collect();
        runs.dedup_by_key(|run| run.pair);
        runs
    };
    // A cycle's first round is new, so only the later ones come after the last progress.
    let longest = sequence(Since::Progress).len() / (config.cycle_limit as usize - 1);
    let runs = if longest < 2 { Vec::new() } else { sequence(Since::News) };
    let (lap, rounds) = (2..=longest).find_map(|length| {
        let matching = runs.iter().zip(runs.get(length..)?).take_while(|(run, before)| run.pair == before.pair);
        let (lap, rounds) = (&runs[..length], count(matching) / length as u32 + 1);
        (rounds >= config.cycle_limit && rounds >= cycle_limit(lap, config)).then_some((lap, rounds))
    })?;
    let calls = || lap.iter().filter(|run| !run.role.is_filler());
    let is_one_call = calls().count() < 2;
    let slept_ms = lap[0].slept_ms.saturating_sub(ledger.since(Since::Progress).last()?.slept_ms);
    // One call between short sleeps is a retry, which has the limit of that call.
    if is_one_call && lap.iter().any(|run| run.role == Role::Sleep) && slept_ms <= GRACE_MS {
        return None;
    }
    let mut labels: Vec<String> = Vec::new();
    for details in lap.iter().rev().filter_map(|run| run.details.as_deref()) {
        if labels.len() < NAMED_CALLS && !labels.contains(&details.label) {
            labels.push(details.label.clone());
        }
    }
    let is_polling = is_one_call && calls().all(|run| !run.standing.is_failure());
    Some((LoopKind::Cycle { labels, is_polling }.after(rounds), lap.iter().map(|run| run.call).collect()))
}

/// The rounds that this cycle may make.
fn cycle_limit(lap: &[&Run], config: &Config) -> u32 {
    let is_deliberate = lap.iter().any(|run| run.standing == Standing::Numbered)
        && !lap.iter().any(|run| run.standing.is_failure())
        || lap.iter().all(|run| run.standing == Standing::Acknowledged);
    let limit = config.cycle_limit.saturating_mul(if is_deliberate { DELIBERATE_FACTOR } else { 1 });
    limit.max(lap.iter().map(|run| own_limit(run, config)).min().unwrap_or(0))
}
