//! The page's SVG. Lengths across are percentages, so a chart fits any width and its text keeps its size.

use maud::{Markup, html};

use crate::cli::story;
use crate::cli::words::Words;
use crate::replay::{Activity, Mark, Span, Turn};
use crate::sentence::said;
use crate::text::one_line;

const COMMAND_CHARS: usize = 80;
/// In pixels.
const ROW_HEIGHT: usize = 34;
const LABEL_HEIGHT: usize = 18;
const BAR_HEIGHT: usize = 10;
const SHARES_HEIGHT: usize = 22;

pub(super) struct Share {
    /// The class that colours it.
    pub tone: &'static str,
    pub label: &'static str,
    pub amount: u64,
    pub shown: String,
}

/// One bar, divided, with a legend that gives the figures.
pub(super) fn shares(parts: &[Share]) -> Markup {
    let before = |index: usize| parts[..index].iter().map(|part| part.amount).fold(0, u64::saturating_add);
    let whole = before(parts.len());
    html! {
        svg height=(SHARES_HEIGHT) aria-hidden="true" {
            rect.track width="100%" height="100%" {}
            @for (index, part) in parts.iter().enumerate() {
                rect.bar.(part.tone) x=(percent(before(index), whole)) width=(percent(part.amount, whole)) height="100%" {}
            }
        }
        ul.legend { @for part in parts.iter().filter(|part| part.amount > 0) { li class=(part.tone) { (part.label) " " b { (part.shown) } } } }
    }
}

/// A row for each stretch of calls, with a mark wherever one of them ran.
pub(super) fn timeline(turn: &Turn, words: Words) -> Markup {
    let stretches = &turn.timeline.stretches;
    let ends = stretches.iter().flat_map(|stretch| &stretch.spans).map(|span| span.time.end);
    let length_ms = ends.fold(turn.figures.turn_ms, u64::max);
    let axis = stretches.len() * ROW_HEIGHT + LABEL_HEIGHT / 2;
    html! {
        svg.timeline height=(axis + LABEL_HEIGHT / 2) {
            title { (words.text(said!("When the turn's calls ran", "本轮各次调用的运行时间"))) }
            @for (row, stretch) in stretches.iter().enumerate() {
                @let bar = row * ROW_HEIGHT + LABEL_HEIGHT;
                text y=(bar - 6) {
                    (story::stretch(stretch, words))
                    @if stretch.activity == Activity::Command { tspan.axis dx="8" { (one_line(&stretch.input, COMMAND_CHARS)) } }
                }
                rect.track y=(bar + BAR_HEIGHT / 2) width="100%" height="1" {}
                svg x="0.5%" width="99%" {
                    @for span in &stretch.spans {
                        rect.span.(tone(span)) x=(percent(span.time.start, length_ms)) y=(bar)
                            width=(percent(span.length_ms(), length_ms)) height=(BAR_HEIGHT) {}
                    }
                }
            }
            @for (halves, anchor) in (0..).zip(["start", "middle", "end"]) {
                text.axis x=(percent(halves, 2)) y=(axis + 4) text-anchor=(anchor) { (words.duration(length_ms / 2 * halves)) }
            }
        }
    }
}

fn tone(span: &Span) -> &'static str {
    match span.activity {
        _ if span.mark == Some(Mark::Refused) => "refused",
        _ if matches!(span.mark, Some(Mark::WouldRefuse | Mark::WouldSkip)) => "would",
        Activity::Held => "held",
        Activity::Wait => "wait",
        Activity::Command => "command",
        Activity::Other => "other",
    }
}

/// A rectangle without width is not drawn, so the least is a hair.
fn percent(part: u64, whole: u64) -> String {
    format!("{:.3}%", (100.0 * part as f64 / whole.max(1) as f64).max(0.001))
}
