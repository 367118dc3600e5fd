//! What a replay's report says, whether in a terminal or on a page.
//!
//! It says that the guard did something only where a log shows it. All that the rules find in replay is what
//! the guard would have done.

use std::path::PathBuf;

use super::digest::{BadTurn, Digest};
use super::words::{self, Words, date, number, printable};
use crate::decision::{Decision, Measure};
use crate::replay::{Activity, Deeds, Figures, Mark, Stretch, Turn};
use crate::sentence::{Sentence, said};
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
        let counts = words.counts([
            (turns, said!("turn|turns", "轮")),
            (requests, said!("model request|model requests", "次模型请求")),
            (tokens, said!("token|tokens", "个 token")),
        ]);
        let title = words.say(
            if is_guarded {
                said!("Recorded with the guard: {counts}", "启用守卫时录制：{counts}")
            } else {
                said!("Recorded without the guard: {counts}", "未启用守卫时录制：{counts}")
            },
            &[("counts", &counts)],
        );
        let verdict = if is_guarded { vec![deeds(&totals.guard_did, words)] } else { forecast(totals, words) };
        Part { title, totals, verdict, table: table(totals, is_guarded, words) }
    };
    let parts = [part(&digest.without_guard, false), part(&digest.with_guard, true)];
    parts.into_iter().filter(|part| part.totals.turns + part.totals.requests > 0).collect()
}

fn forecast(totals: &Figures, words: Words) -> Vec<String> {
    let change = |net: i64, before: u64, noun| {
        let sentence = [
            said!(
                "The guard would save about {change}: {after} instead of {before}.",
                "守卫预计可节省约 {change}：从 {before} 减至 {after}。"
            ),
            said!("The guard would leave the total at {whole}.", "启用守卫后预计仍为 {whole}。"),
            said!(
                "The guard would cost about {change} more: {after} instead of {before}.",
                "守卫预计会多花约 {change}：从 {before} 增至 {after}。"
            ),
        ][(net.signum() + 1) as usize];
        let (change, after) = (words.count(net.unsigned_abs(), noun), number(before.saturating_add_signed(net)));
        let whole = words.count(before, noun);
        words.say(sentence, &[("change", &change), ("before", &number(before)), ("after", &after), ("whole", &whole)])
    };
    let time = if totals.freed_ms > 0 {
        said!(
            "You would get back {time} in which the agent was blocked or looping and could not answer you.",
            "你可以收回 {time}：这段时间里代理在阻塞或循环，无法回应你。"
        )
    } else {
        said!("You would get no time back.", "不会为你收回时间。")
    };
    vec![
        change(totals.net_requests, totals.requests, said!("model request|model requests", "次模型请求")),
        change(totals.net_tokens, totals.tokens, said!("token|tokens", "个 token")),
        words.say(time, &[("time", &words.duration(totals.freed_ms))]),
    ]
}

fn deeds(did: &Deeds, words: Words) -> String {
    let Deeds { refusals, stopped_turns, moves, polls, hints, messages } = *did;
    let all = [
        (refusals, said!("refusal|refusals", "次拒绝")),
        (stopped_turns, said!("stopped turn|stopped turns", "次中止本轮")),
        (moves, said!("command moved to the background|commands moved to the background", "条命令转入后台")),
        (
            polls,
            said!("call that it repeated for the model|calls that it repeated for the model", "次代模型重复的调用"),
        ),
        (hints, said!("hint|hints", "条提示")),
        (messages, said!("message to the model|messages to the model", "条发给模型的消息")),
    ];
    let deeds = words.counts(all.into_iter().filter(|(count, _)| *count > 0));
    words.say(
        if deeds.is_empty() {
            said!("The guard was on, and left no refusal, hint or message.", "守卫已启用，没有留下拒绝、提示或消息。")
        } else {
            said!("The guard left {deeds}.", "守卫留下了 {deeds}。")
        },
        &[("deeds", &deeds)],
    )
}

fn table(totals: &Figures, is_guarded: bool, words: Words) -> Vec<(&'static str, String)> {
    let mut rows = vec![
        (said!("Time blocked in waits on jobs", "阻塞在等待任务中的时间"), words.duration(totals.blocked_wait_ms)),
        (said!("Time in foreground commands", "前台命令的时间"), words.duration(totals.foreground_ms)),
        (
            said!("Spent in loops and idle rounds", "耗在循环和空转轮次中"),
            words.counts([
                (totals.loop_requests, said!("model request|model requests", "次模型请求")),
                (totals.loop_tokens, said!("token|tokens", "个 token")),
            ]),
        ),
        (said!("Rounds of a goal with nothing new", "目标中毫无进展的轮次"), number(totals.idle_rounds)),
    ];
    if is_guarded {
        rows.insert(
            2,
            (said!("Time that turns were kept open", "轮次被保持不结束的时间"), words.duration(totals.held_ms)),
        );
    } else {
        rows.push((
            said!("Turns that ended with subagents running", "子代理未结束就已结束的轮次"),
            number(totals.turns_with_children_running),
        ));
        rows.push((
            said!("Finished jobs that woke no one", "结束后没有唤醒代理的任务"),
            number(totals.notices_that_woke_no_one),
        ));
    }
    rows.into_iter().map(|(label, figure)| (words.text(label), figure)).collect()
}

/// What was replayed and with which settings, or why nothing was.
pub(super) fn scope(digest: &Digest, words: Words) -> Vec<String> {
    if digest.sessions == 0 {
        let sentence = match () {
            _ if digest.old_sessions > 0 => {
                said!("Nothing happened in that time, in any of {sessions}.", "全部 {sessions}在这段时间内都没有活动。")
            }
            _ if digest.skipped.is_empty() => said!("There are no sessions yet in: {paths}", "{paths} 中还没有会话。"),
            _ => said!("No session log could be read.", "没有可读取的会话日志。"),
        };
        let paths = words.list(digest.searched.iter().map(|path| words::path(path)));
        return vec![words.say(
            sentence,
            &[("sessions", &words.count(digest.old_sessions, said!("session|sessions", "个会话"))), ("paths", &paths)],
        )];
    }
    let sessions = words.count(digest.sessions, said!("session|sessions", "个会话"));
    let [from, to] = [digest.period.map(|(from, _)| from), digest.period.map(|(_, to)| to)].map(date);
    let scope = if from.is_empty() {
        said!("Replayed {sessions}.", "已回放 {sessions}。")
    } else {
        said!("Replayed {sessions}, from {from} to {to}.", "已回放 {sessions}，时间从 {from} 到 {to}。")
    };
    let file = words.list(digest.settings.iter().map(|path| words::path(path)));
    vec![
        words.say(scope, &[("sessions", &sessions), ("from", &from), ("to", &to)]),
        words.say(
            if file.is_empty() {
                said!(
                    "The settings are the defaults. Use --config to try others.",
                    "使用的是默认设置。可用 --config 试用其他设置。"
                )
            } else {
                said!("The settings are those in {file}.", "使用的是 {file} 中的设置。")
            },
            &[("file", &file)],
        ),
    ]
}

pub(super) fn caveats(digest: &Digest, words: Words) -> Vec<String> {
    let assumed = (digest.without_guard.net_requests != 0).then(|| {
        words.say(
            said!(
                "The forecast takes the model to follow the guard's advice, and to do the same work in the end.",
                "预测假定模型会听从守卫的建议，且最终完成的工作不变。"
            ),
            &[],
        )
    });
    let untimed = (digest.untimed_sessions > 0).then(|| {
        words.say(
            said!(
                "Waits count as 0 s in {logs} whose events have no times.",
                "有 {logs}的事件不带时间，其中的等待按 0 秒计。"
            ),
            &[("logs", &words.count(digest.untimed_sessions, said!("log|logs", "份日志")))],
        )
    });
    assumed.into_iter().chain(untimed).collect()
}

/// The session's title or else its id, its project, and which turn it was.
pub(super) fn turn_title(BadTurn { name, cwd, turn, .. }: &BadTurn, words: Words) -> String {
    // A log may come from a system whose paths are written with the other slash.
    let project = cwd.as_deref().and_then(|cwd| cwd.rsplit(['/', '\\']).find(|folder| !folder.is_empty()));
    let number = words.say(said!("turn {number}", "第 {number} 轮"), &[("number", &turn.number)]);
    let parts =
        [name, project.unwrap_or_default(), &date(turn.began_at), &number].map(|part| one_line(part, NAME_CHARS));
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

/// What the log shows the guard doing in a turn, what it would have done, and what that changes.
pub(super) fn turn(turn: &Turn, words: Words) -> Vec<String> {
    let Figures { net_requests: net, freed_ms, guard_did, .. } = turn.figures;
    let mut lines = Vec::from_iter(turn.was_guarded.then(|| deeds(&guard_did, words)));
    let finding = if turn.was_guarded {
        said!(
            "With this replay's settings, it would have {done}: {reason}{more}.",
            "按本次回放的设置，本会{done}：{reason}{more}。"
        )
    } else {
        said!("Would have {done}: {reason}{more}.", "本会{done}：{reason}{more}。")
    };
    lines.extend(turn.decisions.iter().map(|(first, times)| decision(finding, first, *times, words)));
    let sentence =
        if net < 0 { said!("{change} fewer", "少 {change}") } else { said!("{change} more", "多 {change}") };
    let requests = (net != 0).then(|| {
        words.say(
            sentence,
            &[("change", &words.count(net.unsigned_abs(), said!("model request|model requests", "次模型请求")))],
        )
    });
    let time =
        (freed_ms > 0).then(|| words.say(said!("{time} back", "收回 {time}"), &[("time", &words.duration(freed_ms))]));
    let changes = words.list(requests.into_iter().chain(time));
    lines.extend(
        (!changes.is_empty())
            .then(|| words.say(said!("Expected: {changes}.", "预计：{changes}。"), &[("changes", &changes)])),
    );
    lines
}

pub(super) fn stretch(stretch: &Stretch, words: Words) -> String {
    let calls = match (one_line(&stretch.label, LABEL_CHARS), stretch.calls) {
        _ if stretch.activity == Activity::Held => words.say(said!("reply", "答复"), &[]),
        (label, calls) if label.is_empty() => words.say(said!("… {n} more", "… 另有 {n} 次"), &[("n", &number(calls))]),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (stretch.waited_ms > 0).then(|| words.duration(stretch.waited_ms));
    let mark = stretch.mark.map(|mark| {
        words.say(
            match mark {
                Mark::Refused => said!("was refused", "已被拒绝"),
                Mark::Moved => said!("was moved to the background", "已转入后台"),
                Mark::Held => said!("the turn was kept open", "本轮被保持"),
                Mark::WouldRefuse => said!("would be refused", "本会被拒绝"),
                Mark::WouldSkip => said!("would not be made", "本不会发出"),
            },
            &[],
        )
    });
    let remarks = words.list(waited.into_iter().chain(mark));
    if remarks.is_empty() { calls } else { format!("{calls} ({remarks})") }
}

/// Lists, each with its title, of the logs that were read in part or not at all.
pub(super) fn unread(digest: &Digest, words: Words) -> Vec<(&'static str, Vec<String>)> {
    let line = |(path, cause): &(PathBuf, _)| printable(&format!("{}: {}", path.display(), words.remark(cause)));
    let lists =
        [(said!("Read in part", "只读取了一部分"), &digest.warnings), (said!("Skipped", "已跳过"), &digest.skipped)];
    let filled = lists.into_iter().filter(|(_, files)| !files.is_empty());
    filled.map(|(title, files)| (words.text(title), files.iter().map(line).collect())).collect()
}

fn decision(finding: Sentence, first: &Decision, times: u64, words: Words) -> String {
    let more = if times > 1 {
        words.say(said!(" (and {n} more)", "（另有 {n} 次）"), &[("n", &number(times - 1))])
    } else {
        String::new()
    };
    let subject = first.subject();
    let sentence = match first.measure {
        Measure::Hold if subject.is_empty() => said!("kept the turn open", "保持本轮"),
        Measure::Refuse => said!("refused `{subject}`", "拒绝 `{subject}`"),
        Measure::Shorten => said!("shortened `{subject}`", "缩短 `{subject}`"),
        Measure::Hint => said!("added a hint on `{subject}`", "就 `{subject}` 给出提示"),
        Measure::EndTurn => said!("ended the turn at `{subject}`", "在 `{subject}` 处结束本轮"),
        Measure::Hold => said!("kept the turn open for `{subject}`", "为 `{subject}` 保持本轮"),
        Measure::Wake => said!("woken the agent for `{subject}`", "因 `{subject}` 唤醒代理"),
        Measure::Park => said!("left `{subject}` for your next message", "暂缓送达 `{subject}`"),
        Measure::Move => said!("moved `{subject}` to the background", "把 `{subject}` 转入后台"),
        Measure::Lengthen => said!("lengthened `{subject}`", "延长 `{subject}`"),
        Measure::Repeat => said!("repeated `{subject}` for the model", "代模型重复 `{subject}`"),
        Measure::Pause => said!("paused the goal", "暂停目标"),
    };
    let done = words.say(sentence, &[("subject", &subject)]);
    let reason = first.reason.words.say(words.locale, &[]);
    words.say(finding, &[("done", &done), ("reason", &reason), ("more", &more)])
}
