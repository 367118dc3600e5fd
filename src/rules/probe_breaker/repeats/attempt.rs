//! One call as the ledger knows it, and what its result says.

use super::ledger::{Role, Standing};
use crate::agent::OpenCall;
use crate::classify::text::hash;
use crate::classify::{self, Effect, NumberedName, Setback};
use crate::dialect::{Identity, Kind, Plan, results};
use crate::protocol::CallResult;
use crate::text::one_line;

/// A server's own complaint is short. A longer result that is no failure only mentions one.
const MAX_COMPLAINT_BYTES: usize = 512;
const LABEL_CHARS: usize = 80;

/// What earlier calls have left, that says which call a later one is.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// The numbered file that was written last.
    counter: Option<NumberedName>,
    plan: Plan,
    /// Changes only when an item is finished.
    plan_key: u64,
}

pub(super) struct Attempt<'a> {
    pub open: &'a OpenCall,
    pub identity: &'a Identity,
    pub key: u64,
    pub role: Role,
    pub sleep_ms: u64,
}

impl Names {
    /// `None` for a wait on a job, and for a call that is new however often it is made.
    pub(super) fn attempt<'a>(&self, open: &'a OpenCall) -> Option<Attempt<'a>> {
        let waits_on_job = open.call.is_wait() && open.job.is_some();
        let identity = open.call.identity.as_ref().filter(|_| !open.call.is_exempt && !waits_on_job)?;
        let renamed = || identity.key_without(self.counter.as_ref()?, open.call.kind.whole_command());
        let renamed = || renamed().filter(|_| identity.numbered.is_none());
        let (key, role) = match (&open.call.effect, &identity.plan) {
            (Effect::NoOp { sleep_ms: 0 }, _) => (0, Role::Filler),
            (Effect::NoOp { .. }, _) => (1, Role::Sleep),
            (Effect::Probe(probe), _) => (renamed().unwrap_or(probe.target), Role::Call),
            (_, Some(plan)) if self.is_finishing(plan) => (hash(&plan.finished), Role::Call),
            (_, Some(_)) => (self.plan_key.max(2), Role::Filler),
            _ => (renamed().unwrap_or(identity.key), Role::Call),
        };
        let sleep_ms = if matches!(open.call.effect, Effect::Work) { identity.sleep_ms } else { open.call.sleep_ms() };
        Some(Attempt { open, identity, key, role, sleep_ms })
    }

    pub(super) fn note(&mut self, attempt: &Attempt) {
        if attempt.identity.numbered.is_some() {
            self.counter.clone_from(&attempt.identity.numbered);
        }
        if let Some(plan) = &attempt.identity.plan {
            (self.plan, self.plan_key) = (plan.clone(), attempt.key);
        }
    }

    /// A result without the counter in the name of the file that was written last.
    pub(super) fn hidden_in(&self, result: &str) -> Option<String> {
        self.counter.as_ref()?.hidden_in(result)
    }

    fn is_finishing(&self, plan: &Plan) -> bool {
        plan.finished.len() > self.plan.finished.len() || plan.finished.iter().any(|item| self.plan.open.contains(item))
    }
}

impl Attempt<'_> {
    pub(super) fn command(&self) -> Option<&str> {
        if let Kind::Command(command) = &self.open.call.kind { Some(&command.line) } else { None }
    }

    /// Stands for the model's own call, whose result the model reads.
    pub(super) fn shown_in(&self) -> u64 {
        hash(self.open.program.as_ref().unwrap_or(&self.open.id))
    }

    pub(super) fn label(&self) -> String {
        match (self.open.call.look(), self.command()) {
            (Some(probe), _) => probe.label.clone(),
            (_, Some(line)) => one_line(line, LABEL_CHARS),
            _ => one_line(&format!("{} {}", self.open.call.tool, self.identity.subject), LABEL_CHARS),
        }
    }

    /// A read consumes a job's output, so here it is judged only when the host rejects it.
    pub(super) fn reads_job(&self) -> bool {
        matches!(self.open.call.kind, Kind::JobRead { .. } | Kind::JobWait { .. })
    }

    pub(super) fn has_failed(&self, result: &CallResult) -> bool {
        result.is_error || !self.reads_job() && results::has_failed(&result.text)
    }

    pub(super) fn authority(&self) -> Option<u64> {
        self.command().map_or(Some(self.identity.authority), classify::authority)
    }

    pub(super) fn may_start_server(&self) -> bool {
        self.open.call.is_work()
            && match &self.open.call.kind {
                Kind::Command(command) => classify::may_start_server(&command.line, command.in_background),
                _ => classify::names_start(&self.open.call.tool),
            }
    }

    /// Whether the durations in this result are its data.
    pub(super) fn is_timing(&self, result: &str) -> bool {
        classify::measures_time(self.command().unwrap_or(&self.open.call.tool))
            && !results::has_failed(result)
            && !classify::shows_fault(result)
    }

    pub(super) fn fingerprint(&self, result: &str) -> u64 {
        match (self.open.call.look(), self.command()) {
            _ if self.is_timing(result) => hash(result),
            (Some(probe), _) => probe.fingerprint(result),
            (_, line) => classify::work_fingerprint(line.unwrap_or_default(), result, results::has_failed(result)),
        }
    }

    pub(super) fn setback(&self, result: &CallResult) -> Option<Setback> {
        let has_failed = self.has_failed(result);
        let is_reply = || match self.command() {
            Some(line) => line.contains("://") || line.contains("localhost"),
            None => result.text.starts_with('{'),
        };
        let is_read = has_failed || result.text.len() <= MAX_COMPLAINT_BYTES && is_reply();
        let request = || self.command().and_then(classify::request);
        let by_exit_code = || {
            classify::curl_setback(results::exit_code(&result.text)?).filter(|_| request().is_some_and(|r| r.is_curl))
        };
        let setback = is_read.then(|| classify::setback(&result.text, has_failed).or_else(by_exit_code))??;
        // Checking that each route of one's own server is closed is work.
        let is_test = || request().is_some_and(|request| request.tests_server);
        (setback != Setback::Unauthorised || !is_test()).then_some(setback)
    }

    /// For a call that has come again at once: whether it tests a server, rather than waits for one.
    pub(super) fn sampling(&self, result: &str) -> Option<Standing> {
        let may_be_test = match self.command() {
            Some(line) => classify::request(line).is_some_and(|request| request.tests_server || !request.is_filtered),
            None => classify::is_local(&self.identity.subject),
        };
        let standing = if self.identity.tests_rate_limit { Standing::LimitTested } else { Standing::Sampled };
        (may_be_test && !classify::is_unfinished(result)).then_some(standing)
    }
}
