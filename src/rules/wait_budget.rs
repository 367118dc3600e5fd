//! Bounds the time that an agent blocks on a job whose notice would have woken it.
//!
//! ```text
//! job_output {job_id: "bash-1", wait: true, timeout_ms: 115000}   52 times over
//! ```
//!
//! A cap on one call is not enough, because a model chains waits just under it. So each job has a
//! total budget too, and an old job has none. Where no notice will come, waiting is the only way
//! to get the result, and nothing is budgeted.

use std::collections::VecDeque;

use serde_json::Value;

use crate::config::Config;
use crate::decision::{Reason, Remark};
use crate::facts::{Job, SessionKind};
use crate::job_text;
use crate::memory::push_bounded;
use crate::protocol::{Message, Origin};
use crate::scene::Scene;
use crate::text::model;

/// Far more than the young jobs that a host lets one agent run.
const MAX_ACCOUNTS: usize = 128;
const MAX_REMEMBERED_MESSAGES: usize = 16;

/// A well-formed `job_output` call with `wait: true`.
pub(crate) struct WaitRequest<'a> {
    pub job: &'a str,
    pub timeout_ms: Option<u64>,
}

impl<'a> WaitRequest<'a> {
    pub(crate) fn read(arguments: &'a Value) -> Option<Self> {
        let timeout_ms = match arguments.get("timeout_ms") {
            None => None,
            Some(ms) => Some(ms.as_f64().filter(|ms| *ms > 0.0)?.ceil() as u64),
        };
        Some(Self { job: arguments.get("job_id")?.as_str()?, timeout_ms })
    }
}

pub(crate) enum Admission {
    /// No notice will wake the agent.
    Unbudgeted,
    /// This much is set aside until [`WaitBudget::charge`].
    Granted {
        ms: u64,
        shortened: bool,
    },
    Refused(Remark),
}

#[derive(Debug, Default)]
pub(crate) struct WaitBudget {
    accounts: VecDeque<(String, u64)>,
    /// Messages that have ended a wait. Each ends one only, or a queued one would end them all.
    heard: VecDeque<String>,
}

impl WaitBudget {
    pub(crate) fn admit(&mut self, request: &WaitRequest, job: &Job, scene: &Scene) -> Admission {
        if !job.will_notify() || !scene.will_wake() {
            return Admission::Unbudgeted;
        }
        let config = scene.config;
        let refusal = if job.age_ms > config.young_ms {
            Some(Reason::JobTooOld)
        } else if self.left_ms(job, config) == 0 {
            Some(Reason::BudgetSpent)
        } else if request.timeout_ms.is_some_and(|ms| ms > config.per_call_max_ms) || config.per_call_max_ms == 0 {
            Some(Reason::WaitTooLong)
        } else if person_messages(scene).any(|id| self.heard.contains(&id)) {
            Some(Reason::PersonWaiting)
        } else {
            None
        };
        if let Some(reason) = refusal {
            return Admission::Refused(refuse(reason, job, config));
        }
        let asked = request.timeout_ms.unwrap_or(config.default_wait_ms);
        let ms = asked.min(config.per_call_max_ms).min(self.left_ms(job, config));
        *self.spent_on(&job.id) += ms;
        Admission::Granted { ms, shortened: ms < asked }
    }

    /// Replaces what was set aside by the time really waited.
    pub(crate) fn charge(&mut self, job: &str, set_aside_ms: u64, waited_ms: u64) {
        let spent = self.spent_on(job);
        *spent = spent.saturating_sub(set_aside_ms).saturating_add(waited_ms);
    }

    pub(crate) fn left_ms(&self, job: &Job, config: &Config) -> u64 {
        let spent = self.accounts.iter().find(|(id, _)| *id == job.id).map_or(0, |(_, spent)| *spent);
        let left = config.total_budget_ms.saturating_sub(spent);
        // A wait this short would cost a model request and show nothing.
        let sliver = (config.total_budget_ms / 10).min(1000);
        if left < sliver || job.age_ms > config.young_ms { 0 } else { left }
    }

    /// Notes a message from the person that ends a wait.
    pub(crate) fn hear(&mut self, message: &str) {
        push_bounded(&mut self.heard, message.to_owned(), MAX_REMEMBERED_MESSAGES);
    }

    /// Whether the person wrote before this wait began, and no wait has ended for it yet.
    pub(crate) fn hear_pending(&mut self, scene: &Scene) -> bool {
        let unheard: Vec<_> = person_messages(scene).filter(|id| !self.heard.contains(id)).collect();
        unheard.iter().for_each(|id| self.hear(id));
        !unheard.is_empty()
    }

    fn spent_on(&mut self, job: &str) -> &mut u64 {
        let index = self.accounts.iter().position(|(id, _)| id == job).unwrap_or_else(|| {
            push_bounded(&mut self.accounts, (job.to_owned(), 0), MAX_ACCOUNTS);
            self.accounts.len() - 1
        });
        &mut self.accounts[index].1
    }
}

/// A long foreground sleep while the agent's own job runs is a wait under another name.
pub(crate) fn disguised_wait(sleep_ms: u64, scene: &Scene) -> Option<Remark> {
    if sleep_ms <= scene.config.per_call_max_ms {
        return None;
    }
    let job = scene.awaited_jobs().last()?;
    scene.will_wake().then(|| refuse(Reason::DisguisedWait, job, scene.config))
}

/// The model cannot see a queued message, and would follow the advice to wait once more.
pub(crate) fn person_is_waiting(job: &str, result: &str, scene: &Scene) -> Option<Remark> {
    let is_queued = |message: &Message| message.next_turn && message.origin() == Origin::Person;
    let is_waiting = !job_text::is_settled(result)
        && scene.facts.inbox(scene.agent)?.iter().any(is_queued)
        && scene.is(SessionKind::Interactive);
    is_waiting.then(|| Remark { reason: Reason::PersonWaiting, target: job.into(), text: model::message_queued(job) })
}

fn refuse(reason: Reason, job: &Job, config: &Config) -> Remark {
    Remark { reason, target: job.id.clone(), text: model::wait_refused(reason, job, config) }
}

fn person_messages(scene: &Scene) -> impl Iterator<Item = String> {
    let inbox = scene.facts.inbox(scene.agent).unwrap_or_default().into_iter();
    inbox.filter(|message| message.origin() == Origin::Person).map(|message| message.id).take(MAX_REMEMBERED_MESSAGES)
}
