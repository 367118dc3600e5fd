//! The state of one agent, which any rule may read through a [`View`]. Events keep it current, whichever rules are on.
//!
//! Some words recur in this folder. A *look* is a call that only reads something. A *program* is a `run_code` call,
//! which makes tool calls of its own. A *notice* is the host's message that a job has ended. *News* is a message from
//! the person, another agent or a job, after which anything may have changed.

mod activity;
mod advice;
mod approvals;
mod descendants;
mod event_context;
mod held_call;
mod history;
mod jobs;
mod last_messages;
mod open_calls;
mod pace;
mod resume;
mod retry_delay;
mod state;
mod tree;
mod view;
mod waits;
mod wakes;

pub(crate) use advice::{Advice, WHOLE_ANSWER, WaitLimits};
pub(crate) use event_context::{EventContext, Guarantee, Shared};
pub(crate) use held_call::{Awaited, HeldCall, Interruption, Movable, Wait};
pub(crate) use history::{History, Outcome, REMEMBERED_CALLS, Role};
pub(crate) use jobs::CallSubject;
pub(crate) use last_messages::MESSAGE_CHARS;
pub(crate) use open_calls::OpenCall;
pub(crate) use resume::Resumption;
pub(crate) use state::{AgentState, COMPARED_CHARS};
pub(crate) use tree::{SubagentActivity, Tree, Unsettled};
pub(crate) use view::View;
pub(crate) use waits::{CheckIn, JobOutput, JobRecord, LastWait, MoveStage, MovedCommand, PausedTurn, Waits};
pub(crate) use wakes::{Cap, is_job_wake};
