//! Notices a command that is started while the agent's own job is still running it.

use super::texts;
use crate::agent::{OpenCall, View};
use crate::dialect::{Kind, results};
use crate::memory::Latest;
use crate::protocol::CallResult;
use crate::rules::contract::Note;

/// For the id of each job, the [identity](crate::dialect::Command::identity) of its command and whether the agent
/// has been told of a second copy.
#[derive(Debug, Default)]
pub(super) struct RunningCommands(Latest<(u64, bool)>);

impl RunningCommands {
    /// Remembers the job that this call started, or was moved to.
    pub(super) fn note(&mut self, open: &OpenCall, result: &CallResult, moved_to: Option<&str>) {
        let Kind::Command(command) = &open.call.kind else { return };
        if let Some(id) = moved_to.or(results::new_job(&result.text).filter(|_| command.in_background)) {
            self.0.put(id, (command.identity, false));
        }
    }

    /// Said once for as long as that job runs: a second copy may be meant.
    pub(super) fn repeated_by(&mut self, open: &OpenCall, view: &View) -> Option<Note> {
        let Kind::Command(command) = &open.call.kind else { return None };
        let is_running = |id: &str| view.facts.job(view.agent, id).is_some_and(|job| job.is_running());
        let (id, (_, was_told)) =
            self.0.iter_mut().find(|(id, (runs, _))| *runs == command.identity && is_running(id))?;
        (!std::mem::replace(was_told, true)).then(|| Note::new(texts::ALREADY_RUNNING, id, texts::already_running(id)))
    }
}
