//! Lets a command that blocks be moved to the background, and looks after the job that it becomes.
//!
//! ```text
//! bash "npm test"     the person writes after 5 s, and is heard after 60 s, when the host kills it
//! ```
//!
//! Starting every command as a job would change what quick ones give. So a command runs as the host runs it, and is
//! moved only when it is in the way. The `interruptions` rule decides when that is.

mod texts;

use super::contract::{IdleCause, Note, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Interruption, Movable, MoveStage, MovedCommand, OpenCall, View};
use crate::decision::Measure;
use crate::dialect::{Command, Kind, results};
use crate::protocol::{Ability, Action, CallResult, Event, Feature, Job, Origin};
use crate::text::{bulleted, one_line, seconds, short_command};

pub(super) const RULE: RuleKind = RuleKind {
    name: "foreground",
    title: texts::TITLE,
    is_on: |config| config.foreground_to_job,
    guarantees: None,
    new: || Box::<Foreground>::default(),
};

/// How long a host lets a command block by default.
const DEFAULT_TIMEOUT_MS: u64 = 60_000;
/// A move takes a moment. A command that ends this soon after its move was due might never have been moved.
const MOVE_TAKES_MS: u64 = 1000;
const MAX_LISTED_MOVES: usize = 8;

#[derive(Debug, Default)]
struct Foreground {
    /// The job of the latest move, which the strip shows until the person writes again after its end.
    shown_job: Option<String>,
}

impl Rule for Foreground {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Running(open) if view.can(Ability::Move) => {
                out.extend(hint_at_second_copy(open, view).into_iter().flatten());
                out.extend(make_movable(open, view).into_iter().flatten());
            }
            // Stop may come before the call's result, so the job is entered at once.
            RuleEvent::Host(Event::Moved { job }) => self.note_move(job, moved_call(view), view, out),
            RuleEvent::Result(open, result) => self.ended(open, result, view, out),
            RuleEvent::NewsDelivered(Origin::Person) => {
                self.shown_job.take_if(|job| view.running_job(job).is_none());
                out.push(advance_moves(MoveStage::MessageUnread, MoveStage::MessageUnanswered));
            }
            RuleEvent::Idle(IdleCause::Cancelled) => kill_moved(view, out),
            RuleEvent::Closing { .. } | RuleEvent::Idle(_) => {
                out.push(advance_moves(MoveStage::MessageUnanswered, MoveStage::OrdinaryJob));
            }
            _ => {}
        }
    }

    fn status(&self, view: &View) -> Status {
        let was_moved = |job: &&Job| view.job_record(&job.id).is_some_and(|record| record.moved.is_some());
        let jobs: Vec<_> = view.jobs().iter().filter(was_moved).collect();
        let say = |job: &Job, sentence| {
            let state = match job.is_settled() {
                true => view.say(texts::ENDED, &[("how", &one_line(job.detail.as_ref().unwrap_or(&job.status), 60))]),
                false => view.say(texts::RUNNING, &[("seconds", &seconds(job.age_ms))]),
            };
            view.say(sentence, &[("id", &job.id), ("label", &short_command(&job.label)), ("state", &state)])
        };
        let lines = jobs[jobs.len().saturating_sub(MAX_LISTED_MOVES)..].iter().map(|job| say(job, texts::MOVED_JOB));
        // Once the agent waits on the job or has been woken for it, the strip says that instead.
        let shown = jobs.iter().find(|job| Some(&job.id) == self.shown_job.as_ref() && !view.is_attending_to(job));
        let cannot_move = view.facts.lacks(Feature::Jobs) || !view.can(Ability::Move);
        Status {
            lines: bulleted(view.say(texts::MOVED, &[]), None, lines),
            inactive: cannot_move.then_some(texts::INACTIVE_CANNOT_MOVE),
            needs_person: shown.is_some_and(|job| job.has_failed()),
            headline: shown.map(|job| say(job, texts::MOVED_HEADLINE)),
            job: shown.map(|job| job.id.clone()),
        }
    }
}

impl Foreground {
    fn note_move(&mut self, job: &str, open: Option<&OpenCall>, view: &View, out: &mut Vec<Proposal>) {
        if view.job_record(job).is_some_and(|record| record.moved.is_some()) {
            return;
        }
        self.shown_job = Some(job.to_owned());
        let is_for_person = view.inbox().iter().any(|message| message.origin() == Origin::Person);
        let stage = if is_for_person { MoveStage::MessageUnread } else { MoveStage::MessageUnanswered };
        let (chosen_ms, blocks_ms) = match open.map(|open| &open.call.kind) {
            Some(Kind::Command(command)) => (command.timeout_ms, command.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)),
            _ => (None, u64::MAX),
        };
        let blocks_until = open.map_or(view.now, |open| open.started_at.saturating_add(blocks_ms));
        // A timeout that the model chose says when it wants to look again, as that of a wait does.
        let deadline = chosen_ms.map(|_| blocks_until);
        let moved = Some(MovedCommand { blocks_until, stage });
        out.push(Proposal::update_job(job, move |job| (job.moved, job.deadline) = (moved, deadline)));
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View, out: &mut Vec<Proposal>) {
        let moved_to = open.moved_to.as_deref();
        if let Kind::Command(command) = &open.call.kind {
            let job = moved_to.or(results::new_job(&result.text).filter(|_| command.in_background));
            let identity = Some(command.identity);
            out.extend(job.map(|job| Proposal::update_job(job, move |job| job.command = identity)));
        }
        let Some(movable) = view.movable(open) else { return };
        if let Some(job) = moved_to.filter(|_| movable.was_moved) {
            self.note_move(job, Some(open), view, out);
        }
        let cause = if movable.was_moved {
            movable.due.map(|(cause, _)| cause)
        } else {
            missed_move(open, movable, result, view)
        };
        out.extend(cause.map(|cause| Proposal::Record(Measure::Move, cause.reason(), subject(open))));
    }
}

fn make_movable(open: &OpenCall, view: &View) -> Option<[Proposal; 2]> {
    let asks_at_timeout = match &open.call.kind {
        // A program expects the value of a command that has finished.
        _ if open.program.is_some() => return None,
        Kind::Command(Command { in_background: false, timeout_ms, .. }) => timeout_ms.is_none(),
        Kind::Delegation { may_block: true, .. } => false,
        _ => return None,
    };
    Some([
        Proposal::hold_call(open, |held| held.movable = Some(Movable::default())),
        Proposal::Act(Action::Movable { asks_at_timeout, limit_ms: view.longest_command_ms() }),
    ])
}

fn moved_call<'a>(view: &'a View) -> Option<&'a OpenCall> {
    let was_moved = |open: &&OpenCall| view.movable(open).is_some_and(|movable| movable.was_moved);
    view.state.calls.iter().find(was_moved)
}

/// In observe mode the guard gets no alarms and moves nothing. This works out from the result whether it would have
/// moved the command, and why, so that the decision can still be recorded.
fn missed_move(open: &OpenCall, movable: &Movable, result: &CallResult, view: &View) -> Option<Interruption> {
    let ran_ms = view.ran_ms(open);
    let by_person = movable.due.filter(|(_, due_ms)| ran_ms > due_ms.saturating_add(MOVE_TAKES_MS));
    let has_timed_out = matches!(&open.call.kind, Kind::Command(Command { timeout_ms: None, .. }))
        && results::timed_out_after_ms(&result.text).is_some_and(|ms| ran_ms >= ms);
    let cause = by_person.map(|(cause, _)| cause).or(has_timed_out.then_some(Interruption::DefaultTimeout));
    cause.filter(|_| movable.job.is_none() && view.facts.can_move(view.agent, &open.id) != Some(false))
}

fn advance_moves(from: MoveStage, to: MoveStage) -> Proposal {
    Proposal::update(move |waits| {
        let moved = waits.jobs.values_mut().filter_map(|job| job.moved.as_mut());
        moved.filter(|moved| moved.stage == from).for_each(|moved| moved.stage = to);
    })
}

/// The person has pressed Stop. That would have killed a command in the foreground, so it kills the commands that the
/// guard has just moved to the background too.
fn kill_moved(view: &View, out: &mut Vec<Proposal>) {
    let is_killed_by_stop = |moved: MovedCommand| moved.stage != MoveStage::OrdinaryJob && view.can(Ability::Kill);
    let records = view.state.waits.jobs.iter().filter(|(_, record)| record.moved.is_some_and(is_killed_by_stop));
    let jobs: Vec<_> = records.map(|(id, _)| id.clone()).filter(|id| view.running_job(id).is_some()).collect();
    out.extend(jobs.iter().map(|job| Proposal::Act(Action::Kill { job: job.clone() })));
    // A message would keep an idle subagent from settling.
    if !jobs.is_empty() && !view.passes_on_last_message() {
        out.push(Proposal::Act(Action::Inject { agent: view.agent.to_owned(), message: texts::killed_by_stop(&jobs) }));
    }
}

/// Tells an agent that starts a command which its own job is still running. It is told once, as it may mean to.
fn hint_at_second_copy(open: &OpenCall, view: &View) -> Option<[Proposal; 2]> {
    let Kind::Command(command) = &open.call.kind else { return None };
    let is_running = |id: &str| view.facts.job(view.agent, id).is_some_and(|job| job.is_running());
    let (id, job) =
        view.state.waits.jobs.iter().find(|(id, job)| job.command == Some(command.identity) && is_running(id))?;
    let note = Note::new(texts::ALREADY_RUNNING, id, texts::already_running(id));
    (!job.was_copied).then(|| [Proposal::Hint(note), Proposal::update_job(id, |job| job.was_copied = true)])
}

fn subject(open: &OpenCall) -> String {
    match &open.call.kind {
        Kind::Delegation { description, .. } => one_line(description.as_deref().unwrap_or_default(), 80),
        _ => one_line(open.call.source(), 80),
    }
}
