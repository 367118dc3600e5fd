//! Cuts loops of looks that learn nothing, and of calls that do nothing.
//!
//! ```text
//! bash "tail -n 3 build.log"            Compiling ledger-cli
//! bash "sleep 5; tail -n 10 build.log"  Compiling ledger-cli     and 45 more
//! ```
//!
//! Matching repeated arguments misses this loop, and refuses a test that is rerun after each edit.
//! So the breaker counts progress: a look is fruitless when its target shows what it showed before.

mod back_off;
mod exemptions;
mod programs;
mod strikes;
mod targets;

use back_off::AskedPause;
pub(crate) use back_off::SCANNED_CHARS;
pub(crate) use exemptions::Exemptions;
use programs::KnownTraits;
pub(crate) use programs::Trace;
pub(crate) use strikes::Strike;
use strikes::Strikes;
use targets::{Learned, Sighting, Targets};

use crate::classify::{Probe, ProbeKind};
use crate::decision::{Reason, Remark};
use crate::facts::Job;
use crate::job_text;
use crate::protocol::CallResult;
use crate::scene::Scene;
use crate::text::model;

/// A longer result is not compared, and counts as new.
pub(crate) const COMPARED_CHARS: usize = 256 * 1024;
/// In multiples of `probeLimit`: reads of a chatty job before they are refused, and differing
/// status probes before a hint.
const CHATTY_JOB_FACTOR: u32 = 3;
const STATUS_RUN_FACTOR: u32 = 2;
/// A shorter sleep before a first look gives a server time to start.
const START_UP_PAUSE_MS: u64 = 5000;
const SHORT_WAIT_MS: u64 = 120_000;

/// A probe that is about to run, or running.
#[derive(Debug)]
pub(crate) struct Look {
    pub probe: Probe,
    /// For `job_output`: the job's id, and the host's view of it.
    pub job_id: Option<String>,
    pub job: Option<Job>,
}

#[derive(Debug, Default)]
pub(crate) struct Breaker {
    targets: Targets,
    /// Fruitless looks since the last progress, at whatever target.
    fruitless: u32,
    no_ops: u32,
    /// The last no-op was too long, or too empty, for a start-up pause.
    was_idling: bool,
    status_run: u32,
    short_waits: u32,
    last_probe_at: u64,
    last_no_op_at: u64,
    loop_strikes: Strikes<2>,
    /// A refused wait costs no time, and the model may fairly try a shorter one or another job.
    wait_strikes: Strikes<7>,
    pause: AskedPause,
    traits: KnownTraits,
}

impl Breaker {
    /// Work, or news from outside: everything may have changed.
    pub(crate) fn clear(&mut self) {
        self.forget_looks();
        self.note_progress();
    }

    pub(crate) fn strike(&mut self, reason: Reason, step: u64) -> Strike {
        match reason.rule() {
            crate::decision::Rule::WaitBudget => self.wait_strikes.add(step),
            _ => self.loop_strikes.add(step),
        }
    }

    pub(crate) fn has_refused(&self) -> bool {
        self.loop_strikes.any()
    }

    /// False once work or progress has followed the last refusal.
    pub(crate) fn has_strikes(&self) -> bool {
        self.loop_strikes.any() || self.wait_strikes.any()
    }

    pub(crate) fn note_clean_ending(&mut self) {
        self.loop_strikes.note_clean_ending();
        self.wait_strikes.note_clean_ending();
    }

    pub(crate) fn is_asked_pause(&self, sleep_ms: u64) -> bool {
        self.pause.covers(sleep_ms)
    }

    /// Reads the result of a command that was work, for a pause that it asks for.
    pub(crate) fn after_work(&mut self, result: &CallResult, scene: &Scene) {
        self.pause.read(&result.text, scene.now);
    }

    /// Counts a no-op. `Err` refuses it, and `Ok` may hold a hint for its result.
    pub(crate) fn no_op(&mut self, sleep_ms: u64, tool: &str, scene: &Scene) -> Result<Option<Remark>, Remark> {
        if self.pause.covers(sleep_ms) {
            self.pause.note_sleep(sleep_ms);
            return Ok(None);
        }
        if let Some(refusal) = self.refuse_no_op(tool, scene) {
            return Err(refusal);
        }
        self.last_no_op_at = scene.now.saturating_add(sleep_ms);
        self.was_idling = !(1..START_UP_PAUSE_MS).contains(&sleep_ms);
        Ok(self.count_no_op(tool, scene))
    }

    pub(crate) fn before_look(&mut self, look: &Look, mut trace: Option<&mut Trace>, scene: &Scene) -> Option<Remark> {
        if scene.since(self.last_probe_at) > scene.config.probe_window_ms && trace.as_ref().is_none_or(|t| t.is_blank())
        {
            self.forget_looks();
        }
        self.last_probe_at = scene.now;
        let limit = scene.config.probe_limit;
        let target = self.targets.get(look.probe.target)?;
        let job = look.job.as_ref();
        let has_printed = job.and_then(|job| job.printed).zip(target.printed).is_some_and(|(now, then)| now > then);
        if job.map_or(target.settled, Job::is_settled)
            || has_printed
            || self.pause.is_honoured(look.probe.sleep_ms, scene.now)
        {
            return None;
        }
        let notice_comes = || job.is_some_and(Job::will_notify) && scene.will_wake();
        let reason =
            if let Some(is_busy) = trace.as_mut().and_then(|trace| trace.repeat(look, &notice_comes, scene.now)) {
                is_busy.then_some(Reason::BusyLoop)?
            } else if !target.last_look_changed && target.unchanged.max(self.fruitless) + 2 >= limit {
                Reason::Unchanged
            } else if target.looks + 1 >= limit.saturating_mul(CHATTY_JOB_FACTOR) && notice_comes() {
                Reason::Polling
            } else {
                return None;
            };
        if reason != Reason::BusyLoop
            && trace.is_some_and(|trace| self.traits.gives_benefit_of_doubt(trace, look.probe.kind))
        {
            return None;
        }
        let text = model::look_refused(reason, &look.probe.label, &target.known, &scene.advice(look.job_id.as_deref()));
        Some(Remark { reason, target: look.probe.label.clone(), text })
    }

    pub(crate) fn after_look(
        &mut self,
        look: &Look,
        result: &CallResult,
        trace: Option<&mut Trace>,
        scene: &Scene,
    ) -> Option<Remark> {
        self.last_probe_at = scene.now;
        let is_job = look.job_id.is_some();
        // The host's own error for an unknown job is the better answer, every time.
        if is_job && result.is_error {
            return None;
        }
        if !is_job {
            self.pause.read(&result.text, scene.now);
        }
        let sighting = Sighting {
            wording: look.probe.wording,
            fingerprint: (!result.clipped).then(|| look.probe.fingerprint(&result.text)),
            is_empty_delta: is_job && job_text::is_quiet_and_running(&result.text),
            text: &result.text,
        };
        // A loop of sleeps and looks is the same loop whichever of them comes first.
        let no_ops_before_loop = if self.was_idling && self.targets.is_empty() { self.no_ops.min(1) } else { 0 };
        let (learned, target) = self.targets.record(look.probe.target, &sighting);
        target.printed = look.job.as_ref().and_then(|job| job.printed);
        target.settled = is_job && job_text::is_settled(&result.text);
        let is_repeat = trace.as_ref().is_some_and(|trace| trace.has_looked_at(look.probe.target));
        if !is_repeat {
            target.looks = target.looks.saturating_add(1);
            target.unchanged = target.unchanged.saturating_add(u32::from(learned == Learned::Nothing));
        }
        if learned == Learned::NewTarget && look.probe.kind == ProbeKind::Content {
            // Reading further is work, so a glance at a job between files is no loop.
            self.targets.forgive_all();
        }
        if learned != Learned::Nothing {
            self.note_progress();
            self.no_ops = no_ops_before_loop;
        }
        match trace {
            Some(trace) => {
                trace.note_look(look, learned, &result.text, scene.now);
                None
            }
            None => self.count_look(look.probe.target, &Subject::of(look), learned == Learned::Nothing, scene),
        }
    }

    /// An admitted wait is no probe, but a run of short ones that show nothing earns a hint.
    pub(crate) fn after_wait(&mut self, wait: &Wait, result: &CallResult, scene: &Scene) -> Option<Remark> {
        self.last_probe_at = scene.now;
        if result.is_error {
            return None;
        }
        if !job_text::is_quiet_and_running(&result.text) {
            wait.target.and_then(|target| self.targets.take(target));
            self.short_waits = 0;
            self.note_progress();
            return None;
        }
        let is_short = !wait.budgeted && wait.ms < SHORT_WAIT_MS.min(scene.longest_wait_ms());
        self.short_waits = if is_short { self.short_waits + 1 } else { 0 };
        if self.short_waits < scene.config.probe_limit.saturating_sub(1).max(2) {
            return None;
        }
        self.short_waits = 0;
        let text = model::short_waits(&wait.job, scene.longest_wait_ms());
        Some(Remark { reason: Reason::ShortWaits, target: wait.job.clone(), text })
    }

    /// Counts one look, direct or a whole program, and gives the hint that it has earned.
    fn count_look(&mut self, target: u64, subject: &Subject, is_fruitless: bool, scene: &Scene) -> Option<Remark> {
        self.fruitless = self.fruitless.saturating_add(u32::from(is_fruitless));
        self.status_run = if subject.kind == ProbeKind::Content { 0 } else { self.status_run.wrapping_add(1) };
        let limit = scene.config.probe_limit;
        let target = self.targets.get(target)?;
        let reason = if is_fruitless && target.unchanged.max(self.fruitless) + 2 >= limit {
            Reason::Unchanged
        } else if target.last_look_changed && !target.settled && (target.looks + 1).is_multiple_of(limit.max(3)) {
            Reason::Polling
        } else if self.status_run > 0
            && self.status_run.is_multiple_of(limit.max(3).saturating_mul(STATUS_RUN_FACTOR))
            && scene.awaited_jobs().next().is_some()
        {
            Reason::StatusRun
        } else {
            return None;
        };
        let text = if target.settled {
            model::job_has_settled(&subject.label)
        } else {
            model::look_hint(reason, &scene.advice(subject.job_id.as_deref()))
        };
        Some(Remark { reason, target: subject.label.clone(), text })
    }

    fn refuse_no_op(&mut self, tool: &str, scene: &Scene) -> Option<Remark> {
        if scene.since(self.last_no_op_at.max(self.last_probe_at)) > scene.config.probe_window_ms {
            self.clear();
        }
        self.last_no_op_at = scene.now;
        (self.no_ops + 1 >= scene.config.noop_limit).then(|| Remark {
            reason: Reason::NoOp,
            target: tool.to_owned(),
            text: model::no_op_refused(self.no_ops, &scene.advice(None)),
        })
    }

    fn count_no_op(&mut self, tool: &str, scene: &Scene) -> Option<Remark> {
        self.no_ops = self.no_ops.saturating_add(1);
        (self.no_ops.saturating_add(1) == scene.config.noop_limit).then(|| Remark {
            reason: Reason::NoOp,
            target: tool.to_owned(),
            text: model::no_op_hint(&scene.advice(None)),
        })
    }

    fn note_progress(&mut self) {
        self.fruitless = 0;
        self.no_ops = 0;
        self.loop_strikes = Strikes::default();
        self.wait_strikes = Strikes::default();
    }

    fn forget_looks(&mut self) {
        self.targets.clear();
        self.traits = KnownTraits::default();
        (self.fruitless, self.status_run, self.short_waits) = (0, 0, 0);
    }
}

/// A wait that was admitted.
#[derive(Debug)]
pub(crate) struct Wait {
    pub job: String,
    /// The target that plain reads of the job have.
    pub target: Option<u64>,
    pub ms: u64,
    pub budgeted: bool,
}

/// What a hint says of a look.
#[derive(Debug)]
struct Subject {
    label: String,
    kind: ProbeKind,
    job_id: Option<String>,
}

impl Subject {
    fn of(look: &Look) -> Self {
        Self { label: look.probe.label.clone(), kind: look.probe.kind, job_id: look.job_id.clone() }
    }
}
