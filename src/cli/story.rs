//! What a replay's report says, whether in a terminal or on a page.
//!
//! It says that the guard did something only where a log shows it. All that the rules find in replay is what
//! the guard would have done.

use std::path::PathBuf;

use serde::Serialize;

use super::digest::{BadTurn, Digest};
use super::words::{self, Words, date, number, printable};
use crate::decision::Decision;
use crate::replay::{Activity, Deeds, Figures, Stretch, Turn};
use crate::text::one_line;

const LABEL_CHARS: usize = 40;
const NAME_CHARS: usize = 80;

/// The turns that were recorded without the guard, or those that were recorded with it.
pub(super) struct Part<'a> {
    pub title: String,
    pub totals: &'a Figures,
    /// What a team decides by.
    pub verdict: Vec<String>,
    pub table: Vec<(&'static str, String)>,
}

pub(super) fn parts<'a>(digest: &'a Digest, words: Words) -> Vec<Part<'a>> {
    let part = |totals: &'a Figures, is_guarded| {
        let Figures { turns, requests, tokens, .. } = *totals;
        let counts = words.counts([(turns, "turn"), (requests, "request"), (tokens, "token")]);
        let title = words.say(if is_guarded { "report.guarded" } else { "report.unguarded" }, &[("counts", &counts)]);
        let verdict = if is_guarded { vec![deeds(&totals.guard_did, words)] } else { forecast(totals, words) };
        Part { title, totals, verdict, table: table(totals, is_guarded, words) }
    };
    let parts = [part(&digest.without_guard, false), part(&digest.with_guard, true)];
    parts.into_iter().filter(|part| part.totals.turns + part.totals.requests > 0).collect()
}

fn forecast(totals: &Figures, words: Words) -> Vec<String> {
    let change = |net: i64, before: u64, noun| {
        let sentence = ["forecast.saves", "forecast.same", "forecast.costs"][(net.signum() + 1) as usize];
        let (change, after) = (words.count(net.unsigned_abs(), noun), number(before.saturating_add_signed(net)));
        let whole = words.count(before, noun);
        words.say(sentence, &[("change", &change), ("before", &number(before)), ("after", &after), ("whole", &whole)])
    };
    let time = if totals.freed_ms > 0 { "forecast.time" } else { "forecast.noTime" };
    vec![
        change(totals.net_requests, totals.requests, "request"),
        change(totals.net_tokens, totals.tokens, "token"),
        words.say(time, &[("time", &words.duration(totals.freed_ms))]),
    ]
}

fn deeds(did: &Deeds, words: Words) -> String {
    let Deeds { refusals, stopped_turns, moves, polls, hints, messages } = *did;
    let all = [
        (refusals, "refusal"),
        (stopped_turns, "stoppedTurn"),
        (moves, "move"),
        (polls, "poll"),
        (hints, "hint"),
        (messages, "message"),
    ];
    let deeds = words.counts(all.into_iter().filter(|(count, _)| *count > 0));
    words.say(if deeds.is_empty() { "report.noDeeds" } else { "report.deeds" }, &[("deeds", &deeds)])
}

fn table(totals: &Figures, is_guarded: bool, words: Words) -> Vec<(&'static str, String)> {
    let mut rows = vec![
        ("figure.waits", words.duration(totals.blocked_wait_ms)),
        ("figure.foreground", words.duration(totals.foreground_ms)),
        ("figure.loops", words.counts([(totals.loop_requests, "request"), (totals.loop_tokens, "token")])),
        ("figure.idleRounds", number(totals.idle_rounds)),
    ];
    if is_guarded {
        rows.insert(2, ("figure.held", words.duration(totals.held_ms)));
    } else {
        rows.push(("figure.childrenRunning", number(totals.turns_with_children_running)));
        rows.push(("figure.stranded", number(totals.notices_that_woke_no_one)));
    }
    rows.into_iter().map(|(label, figure)| (words.text(label), figure)).collect()
}

/// What was replayed and with which settings, or why nothing was.
pub(super) fn scope(digest: &Digest, words: Words) -> Vec<String> {
    if digest.sessions == 0 {
        let sentence = match () {
            _ if digest.old_sessions > 0 => "report.allOld",
            _ if digest.skipped.is_empty() => "report.noLogs",
            _ => "report.noneRead",
        };
        let paths = words.list(digest.searched.iter().map(|path| words::path(path)));
        return vec![
            words.say(sentence, &[("sessions", &words.count(digest.old_sessions, "session")), ("paths", &paths)]),
        ];
    }
    let sessions = words.count(digest.sessions, "session");
    let [from, to] = [digest.period.map(|(from, _)| from), digest.period.map(|(_, to)| to)].map(date);
    let scope = if from.is_empty() { "report.scope" } else { "report.scopeWithPeriod" };
    let file = digest.settings.as_deref().map(words::path).unwrap_or_default();
    vec![
        words.say(scope, &[("sessions", &sessions), ("from", &from), ("to", &to)]),
        words.say(if file.is_empty() { "report.defaults" } else { "report.settings" }, &[("file", &file)]),
    ]
}

pub(super) fn caveats(digest: &Digest, words: Words) -> Vec<String> {
    let assumed = (digest.without_guard.net_requests != 0).then(|| words.say("report.assumed", &[]));
    let untimed = (digest.untimed_sessions > 0)
        .then(|| words.say("report.untimed", &[("logs", &words.count(digest.untimed_sessions, "log"))]));
    assumed.into_iter().chain(untimed).collect()
}

/// The session's title or else its id, its project, and which turn it was.
pub(super) fn turn_title(BadTurn { name, cwd, turn, .. }: &BadTurn, words: Words) -> String {
    // A log may come from a system whose paths are written with the other slash.
    let project = cwd.as_deref().and_then(|cwd| cwd.rsplit(['/', '\\']).find(|folder| !folder.is_empty()));
    let number = words.say("turn.number", &[("number", &turn.number)]);
    let parts =
        [name, project.unwrap_or_default(), &date(turn.began_at), &number].map(|part| one_line(part, NAME_CHARS));
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

/// What the log shows the guard doing in a turn, what it would have done, and what that changes.
pub(super) fn turn(turn: &Turn, words: Words) -> Vec<String> {
    let Figures { net_requests: net, freed_ms, guard_did, .. } = turn.figures;
    let mut lines = Vec::from_iter(turn.was_guarded.then(|| deeds(&guard_did, words)));
    let finding = if turn.was_guarded { "turn.wouldHaveInReplay" } else { "turn.wouldHave" };
    lines.extend(turn.decisions.iter().map(|(first, times)| decision(finding, first, *times, words)));
    let sentence = if net < 0 { "turn.saves" } else { "turn.costs" };
    let requests = (net != 0).then(|| words.say(sentence, &[("change", &words.count(net.unsigned_abs(), "request"))]));
    let time = (freed_ms > 0).then(|| words.say("turn.frees", &[("time", &words.duration(freed_ms))]));
    let changes = words.list(requests.into_iter().chain(time));
    lines.extend((!changes.is_empty()).then(|| words.say("turn.expected", &[("changes", &changes)])));
    lines
}

pub(super) fn stretch(stretch: &Stretch, words: Words) -> String {
    let calls = match (one_line(&stretch.label, LABEL_CHARS), stretch.calls) {
        _ if stretch.activity == Activity::Held => words.say("turn.reply", &[]),
        (label, calls) if label.is_empty() => words.say("turn.moreCalls", &[("n", &number(calls))]),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (stretch.waited_ms > 0).then(|| words.duration(stretch.waited_ms));
    let mark = stretch.mark.map(|mark| words.say(&format!("mark.{}", json_name(mark)), &[]));
    let remarks = words.list(waited.into_iter().chain(mark));
    if remarks.is_empty() { calls } else { format!("{calls} ({remarks})") }
}

/// Lists, each with its title, of the logs that were read in part or not at all.
pub(super) fn unread(digest: &Digest, words: Words) -> Vec<(&'static str, Vec<String>)> {
    let line = |(path, cause): &(PathBuf, _)| printable(&format!("{}: {}", path.display(), words.remark(cause)));
    let lists = [("report.inPart", &digest.warnings), ("report.skipped", &digest.skipped)];
    let filled = lists.into_iter().filter(|(_, files)| !files.is_empty());
    filled.map(|(title, files)| (words.text(title), files.iter().map(line).collect())).collect()
}

fn decision(finding: &str, first: &Decision, times: u64, words: Words) -> String {
    let more = if times > 1 { words.say("turn.more", &[("n", &number(times - 1))]) } else { String::new() };
    let (measure, subject) = (json_name(first.measure), first.subject());
    let sentence = if measure == "hold" && subject.is_empty() { "holdForNothing" } else { &measure };
    let done = words.say(&format!("done.{sentence}"), &[("subject", &subject)]);
    let reason = first.reason.words.say(words.locale, &[]);
    words.say(finding, &[("done", &done), ("reason", &reason), ("more", &more)])
}

fn json_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
