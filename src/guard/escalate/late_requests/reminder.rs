//! The request that carries a reminder to a headless run or a subagent, and the request after it.
//!
//! The agent has given its answer, and on the bare host its run would be over. So the reminder must neither fail the
//! run nor replace that answer with "Noted." That holds only while the reminder is all that the request brings. Any
//! other message, such as another plugin's correction, makes it an ordinary request, which the guard leaves alone.

use serde_json::json;

use crate::decision::{ReportList, Reported};
use crate::guard::escalate::Effects;
use crate::guard::texts;
use crate::protocol::{Action, Origin};

#[derive(Debug)]
pub(super) struct Reminder {
    /// The jobs that die unless the model replies with a call. A reminder about subagents has none.
    jobs: Vec<String>,
    stage: Stage,
    /// Who the messages since the last request have come from.
    new_messages: Vec<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// The next request carries the reminder.
    Sent,
    /// That request is being made, and the host may drop its reply.
    Screened,
    /// The reply was dropped, so the agent has given up the jobs.
    Dropped,
}

impl Reminder {
    pub(super) fn new(jobs: Vec<String>) -> Self {
        Self { jobs, stage: Stage::Sent, new_messages: Vec::new() }
    }

    pub(super) fn message_delivered(&mut self, origin: Origin) {
        self.new_messages.push(origin);
    }

    /// Deals with an intercepted request. Gives the reminder back only if the reply to this request is being screened,
    /// so that it cannot affect a later one.
    pub(super) fn request(self, fx: &mut Effects) -> Option<Self> {
        match self.stage {
            Stage::Sent if matches!(self.new_messages[..], [] | [Origin::Guard]) => {
                fx.act(Action::Screen { needs_call: !self.jobs.is_empty() });
                return Some(Self { stage: Stage::Screened, ..Self::new(self.jobs) });
            }
            Stage::Dropped => self.skip_notices(fx),
            Stage::Sent | Stage::Screened => {}
        }
        None
    }

    pub(super) fn dropped(&mut self, has_failed: bool, fx: &mut Effects) {
        if has_failed {
            let (json, line) = (json!({"agent": fx.view.agent}), fx.view.say(texts::REPORTED_REQUEST, &[]));
            fx.report(Reported { list: ReportList::FailedRequests, json, line });
        }
        // A job may end before the turn does, and its notice would bring one more request.
        if self.stage == Stage::Screened && !self.jobs.is_empty() {
            self.stage = Stage::Dropped;
            fx.intercept();
        }
    }

    /// Answers a request in the model's place if all that it brings are the notices of jobs that the agent has given up.
    /// The run report, or the parent, is told how those jobs ended.
    fn skip_notices(&self, fx: &mut Effects) {
        let view = fx.view;
        let ended: Vec<_> = view.jobs().iter().filter(|job| job.is_settled() && self.jobs.contains(&job.id)).collect();
        let count = |origin| self.new_messages.iter().filter(|other| **other == origin).count();
        // The guard may have attached each job's output to its notice.
        let (notices, outputs) = (count(Origin::Job), count(Origin::Guard));
        let has_nothing_else = notices + outputs == self.new_messages.len() && outputs <= notices;
        if ended.is_empty() || notices != ended.len() || !has_nothing_else {
            return;
        }
        fx.act(Action::Answer { text: String::new() });
        for job in ended {
            fx.report(texts::abandoned_job(view.agent, job, view.config));
            if let Some(agent) = view.tree.parent(view.agent) {
                fx.act(Action::Inject { agent, message: texts::job_ended_unread(&view.name_of(view.agent), job) });
            }
        }
    }
}
