//! What a rule is: it takes an event and a view of the agent, and adds what it proposes to a list.
//!
//! A rule knows nothing of the mode, of escalation, of the journal or of panics. `crate::guard` deals with those.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::agent::{Guarantee, HeldCall, JobRecord, OpenCall, View, Wait, Waits};
use crate::config::Config;
use crate::decision::{Measure, Reason};
use crate::protocol::{Action, CallResult, Event, Notice, Origin};
use crate::sentence::Sentence;

/// What is the same about a rule for every agent. Each rule has one, as its entry in `RULES`.
pub(crate) struct RuleKind {
    /// Its name in JSON, which never changes.
    pub name: &'static str,
    pub title: Sentence,
    pub is_on: fn(&Config) -> bool,
    /// What it ensures while it is on, so that other rules may rely on that.
    pub guarantees: Option<Guarantee>,
    /// Makes its state for one agent.
    pub new: fn() -> Box<dyn Rule>,
}

/// One rule's state for one agent.
pub(crate) trait Rule: Debug + Send {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>);

    /// When it next wants [`RuleEvent::Alarm`].
    fn next_alarm(&self, _view: &View) -> Option<u64> {
        None
    }

    /// The part of its state that must outlast a reload of the plugin.
    fn kept(&mut self) -> Option<&mut dyn Kept> {
        None
    }

    /// Its part of the status that `/wait-guard` shows. This is called even when the rule is switched off.
    fn status(&self, _view: &View) -> Status {
        Status::default()
    }
}

/// State that can be saved before a reload of the plugin, and taken back after it.
pub(crate) trait Kept {
    /// `None` if there is nothing to save.
    fn save(&self) -> Option<Value>;
    fn restore(&mut self, saved: Value);
}

impl<T: Default + Serialize + DeserializeOwned> Kept for T {
    fn save(&self) -> Option<Value> {
        Some(json!(self)).filter(|saved| *saved != json!(T::default()))
    }

    fn restore(&mut self, saved: Value) {
        *self = serde_json::from_value(saved).unwrap_or_default();
    }
}

/// A rule's part of the status.
#[derive(Default)]
pub(crate) struct Status {
    /// What the person most needs to know now, in one sentence. It goes at the top, and in the web client's strip.
    pub headline: Option<String>,
    /// The job that the headline is about. The strip puts a Stop button beside it while it runs.
    pub job: Option<String>,
    /// The headline tells of something that will not go on, or be put right, without the person.
    pub needs_person: bool,
    pub lines: Vec<String>,
    /// Why it has no effect in this session.
    pub inactive: Option<Sentence>,
}

pub(crate) enum RuleEvent<'a> {
    /// A call is about to run, and a rule may object to it. Once one has, the later rules do not hear of the call.
    Call(&'a OpenCall),
    /// The call is going to run. In observe mode that includes a call that a rule objected to.
    Running(&'a OpenCall),
    /// Some rule has made the call of the last `Running` a held call, which is one that the guard can end early.
    CallHeld,
    /// A call has ended.
    Result(&'a OpenCall, &'a CallResult),
    /// A message or a new task has come, so a call that was a repeat before may now have a new result.
    News,
    /// A message that is news goes to the model with the next request.
    NewsDelivered(Origin),
    /// The turn would close now, unless a rule holds it or sends the model on.
    Closing {
        turn: u64,
        cause: CloseCause,
    },
    /// Something that a held turn may be waiting for has changed, or its timer has fired.
    Review,
    /// The turn is not being kept open, even if a rule proposed that. It may have been released or stopped.
    HoldEnded,
    /// The time that this rule named in [`Rule::next_alarm`] has come.
    Alarm,
    /// The guard is about to stop acting for this agent, by a change of mode or by unloading.
    GuardLeaving,
    Idle(IdleCause),
    /// Any other event, as the host sent it.
    Host(&'a Event),
}

/// Why a turn would close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CloseCause {
    /// The model gave its answer of its own accord.
    Unprompted,
    /// The model was refused a loop, and took the advice to end its turn.
    Advised,
    /// The model ignored refusals, so the guard is stopping the turn.
    Forced,
}

/// How an agent came to be idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IdleCause {
    /// Its turn ran to its end, or the guard ended it.
    Completed,
    Failed,
    /// The person pressed Stop, or something else cancelled the turn.
    Cancelled,
    /// The guard has put off its turn until the person writes, or is about to start its next turn.
    Deferred,
}

/// What a rule wants done. In observe mode the guard records it, but sends the host nothing.
pub(crate) enum Proposal {
    /// Do not run this call. Only in answer to [`RuleEvent::Call`].
    Object(Objection),
    /// The agent has moved on, so this rule's earlier refusals no longer count against it.
    Forgive,
    /// Add this to the call's result.
    Hint(Note),
    /// Any action that neither refuses nor ends anything.
    Act(Action),
    /// Keep the closing turn open, and send [`RuleEvent::Review`] by this time at the latest.
    Hold(Option<u64>),
    /// This rule no longer keeps the turn open. It closes unless another rule does.
    StopHolding,
    /// Let a closing turn go on with this message. `jobs` are those that will be killed with the agent, unless the
    /// model replies with a call.
    Remind { message: Notice, jobs: Vec<String> },
    /// Enter this in the journal.
    Record(Measure, Reason, String),
    /// Give the agent this text about a job now, whether its turn is held or over. Every rule then gets [`RuleEvent::News`].
    WakeForJob { job: String, text: String },
    /// Send this earlier answer to the parent or the run report, which otherwise get only the agent's last message.
    PassOn(String),
    /// Count the wake that the rule proposes beside this toward `maxConsecutiveWakes`.
    SpendWake,
    /// Change the agent's records of its jobs and held calls, once every rule has heard of the event.
    Update(Box<dyn FnOnce(&mut Waits)>),
    /// The agent is being asked to look again, so every rule gets [`RuleEvent::News`].
    StartAfresh,
}

impl Proposal {
    pub(crate) fn update(change: impl FnOnce(&mut Waits) + 'static) -> Self {
        Self::Update(Box::new(change))
    }

    pub(crate) fn update_job(job: &str, change: impl FnOnce(&mut JobRecord) + 'static) -> Self {
        let job = job.to_owned();
        Self::update(move |waits| change(waits.job_mut(&job)))
    }

    pub(crate) fn update_call(call: &str, change: impl FnOnce(&mut HeldCall) + 'static) -> Self {
        let call = call.to_owned();
        Self::update(move |waits| _ = waits.held_calls.get_mut(&call).map(change))
    }

    /// Enters a call among those that the guard holds, if it is not there yet, and changes its record.
    pub(crate) fn hold_call(open: &OpenCall, change: impl FnOnce(&mut HeldCall) + 'static) -> Self {
        let (call, step) = (open.id.clone(), open.step);
        Self::update(move |waits| {
            change(waits.held_calls.get_or_put(call, || HeldCall { step, ..HeldCall::default() }))
        })
    }

    /// Has the host do this call's waiting in the way that `action` says, which `EndWaits` can end.
    pub(crate) fn hold_wait(open: &OpenCall, wait: Wait, action: Action) -> [Self; 2] {
        [Self::hold_call(open, |held| held.wait = Some(wait)), Self::Act(action)]
    }
}

/// A text that a rule gives the model about a call, as a hint or as a refusal.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub reason: Reason,
    /// What the call was about, for the journal.
    pub target: String,
    pub text: String,
}

impl Note {
    pub(crate) fn new(reason: Reason, target: impl Into<String>, text: String) -> Self {
        Self { reason, target: target.into(), text }
    }
}

/// A rule's case against a call. Escalation turns it into a refusal, and in the end into a stopped turn.
#[derive(Clone, Debug)]
pub(crate) struct Objection {
    pub note: Note,
    /// The noun for such a call, such as "look", as in "Every further such look will be refused."
    pub what: &'static str,
    /// How many refusals the model may ignore before its turn is ended.
    pub patience: u32,
    /// The agent is going in circles, so nothing should prompt it to look again soon.
    pub is_loop: bool,
    /// How often the call has already run with the same result. The person is told this if the turn is stopped.
    pub ran: u32,
}
