//! Counts looks and no-ops since the last progress.

use super::look::{Look, Subject};
use super::targets::{Learned, Sighting, Targets};
use super::texts;
use super::trace::{KnownTraits, Trace};
use crate::agent::{Advice, OpenCall, View};
use crate::classify::{Effect, ProbeKind};
use crate::dialect::{Kind, results};
use crate::protocol::{CallResult, Job};
use crate::rules::contract::Note;
use crate::text::excerpt;

/// In multiples of `probeLimit`: reads of a chatty job before they are refused, and differing
/// status probes before a hint.
const CHATTY_JOB_FACTOR: u32 = 3;
const STATUS_RUN_FACTOR: u32 = 2;
/// A shorter sleep before a first look gives a server time to start.
const START_UP_PAUSE_MS: u64 = 5000;
const SHORT_WAIT_MS: u64 = 120_000;

#[derive(Debug, Default)]
pub(super) struct Breaker {
    pub targets: Targets,
    /// Fruitless looks since the last progress, at whatever target.
    fruitless: u32,
    /// The last step in which something was read again. The rereads of one step count once.
    reread_step: Option<u64>,
    no_ops: u32,
    /// The last no-op was too long, or too empty, for a start-up pause.
    was_idling: bool,
    status_run: u32,
    short_waits: u32,
    pub traits: KnownTraits,
}

impl Breaker {
    /// Work, or news from outside: everything may have changed.
    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }

    /// The model no longer has these calls' results, so its next look at their targets is a first one.
    pub(super) fn forget_shown_in(&mut self, calls: &[String]) {
        if self.targets.forget_shown_in(calls) {
            self.fruitless = 0;
        }
    }

    /// Counts a no-op that runs, and gives the hint that it has earned.
    pub(super) fn no_op(&mut self, sleep_ms: u64, tool: &str, view: &View) -> Option<Note> {
        self.was_idling = !(1..START_UP_PAUSE_MS).contains(&sleep_ms);
        self.count_no_op(tool, view)
    }

    /// How often this look, or any no-op, has run since the last progress.
    pub(super) fn runs_of(&mut self, open: &OpenCall) -> u32 {
        open.call.look().map_or(self.no_ops, |probe| self.targets.get(probe.target).map_or(0, |target| target.looks))
    }

    pub(super) fn before_look(&mut self, look: &Look, mut trace: Option<&mut Trace>, view: &View) -> Option<Note> {
        let limit = view.config.probe_limit;
        let target = self.targets.get(look.probe.target)?;
        let job = look.job;
        let has_printed = job.and_then(|job| job.printed).zip(target.printed).is_some_and(|(now, then)| now > then);
        if job.map_or(target.settled, Job::is_settled) || has_printed {
            return None;
        }
        // Files are read once more before they are edited, however many they are.
        let fruitless = if look.probe.kind == ProbeKind::Content && target.looks == 1 { 0 } else { self.fruitless };
        let notice_comes = || job.is_some_and(|job| view.resumes_after(job));
        let reason = if let Some(is_busy) = trace.as_mut().and_then(|trace| trace.repeat(look, &notice_comes, view.now))
        {
            is_busy.then_some(texts::BUSY_LOOP)?
        } else if !target.last_look_changed && target.unchanged.max(fruitless) + 2 >= limit {
            texts::UNCHANGED
        } else if target.looks + 1 >= limit.saturating_mul(CHATTY_JOB_FACTOR) && notice_comes() {
            texts::POLLING
        } else {
            return None;
        };
        if reason != texts::BUSY_LOOP
            && trace.is_some_and(|trace| self.traits.gives_benefit_of_doubt(trace, look.probe.kind))
        {
            return None;
        }
        let known = view.quote(&target.known_from, &excerpt(&target.known));
        let advice = view.advice(&look.probe.label);
        let text = texts::look_refused(reason, &look.probe.label, &known, &advice);
        Some(Note::advising(reason, &look.probe.label, text, &advice))
    }

    pub(super) fn after_look(
        &mut self,
        look: &Look,
        result: &CallResult,
        trace: Option<&mut Trace>,
        view: &View,
    ) -> Option<Note> {
        let is_job = look.job_id.is_some();
        // The host's own error for an unknown job is the better answer, every time.
        if is_job && result.is_error {
            return None;
        }
        let sighting = Sighting {
            probe: look.probe,
            result: (!result.clipped).then_some(&result.text),
            fingerprint: look.fingerprint,
            is_empty_delta: is_job && results::is_quiet_and_running(&result.text),
            call: look.shown_in,
            // A program is given a nested result, and the model is not.
            text: if trace.is_some() { "" } else { &result.text },
        };
        // A loop of sleeps and looks is the same loop whichever of them comes first.
        let no_ops_before_loop = if self.was_idling && self.targets.is_empty() { self.no_ops.min(1) } else { 0 };
        let (learned, target) = self.targets.record(look.probe.target, &sighting);
        target.printed = look.job.and_then(|job| job.printed);
        target.settled = is_job && results::is_settled(&result.text);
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
                trace.note_look(look, learned, &result.text, view.now);
                None
            }
            None => self.count_look(look.probe.target, &Subject::of(look), learned == Learned::Nothing, view),
        }
    }

    /// An admitted wait is no probe, but a run of short ones that show nothing earns a hint.
    pub(super) fn after_wait(&mut self, open: &OpenCall, result: &CallResult, view: &View) -> Option<Note> {
        let Kind::JobWait { job, timeout_ms } = &open.call.kind else { return None };
        if result.is_error {
            return None;
        }
        if !results::is_quiet_and_running(&result.text) {
            if let Effect::Probe(read) = &open.call.effect {
                self.targets.take(read.target);
            }
            self.short_waits = 0;
            self.note_progress();
            return None;
        }
        let must_wait = !open.job.as_ref().is_some_and(|job| view.resumes_after(job) || view.is_service(job));
        let is_short = must_wait && view.unguarded_wait_ms(*timeout_ms) < SHORT_WAIT_MS.min(view.longest_wait_ms());
        self.short_waits = if is_short { self.short_waits + 1 } else { 0 };
        if self.short_waits < view.config.probe_limit.saturating_sub(1).max(2) {
            return None;
        }
        self.short_waits = 0;
        let text = texts::short_waits(job, view.means());
        (!view.is_person_queued()).then(|| Note::new(texts::SHORT_WAITS, job, text))
    }

    /// Counts one look, direct or a whole program, and gives the hint that it has earned.
    pub(super) fn count_look(
        &mut self,
        target: u64,
        subject: &Subject,
        is_fruitless: bool,
        view: &View,
    ) -> Option<Note> {
        if subject.is_excused {
            return None;
        }
        let is_second_look = self.targets.get(target).is_some_and(|target| target.looks == 2);
        let is_reread = is_fruitless && (subject.kind == ProbeKind::Content || is_second_look);
        let is_same_step = is_reread && self.reread_step.replace(subject.step) == Some(subject.step);
        self.fruitless = self.fruitless.saturating_add(u32::from(is_fruitless && !is_same_step));
        self.status_run = if subject.kind == ProbeKind::Content { 0 } else { self.status_run.wrapping_add(1) };
        let limit = view.config.probe_limit;
        let target = self.targets.get(target)?;
        let reason = if is_fruitless && target.unchanged.max(self.fruitless) + 2 >= limit {
            texts::UNCHANGED
        } else if target.last_look_changed
            && !target.settled
            && (target.looks + 1).is_multiple_of(limit.max(3))
            && will_be_told(subject, view)
        {
            texts::POLLING
        } else if self.status_run > 0
            && self.status_run.is_multiple_of(limit.max(3).saturating_mul(STATUS_RUN_FACTOR))
            && view.awaited_jobs().next().is_some()
        {
            texts::STATUS_RUN
        } else {
            return None;
        };
        if target.settled {
            return Some(Note::new(reason, &subject.label, texts::job_has_settled(&subject.label)));
        }
        let advice = view.advice(&subject.label);
        Some(Note::advising(reason, &subject.label, texts::look_hint(reason, &advice), &advice))
    }

    pub(super) fn refuse_no_op(&mut self, tool: &str, view: &View) -> Option<Note> {
        (self.no_ops + 1 >= view.config.noop_limit).then(|| {
            let advice = view.advice("");
            Note::advising(texts::NO_OP, tool, texts::no_op_refused(self.no_ops, &advice), &advice)
        })
    }

    pub(super) fn count_no_op(&mut self, tool: &str, view: &View) -> Option<Note> {
        self.no_ops = self.no_ops.saturating_add(1);
        (self.no_ops.saturating_add(1) == view.config.noop_limit).then(|| {
            let advice = view.advice("");
            Note::advising(texts::NO_OP, tool, texts::no_op_hint(&advice), &advice)
        })
    }

    pub(super) fn note_progress(&mut self) {
        self.fruitless = 0;
        self.no_ops = 0;
    }
}

/// Whether the end of what a look follows is reported anyway, so that there is a better way than looking.
fn will_be_told(subject: &Subject, view: &View) -> bool {
    let is_roster = subject.kind == ProbeKind::Roster;
    match view.advice(&subject.label) {
        Advice::EndTurnForJob { is_guess, .. } | Advice::WaitLongForJob { is_guess, .. } => !is_guess || is_roster,
        Advice::EndTurnForSubagents => is_roster,
        _ => false,
    }
}
