//! What the guard asks of a host.

use serde::{Deserialize, Serialize};

use crate::text::one_line;

const SUMMARY_CHARS: usize = 120;

/// What the host is to do. Without an `agent`, it concerns the event's own call or agent.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Action {
    /// Send the call's result, with at most this much of its text. If it `is_program`, name it in the calls
    /// that it makes.
    #[non_exhaustive]
    Watch {
        max_chars: usize,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_program: bool,
    },
    /// Deny the call, with this text.
    #[non_exhaustive]
    Refuse { text: String },
    /// Give the call this text as a successful result, and conclude the turn with it.
    #[non_exhaustive]
    EndTurn { text: String },
    /// Stop the program that made this call.
    CutProgram,
    /// Cancel the turn and keep the inbox.
    CancelTurn,
    /// Wait on this job for at most `ms`, in a way that `EndWaits` can interrupt. Then run the call with
    /// the arguments `read`, which do not wait. With `pause_after_ms`, send `Pausable` if the job still runs after
    /// that long or at `EndWaits`, and wait out the rest unless the answer is `Pause`.
    #[non_exhaustive]
    Wait {
        ms: u64,
        #[serde(default)]
        job: String,
        #[serde(default)]
        read: serde_json::Value,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pause_after_ms: Option<u64>,
    },
    /// End the wait now, add this text to its result, and conclude the turn with it.
    #[non_exhaustive]
    Pause { text: String },
    /// End the agent's waits now, with their normal results.
    EndWaits,
    /// Add this text to the result.
    #[non_exhaustive]
    Hint { text: String },
    /// Keep the turn open until `Release`, and send `Timer` after `timer_ms`.
    #[non_exhaustive]
    Hold { agent: String, timer_ms: Option<u64> },
    /// List the held agent's descendants and send `Listed`.
    #[non_exhaustive]
    List { agent: String },
    /// Let the turn go on, with this message in its next step.
    #[non_exhaustive]
    Release { agent: String, message: Option<Notice> },
    /// Queue the pending message with this id as a turn, which wakes the agent.
    #[non_exhaustive]
    Wake { message: String },
    /// Put the opening messages back in the inbox and make no request.
    Park,
    /// Show this to the person in that agent's session, without a model request.
    #[non_exhaustive]
    Show { agent: String, text: String },
    /// Answer the command.
    #[non_exhaustive]
    Reply { ok: bool, text: String },
    /// Put this in the system prompt.
    #[non_exhaustive]
    Section { text: String },
    /// Print this line on stderr, unless it has been printed before.
    #[non_exhaustive]
    Warn { text: String },
    /// Send `Alarm` after this long, in place of any earlier alarm. `None` only withdraws that one.
    #[non_exhaustive]
    Alarm { agent: String, ms: Option<u64> },
    /// Queue this message as a turn, which wakes the agent.
    #[non_exhaustive]
    FollowUp { agent: String, message: Notice },
    /// Put this message in the agent's next step, without waking it.
    #[non_exhaustive]
    Inject { agent: String, message: Notice },
    /// Pause the agent's goal.
    #[non_exhaustive]
    PauseGoal { agent: String },
    /// Drop this idle subagent's pending messages, so that it settles.
    #[non_exhaustive]
    EndChild { agent: String },
    /// Keep this with the agent, and send it as `Kept` after the next load.
    #[non_exhaustive]
    Keep { state: String },
    /// Send `Request` just before the agent's next model request. A host that can is sent this and `Refuse`
    /// in place of `EndTurn`.
    #[non_exhaustive]
    Intercept { agent: String },
    /// Do not make the request, and take this text, which may be empty, as the model's reply.
    #[non_exhaustive]
    Answer { text: String },
    /// Make the request once, and take this text as the reply if it fails or gives nothing.
    #[non_exhaustive]
    Fallback { text: String },
    /// Make the request once. If it fails or is cut off, or if it `needs_call` and its reply calls no tool, drop it
    /// and send `Dropped`. A dropped request ends the turn and adds nothing to it.
    #[non_exhaustive]
    Screen { needs_call: bool },
    /// Kill this job of the agent's, so that its notice wakes no one.
    #[non_exhaustive]
    Kill { job: String },
    /// Put the message with this id, which [`Facts::dropped`](super::Facts::dropped) gave, back in the inbox.
    /// Wake no one, and send no `Inserted` for it.
    #[non_exhaustive]
    Restore { message: String },
    /// Before this step's request, read the job with the host's own tool and through its hooks, and send `JobRead`.
    /// Leave an unfinished line of a running job unread. If the call is denied or would need approval, send
    /// `OwnCallFailed` instead. `notice` is the id of the job's notice, if the step has one.
    #[non_exhaustive]
    Read { job: String, notice: Option<String> },
    /// Add this message to the step at hand. If the job's notice ends with the words `outdates`, take those away.
    #[non_exhaustive]
    Attach { message: Notice, outdates: Option<String> },
    /// The model does not get all of this `JobRead`, so make that output readable again.
    PutBack,
    /// Send `Looked` when the tool has run, before the call ends.
    Repeatable,
    /// Sleep for `after_ms`, run the call again with these arguments changed, and send `Looked` again. At
    /// `EndWaits`, or if the new call is denied or would need approval, end the call with its last result.
    #[non_exhaustive]
    Repeat { after_ms: u64, arguments: serde_json::Value },
    /// At the exit of the process, in place of any earlier report: print this on stderr unless it is
    /// empty, and exit with this code unless the run has failed.
    #[non_exhaustive]
    Report { text: String, exit_code: u8 },
    /// Run the call so that `Move` can end it. With `asks_at_timeout`, send `TimedOut` before the
    /// host's timeout kills it, and kill it after `limit_ms` if it was moved.
    #[non_exhaustive]
    Movable {
        asks_at_timeout: bool,
        #[serde(default)]
        limit_ms: u64,
    },
    /// End this call now, after `ran_ms`, and keep its work as a job. Its text is its output so far
    /// and `marker`, with the job's id in place of `{job}`.
    #[non_exhaustive]
    Move { call: String, marker: String, ran_ms: u64 },
    /// Sleep this long, in a way that `EndWaits` can interrupt, and run the call with these arguments changed.
    #[non_exhaustive]
    Sleep { ms: u64, arguments: serde_json::Value },
    /// Abort the call at `EndWaits`, or `at_once`, and give it this value.
    #[non_exhaustive]
    AbortableWait { value: serde_json::Value, at_once: bool },
    /// End the call's wait on this terminal at `EndWaits`, or `at_once`, and leave its program running.
    #[non_exhaustive]
    TerminalWait { terminal: String, at_once: bool },
    /// Draw this for the person. The headlines have the most pressing first, which `needs_person` if it asks something
    /// of them or is bad news. Commands are Markdown code spans, and nothing else in the texts is markup.
    /// `jobs` are the running jobs. While the strip is closed it shows a Stop button for `only_job`, or else
    /// `job_count`. `labels` has the words for its buttons.
    #[non_exhaustive]
    Strip {
        mode: String,
        headlines: Vec<String>,
        needs_person: bool,
        status: String,
        #[serde(default)]
        jobs: Vec<StripJob>,
        only_job: Option<String>,
        job_count: Option<String>,
        #[serde(default)]
        #[cfg_attr(test, ts(type = "Record<string, string>"))]
        labels: serde_json::Value,
    },
    /// Add the time and the agent's id and folder to these fields, and pass on that record of an alert or a decision.
    #[non_exhaustive]
    Publish { agent: String, is_alert: bool, fields: serde_json::Value },
    /// An action of a later release than these types.
    #[serde(other)]
    Unknown,
}

/// Declares the abilities from one list, in which each has the actions that need it.
macro_rules! abilities {
    (basic: $($basic:ident)|+; $($(#[$doc:meta])* $ability:ident: $($action:ident)|+;)+) => {
        /// An action that is sent only to a host that has named it in [`Event::Host`](super::Event::Host).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        pub enum Ability {
            $(#[doc = concat!("The host carries out:", $(" `", stringify!($action), "`",)+ ".")] $(#[$doc])* $ability,)+
            /// One of a later release than this library.
            #[serde(other)]
            Unknown,
        }

        impl Ability {
            /// Every ability of this release.
            pub const ALL: &[Self] = &[$(Self::$ability),+];
        }

        impl Action {
            /// `None` for the basic actions, which every host carries out. No action may be added to those.
            pub(crate) fn needs(&self) -> Option<Ability> {
                match self {
                    $(Self::$basic { .. })|+ => None,
                    $($(Self::$action { .. })|+ => Some(Ability::$ability),)+
                }
            }
        }
    };
}

abilities! {
    basic: Watch | Refuse | EndTurn | CutProgram | CancelTurn | Hint | Wait | EndWaits | Hold | List | Release | Wake
        | Park | Show | Reply | Section | Warn | Unknown;
    Alarm: Alarm;
    FollowUp: FollowUp;
    Inject: Inject;
    PauseGoal: PauseGoal;
    EndChild: EndChild;
    Keep: Keep;
    Intercept: Intercept | Answer | Fallback;
    Report: Report;
    Move: Movable | Move;
    Sleep: Sleep;
    AbortableWait: AbortableWait;
    TerminalWait: TerminalWait;
    Screen: Screen;
    /// It also sends `Moved`.
    Kill: Kill;
    Restore: Restore;
    /// It also sends `Step`.
    Read: Read | Attach;
    PutBack: PutBack;
    /// It also sends `Pausable`, `TurnOpening` and `Leaving`.
    Pause: Pause;
    Repeat: Repeatable | Repeat;
    Strip: Strip;
    Publish: Publish;
}

/// A running job, as the strip lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct StripJob {
    /// The id to send in `StopJob`.
    pub id: String,
    /// How long it has been running, in words.
    pub state: String,
    /// Its whole command, as plain text.
    pub command: String,
}

/// A message for the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
#[non_exhaustive]
pub struct Notice {
    /// What the model reads.
    pub text: String,
    /// One line for a client to show.
    pub summary: String,
    /// The host should put it before the messages that are already pending, if it can.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leads: bool,
}

impl Notice {
    pub(crate) fn new(text: String) -> Self {
        // The host counts a summary in UTF-16 units, where an emoji takes two.
        let fits = |summary: &String| summary.encode_utf16().count() <= SUMMARY_CHARS;
        let summary = (1..=SUMMARY_CHARS).rev().map(|max| one_line(&text, max)).find(fits).unwrap_or_default();
        Self { text, summary, leads: false }
    }
}

#[test]
fn a_summary_fits_in_the_units_that_the_host_counts() {
    assert!(Notice::new("😀".repeat(200)).summary.encode_utf16().count() <= 120);
}
