//! What is true of an agent, for any rule to read. Events keep it current, whichever rules are on.

mod activity;
mod advice;
mod approvals;
mod asked_pause;
mod descendants;
mod held_call;
mod history;
mod jobs;
mod open_calls;
mod pace;
mod resume;
mod state;
mod surroundings;
mod tree;
mod view;
mod waits;
mod wakes;

pub(crate) use advice::{Advice, Means, WHOLE_ANSWER};
pub(crate) use held_call::{Awaited, HeldCall, Interruption, Movable, Wait};
pub(crate) use history::{History, Outcome, REMEMBERED_CALLS, Role};
pub(crate) use jobs::Concern;
pub(crate) use open_calls::OpenCall;
pub(crate) use resume::Wake;
pub(crate) use state::{AgentState, COMPARED_CHARS};
pub(crate) use surroundings::{Backing, Shared, Surroundings};
pub(crate) use tree::{Doing, Tree, Unsettled};
pub(crate) use view::View;
pub(crate) use waits::{CheckIn, JobOutput, JobRecord, LastWait, MoveStage, MovedCommand, PausedTurn, Waits};
pub(crate) use wakes::{Cap, is_job_wake};
