//! Wakes an idle agent when one of its jobs prints a line that the person asked to hear of.
//!
//! ```text
//! bash "npm run dev", in the background    "I will test it once it is up."
//! ready on port 3000                       and a server sends no notice
//! ```
//!
//! Each wake is a model request, so a burst of lines makes one, and a job makes only a few. The line
//! itself is never quoted, because no other plugin has had the chance to redact it.

mod texts;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::contract::{IdleCause, Kept, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::View;
use crate::decision::Measure;
use crate::dialect::results;
use crate::memory::BoundedMap;
use crate::protocol::{Ability, Child, Event, Feature};

pub(super) const RULE: RuleKind = RuleKind {
    name: "output-wake",
    title: texts::TITLE,
    // It has no setting that switches it off. With no `wakeOnOutput` patterns it simply does nothing.
    is_on: |_| true,
    guarantees: None,
    new: || Box::<OutputWake>::default(),
};

const MAX_WAKES_PER_JOB: u32 = 3;
/// Matching lines that follow each other this closely are one event.
const BURST_GAP_MS: u64 = 2000;
/// The wake comes this long after the matching line. A job that prints an error often exits next, and then its notice
/// wakes the agent and saves a second wake.
const SETTLING_MS: u64 = 2000;
/// Only the start of a longer line is searched.
const MAX_LINE_BYTES: usize = 4096;
const MAX_STREAMS: usize = 4;

#[derive(Debug, Default, Serialize, Deserialize)]
struct OutputWake {
    /// By their ids.
    jobs: BoundedMap<Watched>,
    /// After Stop, only the person starts the agent again.
    is_cancelled: bool,
    alarm_at: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Watched {
    /// For each stream, the line that has not ended yet.
    partial: HashMap<String, String>,
    matched_at: Option<u64>,
    /// When the agent is to be woken for matching lines that it has not seen yet.
    wakes_at: Option<u64>,
    wakes: u32,
}

impl Rule for OutputWake {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        if view.config.wake_on_output.is_empty() {
            return;
        }
        match *event {
            RuleEvent::Host(Event::Output { job, stream, text })
                if self.jobs.get_or_put(job, Watched::default).scan(stream, text, view) =>
            {
                self.set_alarm()
            }
            RuleEvent::Result(open, result) if !result.is_error => {
                self.note_shown(open.call.kind.job().or_else(|| results::moved_to_job(&result.text)));
            }
            RuleEvent::Host(Event::JobRead { job, .. }) => self.note_shown(Some(job)),
            // A held turn may be woken like an idle agent. Whether it is held is known only after this event, so
            // the alarm is set now and checks that when it rings.
            RuleEvent::Closing { .. } => self.set_alarm(),
            RuleEvent::Idle(rest) => {
                self.forget_ended(view);
                self.is_cancelled = rest == IdleCause::Cancelled;
                self.set_alarm();
            }
            RuleEvent::Alarm => self.wake(view, out),
            _ => {}
        }
    }

    fn next_alarm(&self, _view: &View) -> Option<u64> {
        self.alarm_at
    }

    fn kept(&mut self) -> Option<&mut dyn Kept> {
        Some(self)
    }

    fn status(&self, view: &View) -> Status {
        if view.config.wake_on_output.is_empty() {
            return Status::default();
        }
        if view.facts.lacks(Feature::OutputPeek) || !view.can(Ability::FollowUp) {
            return Status { inactive: Some(texts::INACTIVE_NO_PEEK), ..Status::default() };
        }
        let most = MAX_WAKES_PER_JOB.to_string();
        let woken = self.jobs.iter().filter(|(_, job)| job.wakes > 0);
        let counts = woken
            .map(|(id, job)| view.say(texts::WOKEN, &[("id", id), ("count", &job.wakes.to_string()), ("most", &most)]));
        Status { lines: [view.say(texts::WATCHING, &[])].into_iter().chain(counts).collect(), ..Status::default() }
    }
}

impl OutputWake {
    /// The model has been shown this job's output, so it need not be woken for it.
    fn note_shown(&mut self, id: Option<&str>) {
        id.and_then(|id| self.jobs.get_mut(id)).into_iter().for_each(|job| job.wakes_at = None);
    }

    fn set_alarm(&mut self) {
        self.alarm_at = self.jobs.values().filter_map(|job| job.wakes_at).min();
    }

    /// A job that has ended needs no wake from this rule, because its notice wakes the agent.
    fn forget_ended(&mut self, view: &View) {
        self.jobs.retain(|id, _| view.running_job(id).is_some());
    }

    fn wake(&mut self, view: &View, out: &mut Vec<Proposal>) {
        self.alarm_at = None;
        let is_held = view.state.held_since.is_some();
        let is_asleep =
            || !self.is_cancelled && view.facts.child(view.agent) != Some(Child::Running) && view.will_wake();
        if view.state.wakes.is_spent(view.config) || !(is_held || is_asleep()) {
            return;
        }
        self.forget_ended(view);
        for (id, job) in self.jobs.iter_mut().filter(|(_, job)| job.wakes_at.is_some_and(|at| at <= view.now)) {
            (job.wakes_at, job.wakes) = (None, job.wakes + 1);
            out.push(Proposal::Record(Measure::Wake, texts::LINE_MATCHED, id.clone()));
            out.push(Proposal::WakeForJob {
                job: id.clone(),
                text: texts::printed(id, job.wakes == MAX_WAKES_PER_JOB),
            });
            out.push(Proposal::update_job(id, |job| job.output.is_wanted = true));
            out.push(Proposal::SpendWake);
        }
        self.set_alarm();
    }
}

impl Watched {
    /// Searches new output for matching lines, and says whether they begin a new burst.
    fn scan(&mut self, stream: &str, text: &str, view: &View) -> bool {
        if self.wakes >= MAX_WAKES_PER_JOB {
            return false;
        }
        let (mut line, mut has_match) = (self.partial.remove(stream).unwrap_or_default(), false);
        for piece in text.split_inclusive(['\n', '\r']) {
            let words = piece.trim_end_matches(['\n', '\r']);
            line.push_str(&words[..words.floor_char_boundary(MAX_LINE_BYTES - line.len())]);
            if words.len() < piece.len() {
                has_match = has_match || !line.is_empty() && view.config.wake_on_output.matches(&line);
                line.clear();
            }
        }
        if !line.is_empty() && self.partial.len() < MAX_STREAMS {
            self.partial.insert(stream.to_owned(), line);
        }
        let begins_burst =
            has_match && self.matched_at.replace(view.now).is_none_or(|at| view.since(at) > BURST_GAP_MS);
        if begins_burst {
            self.wakes_at.get_or_insert(view.now.saturating_add(SETTLING_MS));
        }
        begins_burst
    }
}
