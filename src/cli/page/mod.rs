//! The report as one page that fetches nothing. `maud` escapes all text, and the page's policy forbids scripts.

mod charts;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::digest::{BadTurn, Digest};
use super::story::{self, Part};
use super::words::{self, Words, number, printable};
use crate::sentence::said;
use charts::Share;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn render(digest: &Digest, words: Words) -> String {
    let page = html! {
        (DOCTYPE)
        html lang=(words.text(said!("en", "zh-CN"))) {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (words.text(said!("Wait guard replay", "等待守卫回放"))) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (words.text(said!("Wait guard replay", "等待守卫回放"))) }
                @for line in story::scope(digest, words) { p.faint { (line) } }
                @if digest.sessions > 0 {
                    @for part in story::parts(digest, words) { (totals(&part, words)) }
                    @for caveat in story::caveats(digest, words) { p.faint { (caveat) } }
                    (suggestions(digest, words))
                    (worst_turns(digest, words))
                }
                @for (title, lines) in story::unread(digest, words) {
                    h2 { (title) }
                    ul { @for line in lines { li { (line) } } }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn totals(part: &Part, words: Words) -> Markup {
    let totals = part.totals;
    let known_ms = [totals.blocked_wait_ms, totals.foreground_ms, totals.held_ms];
    let other_ms = known_ms.into_iter().fold(totals.turn_ms, u64::saturating_sub);
    let time = [
        ("wait", said!("Waits on jobs", "等待任务"), totals.blocked_wait_ms),
        ("command", said!("Foreground commands", "前台命令"), totals.foreground_ms),
        ("held", said!("Turns kept open", "被保持的轮次"), totals.held_ms),
        ("other", said!("The model and other tools", "模型和其他工具"), other_ms),
    ];
    let other_requests = totals.requests.saturating_sub(totals.loop_requests + totals.wait_requests);
    let requests = [
        ("refused", said!("Loops and idle rounds", "循环和空转轮次"), totals.loop_requests),
        ("wait", said!("Waiting and polling", "等待和轮询"), totals.wait_requests),
        ("other", said!("Work and answers", "工作和答复"), other_requests),
    ];
    let share = |(tone, label, amount), shown| Share { tone, label: words.text(label), amount, shown };
    html! {
        h2 { (part.title) }
        div.lead { @for line in &part.verdict { p { (line) } } }
        h3 { (words.text(said!("Where the time went", "时间花在哪里"))) }
        (charts::shares(&time.map(|part| share(part, words.duration(part.2)))))
        h3 { (words.text(said!("Where the requests went", "请求花在哪里"))) }
        (charts::shares(&requests.map(|part| share(part, number(part.2)))))
        table { @for (what, figure) in &part.table { tr { th { (what) } td { (figure) } } } }
    }
}

fn suggestions(digest: &Digest, words: Words) -> Markup {
    html! {
        @if let Some(block) = digest.suggestions.block(&digest.without_guard, words) {
            h2 { (words.text(said!("Suggested settings", "建议的设置"))) }
            p { (words.text(said!("Put this in the profile's cordis.patch.yml, in place of its []. If it has a wait-guard row, add the keys to that.", "请写入 profile 的 cordis.patch.yml，替换其中的 []。如果已有 wait-guard 条目，请把这些键加到该条目中。"))) }
            pre.settings { (block) }
        }
    }
}

fn worst_turns(digest: &Digest, words: Words) -> Markup {
    let tones = [
        ("wait", said!("Waits on jobs", "等待任务")),
        ("command", said!("Foreground commands", "前台命令")),
        ("other", said!("Other tools", "其他工具")),
        ("held", said!("Turns kept open", "被保持的轮次")),
        ("refused", said!("Was refused", "已被拒绝")),
        ("would", said!("Would be refused, or not made", "本会被拒绝或不会发出")),
    ];
    html! {
        @if !digest.worst.is_empty() {
            h2 { (words.text(said!("Worst turns", "最差的几轮"))) }
            ul.legend { @for (tone, label) in tones { li class=(tone) { (words.text(label)) } } }
            @for turn in &digest.worst { (worst_turn(turn, words)) }
        }
    }
}

fn worst_turn(bad: &BadTurn, words: Words) -> Markup {
    let stretches = &bad.turn.timeline.stretches;
    let quoted: Vec<_> =
        stretches.iter().filter(|stretch| !stretch.label.is_empty() && !stretch.input.is_empty()).collect();
    html! {
        article {
            h3 { (story::turn_title(bad, words)) }
            p.faint { (words::path(&bad.path)) }
            @if !stretches.is_empty() { (charts::timeline(&bad.turn, words)) }
            @for line in story::turn(&bad.turn, words) { p { (with_code(&line)) } }
            @if !quoted.is_empty() {
                details {
                    summary { (words.text(said!("Commands and output", "命令和输出"))) }
                    @for stretch in quoted {
                        p.faint { (story::stretch(stretch, words)) }
                        pre {
                            (printable(&stretch.input))
                            @if !stretch.output.is_empty() { "\n→ " (printable(&stretch.output)) }
                        }
                    }
                }
            }
        }
    }
}

/// A sentence quotes its subject in backticks, which the subject may hold too.
fn with_code(sentence: &str) -> Markup {
    match sentence.split_once('`').and_then(|(before, rest)| Some((before, rest.rsplit_once('`')?))) {
        Some((before, (subject, after))) => html! { (before) code { (subject) } (after) },
        None => html! { (sentence) },
    }
}
