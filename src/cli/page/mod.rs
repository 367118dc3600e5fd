//! The report as one page that fetches nothing. `maud` escapes all text, and the page's policy forbids scripts.

mod charts;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::summary::{ListedTurn, Summary};
use super::wording::{self, HOW_TO_APPLY, SUGGESTED, Section};
use super::words::{self, Words, number, printable, say};
use crate::sentence::said;
use charts::{COMMANDS, HELD, Series, WAITS};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn render(summary: &Summary, words: Words) -> String {
    let title = say!(words, "Wait guard replay", "等待守卫回放");
    let page = html! {
        (DOCTYPE)
        html lang=(say!(words, "en", "zh-CN")) {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                @for line in wording::scope(summary, words) { p.faint { (line) } }
                @for section in wording::sections(summary, words) { (totals(&section, words)) }
                @for caveat in wording::caveats(summary, words) { p.faint { (caveat) } }
                @if let Some(row) = wording::suggested_row(summary, words) {
                    h2 { (words.text(SUGGESTED)) }
                    p { (words.text(HOW_TO_APPLY)) }
                    pre { (row) }
                }
                @if !summary.worst.is_empty() {
                    h2 { (wording::worst_turns_title(summary, words)) }
                    (charts::timeline_legend(words))
                    @for turn in &summary.worst { (listed_turn(turn, words)) }
                }
                @for (title, lines) in wording::unread(summary, words) {
                    h2 { (title) }
                    ul { @for line in lines { li { (line) } } }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn totals(Section { title, totals, headlines, table }: &Section, words: Words) -> Markup {
    let known_ms = [totals.blocked_wait_ms, totals.foreground_ms, totals.held_ms];
    let other_ms = known_ms.into_iter().fold(totals.turn_ms, u64::saturating_sub);
    let time = [
        (WAITS, totals.blocked_wait_ms),
        (COMMANDS, totals.foreground_ms),
        (HELD, totals.held_ms),
        (Series("other", said!("The model and other tools", "模型和其他工具")), other_ms),
    ];
    let other_requests = totals.requests.saturating_sub(totals.loop_requests + totals.wait_requests);
    let requests = [
        (Series("refused", said!("Loops and idle rounds", "循环和空转轮次")), totals.loop_requests),
        (Series("wait", said!("Waiting and polling", "等待和轮询")), totals.wait_requests),
        (Series("other", said!("Work and answers", "工作和答复")), other_requests),
    ];
    html! {
        h2 { (title) }
        div.lead { @for line in headlines { p { (line) } } }
        h3 { (say!(words, "Where the time went", "时间花在哪里")) }
        (charts::shares(&time, |ms| words.duration(ms), words))
        h3 { (say!(words, "Where the requests went", "请求花在哪里")) }
        (charts::shares(&requests, number, words))
        table { @for (label, figure) in table { tr { th { (label) } td { (figure) } } } }
    }
}

fn listed_turn(listed: &ListedTurn, words: Words) -> Markup {
    let groups = &listed.turn.timeline.groups;
    let quoted: Vec<_> = groups.iter().filter(|group| !group.label.is_empty() && !group.input.is_empty()).collect();
    html! {
        article {
            h3 { (wording::turn_title(listed, words)) }
            p.faint { (words::path(&listed.path)) }
            @if !groups.is_empty() { (charts::timeline(&listed.turn, words)) }
            @for line in wording::turn(&listed.turn, words) { p { (with_code(&line)) } }
            @if !quoted.is_empty() {
                details {
                    summary { (say!(words, "Commands and output", "命令和输出")) }
                    @for group in quoted {
                        p.faint { (wording::call_group(group, words)) }
                        pre {
                            (printable(&group.input))
                            @if !group.output.is_empty() { "\n→ " (printable(&group.output)) }
                        }
                    }
                }
            }
        }
    }
}

/// Sets the subject of a sentence as code. It runs from the first backtick to the last, as it may hold some itself.
fn with_code(sentence: &str) -> Markup {
    match sentence.split_once('`').and_then(|(before, rest)| Some((before, rest.rsplit_once('`')?))) {
        Some((before, (subject, after))) => html! { (before) code { (subject) } (after) },
        None => html! { (sentence) },
    }
}
