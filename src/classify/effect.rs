//! The verdict on a call, which every classifier gives in the same form.

use super::mask::{self, Masked};

/// What running a call can achieve.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// It may change something, or cannot be classified.
    Work,
    /// It can neither learn nor change anything.
    NoOp { sleep_ms: u64 },
    /// It only reads.
    Probe(Probe),
}

/// A call that only reads.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    /// A hash of what it looks at, such as one file. It is equal however the call is worded.
    pub target: u64,
    /// A hash of the exact call. Unlike `target`, it tells `tail -n 5` from `tail -n 50`.
    pub wording: u64,
    /// One short line that names the probe in messages.
    pub label: String,
    pub kind: ProbeKind,
    /// How long the call is certain to sleep.
    pub sleep_ms: u64,
    pub(super) noise: mask::Noise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    /// The state of the agent's own jobs and subagents.
    OwnWork,
    /// Something that changes by itself: a log, a process, a service.
    Status,
    /// Files, source and history.
    Content,
}

impl Probe {
    /// A probe by any tool but a shell.
    pub fn new(target: u64, wording: u64, label: String, kind: ProbeKind) -> Self {
        Self { target, wording, label, kind, sleep_ms: 0, noise: Default::default() }
    }

    /// Whether it asks for nothing but the time.
    pub fn is_clock(&self) -> bool {
        self.noise.numbers == mask::Numbers::All
    }

    pub fn mask(&self, result: &str) -> Masked {
        mask::mask(result, &self.noise)
    }
}

/// Hashes a text of unknown origin, leaving out the parts that change by themselves, such as clocks.
pub(crate) fn fingerprint(text: &str) -> u64 {
    mask::mask(text, &mask::Noise::default()).fingerprint
}
