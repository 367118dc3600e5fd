//! Which call a call is, and what its result says.

use super::ledger::{Ledger, Role, Run, Since, Standing};
use crate::agent::OpenCall;
use crate::classify::text::{hash, label as one_label};
use crate::classify::{self, Effect, Masked, NumberedName, ProbeKind, Setback};
use crate::dialect::results::{self, Started};
use crate::dialect::{Kind, Plan};
use crate::protocol::CallResult;

/// A server's own complaint is short. A longer result that is no failure only mentions one.
const MAX_COMPLAINT_BYTES: usize = 512;

/// What earlier calls have left behind that decides which call a later one is.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// The file with a counter in its name that was written last.
    counter: Option<NumberedName>,
    plan: Plan,
    /// Stands for every rewrite of the to-do list until an item is finished.
    plan_key: u64,
}

impl Names {
    /// The run that a call begins. `None` for a call that is new however often it is made.
    pub(super) fn begin(&self, open: &OpenCall, ledger: &Ledger) -> Option<Run> {
        let identity = open.call.identity.as_ref().filter(|_| !open.call.is_exempt)?;
        let counter = self.counter.as_ref().filter(|_| identity.numbered.is_none());
        let renamed = counter.and_then(|counter| identity.key_without(counter, open.call.kind.whole_command()));
        // A click on an element is the same click after the page has been given new references.
        let by_original_id = identity.reference.map(|(id, rest)| hash((ledger.original_of(id), rest)));
        let (call, role) = match (&open.call.effect, &identity.plan) {
            (Effect::NoOp { sleep_ms: 0 }, _) => (hash("no-op"), Role::NoOp),
            (Effect::NoOp { .. }, _) => (hash("sleep"), Role::Sleep),
            // There is nothing to wait for in a job that has been read to its end.
            (Effect::Probe(probe), _) if ledger.latest(probe.target).is_some_and(|last| last.is_settled) => {
                (probe.target, Role::Look(ProbeKind::Roster))
            }
            (Effect::Probe(probe), _) if open.call.is_wait() => (probe.target, Role::Wait),
            (Effect::Probe(probe), _) => (renamed.unwrap_or(probe.target), Role::Look(probe.kind)),
            (_, Some(plan)) if self.is_finishing(plan) => (hash(&plan.finished), Role::Action),
            (_, Some(_)) => (self.plan_key, Role::Plan),
            _ => (renamed.or(by_original_id).unwrap_or(identity.key), Role::Action),
        };
        let job = open.call.kind.job().filter(|_| reads_job(open));
        let previous = ledger.since(Since::News).next();
        Some(Run {
            call,
            family: job.map_or(call, |job| family_of_job(job, ledger)),
            follows: previous.filter(|run| run.role == Role::Action && run.call != call).map(|run| run.pair),
            count: identity.count,
            role,
            wording: open.call.look().map_or(0, |probe| probe.wording),
            shown_in: hash(shown_in(open)),
            step: open.step,
            printed: open.job.as_ref().and_then(|job| job.printed),
            ..Run::default()
        })
    }

    /// Takes note of a call that goes ahead.
    pub(super) fn note(&mut self, open: &OpenCall, run: &Run) {
        let Some(identity) = &open.call.identity else { return };
        if identity.numbered.is_some() {
            self.counter.clone_from(&identity.numbered);
        }
        if let Some(plan) = &identity.plan {
            (self.plan, self.plan_key) = (plan.clone(), run.call);
        }
    }

    /// Takes out of a result the parts that change by themselves.
    pub(super) fn mask(&self, open: &OpenCall, result: &str) -> Masked {
        let hidden = self.counter.as_ref().and_then(|counter| counter.hidden_in(result));
        let result = hidden.as_deref().unwrap_or(result);
        let plan = open.call.identity.as_ref().and_then(|identity| identity.plan.as_ref());
        match (&open.call.effect, plan) {
            (Effect::NoOp { .. }, _) => Masked::verbatim(""),
            (_, Some(plan)) => Masked::verbatim(&plan.open.len().to_string()),
            _ if is_timing(open, result) => Masked::verbatim(result),
            (Effect::Probe(probe), _) => probe.mask(result),
            _ => classify::mask_work(command(open).unwrap_or_default(), result),
        }
    }

    fn is_finishing(&self, plan: &Plan) -> bool {
        plan.finished.len() > self.plan.finished.len() || plan.finished.iter().any(|item| self.plan.open.contains(item))
    }
}

/// Equal for the reads of all jobs that one command started.
pub(super) fn family_of_job(job: &str, ledger: &Ledger) -> u64 {
    hash(("job", ledger.original_of(hash(job))))
}

/// The id of the job or subagent that a call has started.
pub(super) fn launched<'a>(open: &OpenCall, result: &'a str) -> Option<&'a str> {
    match results::started(result).filter(|_| open.call.is_work())? {
        Started::Job(id) | Started::Fork(id) | Started::Subagent(id) => Some(id),
        _ => None,
    }
}

/// A command's line, or the name of any other tool.
pub(super) fn wording(open: &OpenCall) -> &str {
    command(open).unwrap_or(&open.call.tool)
}

pub(super) fn command(open: &OpenCall) -> Option<&str> {
    if let Kind::Command(command) = &open.call.kind { Some(&command.line) } else { None }
}

/// The argument that names a call of a tool that is no shell, such as its path.
fn subject(open: &OpenCall) -> &str {
    open.call.identity.as_ref().map_or("", |identity| &identity.subject)
}

/// The id of the model's own call, whose result the model reads.
pub(super) fn shown_in(open: &OpenCall) -> &str {
    open.program.as_ref().unwrap_or(&open.id)
}

pub(super) fn label(open: &OpenCall) -> String {
    match (&open.call.effect, command(open)) {
        (Effect::Probe(probe), _) => probe.label.clone(),
        (_, Some(line)) => one_label(line),
        _ => one_label(&format!("{} {}", open.call.tool, subject(open))),
    }
}

pub(super) fn reads_job(open: &OpenCall) -> bool {
    matches!(open.call.kind, Kind::JobRead { .. } | Kind::JobWait { .. })
}

/// A job's own failure is no failure of the call that reads it.
pub(super) fn has_failed(open: &OpenCall, result: &CallResult) -> bool {
    result.is_error || !reads_job(open) && results::has_failed(&result.text)
}

/// Stands for the service that a call asks and the credentials that it gives.
pub(super) fn authority(open: &OpenCall) -> Option<u64> {
    command(open).map_or(Some(open.call.identity.as_ref()?.authority), classify::authority)
}

pub(super) fn may_start_server(open: &OpenCall) -> bool {
    open.call.is_work()
        && match &open.call.kind {
            Kind::Command(command) => classify::may_start_server(&command.line, command.in_background),
            _ => classify::names_start(&open.call.tool),
        }
}

/// Whether the durations in this result are what the call was made for.
fn is_timing(open: &OpenCall, result: &str) -> bool {
    classify::measures_time(wording(open)) && !results::has_failed(result) && !classify::shows_fault(result)
}

pub(super) fn setback(open: &OpenCall, result: &CallResult) -> Option<Setback> {
    let has_failed = has_failed(open, result);
    let is_reply = match command(open) {
        Some(line) => line.contains("://") || line.contains("localhost"),
        None => result.text.starts_with('{'),
    };
    let may_complain = has_failed || is_reply && result.text.len() <= MAX_COMPLAINT_BYTES;
    let request = || command(open).and_then(classify::request);
    let by_exit_code =
        || classify::curl_setback(results::exit_code(&result.text)?).filter(|_| request().is_some_and(|r| r.is_curl));
    let setback = may_complain.then(|| classify::setback(&result.text, has_failed).or_else(by_exit_code))??;
    // Checking that each route of one's own server is closed is work.
    let is_test = || request().is_some_and(|request| request.tests_server);
    (setback != Setback::Unauthorised || !is_test()).then_some(setback)
}

/// For a call that has succeeded with the same result as `last`: a sign that it is repeated on purpose.
pub(super) fn purpose(run: &Run, last: &Run, open: &OpenCall, result: &str) -> Option<Standing> {
    let identity = open.call.identity.as_ref()?;
    // A model that polls numbers its looks too, but it cannot say how many there will be.
    if run.count > last.count && (run.role == Role::Action || identity.has_total) {
        return Some(Standing::Numbered);
    }
    let may_be_input = run.role == Role::Action && !run.is_launch;
    (may_be_input && classify::is_acknowledgement(wording(open), identity.has_prose, result))
        .then_some(Standing::Acknowledged)
}

/// For a call that has come again at once: its standing if it tests a server and is not waiting for one.
pub(super) fn sampling(open: &OpenCall, result: &str) -> Option<Standing> {
    let may_be_test = match command(open) {
        Some(line) => classify::request(line).is_some_and(|request| request.tests_server || !request.is_filtered),
        None => classify::is_local(subject(open)),
    };
    let standing =
        if open.call.identity.as_ref()?.tests_rate_limit { Standing::LimitTested } else { Standing::Sampled };
    (may_be_test && !classify::is_unfinished(result)).then_some(standing)
}
