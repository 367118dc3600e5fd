//! The calls and programs whose results the guard is waiting for.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::decision::Remark;
use crate::memory::push_bounded;
use crate::rules::probe_breaker::{Look, Strike, Trace, Wait};
use crate::rules::run_code::Run;

/// A host may never report a result, so the oldest entries give way.
const MAX_OPEN_CALLS: usize = 128;
const MAX_OPEN_PROGRAMS: usize = 16;

#[derive(Debug)]
pub(super) enum Awaited {
    Look(Look),
    Wait { wait: Wait, started_at: u64 },
    Work,
    Hint(Remark),
}

#[derive(Debug)]
pub(super) struct OpenCall {
    pub id: String,
    pub tool: String,
    pub program: Option<String>,
    pub awaited: Awaited,
}

#[derive(Debug)]
pub(super) struct Program {
    pub id: String,
    pub step: u64,
    pub code: Arc<str>,
    pub run: Run,
    /// `None` when the breaker has nothing more to judge.
    pub trace: Option<Trace>,
    pub made_calls: bool,
    /// A program gets values, not texts, so these wait for its own result.
    pub hint: Option<Remark>,
    pub refusal: Option<(Remark, Strike)>,
    pub caught_refusals: u32,
}

#[derive(Debug, Default)]
pub(super) struct OpenCalls {
    open: VecDeque<OpenCall>,
    programs: VecDeque<Program>,
    pub made: u64,
}

impl OpenCalls {
    pub(super) fn is_waiting(&self) -> bool {
        self.open.iter().any(|call| matches!(call.awaited, Awaited::Wait { .. }))
    }

    pub(super) fn forget_open(&mut self) {
        self.open.clear();
        self.programs.clear();
    }

    pub(super) fn open(&mut self, call: OpenCall) {
        push_bounded(&mut self.open, call, MAX_OPEN_CALLS);
    }

    pub(super) fn take(&mut self, id: &str) -> Option<OpenCall> {
        self.open.remove(self.open.iter().position(|call| call.id == id)?)
    }

    /// Also puts back a program that was taken out to be worked on.
    pub(super) fn open_program(&mut self, program: Option<Program>) {
        if let Some(program) = program {
            push_bounded(&mut self.programs, program, MAX_OPEN_PROGRAMS);
        }
    }

    pub(super) fn take_program(&mut self, id: &str) -> Option<Program> {
        self.programs.remove(self.programs.iter().position(|program| program.id == id)?)
    }
}
