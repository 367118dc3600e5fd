//! What a replay's report says, whether in a terminal or on a page.

use std::path::PathBuf;

use serde::Serialize;

use super::digest::{BadTurn, Digest};
use super::words::{self, Words, number, printable};
use crate::decision::{Decision, Measure};
use crate::replay::{Stretch, Turn};
use crate::text::one_line;

const LABEL_CHARS: usize = 40;

/// What a team decides by: the requests that the guard would save or cost, and the time that it gives back.
pub(super) fn forecast(digest: &Digest, words: Words) -> Vec<String> {
    let (totals, mut lines) = (&digest.totals, Vec::new());
    if digest.guarded_sessions < digest.sessions || totals.net_requests != 0 || totals.freed_ms > 0 {
        let change = words.count(totals.net_requests.unsigned_abs(), "request");
        let (before, after) =
            (number(totals.requests), number(totals.requests.saturating_add_signed(totals.net_requests)));
        let sentence =
            ["forecast.saves", "forecast.same", "forecast.costs"][(totals.net_requests.signum() + 1) as usize];
        lines.push(words.say(sentence, &[("change", &change), ("before", &before), ("after", &after)]));
        let sentence = if totals.freed_ms > 0 { "forecast.time" } else { "forecast.noTime" };
        lines.push(words.say(sentence, &[("time", &words.duration(totals.freed_ms))]));
    }
    if digest.guarded_sessions > 0 {
        let did = totals.guard_did;
        let deeds = [
            (did.refusals, "refusal"),
            (did.stopped_turns, "stoppedTurn"),
            (did.hints, "hint"),
            (did.messages, "message"),
        ];
        let (sessions, deeds) =
            (words.count(digest.guarded_sessions, "session"), deeds.map(|(n, noun)| words.count(n, noun)));
        lines.push(words.say("forecast.guarded", &[("sessions", &sessions), ("deeds", &words.list(deeds))]));
    }
    lines
}

/// What was replayed, or why nothing was.
pub(super) fn scope(digest: &Digest, words: Words) -> String {
    let totals = &digest.totals;
    if digest.sessions > 0 {
        let counts = [(totals.turns, "turn"), (totals.tool_calls, "toolCall"), (totals.tokens, "token")];
        let counts = words.list(counts.map(|(n, noun)| words.count(n, noun)));
        words.say("report.scope", &[("sessions", &words.count(digest.sessions, "session")), ("counts", &counts)])
    } else if digest.old_sessions > 0 {
        words.say("report.allOld", &[("sessions", &words.count(digest.old_sessions, "session"))])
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
        (words.text("figure.foreground"), words.duration(totals.foreground_ms)),
        (words.text("figure.loops"), loops),
        (words.text("figure.childrenRunning"), number(totals.turns_with_children_running)),
        (words.text("figure.stranded"), number(totals.notices_that_woke_no_one)),
    ]
}

pub(super) fn caveats(digest: &Digest, words: Words) -> Vec<String> {
    let assumed = (digest.totals.loop_calls > 0 && digest.guarded_sessions < digest.sessions)
        .then(|| words.say("report.assumed", &[]));
    let untimed = (digest.untimed_sessions > 0)
        .then(|| words.say("report.untimed", &[("logs", &words.count(digest.untimed_sessions, "log"))]));
    assumed.into_iter().chain(untimed).collect()
}

pub(super) fn turn_title(bad: &BadTurn, words: Words) -> String {
    words.say("turn.title", &[("number", &bad.turn.number), ("session", &bad.session)])
}

/// What the guard would have done in a turn, or did, and what that changes.
pub(super) fn turn(turn: &Turn, words: Words) -> Vec<String> {
    let mut lines: Vec<_> =
        turn.decisions.iter().map(|(first, times)| decision(first, *times, turn.was_guarded, words)).collect();
    let (net, freed_ms) = (turn.figures.net_requests, turn.figures.freed_ms);
    let sentence = if net < 0 { "turn.saves" } else { "turn.costs" };
    let requests = (net != 0).then(|| words.say(sentence, &[("change", &words.count(net.unsigned_abs(), "request"))]));
    let time = (freed_ms > 0).then(|| words.say("turn.frees", &[("time", &words.duration(freed_ms))]));
    let changes = words.list(requests.into_iter().chain(time));
    lines.extend((!changes.is_empty()).then(|| words.say("turn.expected", &[("changes", &changes)])));
    lines
}

pub(super) fn stretch(stretch: &Stretch, words: Words) -> String {
    let calls = match (one_line(&stretch.label, LABEL_CHARS), stretch.calls) {
        (label, calls) if label.is_empty() => words.say("turn.moreCalls", &[("n", &number(calls))]),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (stretch.waited_ms > 0).then(|| words.duration(stretch.waited_ms));
    let remarks = words.list(waited.into_iter().chain(stretch.refused.then(|| words.text("turn.refused").to_owned())));
    if remarks.is_empty() { calls } else { format!("{calls} ({remarks})") }
}

/// Lists, each with its title, of the logs that were read in part or not at all.
pub(super) fn unread(digest: &Digest, words: Words) -> Vec<(&'static str, Vec<String>)> {
    let line = |(path, cause): &(PathBuf, _)| printable(&format!("{}: {}", path.display(), words.remark(cause)));
    let lists = [("report.inPart", &digest.warnings), ("report.skipped", &digest.skipped)];
    let filled = lists.into_iter().filter(|(_, files)| !files.is_empty());
    filled.map(|(title, files)| (words.text(title), files.iter().map(line).collect())).collect()
}

fn decision(first: &Decision, times: u64, was_guarded: bool, words: Words) -> String {
    // Ending a turn happens once, however long the recorded one went on.
    let is_repeated = times > 1 && first.measure != Measure::EndTurn;
    let more = if is_repeated { words.say("turn.more", &[("n", &number(times - 1))]) } else { String::new() };
    let done = words.say(&format!("done.{}", json_name(first.measure)), &[("subject", &first.subject())]);
    let reason = first.reason.words.say(words.locale, &[]);
    words.say(
        if was_guarded { "turn.did" } else { "turn.wouldHave" },
        &[("done", &done), ("reason", &reason), ("more", &more)],
    )
}

fn json_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
