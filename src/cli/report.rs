//! The report for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::digest::{BadTurn, Digest};
use super::story;
use super::words::{self, Words, number};
use crate::replay::Stretch;
use crate::text::one_line;

const LABEL_CHARS: usize = 40;
const FIGURES_COLUMN: usize = 40;

pub(super) fn print(digest: &Digest, words: Words, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", story::scope(digest, words))?;
    if digest.sessions > 0 {
        writeln!(out)?;
        for (what, figure) in story::figures(digest, words) {
            writeln!(out, "  {what}{}{figure}", " ".repeat(FIGURES_COLUMN.saturating_sub(what.width())))?;
        }
        story::caveats(digest, words).iter().try_for_each(|caveat| writeln!(out, "\n{caveat}"))?;
        writeln!(out, "\n{}", words.text(if digest.worst.is_empty() { "report.noTurns" } else { "report.worst" }))?;
        (1..).zip(&digest.worst).try_for_each(|(rank, turn)| print_turn(rank, turn, words, out))?;
    }
    for (title, lines) in story::unread(digest, words) {
        writeln!(out, "\n{title}")?;
        lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}

fn print_turn(rank: u64, bad: &BadTurn, words: Words, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n{rank}. {}\n   {}", story::turn_title(bad, words), words::path(&bad.path))?;
    let calls: Vec<_> = bad.turn.timeline.stretches.iter().map(|calls| stretch(calls, words)).collect();
    writeln!(out, "   {}", if calls.is_empty() { words.text("turn.noCalls").to_owned() } else { calls.join(" → ") })?;
    story::turn(&bad.turn, words).iter().try_for_each(|line| writeln!(out, "   {line}"))
}

fn stretch(stretch: &Stretch, words: Words) -> String {
    let calls = match (one_line(&stretch.label, LABEL_CHARS), stretch.calls) {
        (label, calls) if label.is_empty() => words.say("turn.moreCalls", &[("n", &number(calls))]),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (stretch.waited_ms > 0).then(|| words.duration(stretch.waited_ms));
    let remarks = words.list(waited.into_iter().chain(stretch.refused.then(|| words.text("turn.refused").to_owned())));
    if remarks.is_empty() { calls } else { format!("{calls} ({remarks})") }
}
