//! The report for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::digest::{BadTurn, Digest};
use super::story;
use super::words::{self, Words};
use crate::sentence::said;

const FIGURES_COLUMN: usize = 44;

pub(super) fn print(digest: &Digest, words: Words, out: &mut impl Write) -> io::Result<()> {
    story::scope(digest, words).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if digest.sessions > 0 {
        for part in story::parts(digest, words) {
            writeln!(out, "\n{}\n{}\n", part.title, part.verdict.join("\n"))?;
            for (what, figure) in part.table {
                writeln!(out, "  {what}{}{figure}", " ".repeat(FIGURES_COLUMN.saturating_sub(what.width())))?;
            }
        }
        story::caveats(digest, words).iter().try_for_each(|caveat| writeln!(out, "\n{caveat}"))?;
        writeln!(
            out,
            "\n{}",
            words.text(if digest.worst.is_empty() {
                said!("The guard would have stayed out of every turn.", "守卫不会干预任何一轮。")
            } else {
                said!("Worst turns", "最差的几轮")
            })
        )?;
        (1..).zip(&digest.worst).try_for_each(|(rank, turn)| print_turn(rank, turn, words, out))?;
        if let Some(block) = digest.suggestions.block(&digest.without_guard, words) {
            writeln!(out, "\n{}\n{}\n\n{block}", words.text(said!("Suggested settings", "建议的设置")), words.text(said!("Put this in the profile's cordis.patch.yml, in place of its []. If it has a wait-guard row, add the keys to that.", "请写入 profile 的 cordis.patch.yml，替换其中的 []。如果已有 wait-guard 条目，请把这些键加到该条目中。")))?;
        }
    }
    for (title, lines) in story::unread(digest, words) {
        writeln!(out, "\n{title}")?;
        lines.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}

fn print_turn(rank: u64, bad: &BadTurn, words: Words, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n{rank}. {}\n   {}", story::turn_title(bad, words), words::path(&bad.path))?;
    let calls: Vec<_> = bad.turn.timeline.stretches.iter().map(|calls| story::stretch(calls, words)).collect();
    writeln!(
        out,
        "   {}",
        if calls.is_empty() { words.text(said!("no calls", "没有调用")).to_owned() } else { calls.join(" → ") }
    )?;
    story::turn(&bad.turn, words).iter().try_for_each(|line| writeln!(out, "   {line}"))
}
