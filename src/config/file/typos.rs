//! Finds the common mistakes in a hand-edited file that a YAML parser's errors do not name.

use super::remarks::Remark;
use super::texts;

/// They pass for a space or a colon in an editor, and come from web pages and input methods.
const LOOK_ALIKES: [char; 3] = ['\u{a0}', '\u{3000}', '：'];

/// The likeliest reason why this text is not valid YAML.
pub(super) fn likely_cause(text: &str) -> Option<Remark> {
    let at_first_line = |sentence, test: fn(&str) -> bool| Some(Remark::at(sentence, text.lines().position(test)? + 1));
    let is_row =
        |line: &str| line.trim_start_matches(['[', ']', ' ']).starts_with(|c: char| c == '-' || c.is_alphabetic());
    // A new profile's patch file holds `[]`, and people add their rows around it.
    at_first_line(texts::STOCK_LIST_KEPT, |line| line.starts_with("[]"))
        .filter(|_| text.lines().any(is_row))
        .or_else(|| at_first_line(texts::FENCE, |line| line.starts_with("```")))
        .or_else(|| at_first_line(texts::TAB, |line| line.trim_start_matches(' ').starts_with('\t')))
        .or_else(|| look_alike(text))
}

/// The first look-alike character in a line's indentation, or just after its key.
pub(super) fn look_alike(text: &str) -> Option<Remark> {
    text.lines().zip(1..).find_map(|(text, line)| {
        let key_and_rest = text.trim_start_matches([' ', '-']);
        let after_key = key_and_rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let found = after_key.strip_prefix(':').unwrap_or(after_key).chars().next()?;
        let sentence = if found == '\u{a0}' { texts::NO_BREAK_SPACE } else { texts::FULL_WIDTH };
        LOOK_ALIKES.contains(&found).then(|| Remark::at(sentence, line))
    })
}
