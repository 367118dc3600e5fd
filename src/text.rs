//! Helpers for text: regular expressions, and safe ways to put a user's text or a number into a sentence.

/// Opens everything that the guard says to a model.
pub(crate) const TAG: &str = "[wait-guard]";

const EXCERPT_CHARS: usize = 200;
const HEADLINE_COMMAND_CHARS: usize = 60;
const LISTED_NAMES: usize = 8;

pub(crate) type Pattern = std::sync::LazyLock<regex::Regex>;

/// A regular expression that matches any of these alternatives. It is compiled when it is first used.
macro_rules! pattern {
    ($($alternative:expr),+ $(,)?) => {
        Pattern::new(|| regex::Regex::new(&[$(&$alternative[..]),+].join("|")).expect("the pattern is valid"))
    };
}
pub(crate) use pattern;

/// Whether this is a control character, or a mark that reorders what a terminal shows.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `max` characters on one line, with nothing in them that a terminal would act on.
pub(crate) fn one_line(text: &str, max: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c)).filter(|word| !word.is_empty());
    let mut chars = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// A command on one line, between more backticks than it holds in a row, so that none of its own can end the span.
pub(crate) fn code(text: &str, max: usize) -> String {
    let line = one_line(text, max);
    let fence = fence_for(&line, 1);
    if fence.len() > 1 { format!("{fence} {line} {fence}") } else { format!("`{line}`") }
}

/// A command for a headline, as a code span. A leading `cd …` is left out, since it would hide what is run.
pub(crate) fn short_command(command: &str) -> String {
    static LEADING_CD: Pattern =
        pattern!(r#"^(?:\s*(?i:cd|pushd|set-location) +(?:"[^"]*"|'[^']*'|\\.|[^;&|\n"'])+(?:&&|;|\n))+\s*(\S)"#);
    code(&LEADING_CD.replace(command, "$1"), HEADLINE_COMMAND_CHARS)
}

/// A Markdown fence for the text: at least `least` backticks, and more than the text has in a row.
pub(crate) fn fence_for(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// The text with its lines, and with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|c| matches!(c, '\n' | '\t') || !is_unprintable(*c)).collect()
}

/// The end of a result, since that is where a log has its latest lines.
pub(crate) fn excerpt(text: &str) -> String {
    let text = text.trim_end();
    let start = text.char_indices().rev().nth(EXCERPT_CHARS - 1).map_or(0, |(at, _)| at);
    let tail = one_line(&text[start..], EXCERPT_CHARS);
    if start > 0 { format!("…{tail}") } else { tail }
}

/// Replaces each `{name}` in one pass, so that a value which looks like a placeholder stays text.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    static PLACEHOLDER: Pattern = pattern!(r"\{(\{*[a-zA-Z]+)\}");
    let value = |found: &regex::Captures| {
        values.iter().find(|(name, _)| *name == &found[1]).map_or(&found[0], |(_, value)| value).to_owned()
    };
    PLACEHOLDER.replace_all(template, value).into_owned()
}

/// Writes milliseconds as seconds, with one decimal below ten seconds.
pub(crate) fn seconds(ms: u64) -> String {
    match ms.saturating_add(50) / 100 {
        tenths if tenths < 100 && tenths % 10 != 0 => format!("{}.{}", tenths / 10, tenths % 10),
        _ => (ms.saturating_add(500) / 1000).to_string(),
    }
}

pub(crate) fn name_list(names: &[String]) -> String {
    let shown = names[..names.len().min(LISTED_NAMES)].join(", ");
    match names.len().saturating_sub(LISTED_NAMES) {
        0 => shown,
        left => format!("{shown} (+{left} more)"),
    }
}

/// The lines of a list under its heading. An empty list has only the line `when_empty`, if there is one.
pub(crate) fn bulleted(
    heading: String,
    when_empty: Option<String>,
    items: impl Iterator<Item = String>,
) -> Vec<String> {
    let lines: Vec<_> = items.map(|item| format!("  • {item}")).collect();
    (if lines.is_empty() { when_empty } else { Some(heading) }).into_iter().chain(lines).collect()
}

#[test]
fn quoted_text_stays_text() {
    assert_eq!(one_line(" a\u{1b}[2J\r\n\u{202e}b ", 20), "a [2J b");
    assert_eq!(one_line("中文中文", 3), "中文…");
    assert_eq!(fill("{a}{b} {{a}} {c} {", &[("a", "{b}"), ("b", "$&")]), "{b}$& {{a}} {c} {");
}

#[test]
fn a_headline_leaves_out_a_leading_cd() {
    for command in
        ["make", "cd /a/b && make", "cd 'a; b' && cd \"c d\"; make", "cd a\\ b\n  make", "Set-Location a; make"]
    {
        assert_eq!(short_command(command), "`make`", "{command}");
    }
    for command in ["cd a", "cd a;", "cd a || exit", "cdk deploy && make", "make; cd a && make"] {
        assert_eq!(short_command(command), format!("`{command}`"));
    }
}
