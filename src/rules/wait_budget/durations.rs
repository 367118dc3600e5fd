//! How long each command took in this session. A wait on one that is about to end is cheaper than a refusal.

use crate::agent::View;
use crate::classify::text::hash;
use crate::memory::Latest;
use crate::protocol::Job;

const MAX_COMMANDS: usize = 256;
/// A host may give only the start of a job's command.
const COMPARED_CHARS: usize = 200;
/// A second run may be this much slower, on top of half the first's time.
const SLACK_MS: u64 = 2000;

/// The last foreground run of each command. The host itself remembers the runs that were jobs.
#[derive(Debug, Default)]
pub(super) struct Durations(Latest<u64, MAX_COMMANDS, u64>);

impl Durations {
    /// A run that was killed or moved shows only that the command is not short.
    pub(super) fn note(&mut self, command: &str, ran_ms: u64, was_cut_short: bool) {
        self.0.put(key(command), if was_cut_short { u64::MAX } else { ran_ms });
    }

    /// Whether earlier runs say that this job will end within `ms`.
    pub(super) fn ends_within(&self, job: &Job, ms: u64, view: &View) -> bool {
        let wanted = key(&job.label);
        let in_foreground = self.0.get(&wanted).copied();
        let earlier = view.jobs().iter().rfind(|other| other.has_completed() && key(&other.label) == wanted);
        in_foreground.max(earlier.and_then(|other| other.ran_ms)).is_some_and(|took_ms| {
            let is_overdue = job.age_ms > took_ms.saturating_add(took_ms / 2).saturating_add(SLACK_MS);
            !job.is_fork() && !is_overdue && took_ms.saturating_sub(job.age_ms) < ms
        })
    }
}

fn key(command: &str) -> u64 {
    let command = command.trim();
    hash(command.char_indices().nth(COMPARED_CHARS).map_or(command, |(end, _)| &command[..end]))
}
