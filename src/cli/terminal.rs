//! The report for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::summary::{ListedTurn, Summary};
use super::wording::{self, HOW_TO_APPLY, SUGGESTED};
use super::words::{self, Words, say};

const FIGURES_COLUMN: usize = 44;

pub(super) fn print(summary: &Summary, words: Words, out: &mut impl Write) -> io::Result<()> {
    wording::scope(summary, words).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if summary.sessions > 0 {
        for section in wording::sections(summary, words) {
            writeln!(out, "\n{}\n{}\n", section.title, section.headlines.join("\n"))?;
            for (label, figure) in section.table {
                writeln!(out, "  {label}{}{figure}", " ".repeat(FIGURES_COLUMN.saturating_sub(label.width())))?;
            }
        }
        wording::caveats(summary, words).iter().try_for_each(|caveat| writeln!(out, "\n{caveat}"))?;
        writeln!(out, "\n{}", wording::worst_turns_title(summary, words))?;
        (1..).zip(&summary.worst).try_for_each(|(rank, turn)| print_turn(rank, turn, words, out))?;
        if let Some(row) = wording::suggested_row(summary, words) {
            writeln!(out, "\n{}\n{}\n\n{row}", words.text(SUGGESTED), words.text(HOW_TO_APPLY))?;
        }
    }
    for (title, lines) in wording::unread(summary, words) {
        writeln!(out, "\n{title}\n  {}", lines.join("\n  "))?;
    }
    Ok(())
}

fn print_turn(rank: u64, listed: &ListedTurn, words: Words, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n{rank}. {}\n   {}", wording::turn_title(listed, words), words::path(&listed.path))?;
    let calls: Vec<_> = listed.turn.timeline.groups.iter().map(|group| wording::call_group(group, words)).collect();
    writeln!(out, "   {}", if calls.is_empty() { say!(words, "no calls", "没有调用") } else { calls.join(" → ") })?;
    wording::turn(&listed.turn, words).iter().try_for_each(|line| writeln!(out, "   {line}"))
}
