//! The page's charts. Their widths are percentages, so they fit any screen. Their labels are HTML, which wraps on a
//! narrow screen where text in SVG would be cut off.

use maud::{Markup, html};

use crate::cli::wording;
use crate::cli::words::Words;
use crate::replay::{Activity, Mark, Span, Turn};
use crate::sentence::{Sentence, sentence};
use crate::text::one_line;

const COMMAND_CHARS: usize = 80;

/// One colour in a chart: its CSS class, and what the legend calls it.
#[derive(Clone, Copy)]
pub(super) struct Series(pub &'static str, pub Sentence);

pub(super) const WAITS: Series = Series("wait", sentence("Waits on jobs", "等待任务"));
pub(super) const COMMANDS: Series = Series("command", sentence("Foreground commands", "前台命令"));
pub(super) const HELD: Series = Series("held", sentence("Turns kept open", "被保持的轮次"));
const OTHER_TOOLS: Series = Series("other", sentence("Other tools", "其他工具"));
const REFUSED: Series = Series("refused", sentence("Was refused", "已被拒绝"));
const WOULD_CHANGE: Series =
    Series("would", sentence("Would be paused, refused or not made", "本会被暂停、拒绝或不会发出"));

/// One bar that is divided among these amounts, with a legend that gives each as `show` words it.
pub(super) fn shares(parts: &[(Series, u64)], show: impl Fn(u64) -> String, words: Words) -> Markup {
    let before = |index: usize| parts[..index].iter().map(|(_, amount)| *amount).fold(0, u64::saturating_add);
    let whole = before(parts.len());
    html! {
        svg aria-hidden="true" {
            @for (index, (Series(class, _), amount)) in parts.iter().enumerate() {
                rect class=(class) x=(percent(before(index), whole)) width=(percent(*amount, whole)) height="100%" {}
            }
        }
        ul.legend {
            @for (Series(class, label), amount) in parts.iter().filter(|(_, amount)| *amount > 0) {
                li class=(class) { (words.text(*label)) " " b { (show(*amount)) } }
            }
        }
    }
}

pub(super) fn timeline_legend(words: Words) -> Markup {
    let all = [WAITS, COMMANDS, OTHER_TOOLS, HELD, REFUSED, WOULD_CHANGE];
    html! { ul.legend { @for Series(class, label) in all { li class=(class) { (words.text(label)) } } } }
}

/// A row for each group of calls, with a bar wherever one of them ran.
pub(super) fn timeline(turn: &Turn, words: Words) -> Markup {
    let groups = &turn.timeline.groups;
    let ends = groups.iter().flat_map(|group| &group.spans).map(|span| span.time.end);
    let length_ms = ends.fold(turn.figures.turn_ms, u64::max);
    html! {
        div.timeline {
            @for group in groups {
                (wording::call_group(group, words))
                @if group.activity == Activity::Command { " " span.faint { (one_line(&group.input, COMMAND_CHARS)) } }
                svg aria-hidden="true" {
                    @for span in &group.spans {
                        rect class=(series_of(span).0) x=(percent(span.time.start, length_ms))
                            width=(percent(span.length_ms(), length_ms)) height="100%" {}
                    }
                }
            }
            div.axis.faint { @for ms in [0, length_ms / 2, length_ms] { span { (words.duration(ms)) } } }
        }
    }
}

fn series_of(span: &Span) -> Series {
    match (span.mark, span.activity) {
        (Some(Mark::Refused | Mark::AfterStop), _) => REFUSED,
        (Some(Mark::WouldRefuse | Mark::WouldPause | Mark::WouldSkip), _) => WOULD_CHANGE,
        (_, Activity::Held) => HELD,
        (_, Activity::Wait) => WAITS,
        (_, Activity::Command) => COMMANDS,
        (_, Activity::Other) => OTHER_TOOLS,
    }
}

/// This is never quite zero, because a browser does not draw a rectangle without width.
fn percent(part: u64, whole: u64) -> String {
    format!("{:.3}%", (100.0 * part as f64 / whole.max(1) as f64).max(0.001))
}
