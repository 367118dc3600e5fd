//! Notices a command that is started while the agent's own job is still running it.

use std::collections::VecDeque;

use super::texts;
use crate::agent::{OpenCall, View};
use crate::dialect::Kind;
use crate::dialect::results;
use crate::memory::{MAX_JOBS, push_bounded};
use crate::protocol::CallResult;
use crate::rules::contract::Note;

#[derive(Debug)]
struct CommandJob {
    /// [`Command::identity`](crate::dialect::Command::identity).
    command: u64,
    id: String,
    was_named: bool,
}

#[derive(Debug, Default)]
pub(super) struct RunningCommands(VecDeque<CommandJob>);

impl RunningCommands {
    /// Remembers the job that this call started, or was moved to.
    pub(super) fn note(&mut self, open: &OpenCall, result: &CallResult, moved_to: Option<&str>) {
        let Kind::Command(command) = &open.call.kind else { return };
        let id = moved_to.or(results::new_job(&result.text).filter(|_| command.in_background));
        if let Some(id) = id {
            let job = CommandJob { command: command.identity, id: id.to_owned(), was_named: false };
            push_bounded(&mut self.0, job, MAX_JOBS);
        }
    }

    /// Said once for as long as that job runs: a second copy may be meant.
    pub(super) fn repeated_by(&mut self, open: &OpenCall, view: &View) -> Option<Note> {
        let Kind::Command(command) = &open.call.kind else { return None };
        let is_running = |id: &str| view.facts.job(view.agent, id).is_some_and(|job| job.is_running());
        self.0.retain(|job| job.command != command.identity || is_running(&job.id));
        let job = self.0.iter_mut().find(|job| job.command == command.identity)?;
        let was_named = std::mem::replace(&mut job.was_named, true);
        (!was_named).then(|| Note::new(texts::ALREADY_RUNNING, &job.id, texts::already_running(&job.id)))
    }
}
