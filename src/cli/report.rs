//! The report for people: totals, the worst turns, and what could not be read.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::logs::Skipped;
use super::replay::Output;
use super::words::{self, count, duration, number};
use crate::config::Locale;
use crate::decision::{Decision, Measure};
use crate::replay::{Figures, Found, Stretch, Summary, Turn};
use crate::text::{one_line, person};

const WORST_TURNS: usize = 5;
const LABEL_CHARS: usize = 40;
const ID_CHARS: usize = 80;
/// For the ranking, in milliseconds of a person's time: a needless request, and work left unattended.
const REQUEST_COST: u64 = 5_000;
const STALL_COST: u64 = 60_000;

struct BadTurn {
    session: String,
    path: String,
    turn: Box<Turn>,
}

pub(super) struct Report<'a, W> {
    out: &'a mut W,
    searched: &'a [PathBuf],
    /// Of the log at hand.
    session: String,
    path: String,
    sessions: u64,
    untimed_sessions: u64,
    totals: Figures,
    worst: Vec<BadTurn>,
    warnings: Vec<String>,
}

impl<W: Write> Output for Report<'_, W> {
    fn take(&mut self, path: &Path, found: Found) -> io::Result<()> {
        match found {
            Found::Session(id) => (self.session, self.path) = (one_line(&id, ID_CHARS), words::path(path)),
            Found::Finding(_) => {}
            Found::Turn(turn) => {
                self.worst.push(BadTurn { session: self.session.clone(), path: self.path.clone(), turn });
                self.worst.sort_by_key(|bad| Reverse(cost(&bad.turn.figures)));
                self.worst.truncate(WORST_TURNS);
            }
        }
        Ok(())
    }

    fn end_log(&mut self, summary: &Summary) -> io::Result<()> {
        self.sessions += 1;
        self.untimed_sessions += u64::from(!summary.timed && summary.figures.tool_calls > 0);
        self.totals.add(&summary.figures);
        self.warnings.extend(summary.warnings.iter().map(|warning| format!("{}: {warning}", self.path)));
        Ok(())
    }

    fn finish(&mut self, skipped: &[Skipped]) -> io::Result<()> {
        if self.sessions > 0 {
            self.print_totals()?;
            self.print_worst_turns()?;
        } else if skipped.is_empty() {
            let searched: Vec<_> = self.searched.iter().map(|path| words::path(path)).collect();
            writeln!(self.out, "No session logs were found in: {}", searched.join(", "))?;
        } else {
            writeln!(self.out, "No session log could be read.")?;
        }
        let skipped: Vec<_> = skipped.iter().map(|file| format!("{}: {}", file.path.display(), file.reason)).collect();
        for (title, lines) in [("Read in part", &self.warnings), ("Skipped", &skipped)] {
            if !lines.is_empty() {
                writeln!(self.out, "\n{title}")?;
            }
            lines.iter().try_for_each(|line| writeln!(self.out, "  {}", words::printable(line)))?;
        }
        Ok(())
    }
}

impl<'a, W: Write> Report<'a, W> {
    pub(super) fn new(out: &'a mut W, searched: &'a [PathBuf]) -> Self {
        Self {
            out,
            searched,
            session: String::new(),
            path: String::new(),
            sessions: 0,
            untimed_sessions: 0,
            totals: Figures::default(),
            worst: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn print_totals(&mut self) -> io::Result<()> {
        let (out, totals) = (&mut self.out, &self.totals);
        let (turns, calls) = (count(totals.turns, "turn"), count(totals.tool_calls, "tool call"));
        writeln!(
            out,
            "Replayed {}: {turns}, {calls}, {}.\n",
            count(self.sessions, "session"),
            count(totals.tokens, "token")
        )?;
        for (what, figure) in [
            ("Time blocked in waits", duration(totals.blocked_wait_ms)),
            ("Spent in loops", format!("{}, {}", count(totals.loop_calls, "call"), count(totals.loop_tokens, "token"))),
            ("Turns that ended with children running", number(totals.turns_with_children_running)),
            ("Notices that woke no one", number(totals.notices_that_woke_no_one)),
        ] {
            writeln!(out, "  {what:<40}{figure}")?;
        }
        if totals.loop_calls > 0 {
            writeln!(out, "\nThe guard's refusals would have saved at most {}.", saving(totals))?;
            writeln!(out, "That is an upper bound: it is what was spent, and a refused model does something else.")?;
        }
        if self.untimed_sessions > 0 {
            writeln!(
                out,
                "\nWaits count as 0 s in {} whose events have no times.",
                count(self.untimed_sessions, "log")
            )?;
        }
        Ok(())
    }

    fn print_worst_turns(&mut self) -> io::Result<()> {
        let out = &mut self.out;
        if self.worst.is_empty() {
            return writeln!(out, "\nThe guard would have stayed out of every turn.");
        }
        writeln!(out, "\nWorst turns")?;
        for (rank, BadTurn { session, path, turn }) in (1..).zip(&self.worst) {
            let timeline: Vec<_> = turn.timeline.stretches.iter().map(stretch).collect();
            writeln!(out, "\n{rank}. Turn {} of {session}\n   {path}", turn.number)?;
            writeln!(out, "   {}", if timeline.is_empty() { "no calls".to_owned() } else { timeline.join(" → ") })?;
            for (first, times) in &turn.decisions {
                writeln!(out, "   {}", would_have(first, *times))?;
            }
            if turn.figures.loop_calls > 0 {
                writeln!(out, "   Saving: at most {}.", saving(&turn.figures))?;
            }
        }
        Ok(())
    }
}

fn cost(turn: &Figures) -> u64 {
    let stalls = turn.turns_with_children_running + turn.notices_that_woke_no_one;
    turn.blocked_wait_ms.saturating_add(turn.loop_calls * REQUEST_COST + stalls * STALL_COST)
}

fn saving(figures: &Figures) -> String {
    let (calls, tokens) = (count(figures.loop_calls, "call"), count(figures.loop_tokens, "token"));
    match figures.refused_wait_ms {
        0 => format!("{calls} and {tokens}"),
        ms => format!("{calls}, {tokens} and {} of waiting", duration(ms)),
    }
}

fn stretch(stretch: &Stretch) -> String {
    let calls = match (one_line(&stretch.label, LABEL_CHARS), stretch.calls) {
        (label, calls) if label.is_empty() => format!("… {} more", number(calls)),
        (label, 1) => label,
        (label, calls) => format!("{label} ×{}", number(calls)),
    };
    let waited = (stretch.waited_ms > 0).then(|| duration(stretch.waited_ms));
    let remarks: Vec<_> = waited.into_iter().chain(stretch.refused.then(|| "refused".to_owned())).collect();
    if remarks.is_empty() { calls } else { format!("{calls} ({})", remarks.join(", ")) }
}

fn would_have(first: &Decision, times: u64) -> String {
    let done = match first.measure {
        Measure::Refuse => "refused",
        Measure::Shorten => "shortened",
        Measure::Hint => "added a hint on",
        Measure::EndTurn => "ended the turn at",
        Measure::Hold => "held the turn for",
        Measure::Wake => "woken the agent for",
        Measure::Park => "parked",
    };
    // Ending a turn happens once, however long the recorded one went on.
    let more = (times > 1 && first.measure != Measure::EndTurn).then(|| format!(" (and {} more)", number(times - 1)));
    let reason = person::name(Locale::En, "reason", first.reason);
    format!("Would have {done} `{}`: {reason}{}.", first.subject(), more.unwrap_or_default())
}
