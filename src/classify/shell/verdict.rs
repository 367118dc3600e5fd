//! Turns the record of a command line into its effect.

use super::script::{Script, Source};
use crate::classify::effect::{Effect, Probe, ProbeKind};
use crate::classify::mask::Numbers;
use crate::classify::text::{hash, label};

pub(super) fn of(mut script: Script) -> Option<Effect> {
    let sleep_ms = script.sleep_ms;
    // A variable that is set and never read is meant for a later command.
    let unread: Vec<_> = script.variables.iter().filter(|variable| !variable.read).collect();
    if !unread.is_empty() && script.printed.iter().all(|value| value.is_constant()) {
        return None;
    }
    let source = script.questions.iter().map(|question| question.source).max();
    let kind = match source {
        None if !script.computes => return Some(Effect::NoOp { sleep_ms }),
        None | Some(Source::Computed) => return None,
        Some(Source::Content) => ProbeKind::Content,
        Some(Source::Clock | Source::Status) => ProbeKind::Status,
    };
    if source != Some(Source::Clock) {
        script.questions.retain(|question| question.source != Source::Clock);
    }

    let mut targets: Vec<&str> = script.questions.iter().map(|question| &*question.target).collect();
    targets.extend(unread.iter().map(|variable| &*variable.value.text));
    targets.sort_unstable();
    let asked = targets.len();
    targets.dedup();
    script.noise.repeats |= targets.len() < asked;
    let target = hash(targets);
    script.counts.sort_unstable();
    script.counts.dedup();

    let mut labels: Vec<&str> = Vec::new();
    for question in script.questions.iter().filter(|question| question.source != Source::Computed) {
        if !labels.iter().any(|known| known.contains(&question.label)) {
            labels.retain(|known| !question.label.contains(known));
            labels.push(&question.label);
        }
    }
    let label = label(&labels.join("; "));
    script.noise.numbers = positional_noise(&script);
    let mut answers = script.printed.iter().filter(|value| value.has_data());
    script.noise.unordered = answers.next().is_some_and(|first| answers.any(|other| other.text != first.text));
    let wording = hash((target, &script.counts));
    Some(Effect::Probe(Probe { target, wording, label, kind, sleep_ms, noise: script.noise }))
}

fn positional_noise(script: &Script) -> Numbers {
    let mut answers = script.printed.iter().filter(|value| value.has_data());
    match (answers.next(), answers.next(), &script.positional_noise) {
        (None, ..) if script.noise.clock => Numbers::All,
        (Some(answer), None, Some((text, numbers))) if answer.text == *text => *numbers,
        _ => Numbers::None,
    }
}
