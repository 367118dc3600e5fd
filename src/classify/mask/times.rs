//! The shapes of clocks and durations.

use crate::classify::text::is_among;

/// Units written against their number, as in `2m30s`.
const SHORT_UNITS: &str = "ns us µs ms s m h d w y";
/// Units that may follow a space.
const UNITS: &str = "ms msec s sec secs second seconds milliseconds min mins minute minutes hr hrs hour hours µs \
    us";
/// Units too slow to tick between looks: `12 days` is a count unless `ago` follows.
const SLOW_UNITS: &str = "day days week weeks month months year years";
/// Years to milliseconds. No shape here is followed without end, so masking stays linear.
const MAX_DURATION_PARTS: usize = 7;

pub(super) fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn letters(text: &[u8]) -> &[u8] {
    let micro = if text.starts_with("µ".as_bytes()) { "µ".len() } else { 0 };
    &text[..micro + text[micro..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count()]
}

fn fraction(text: &[u8], marks: &[u8]) -> usize {
    match text {
        [mark, rest @ ..] if marks.contains(mark) && digits(rest) > 0 => 1 + digits(rest),
        _ => 0,
    }
}

/// The length of the clock or duration that `text` starts with.
pub(super) fn length(text: &[u8]) -> Option<usize> {
    clock(text).or_else(|| duration(text))
}

/// `14:07`, `2:07:03.211 PM`, or a running time such as `3-01:02:03`.
pub(super) fn clock(text: &[u8]) -> Option<usize> {
    let mut at = digits(text);
    if at == 0 || at > 3 {
        return None;
    }
    if matches!(text.get(at), Some(b'-' | b'.')) && digits(&text[at + 1..]) == 2 {
        at += 3;
    }
    let mut groups = 0;
    while groups < 3
        && let [b':', rest @ ..] = &text[at..]
        && digits(rest) == 2
        && rest[0] < b'6'
    {
        at += 3;
        groups += 1;
    }
    // `12:34:` is a line and a column, and a longer chain is a hardware address.
    if !(groups == 2 || groups == 1 && text.get(at) != Some(&b':')) {
        return None;
    }
    at += fraction(&text[at..], b".");
    if groups == 2 && fraction(&text[at..], b",") == ",000".len() && text.get(at + 4) == Some(&b' ') {
        at += ",000".len();
    }
    if text.get(at) == Some(&b' ') && is_among(letters(&text[at + 1..]), "am pm") {
        at += " am".len();
    }
    Some(at)
}

/// `11m`, `2m30s`, `0.04 ms` or `3 days ago`.
fn duration(text: &[u8]) -> Option<usize> {
    let mut end = 0;
    for _ in 0..MAX_DURATION_PARTS {
        if digits(&text[end..]) == 0 {
            break;
        }
        let mut at = end + digits(&text[end..]);
        at += fraction(&text[at..], b".");
        let spaced = text.get(at) == Some(&b' ');
        at += usize::from(spaced);
        let unit = letters(&text[at..]);
        at += unit.len();
        // Upper-case `M` and `S` are a size and a process state.
        let known = unit.len() > 1 && is_among(unit, UNITS)
            || unit == b"s"
            || !spaced && SHORT_UNITS.split(' ').any(|short| short.as_bytes() == unit)
            || is_among(unit, SLOW_UNITS) && text[at..].starts_with(b" ago");
        if !known {
            return None;
        }
        end = at;
    }
    (end > 0).then_some(end)
}

/// An epoch in seconds or finer, or a timing printed to the microsecond.
pub(super) fn clock_reading(text: &[u8]) -> Option<usize> {
    let whole = digits(text);
    let fraction = fraction(&text[whole..], b".");
    let is_epoch =
        matches!(whole, 10 | 13 | 16 | 19) && matches!(text, [b'1', b'5'..=b'9', ..] | [b'2', b'0'..=b'4', ..]);
    (is_epoch || fraction == ".000000".len()).then_some(whole + fraction)
}
