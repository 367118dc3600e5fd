//! What the agent has looked at since its last work, and what it saw there.

use std::collections::VecDeque;

use crate::classify::Probe;
use crate::memory::push_bounded;

/// More than a loop rotates through. The least recently seen is forgotten first.
const MAX_TARGETS: usize = 64;
const MAX_WORDINGS: usize = 4;
const MAX_RETURNS: usize = 8;
/// Of all first results that wait unmasked for a second look. Any more is masked at once.
const MAX_UNMASKED_BYTES: usize = 128 * 1024;
/// More than an excerpt can take, in characters of any width.
const KNOWN_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Learned {
    NewTarget,
    NewOutput,
    Nothing,
}

/// One look's result.
pub(super) struct Sighting<'a> {
    pub probe: &'a Probe,
    /// `None` when it was too long to compare.
    pub result: Option<&'a str>,
    /// That of the result, if it has been worked out already.
    pub fingerprint: Option<u64>,
    /// A read of a running job that printed nothing.
    pub is_empty_delta: bool,
    /// The model's call that showed it, and what of it may be quoted.
    pub call: &'a str,
    pub text: &'a str,
}

#[derive(Debug, Default)]
pub(super) struct Target {
    key: u64,
    /// The last fingerprint under each wording, newest last: `tail -5` and `tail -50` differ
    /// from each other while the file stands still.
    seen: VecDeque<(u64, u64)>,
    /// Most targets are looked at once, so the first result is masked only when there is a second.
    unmasked: Option<(Probe, String)>,
    returns: VecDeque<u64>,
    pub looks: u32,
    pub unchanged: u32,
    pub last_look_changed: bool,
    /// The end of its last new result.
    pub known: String,
    pub known_from: String,
    /// The call of the last look.
    shown_in: String,
    pub printed: Option<u64>,
    pub settled: bool,
}

impl Target {
    /// Notes what a program that looked here returned. Says whether others returned otherwise.
    pub(super) fn is_new_return(&mut self, fingerprint: u64) -> bool {
        if self.returns.contains(&fingerprint) {
            return false;
        }
        push_bounded(&mut self.returns, fingerprint, MAX_RETURNS);
        self.returns.len() > 1
    }

    fn shows_the_same(&mut self, sighting: &Sighting) -> bool {
        let Some(result) = sighting.result else { return false };
        if sighting.is_empty_delta {
            return true;
        }
        self.seen.extend(self.unmasked.take().map(|(probe, first)| (probe.wording, probe.fingerprint(&first))));
        let fingerprint = sighting.fingerprint.unwrap_or_else(|| sighting.probe.fingerprint(result));
        let as_before = self.seen.iter().position(|(wording, _)| *wording == sighting.probe.wording);
        let as_last = self.seen.back().is_some_and(|(_, last)| *last == fingerprint);
        let same = as_before.and_then(|index| self.seen.remove(index)).is_some_and(|(_, old)| old == fingerprint);
        push_bounded(&mut self.seen, (sighting.probe.wording, fingerprint), MAX_WORDINGS);
        same || as_last
    }
}

#[derive(Debug, Default)]
pub(super) struct Targets(VecDeque<Target>);

impl Targets {
    pub(super) fn get(&mut self, key: u64) -> Option<&mut Target> {
        self.0.iter_mut().rev().find(|target| target.key == key)
    }

    pub(super) fn take(&mut self, key: u64) -> Option<Target> {
        self.0.remove(self.0.iter().rposition(|target| target.key == key)?)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether any was last shown in one of these calls.
    pub(super) fn forget_shown_in(&mut self, calls: &[String]) -> bool {
        let before = self.0.len();
        self.0.retain(|target| !calls.contains(&target.shown_in));
        self.0.len() < before
    }

    pub(super) fn forgive_all(&mut self) {
        for target in &mut self.0 {
            target.unchanged = 0;
        }
    }

    fn unmasked_bytes(&self) -> usize {
        self.0.iter().filter_map(|target| target.unmasked.as_ref()).map(|(_, result)| result.len()).sum()
    }

    pub(super) fn record(&mut self, key: u64, sighting: &Sighting) -> (Learned, &mut Target) {
        let known = self.take(key);
        let is_new = known.is_none();
        let mut target = known.unwrap_or(Target { key, ..Target::default() });
        let can_wait =
            |result: &&str| !sighting.is_empty_delta && self.unmasked_bytes() + result.len() <= MAX_UNMASKED_BYTES;
        let is_the_same = match sighting.result.filter(|_| is_new && sighting.fingerprint.is_none()).filter(can_wait) {
            Some(result) => {
                target.unmasked = Some((sighting.probe.clone(), result.to_owned()));
                false
            }
            None => target.shows_the_same(sighting),
        };
        let learned = match is_the_same {
            _ if is_new => Learned::NewTarget,
            true => Learned::Nothing,
            false => Learned::NewOutput,
        };
        sighting.call.clone_into(&mut target.shown_in);
        target.last_look_changed = learned == Learned::NewOutput;
        if learned != Learned::Nothing {
            let text = sighting.text.trim_end();
            text[text.floor_char_boundary(text.len().saturating_sub(KNOWN_BYTES))..].clone_into(&mut target.known);
            sighting.call.clone_into(&mut target.known_from);
            target.unchanged = 0;
        }
        (learned, push_bounded(&mut self.0, target, MAX_TARGETS))
    }
}
