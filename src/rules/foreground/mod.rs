//! Ends a call that blocks while the person is waiting to be heard, and keeps its work as a job.
//!
//! ```text
//! bash "npm test"     the person writes after 5 s, and is heard after 60 s, when the host kills it
//! ```
//!
//! Starting every command as a job would change what quick ones give. So a call runs as the host
//! runs it, and only one that is in the way is moved.

mod repeats;
mod texts;

use repeats::RunningCommands;
pub(crate) use texts::WOULD_OVERTAKE;

use super::contract::{Kept, Note, Objection, Proposal, Rest, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{OpenCall, View, is_service_command};
use crate::decision::{Measure, Promise, Reason};
use crate::dialect::{Command, Kind, results};
use crate::memory::Latest;
use crate::protocol::{Ability, Action, CallResult, Event, Feature, Job, Origin};
use crate::text::{bulleted, code, one_line, seconds};

pub(super) const RULE: RuleKind = RuleKind {
    name: "foreground",
    title: texts::TITLE,
    is_on: |config| config.foreground_to_job,
    backs: None,
    new: || Box::<Foreground>::default(),
};

/// Most commands end sooner, and a move costs the model a request.
const STEERED_AFTER_MS: u64 = 2000;
/// A server has usually printed its address by then, or has failed to start.
const SERVER_AFTER_MS: u64 = 10_000;
/// A call that cannot be moved may be able to later, when another job has ended.
const RETRY_MS: u64 = 1000;
/// Only the rest of one step is ever refused, and a step counts once.
const PATIENCE: u32 = 2;
/// A job's age is read a moment after the event's time, which on a busy machine can be a long moment.
const CLOCK_SLACK_MS: u64 = 2000;
const MAX_LISTED_MOVES: usize = 8;

#[derive(Debug, Default)]
struct Foreground {
    /// By the id of the call.
    underway: Latest<Underway>,
    /// The newest queued message for which a call has been moved. A model that will not end its turn
    /// for it would have every later command moved too, and read it no sooner.
    used_message: Option<String>,
    alarm_at: Option<u64>,
    /// The step whose call has just been moved, and its job.
    interrupted: Option<(u64, String)>,
    /// The jobs that the guard has made of calls, as opposed to those that the host made at its timeout.
    moved_jobs: Latest,
    /// The latest of those, until the person writes again after its end.
    shown_job: Option<String>,
    running: RunningCommands,
}

#[derive(Debug, Default)]
struct Underway {
    /// Why it is to be moved, and how long it will have run by then.
    due: Option<(Reason, u64)>,
    was_moved: bool,
}

impl Rule for Foreground {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Call(open) => out.extend(self.hold_back(open)),
            RuleEvent::Running(open) if view.can(Ability::Move) => self.started(open, view, out),
            RuleEvent::Result(open, result) if view.can(Ability::Move) => out.extend(self.ended(open, result, view)),
            RuleEvent::Host(Event::Inserted { message, .. }) if message.origin() == Origin::Person => {
                self.shown_job.take_if(|job| view.running_job(job).is_none());
                self.review(None, view, out);
            }
            RuleEvent::Alarm | RuleEvent::Host(Event::Approval { .. }) => self.review(None, view, out),
            RuleEvent::Host(Event::TimedOut { call }) => {
                if let Some((open, underway)) = view.state.calls.get(call).zip(self.underway.get_mut(call)) {
                    out.extend(underway.try_move(open, texts::DEFAULT_TIMEOUT, view).into_iter().flatten());
                }
            }
            RuleEvent::Host(Event::Moved { job }) => self.note_move(job),
            RuleEvent::Idle(rest) => {
                self.underway.clear();
                (self.alarm_at, self.interrupted) = (None, None);
                if rest == Rest::Cancelled && view.can(Ability::Kill) {
                    self.kill_moved(view, out);
                }
            }
            _ => {}
        }
    }

    fn next_alarm(&self) -> Option<u64> {
        self.alarm_at
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(&mut self.moved_jobs)
    }

    fn status(&self, view: &View) -> Status {
        let jobs: Vec<_> = view.jobs().iter().filter(|job| self.moved_jobs.contains_key(&job.id)).collect();
        let say = |job: &Job, sentence| {
            let how = match job.is_settled() {
                true => {
                    view.say(texts::HAS_ENDED, &[("how", &one_line(job.detail.as_ref().unwrap_or(&job.status), 60))])
                }
                false => view.say(texts::STILL_RUNNING, &[("seconds", &seconds(job.age_ms))]),
            };
            view.say(sentence, &[("id", &job.id), ("label", &code(&job.label, 40)), ("state", &how)])
        };
        let lines = jobs[jobs.len().saturating_sub(MAX_LISTED_MOVES)..].iter().map(|job| say(job, texts::MOVED_JOB));
        let shown = jobs.iter().find(|job| Some(&job.id) == self.shown_job.as_ref());
        let cannot = view.facts.lacks(Feature::Jobs) || !view.can(Ability::Move);
        Status {
            lines: bulleted(view.say(texts::MOVED, &[]), None, lines),
            inactive: cannot.then_some(texts::INACTIVE_CANNOT_MOVE),
            needs_person: shown.is_some_and(|job| job.has_failed()),
            job: shown.map(|job| job.id.clone()),
            headline: shown.map(|job| say(job, texts::MOVED_HEADLINE)),
        }
    }
}

impl Foreground {
    fn note_move(&mut self, job: &str) {
        self.shown_job = Some(job.to_owned());
        self.moved_jobs.put(job, ());
    }

    /// Stop would have killed these commands in the foreground.
    fn kill_moved(&self, view: &View, out: &mut Vec<Proposal>) {
        let jobs: Vec<_> = self.moved_jobs.keys().filter(|id| view.running_job(id).is_some()).cloned().collect();
        out.extend(jobs.iter().map(|job| Proposal::Act(Action::Kill { job: job.clone() })));
        // A message would keep an idle subagent from settling.
        if !jobs.is_empty() && !view.passes_on_last_message() {
            out.push(Proposal::Act(Action::Inject {
                agent: view.agent.to_owned(),
                message: texts::killed_by_stop(&jobs),
            }));
        }
    }

    /// The model wrote the rest of the step for a command that would have finished.
    fn hold_back(&mut self, open: &OpenCall) -> Option<Proposal> {
        let (step, job) = self.interrupted.as_ref()?;
        if *step != open.step {
            self.interrupted = None;
            return Some(Proposal::Forgive);
        }
        let note = Note::new(texts::WOULD_OVERTAKE, job, texts::not_run(job));
        Some(Proposal::Object(Objection { note, what: "call", patience: PATIENCE, is_loop: false, ran: 0 }))
    }

    fn started(&mut self, open: &OpenCall, view: &View, out: &mut Vec<Proposal>) {
        out.extend(self.running.repeated_by(open, view).map(Proposal::Hint));
        // A program expects a finished command's value.
        let asks_at_timeout = match &open.call.kind {
            _ if open.program.is_some() => return,
            Kind::Command(Command { in_background: false, timeout_ms, .. }) => timeout_ms.is_none(),
            Kind::Delegation { may_block: true, .. } => false,
            _ => return,
        };
        self.underway.put(&open.id, Underway::default());
        out.push(Proposal::Act(Action::Movable { asks_at_timeout, limit_ms: view.longest_command_ms() }));
        self.review(Some(open), view, out);
    }

    /// Moves the calls that have kept the person waiting, and sets the alarm for the others.
    fn review(&mut self, starting: Option<&OpenCall>, view: &View, out: &mut Vec<Proposal>) {
        self.alarm_at = None;
        if self.underway.is_empty() {
            return;
        }
        let waiting = person_waiting(self.used_message.as_deref(), view);
        for (call, underway) in self.underway.iter_mut().filter(|(_, underway)| !underway.was_moved) {
            underway.due = None;
            let Some(open) = view.state.calls.get(call).or(starting.filter(|open| open.id == *call)) else { continue };
            let is_server =
                is_server(open, view) && matches!(&open.call.kind, Kind::Command(Command { timeout_ms: None, .. }));
            // A slow poll ends by itself in a moment, and as a job it would only have to be read.
            let is_poll = open.call.look().is_some() && view.is_paced(open);
            let waiting = waiting.filter(|(reason, _)| !(is_poll && *reason == texts::PERSON_QUEUED));
            let causes = waiting.into_iter().chain(is_server.then_some((texts::SERVER, SERVER_AFTER_MS)));
            let Some((reason, after_ms)) = causes.min_by_key(|(_, after_ms)| *after_ms) else { continue };
            let ran_ms = view.ran_ms(open);
            underway.due = Some((reason, after_ms.max(ran_ms)));
            if let Some(moving) = (ran_ms >= after_ms).then(|| underway.try_move(open, reason, view)).flatten() {
                out.extend(moving);
            } else if !view.state.approvals.are_pending() {
                // The look that follows a sleep is given its own time to end.
                let retry_ms =
                    open.call.sleep_ms().saturating_add(STEERED_AFTER_MS).saturating_sub(ran_ms).max(RETRY_MS);
                let at = view.now.saturating_add(if ran_ms < after_ms { after_ms - ran_ms } else { retry_ms });
                self.alarm_at = Some(self.alarm_at.map_or(at, |earlier| earlier.min(at)));
            }
        }
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Proposal> {
        let job = moved_to(open, result, view);
        self.running.note(open, result, job);
        let underway = self.underway.shift_remove(&open.id)?;
        if self.underway.is_empty() {
            self.alarm_at = None;
        }
        let Some(job) = job else { return underway.missed_move(open, result, view) };
        if underway.was_moved {
            self.note_move(job);
        }
        let reason = underway.due.filter(|_| underway.was_moved).map(|(reason, _)| reason);
        if reason == Some(texts::PERSON_QUEUED) && self.underway.is_empty() {
            self.used_message = last_queued(view).map(str::to_owned);
        }
        let for_the_person = reason.filter(|reason| ![texts::DEFAULT_TIMEOUT, texts::SERVER].contains(reason));
        // What follows a server's start was waiting for it to be up, not for it to end.
        if for_the_person.is_some() || !is_server(open, view) {
            self.interrupted = Some((open.step, job.to_owned()));
        }
        let note = |reason| Note {
            promise: (reason == texts::PERSON_QUEUED && view.will_wake()).then(|| Promise::about(job)),
            ..Note::new(reason, job, texts::why_moved(reason, job))
        };
        for_the_person.map(note).map(Proposal::Hint)
    }
}

impl Underway {
    fn try_move(&mut self, open: &OpenCall, reason: Reason, view: &View) -> Option<[Proposal; 2]> {
        if self.was_moved || !can_move(open, view) {
            return None;
        }
        let ran_ms = view.ran_ms(open);
        (self.was_moved, self.due) = (true, Some((reason, ran_ms)));
        let limit_ms = |command: &Command| command.timeout_ms.unwrap_or(u64::MAX).min(view.longest_command_ms());
        let kills_at_ms = if let Kind::Command(command) = &open.call.kind { Some(limit_ms(command)) } else { None };
        let marker = format!("{}\n{}", results::moved_marker(ran_ms, "{job}"), texts::goes_on(kills_at_ms));
        Some([
            Proposal::Record(Measure::Move, reason, subject(open)),
            Proposal::Act(Action::Move { call: open.id.clone(), marker, ran_ms }),
        ])
    }

    /// Where no alarm or timeout reached this rule, the move that was due is only entered in the journal.
    fn missed_move(&self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Proposal> {
        let by_person = self.due.filter(|(_, at_ms)| view.ran_ms(open) > at_ms.saturating_add(RETRY_MS));
        let has_timed_out = matches!(&open.call.kind, Kind::Command(Command { timeout_ms: None, .. }))
            && results::timed_out_after_ms(&result.text).is_some_and(|ms| view.ran_ms(open) >= ms);
        let reason = by_person.map(|(reason, _)| reason).or(has_timed_out.then_some(texts::DEFAULT_TIMEOUT))?;
        (!self.was_moved && can_move(open, view)).then(|| Proposal::Record(Measure::Move, reason, subject(open)))
    }
}

fn is_server(open: &OpenCall, view: &View) -> bool {
    matches!(&open.call.kind, Kind::Command(command) if is_service_command(&command.line, view.config))
}

fn can_move(open: &OpenCall, view: &View) -> bool {
    view.facts.can_move(view.agent, &open.id) != Some(false)
}

/// Why the person is waiting, and how long a call may run before that moves it.
fn person_waiting(used_message: Option<&str>, view: &View) -> Option<(Reason, u64)> {
    if view.inbox().iter().any(|message| message.origin() == Origin::Person && !message.next_turn) {
        return Some((texts::PERSON_STEERED, STEERED_AFTER_MS));
    }
    let is_queued = view.is_person_queued() && last_queued(view) != used_message;
    is_queued.then(|| (texts::PERSON_QUEUED, view.config.per_call_max_ms.max(STEERED_AFTER_MS)))
}

fn last_queued<'a>(view: &'a View) -> Option<&'a str> {
    let message = view.inbox().iter().rfind(|message| message.origin() == Origin::Person && message.next_turn);
    message.map(|message| message.id.as_str())
}

/// The job that this call has become. A command may also print the host's words, from a log.
fn moved_to<'a>(open: &OpenCall, result: &'a CallResult, view: &View) -> Option<&'a str> {
    let id = results::moved_to_job(&result.text)?;
    let job = view.facts.job(view.agent, id)?;
    (job.age_ms <= view.since(open.started_at).saturating_add(CLOCK_SLACK_MS)).then_some(id)
}

fn subject(open: &OpenCall) -> String {
    match &open.call.kind {
        Kind::Command(command) => one_line(&command.line, 80),
        Kind::Delegation { description, .. } => one_line(description.as_deref().unwrap_or_default(), 80),
        _ => String::new(),
    }
}
