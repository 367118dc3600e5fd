//! What a replay's report says, whether in a terminal or on a page.
//!
//! A turn that was recorded with the guard is described only by what its log shows the guard doing. Any other turn is
//! described by what the guard would have done.

use std::path::PathBuf;

use super::logs::DATABASE;
use super::summary::{ListedTurn, Summary};
use super::words::{self, Words, date, json_text, number, printable, say};
use crate::config::file::ID;
use crate::decision::{Decision, Measure};
use crate::replay::{Activity, CallGroup, Figures, Interventions, Mark, Presence, Turn};
use crate::sentence::{Sentence, said, sentence};
use crate::text::one_line;

const LABEL_CHARS: usize = 40;
const NAME_CHARS: usize = 80;

const SESSIONS: Sentence = sentence("session|sessions", "个会话");
const TURNS: Sentence = sentence("turn|turns", "轮");
const REQUESTS: Sentence = sentence("model request|model requests", "次模型请求");
const TOKENS: Sentence = sentence("token|tokens", "个 token");
pub(super) const SUGGESTED: Sentence = sentence("Suggested setting", "建议的设置");
pub(super) const HOW_TO_APPLY: Sentence = sentence(
    "Put this in the profile's cordis.patch.yml, in place of its []. If it has a wait-guard row, add only the key to that.",
    "请写入 profile 的 cordis.patch.yml，替换其中的 []。如果已有 wait-guard 条目，只需把这个键加到该条目中。",
);
pub(super) const WHY_EXEMPT: Sentence = sentence(
    "A repeat would have been refused, and a later one gave a new result.",
    "重复调用本会被拒绝，而之后的调用得到了新结果。",
);
const DATABASE_UNREAD: Sentence = sentence(
    "The host's database of sessions was not read, and any logs beside it may be out of date.",
    "宿主的会话数据库未被读取，它旁边的日志可能已经过时。",
);
const DEFAULT_SETTINGS: Sentence = sentence(
    "The settings are the defaults. Use --config to try others.",
    "使用的是默认设置。可用 --config 试用其他设置。",
);

/// The part of the report about the turns that were recorded without the guard, or about those recorded with it.
pub(super) struct Section<'a> {
    pub title: String,
    pub totals: &'a Figures,
    /// The main conclusions, the most important one first.
    pub headlines: Vec<String>,
    pub table: Vec<(&'static str, String)>,
}

pub(super) fn sections<'a>(summary: &'a Summary, words: Words) -> Vec<Section<'a>> {
    let section = |totals: &'a Figures, title, headlines, own_rows: &[(Sentence, String)]| {
        let counts = words.counts([(totals.turns, TURNS), (totals.requests, REQUESTS), (totals.tokens, TOKENS)]);
        let loops = words.counts([(totals.loop_requests, REQUESTS), (totals.loop_tokens, TOKENS)]);
        let rows = [
            (said!("Time blocked in waits on jobs", "阻塞在等待任务中的时间"), words.duration(totals.blocked_wait_ms)),
            (said!("Time in foreground commands", "前台命令的时间"), words.duration(totals.foreground_ms)),
            (said!("Spent in loops and idle rounds", "耗在循环和空转轮次中"), loops),
            (said!("Rounds of a goal with nothing new", "目标中毫无进展的轮次"), number(totals.idle_rounds)),
        ];
        let table = rows.iter().chain(own_rows).map(|(label, figure)| (words.text(*label), figure.clone())).collect();
        Section { title: format!("{}{counts}", words.text(title)), totals, headlines, table }
    };
    let (bare, guarded) = (&summary.without_guard, &summary.with_guard);
    let (unfinished, stranded) = (number(bare.turns_with_children_running), number(bare.notices_that_woke_no_one));
    let bare_rows = [
        (said!("Turns that ended with subagents running", "子代理未结束就已结束的轮次"), unfinished),
        (said!("Finished jobs that woke no one", "结束后没有唤醒代理的任务"), stranded),
    ];
    let held = (said!("Time that turns were kept open", "轮次被保持不结束的时间"), words.duration(guarded.held_ms));
    let without = said!("Recorded without the guard: ", "未启用守卫时录制：");
    let with = said!("Recorded with the guard: ", "启用守卫时录制：");
    let sections = [
        section(bare, without, forecast(bare, words), &bare_rows),
        section(guarded, with, what_the_guard_did(&guarded.guard_did, words), &[held]),
    ];
    sections.into_iter().filter(|section| section.totals.turns + section.totals.requests > 0).collect()
}

fn forecast(totals: &Figures, words: Words) -> Vec<String> {
    let change = |what, net: i64, recorded: u64| {
        let (what, amount) = (words.text(what), words.estimate(net.unsigned_abs(), recorded));
        match net {
            ..0 => say!(words, "{what}: the guard would save about {amount}.", "{what}：守卫预计可节省约 {amount}。"),
            0 => say!(words, "{what}: the guard would change nothing.", "{what}：守卫预计不会带来变化。"),
            1.. => say!(words, "{what}: the guard would add about {amount}.", "{what}：守卫预计会增加约 {amount}。"),
        }
    };
    let time = words.duration(totals.freed_ms);
    let time_back = match totals.freed_ms {
        0 => say!(words, "You would get no time back.", "不会为你收回时间。"),
        _ => say!(
            words,
            "You would get back {time} in which the agent was blocked or looping and could not answer you.",
            "你可以收回 {time}：这段时间里代理在阻塞或循环，无法回应你。"
        ),
    };
    let requests = change(said!("Model requests", "模型请求"), totals.net_requests, totals.requests);
    vec![requests, change(said!("Tokens", "Token"), totals.net_tokens, totals.tokens), time_back]
}

fn what_the_guard_did(did: &Interventions, words: Words) -> Vec<String> {
    if did.is_empty() {
        let nothing =
            said!("The guard was on, and the logs show it doing nothing.", "守卫已启用，日志中没有它的干预。");
        return vec![words.text(nothing).to_owned()];
    }
    let counts = [
        (did.refusals, said!("refused call|refused calls", "次调用被拒绝")),
        (did.stopped_turns, said!("stopped turn|stopped turns", "轮被中止")),
        (did.holds, said!("turn kept open|turns kept open", "轮被保持")),
        (did.pauses, said!("wait that paused its turn|waits that paused their turn", "次等待暂停了本轮")),
        (did.moves, said!("command moved to the background|commands moved to the background", "条命令转入后台")),
        (did.polls, said!("repeat of a call|repeats of calls", "次代模型重复的调用")),
        (did.hints, said!("hint|hints", "条提示")),
        (did.messages, said!("message to the model|messages to the model", "条发给模型的消息")),
    ];
    let list = words.counts(counts.into_iter().filter(|(count, _)| *count > 0));
    // What a refusal or a stop saved cannot be known, because no log shows how long the loop would have gone on.
    let saved = words.count(did.polls, REQUESTS);
    let savings = say!(words, "Its repeats saved {saved}.", "代为重复节省了 {saved}。");
    let actions = say!(words, "What the guard did: {list}.", "守卫采取的措施：{list}。");
    [actions].into_iter().chain((did.polls > 0).then_some(savings)).collect()
}

/// What was replayed and with which settings, or why nothing was.
pub(super) fn scope(summary: &Summary, words: Words) -> Vec<String> {
    let (from, to) = summary.period.unzip();
    let (from, to) = (date(from), date(to));
    let [sessions, old] = [summary.sessions, summary.old_sessions].map(|count| words.count(count, SESSIONS));
    let [paths, files] = [&summary.searched, &summary.settings].map(|it| words.list(it.iter().map(|p| words::path(p))));
    let mut lines = vec![match (summary.sessions, summary.period) {
        (1.., None) => say!(words, "Replayed {sessions}.", "已回放 {sessions}。"),
        (1.., _) => {
            say!(words, "Replayed {sessions}, from {from} to {to}.", "已回放 {sessions}，时间从 {from} 到 {to}。")
        }
        _ if summary.old_sessions > 0 => {
            say!(words, "Nothing happened in that time, in any of {old}.", "全部 {old}在这段时间内都没有活动。")
        }
        _ if summary.skipped.is_empty() => {
            say!(words, "There are no sessions yet in: {paths}", "{paths} 中还没有会话。")
        }
        _ => say!(words, "No session log could be read.", "没有可读取的会话日志。"),
    }];
    let has_database = summary.skipped.iter().any(|(_, cause)| cause.is(DATABASE));
    lines.extend(has_database.then(|| words.text(DATABASE_UNREAD).to_owned()));
    let named_settings = say!(words, "The settings are those in {files}.", "使用的是 {files} 中的设置。");
    let settings = if files.is_empty() { words.text(DEFAULT_SETTINGS).to_owned() } else { named_settings };
    lines.extend((summary.sessions > 0).then_some(settings));
    lines
}

pub(super) fn caveats(summary: &Summary, words: Words) -> Vec<String> {
    let assumption = said!(
        "The forecast takes the model to follow the guard's advice, and to do the same work in the end.",
        "预测假定模型会听从守卫的建议，且最终完成的工作不变。"
    );
    let no_evidence = said!(
        "For {count}, the logs do not show whether the guard was on. The report assumes that it was not.",
        "有 {count}无法从日志判断守卫是否启用，报告按未启用计。"
    );
    let no_times = said!(
        "Waits count as 0 s in {count} whose events have no times.",
        "有 {count}的事件不带时间，其中的等待按 0 秒计。"
    );
    let caveats = [
        (assumption, summary.without_guard.net_requests.unsigned_abs(), REQUESTS),
        (no_evidence, summary.without_guard.turns_without_evidence, TURNS),
        (no_times, summary.untimed_sessions, SESSIONS),
    ];
    let applying = caveats.into_iter().filter(|(_, count, _)| *count > 0);
    applying.map(|(caveat, count, noun)| words.text(caveat).replace("{count}", &words.count(count, noun))).collect()
}

/// A patch row with only the setting that would change. The others stay out, because one such as `alertCommand` may
/// hold a secret. The value is written as JSON, which YAML reads, so that no text from a log can become a key.
pub(super) fn suggested_row(summary: &Summary, words: Words) -> Option<String> {
    let (tools, reason) = (json_text(&summary.suggested_exempt_tools()?), words.text(WHY_EXEMPT));
    Some(format!("- id: {ID}\n  config:\n    # {reason}\n    exemptTools: {tools}"))
}

pub(super) fn worst_turns_title(summary: &Summary, words: Words) -> &'static str {
    let none = said!("The guard would have stayed out of every turn.", "守卫不会干预任何一轮。");
    words.text(if summary.worst.is_empty() { none } else { said!("Worst turns", "最差的几轮") })
}

/// The session's title or else its id, its project, and which turn it was.
pub(super) fn turn_title(ListedTurn { name, cwd, turn, .. }: &ListedTurn, words: Words) -> String {
    // A log may come from a system whose paths are written with the other slash.
    let project = cwd.as_deref().and_then(|cwd| cwd.rsplit(['/', '\\']).find(|folder| !folder.is_empty()));
    let number = say!(words, "turn {n}", "第 {n} 轮", n = turn.number);
    let parts =
        [name, project.unwrap_or_default(), &date(turn.began_at), &number].map(|part| one_line(part, NAME_CHARS));
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

/// What the guard did in a turn, or else what it would have done and what that would change.
pub(super) fn turn(turn: &Turn, words: Words) -> Vec<String> {
    let Figures { net_requests: net, freed_ms, guard_did, .. } = turn.figures;
    if turn.guard == Presence::On {
        return what_the_guard_did(&guard_did, words);
    }
    let mut lines = Vec::from_iter(turn.decisions.iter().map(|(first, times)| decision(first, *times, words)));
    let n = words.count(net.unsigned_abs(), REQUESTS);
    let change = if net < 0 { say!(words, "{n} fewer", "少 {n}") } else { say!(words, "{n} more", "多 {n}") };
    let time = (freed_ms > 0).then(|| say!(words, "{time} back", "收回 {time}", time = words.duration(freed_ms)));
    let list = words.list((net != 0).then_some(change).into_iter().chain(time));
    lines.extend((!list.is_empty()).then(|| say!(words, "Expected: {list}.", "预计：{list}。")));
    lines
}

fn decision(first: &Decision, times: u64, words: Words) -> String {
    let subject = first.subject();
    let action = match first.measure {
        Measure::Hold if subject.is_empty() => say!(words, "kept the turn open", "保持本轮"),
        Measure::Refuse => say!(words, "refused `{subject}`", "拒绝 `{subject}`"),
        Measure::Shorten => say!(words, "shortened `{subject}`", "缩短 `{subject}`"),
        Measure::Hint => say!(words, "added a hint on `{subject}`", "就 `{subject}` 给出提示"),
        Measure::EndTurn => say!(words, "ended the turn at `{subject}`", "在 `{subject}` 处结束本轮"),
        Measure::Hold => say!(words, "kept the turn open for `{subject}`", "为 `{subject}` 保持本轮"),
        Measure::Wake => say!(words, "woken the agent for `{subject}`", "因 `{subject}` 唤醒代理"),
        Measure::Park => say!(words, "left `{subject}` for your next message", "暂缓送达 `{subject}`"),
        Measure::Move => say!(words, "moved `{subject}` to the background", "把 `{subject}` 转入后台"),
        Measure::Lengthen => say!(words, "lengthened `{subject}`", "延长 `{subject}`"),
        Measure::Repeat => say!(words, "repeated `{subject}` for the model", "代模型重复 `{subject}`"),
        Measure::PauseTurn => say!(words, "paused the turn for `{subject}`", "为 `{subject}` 暂停本轮"),
        Measure::Pause => say!(words, "paused the goal", "暂停目标"),
    };
    let (reason, count) = (words.text(first.reason.words), number(times));
    match times {
        1 => say!(words, "Would have {action}: {reason}.", "本会{action}：{reason}。"),
        _ => say!(words, "Would have {action}: {reason} ({count} times).", "本会{action}：{reason}（共 {count} 次）。"),
    }
}

pub(super) fn call_group(group: &CallGroup, words: Words) -> String {
    let calls = match (one_line(&group.label, LABEL_CHARS), group.calls) {
        _ if group.activity == Activity::Held => say!(words, "reply", "答复"),
        (label, calls) if label.is_empty() => say!(words, "… {n} more", "… 另有 {n} 次", n = number(calls)),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (group.waited_ms > 0).then(|| words.duration(group.waited_ms));
    let mark = group.mark.map(|mark| match mark {
        Mark::Refused => say!(words, "was refused", "已被拒绝"),
        Mark::AfterStop => say!(words, "not run, as the turn had been stopped", "本轮已中止，未运行"),
        Mark::Moved => say!(words, "was moved to the background", "已转入后台"),
        Mark::Paused => say!(words, "paused the turn", "暂停了本轮"),
        Mark::WouldPause => say!(words, "would pause the turn", "本会暂停本轮"),
        Mark::Held => say!(words, "the turn was kept open", "本轮被保持"),
        Mark::WouldRefuse => say!(words, "would be refused", "本会被拒绝"),
        Mark::WouldSkip => say!(words, "would not be made", "本不会发出"),
    });
    let remarks = words.list(waited.into_iter().chain(mark));
    if remarks.is_empty() { calls } else { format!("{calls} ({remarks})") }
}

/// The lists, each with its title, of the logs that were read in part or not at all.
pub(super) fn unread(summary: &Summary, words: Words) -> Vec<(&'static str, Vec<String>)> {
    let line = |(path, cause): &(PathBuf, _)| printable(&format!("{}: {}", path.display(), words.remark(cause)));
    let lists = [(said!("Incomplete", "不完整"), &summary.warnings), (said!("Skipped", "已跳过"), &summary.skipped)];
    let filled = lists.into_iter().filter(|(_, files)| !files.is_empty());
    filled.map(|(title, files)| (words.text(title), files.iter().map(line).collect())).collect()
}
