//! The calls and programs whose results the guard is waiting for.

use super::history::{CallKey, Outcome};
use super::pace::Pace;
use crate::dialect::ToolCall;
use crate::memory::BoundedMap;
use crate::protocol::Job;

const MAX_OPEN_PROGRAMS: usize = 16;

/// A call from the moment it is judged to its result.
#[derive(Debug)]
pub(crate) struct OpenCall {
    pub id: String,
    /// The id of the open program that made it.
    pub program: Option<String>,
    /// Equal for the calls of one model request, nested ones included.
    pub step: u64,
    /// Its request, or that of its program, has other calls. They may depend on it, or be what it waits for.
    pub has_siblings: bool,
    pub started_at: u64,
    pub call: ToolCall,
    /// Equal for repeats of one call. It is `None` for a call that never counts as a repeat, such as an exempt one.
    pub key: Option<CallKey>,
    /// Whether its result showed anything new. This is set when the result comes, except for a program that made calls,
    /// because each of those calls is judged by itself.
    pub outcome: Outcome,
    /// The job that it waits on or reads, as the host saw it before the call.
    pub job: Option<Job>,
    /// Once it has ended: the job that it became, if the guard or the host moved it to the background.
    pub moved_to: Option<String>,
    pub pace: Pace,
    /// Its sleep is the pause that a server asked for.
    pub is_retry_delay: bool,
    /// A rule objected to it. If it runs all the same, the guard is only observing.
    pub was_objected_to: bool,
    /// It is a program that has made at least one call.
    pub made_calls: bool,
    /// It is a program, and a rule has objected to one of its calls.
    pub has_objection: bool,
    /// It is a program, and one of its calls was really refused.
    pub has_denial: bool,
}

impl OpenCall {
    /// Whether nothing waits behind this call: no other call of its request, and no program that made it.
    pub(crate) fn is_alone(&self) -> bool {
        !self.has_siblings && self.program.is_none()
    }
}

#[derive(Debug, Default)]
pub(crate) struct OpenCalls {
    calls: BoundedMap<OpenCall>,
    /// Programs are kept apart, so that a program's own calls cannot push it out.
    programs: BoundedMap<OpenCall, MAX_OPEN_PROGRAMS>,
}

impl OpenCalls {
    pub(crate) fn get(&self, id: &str) -> Option<&OpenCall> {
        self.calls.get(id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &OpenCall> {
        self.calls.values()
    }

    pub(crate) fn program(&self, id: Option<&str>) -> Option<&OpenCall> {
        self.programs.get(id?)
    }

    pub(super) fn program_mut(&mut self, id: Option<&str>) -> Option<&mut OpenCall> {
        self.programs.get_mut(id?)
    }

    pub(crate) fn open(&mut self, open: OpenCall) {
        let id = open.id.clone();
        if open.call.is_program() {
            self.programs.put(id, open)
        } else {
            self.calls.put(id, open)
        };
    }

    pub(crate) fn close(&mut self, id: &str) -> Option<OpenCall> {
        self.programs.shift_remove(id).or_else(|| self.calls.shift_remove(id))
    }
}
