//! What a replay's report says, whether in a terminal or on a page.

use serde::Serialize;

use super::digest::{BadTurn, Digest};
use super::logs;
use super::words::{self, Words, number, printable};
use crate::decision::{Decision, Measure};
use crate::replay::{Figures, Turn};

/// What was replayed, or why nothing was.
pub(super) fn scope(digest: &Digest, words: Words) -> String {
    let totals = &digest.totals;
    if digest.sessions > 0 {
        let counts = [(totals.turns, "turn"), (totals.tool_calls, "toolCall"), (totals.tokens, "token")];
        let counts = words.list(counts.map(|(n, noun)| words.count(n, noun)));
        words.say("report.scope", &[("sessions", &words.count(digest.sessions, "session")), ("counts", &counts)])
    } else if digest.skipped.is_empty() {
        words.say("report.noLogs", &[("paths", &words.list(digest.searched.iter().map(|path| words::path(path))))])
    } else {
        words.say("report.noneRead", &[])
    }
}

pub(super) fn figures(digest: &Digest, words: Words) -> Vec<(&'static str, String)> {
    let totals = &digest.totals;
    let loops = words.list([words.count(totals.loop_calls, "call"), words.count(totals.loop_tokens, "token")]);
    vec![
        (words.text("figure.waits"), words.duration(totals.blocked_wait_ms)),
        (words.text("figure.loops"), loops),
        (words.text("figure.childrenRunning"), number(totals.turns_with_children_running)),
        (words.text("figure.stranded"), number(totals.notices_that_woke_no_one)),
    ]
}

pub(super) fn caveats(digest: &Digest, words: Words) -> Vec<String> {
    let upper_bound = || words.say("report.upperBound", &[("saving", &saving(&digest.totals, words))]);
    let untimed = || words.say("report.untimed", &[("logs", &words.count(digest.untimed_sessions, "log"))]);
    [(digest.totals.loop_calls > 0).then(upper_bound), (digest.untimed_sessions > 0).then(untimed)]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn turn_title(bad: &BadTurn, words: Words) -> String {
    words.say("turn.title", &[("number", &bad.turn.number), ("session", &bad.session)])
}

/// What the guard would have done in a turn.
pub(super) fn turn(turn: &Turn, words: Words) -> Vec<String> {
    let saved =
        (turn.figures.loop_calls > 0).then(|| words.say("turn.saving", &[("saving", &saving(&turn.figures, words))]));
    turn.decisions.iter().map(|(first, times)| would_have(first, *times, words)).chain(saved).collect()
}

/// Lists, each with its title, of the logs that were read in part or not at all.
pub(super) fn unread(digest: &Digest, words: Words) -> Vec<(&'static str, Vec<String>)> {
    let line = |path: &std::path::Path, cause: String| printable(&format!("{}: {cause}", path.display()));
    let in_part = digest.warnings.iter().map(|(path, warning)| line(path, logs::warning(warning, words)));
    let skipped = digest.skipped.iter().map(|file| line(&file.path, file.cause.say(words)));
    let mut lists =
        vec![(words.text("report.inPart"), Vec::from_iter(in_part)), (words.text("report.skipped"), skipped.collect())];
    lists.retain(|(_, lines)| !lines.is_empty());
    lists
}

fn saving(figures: &Figures, words: Words) -> String {
    let (calls, tokens) = (words.count(figures.loop_calls, "call"), words.count(figures.loop_tokens, "token"));
    let sentence = if figures.refused_wait_ms == 0 { "report.saving" } else { "report.savingWithTime" };
    words.say(sentence, &[("calls", &calls), ("tokens", &tokens), ("time", &words.duration(figures.refused_wait_ms))])
}

fn would_have(first: &Decision, times: u64, words: Words) -> String {
    // Ending a turn happens once, however long the recorded one went on.
    let is_repeated = times > 1 && first.measure != Measure::EndTurn;
    let more = if is_repeated { words.say("turn.more", &[("n", &number(times - 1))]) } else { String::new() };
    let done = words.say(&format!("wouldHave.{}", json_name(first.measure)), &[("subject", &first.subject())]);
    let reason = first.reason.words.say(words.locale, &[]);
    words.say("turn.decision", &[("done", &done), ("reason", &reason), ("more", &more)])
}

fn json_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
