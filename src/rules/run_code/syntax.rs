//! Where a program failed to parse, and why.

use unicode_width::UnicodeWidthChar;

use super::lexer::{self, Positions};
use crate::dialect::{program_traits, results};
use crate::protocol::{CompileError, Facts};

const TAB_CELLS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    EarlyBacktick { backticks: usize },
    ShellSubstitution,
    UnterminatedString,
    UnterminatedTemplate,
    UnclosedBracket,
    StrayBracket,
    Import,
    Export,
    Return,
    Unknown,
}

#[derive(Debug)]
pub(super) struct Diagnosis<'a> {
    /// Counted from 1.
    pub line: usize,
    /// The line's text on either side of the place.
    pub before: &'a str,
    pub after: &'a str,
    pub cause: Cause,
}

/// `None` unless the program itself does not parse. The message alone cannot tell, because a thrown string looks the
/// same.
pub(super) fn diagnose<'a>(code: &'a str, host_message: &str, facts: &dyn Facts) -> Option<Diagnosis<'a>> {
    if results::has_program_output(host_message) {
        return None;
    }
    let positions = lexer::scan(code);
    let (reported, complaint) = match facts.compile(code) {
        Some(compiled) => {
            let error = compiled.error?;
            let ran = has_runtime_frame(host_message) && !host_message.contains(&error.message);
            (offset(code, &error).filter(|_| !ran)?, error.message)
        }
        None if has_runtime_frame(host_message) => return None,
        None => (first_suspect_place(code, &positions).filter(|_| program_traits(code).opaque)?, String::new()),
    };
    // Only a host whose programs are not function bodies complains of this.
    let is_stray_return = code[code.floor_char_boundary(reported)..].starts_with("return")
        && ["Illegal return", "Return statement is not allowed"].iter().any(|words| complaint.contains(words));
    let (at, cause) = if is_stray_return { (reported, Cause::Return) } else { cause(code, reported, &positions) };
    let at = code.floor_char_boundary(at.min(code.trim_end().len()));
    let (start, end) = line_around(code, at);
    let line = code[..at].matches('\n').count() + 1;
    Some(Diagnosis { line, before: &code[start..at], after: code[at..end].trim_end(), cause })
}

fn has_runtime_frame(message: &str) -> bool {
    let first_frame = message.lines().map(str::trim_start).find(|line| line.starts_with("at "));
    first_frame.is_some_and(|frame| !frame.starts_with("at new AsyncFunction"))
}

fn offset(code: &str, error: &CompileError) -> Option<usize> {
    let start: usize = code.split_inclusive('\n').take(error.line?.saturating_sub(1)).map(str::len).sum();
    let line = &code[start..line_around(code, start).1];
    let Some(column) = error.column else { return Some(start + line.len() - line.trim_start().len()) };
    let mut reached = 0;
    let is_past = |(_, c): &(usize, char)| {
        reached += match c {
            _ if !error.counts_cells => c.len_utf16(),
            '\t' => TAB_CELLS - reached % TAB_CELLS,
            _ => c.width().unwrap_or(0),
        };
        reached > column
    };
    Some(start + line.char_indices().find(is_past).map_or(line.len(), |(at, _)| at))
}

fn line_around(code: &str, at: usize) -> (usize, usize) {
    let start = code[..at].rfind('\n').map_or(0, |newline| newline + 1);
    (start, code[at..].find('\n').map_or(code.len(), |newline| at + newline))
}

/// The first place that looks like a mistake. It is used where the host cannot say where its parser stopped.
fn first_suspect_place(code: &str, positions: &Positions) -> Option<usize> {
    let import = if code.starts_with("import ") { Some(0) } else { code.find("\nimport ").map(|at| at + 1) };
    let suspects = [
        import,
        positions.template_ends.iter().copied().find(|&at| is_mid_text(code, at)),
        positions.substitutions.iter().copied().find(|&at| is_for_shell(code, at, 0)),
        positions.broken_strings.first().copied(),
        positions.first_stray_closer,
        positions.unclosed.last().map(|_| code.len()),
    ];
    suspects.into_iter().flatten().min()
}

/// The parser stops where the text stops making sense, which can be well after the mistake.
fn cause(code: &str, reported: usize, positions: &Positions) -> (usize, Cause) {
    let reported = code.floor_char_boundary(reported);
    let (line_start, line_end) = line_around(code, reported);
    let backticks = code.matches('`').count();
    let early_end = positions
        .template_ends
        .iter()
        .take_while(|&&at| at <= line_end)
        .find(|&&at| backticks > 2 && is_mid_text(code, at));
    let for_shell = positions
        .substitutions
        .iter()
        .take_while(|&&at| at <= line_end)
        .find(|&&at| is_for_shell(code, at, line_start));
    // A string with a line break in it leaves a broken string on its first line and on its last.
    let has_broken_string = positions.broken_strings.iter().any(|at| (line_start..=line_end).contains(at));
    let broken_string = positions.broken_strings.first().filter(|_| has_broken_string);
    let mistakes = [
        early_end.map(|&at| (at, Cause::EarlyBacktick { backticks })),
        for_shell.map(|&at| (at, Cause::ShellSubstitution)),
        broken_string.map(|&at| (at, Cause::UnterminatedString)),
    ];
    if let Some(first) = mistakes.into_iter().flatten().min_by_key(|(at, _)| *at) {
        return first;
    }
    let at_end = reported >= code.trim_end().len();
    let first_word = code[reported..].trim_start().split(|c: char| !c.is_alphabetic()).next();
    let innermost = positions.unclosed.last().map(|&at| (at, code.as_bytes()[at]));
    match (first_word, innermost, positions.first_stray_closer) {
        (Some("import"), ..) => (reported, Cause::Import),
        (Some("export"), ..) => (reported, Cause::Export),
        (_, Some((at, b'`')), _) if at <= line_end => (at, Cause::UnterminatedTemplate),
        (_, None, Some(at)) if at_end || at == reported => (at, Cause::StrayBracket),
        (_, Some((at, _)), _) if at_end => (at, Cause::UnclosedBracket),
        _ => (reported, Cause::Unknown),
    }
}

/// Whether what follows a template's closing backtick reads as more of its text.
fn is_mid_text(code: &str, backtick: usize) -> bool {
    let rest = code[backtick + 1..].trim_start_matches([' ', '\t']);
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let is_spaced = rest.len() < code.len() - backtick - 1;
    match rest.chars().next() {
        None | Some(',' | ';' | ')' | ']' | '}' | '+' | ':' | '?' | '=' | '&' | '|' | '!') => false,
        // PowerShell continues a line with " `".
        Some('\r' | '\n') => {
            code[..backtick].ends_with(' ') && rest.trim_start().starts_with(['-', '|', '"', '\'', '$'])
        }
        Some('.') => {
            let after_member = rest[1..].trim_start_matches(is_word);
            !(after_member.starts_with('(') || rest.starts_with(".length"))
        }
        _ => !(is_spaced && ["as ", "satisfies ", "in ", "//", "/*"].iter().any(|code| rest.starts_with(code))),
    }
}

/// Whether a `${…}` on or after the reported line's start holds shell syntax that is not JavaScript.
fn is_for_shell(code: &str, dollar: usize, line_start: usize) -> bool {
    let inside = &code[dollar + 2..];
    let inside = &inside[..inside.floor_char_boundary(200)];
    let inside = inside.split(['}', '\n']).next().unwrap_or_default();
    let operator = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let swallows_the_brace = operator.starts_with("//") || operator.starts_with("/*");
    let is_shell = operator.starts_with([':', '#', '@', '{'])
        || ["[@", "[*", "%%", "%.", "%/", "^^", ",,"].iter().any(|op| operator.starts_with(op));
    swallows_the_brace
        || (dollar >= line_start && (is_shell || operator.ends_with(['^', ',', '*', '/', '%', '-', '?'])))
}
