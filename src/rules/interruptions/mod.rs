//! The one path by which a held call is ended early: a wait, a sleep, a watched poll or a running command.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true}    the person writes after 5 s, and is heard after 600 s
//! ```
//!
//! Other rules decide which calls the guard holds. This one ends them when someone needs the agent. A wait returns
//! with its ordinary result, and a command is moved to the background, so the work goes on either way. Stop needs
//! nothing from here, since the host aborts the call itself.

mod texts;

use super::contract::{Note, Objection, Proposal, Rule, RuleEvent, RuleKind};
use crate::agent::{Awaited, HeldCall, Interruption, Movable, OpenCall, View, Wait};
use crate::dialect::{Kind, results};
use crate::protocol::{Action, CallResult, Event};

pub(super) const RULE: RuleKind = RuleKind {
    name: "interruptions",
    title: texts::TITLE,
    // It has nothing to do unless another rule holds a call.
    is_on: |_| true,
    guarantees: None,
    new: || Box::<Interruptions>::default(),
};

/// Most commands end sooner than this, and a move costs the model a request.
const MOVE_AFTER_MS: u64 = 2000;
/// A command that cannot be moved now may be movable later, when another job has ended.
const RETRY_MS: u64 = 1000;
/// How many refusals the model may ignore before its turn is ended. This rule refuses only the remaining calls of one
/// request, which count as a single refusal, so it never reaches this number.
const PATIENCE: u32 = 2;

#[derive(Debug, Default)]
struct Interruptions {
    alarm_at: Option<u64>,
}

impl Rule for Interruptions {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Call(open) => {
                out.push(refuse_after_interrupted_call(open, view).map_or(Proposal::Forgive, Proposal::Object))
            }
            RuleEvent::CallHeld | RuleEvent::Alarm => self.review(view, out),
            RuleEvent::Host(Event::Inserted { .. } | Event::Approval { .. }) => self.review(view, out),
            RuleEvent::Host(Event::TimedOut { call }) => {
                let open = view.state.calls.get(call).filter(|open| can_move(open, view));
                out.extend(open.into_iter().flat_map(|open| move_command(open, Interruption::DefaultTimeout, view)));
            }
            // If a wait shares its request with other calls, the guard has not changed its length. It is left to run as
            // it would without the guard, because those calls count on it.
            RuleEvent::GuardLeaving if view.state.calls.iter().all(|open| !open.has_siblings) => {
                let waits: Vec<_> = open_waits(view).map(|(call, ..)| (call, Interruption::GuardLeft)).collect();
                end_waits(&waits, view, out);
            }
            RuleEvent::Result(open, result) => {
                if let Some(held) = view.held_call(open) {
                    out.extend(use_up_queued_message(held, view));
                    out.extend(explain(open, held, result, view).map(Proposal::Hint));
                }
                self.alarm_at.take_if(|_| view.state.calls.iter().next().is_none());
            }
            RuleEvent::Idle(_) => self.alarm_at = None,
            _ => {}
        }
    }

    fn next_alarm(&self, _view: &View) -> Option<u64> {
        self.alarm_at
    }
}

impl Interruptions {
    /// Ends the calls whose time has come, and sets the alarm for the others.
    fn review(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let waits_due_at = review_waits(view, out);
        let movable = |open| Some((open, view.movable(open).filter(|it| !it.was_moved)?));
        let commands = view.state.calls.iter().filter_map(movable);
        let moves_due_at = commands.filter_map(|(open, movable)| review_command(open, movable, view, out)).min();
        self.alarm_at = waits_due_at.into_iter().chain(moves_due_at).min();
    }
}

/// Each wait that is under way, with the id of its call and the request that made it.
fn open_waits<'a>(view: &'a View) -> impl Iterator<Item = (&'a str, &'a Wait, u64)> {
    let calls = view.state.waits.held_calls.iter().filter(|(_, held)| !held.has_ended);
    let waits = calls.filter_map(|(call, held)| Some((call.as_str(), held.wait.as_ref()?, held.step)));
    waits.filter(|(_, wait, _)| wait.interrupted.is_none() && wait.until > view.now)
}

/// A host can only end all of an agent's waits together, so they are ended once every one of them has a reason to end.
/// If that moment is still ahead, it is returned.
fn review_waits(view: &View, out: &mut Vec<Proposal>) -> Option<u64> {
    let due = open_waits(view).map(|(call, wait, step)| Some((call, view.interruption_of(wait, step)?)));
    let due: Vec<_> = due.collect::<Option<_>>()?;
    let last_at = due.iter().map(|(_, (_, at))| *at).max()?;
    if last_at > view.now {
        return Some(last_at);
    }
    end_waits(&due.iter().map(|(call, (cause, _))| (*call, *cause)).collect::<Vec<_>>(), view, out);
    None
}

fn end_waits(waits: &[(&str, Interruption)], view: &View, out: &mut Vec<Proposal>) {
    for (call, cause) in waits {
        let interrupted = Some((*cause, view.now));
        out.push(Proposal::update_call(call, move |held| {
            held.wait.iter_mut().for_each(|wait| wait.interrupted = interrupted)
        }));
    }
    out.extend((!waits.is_empty()).then_some(Proposal::Act(Action::EndWaits)));
}

/// Moves a command that has kept the person waiting. Otherwise gives the time at which to look at it again.
fn review_command(open: &OpenCall, movable: &Movable, view: &View, out: &mut Vec<Proposal>) -> Option<u64> {
    // A slow poll ends by itself in a moment, and as a job it would only have to be read.
    let is_poll = || open.call.look().is_some() && view.is_paced(open);
    let wanted = match view.waiting_message(open.step) {
        Some(cause @ Interruption::PersonSteered) => Some((cause, MOVE_AFTER_MS)),
        Some(cause @ Interruption::PersonQueued) if !is_poll() => {
            Some((cause, view.config.per_call_max_ms.max(MOVE_AFTER_MS)))
        }
        _ => None,
    };
    let ran_ms = view.ran_ms(open);
    let due = wanted.map(|(cause, after_ms)| (cause, after_ms.max(ran_ms)));
    if due != movable.due {
        out.push(Proposal::update_call(&open.id, move |held| {
            held.movable = Some(Movable { due, ..Movable::default() })
        }));
    }
    let (cause, after_ms) = wanted?;
    let left_ms = if ran_ms < after_ms {
        after_ms - ran_ms
    } else if can_move(open, view) {
        out.extend(move_command(open, cause, view));
        return None;
    } else {
        // The look that follows a sleep is given its own time to end.
        open.call.sleep_ms().saturating_add(MOVE_AFTER_MS).saturating_sub(ran_ms).max(RETRY_MS)
    };
    (!view.state.approvals.are_pending()).then(|| view.now.saturating_add(left_ms))
}

fn can_move(open: &OpenCall, view: &View) -> bool {
    let is_movable = view.movable(open).is_some_and(|it| !it.was_moved);
    is_movable && view.facts.can_move(view.agent, &open.id) != Some(false)
}

fn move_command(open: &OpenCall, cause: Interruption, view: &View) -> [Proposal; 2] {
    let ran_ms = view.ran_ms(open);
    let killed_after_ms = match &open.call.kind {
        Kind::Command(command) => Some(command.timeout_ms.unwrap_or(u64::MAX).min(view.longest_command_ms())),
        _ => None,
    };
    let marker = format!("{}\n{}", results::moved_marker(ran_ms, "{job}"), texts::goes_on(killed_after_ms));
    let moved = Movable { due: Some((cause, ran_ms)), was_moved: true, job: None };
    [
        Proposal::update_call(&open.id, |held| held.movable = Some(moved)),
        Proposal::Act(Action::Move { call: open.id.clone(), marker, ran_ms }),
    ]
}

/// Refuses a call that follows an interrupted call of the same request. The model wrote it in the belief that the
/// earlier call would have finished, as when a deploy follows a build.
fn refuse_after_interrupted_call(open: &OpenCall, view: &View) -> Option<Objection> {
    let is_earlier = |(call, held): &(&String, &HeldCall)| {
        // A program whose own sleep was ended goes on to the looks that it slept for.
        held.step == open.step && held.is_cut_short() && open.program.as_ref() != Some(call)
    };
    let (_, earlier) = view.state.waits.held_calls.iter().find(is_earlier)?;
    let moved_job = earlier.movable.as_ref().and_then(|movable| movable.job.as_deref());
    // A further wait is allowed, since it changes nothing and the same message ends it at once. Inside a program it is
    // still refused, because a loop of waits that return at once would spin.
    if open.call.can_be_ended() && open.program.is_none() && moved_job.is_none() {
        return None;
    }
    let job = moved_job.or(match &earlier.wait {
        Some(Wait { awaited: Awaited::Job(job), .. }) => Some(job.as_str()),
        _ => None,
    });
    let note = Note::new(texts::WOULD_OVERTAKE, job.unwrap_or_default(), texts::not_run(job));
    Some(Objection { note, what: "call", patience: PATIENCE, is_loop: false, ran: 0 })
}

fn move_cause(held: &HeldCall) -> Option<Interruption> {
    held.movable.as_ref().filter(|movable| movable.was_moved)?.due.map(|(cause, _)| cause)
}

/// Notes that the queued message has interrupted this request, so that it does not interrupt later ones too.
fn use_up_queued_message(held: &HeldCall, view: &View) -> Option<Proposal> {
    let causes = [move_cause(held), held.wait.as_ref().and_then(Wait::cause)];
    let message = view.queued_message().filter(|_| causes.contains(&Some(Interruption::PersonQueued)))?;
    let used = Some((message.id.clone(), held.step));
    Some(Proposal::update(|waits| waits.used_message = used))
}

/// Tells the model why a call returned early, where it could not tell by itself.
fn explain(open: &OpenCall, held: &HeldCall, result: &CallResult, view: &View) -> Option<Note> {
    if let Some((cause, job)) = move_cause(held).zip(held.movable.as_ref().and_then(|movable| movable.job.as_ref())) {
        return cause.is_person().then(|| Note::new(cause.reason(), job, texts::why_moved(cause, job)));
    }
    let wait = held.wait.as_ref().filter(|_| !result.is_error && view.state.waits.paused_turn.is_none())?;
    let is_queued = view.queued_message().is_some();
    match (&wait.awaited, wait.interrupted) {
        (Awaited::WorkInSleep(_) | Awaited::EndOfSleep, Some((cause, at))) if cause != Interruption::OtherNews => {
            let slept_ms = view.ran_ms(open).saturating_sub(view.since(at));
            let text = texts::sleep_ended(slept_ms, cause, view);
            Some(Note::new(cause.reason(), open.call.source(), text))
        }
        (Awaited::WorkInSleep(_) | Awaited::EndOfSleep, _) => None,
        (Awaited::Job(_), _) if results::is_settled(&result.text) => None,
        // The model cannot see a queued message, and would only wait again.
        (awaited, _) => is_queued.then(|| {
            let job = if let Awaited::Job(job) = awaited { Some(job.as_str()) } else { None };
            Note::new(Interruption::PersonQueued.reason(), job.unwrap_or_default(), texts::message_queued(job))
        }),
    }
}
