//! Masks one line, word by word.

use super::load::Loads;
use super::noise::Noise;
use super::{keys, names, times};

/// Stands for a masked part.
pub(super) const MASK: u8 = 0xFF;

/// Everything after one of these on a line is a reading that never stands still.
const RESTLESS_TAILS: [&str; 4] = ["load average", "Cpu(s):", "rtt min/", "round-trip"];
const ASCII_SPINNER: &[u8] = b"|/-\\";

/// Appends `line` to `masked`, with single spaces and a mark for each moving part.
pub(super) fn mask(line: &str, noise: &Noise, masked: &mut Vec<u8>) {
    let line = without_spinner(line.trim_ascii().as_bytes());
    let start = masked.len();
    let loads = Loads::of(line, noise);
    let mut at = 0;
    while let Some(&byte) = line.get(at) {
        let (before, rest) = line.split_at(at);
        let made_up = match byte {
            b'0'..=b'9' => names::made_up_number(before, rest).or_else(|| loads.length(before, rest)),
            b'@' => names::object_hash(before, rest),
            _ => None,
        };
        if let Some(length) = made_up {
            push_mask(masked);
            at += length;
        } else if matches!(byte, b't' | b'T' | b'f')
            && let Some(path) = names::temporary_path(before, rest)
        {
            for step in path.split_inclusive(names::is_separator) {
                let name = step.strip_suffix(b"/").or(step.strip_suffix(b"\\")).unwrap_or(step);
                masked.extend_from_slice(if names::is_made_up(name) { &[MASK, b'/'] } else { step });
            }
            at += path.len();
        } else if byte.is_ascii_digit() {
            at += number(line, at, noise, masked, start);
        } else if byte.is_ascii_alphabetic() {
            at += word(rest, noise, masked);
        } else if rest.starts_with(b"./") && (at == 0 || b" \t'".contains(&line[at - 1])) {
            // Programs repeat a path as it was spelled.
            at += "./".len();
        } else if is_spinner_glyph(rest) {
            push_mask(masked);
            at += 3;
        } else {
            if !byte.is_ascii_whitespace() {
                masked.push(byte);
            } else if masked.last() != Some(&b' ') {
                masked.push(b' ');
            }
            at += 1;
        }
    }
}

/// Masks or copies what starts with a digit at `at`, and returns its length.
fn number(line: &[u8], at: usize, noise: &Noise, masked: &mut Vec<u8>, start: usize) -> usize {
    let (before, rest) = line.split_at(at);
    if let Some(length) = times::clock(rest)
        // `main.rs:12:34` is a position.
        && (length > "00:00".len() || !before.ends_with(b":"))
    {
        // A stamp at exactly midnight names a day, as the cursor of a backfill does.
        if !rest.starts_with(b"00:00:00")
            && let Some(date) = times::date_start(&masked[start..])
        {
            masked.truncate(start + date);
        }
        push_mask(masked);
        return length;
    }
    let in_name = matches!(before, [.., previous, b'-' | b'_' | b'.'] if previous.is_ascii_alphanumeric());
    let reading = || times::clock_reading(rest).filter(|_| noise.clock);
    if !in_name
        && let Some(length) =
            times::length(rest).filter(|_| !before.ends_with(b":") || times::clock(rest).is_none()).or_else(reading)
    {
        push_mask(masked);
        return length;
    }
    let digits = times::digits(rest);
    let length = match &rest[digits..] {
        [b'T', time @ ..] if times::clock(time).is_some() => digits + 1,
        _ => rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count(),
    };
    masked.extend_from_slice(&rest[..length]);
    length
}

/// Masks or copies the word that opens `text`, with its value if it is a key; returns the length.
fn word(text: &[u8], noise: &Noise, masked: &mut Vec<u8>) -> usize {
    if matches!(text[0].to_ascii_lowercase(), b'a' | b'c' | b'j' | b'l' | b'o' | b'r') {
        let restless = RESTLESS_TAILS.iter().any(|tail| text.starts_with(tail.as_bytes()));
        if let Some(length) = restless.then_some(text.len()).or_else(|| times::vague_duration(text)) {
            push_mask(masked);
            return length;
        }
    }
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut length = text.iter().take_while(in_word).count();
    // The hour in `run-14:07:03` belongs to the clock.
    if let [.., b'-' | b'_', _, _] = text[..length]
        && times::clock(&text[length - 2..]).is_some()
    {
        length -= 2;
    }
    let (key, rest) = text.split_at(length);
    let follows_request = masked.last_chunk::<8>().is_some_and(|last| last.eq_ignore_ascii_case(b"request "));
    let name = if follows_request && key.eq_ignore_ascii_case(b"id") { b"requestid" } else { key };
    masked.extend_from_slice(key);
    let Some((start, end)) = keys::moving_value(name, rest, noise) else {
        return key.len();
    };
    masked.extend(rest[..start].iter().filter(|byte| **byte != b' '));
    push_mask(masked);
    key.len() + end
}

/// Adjacent masks merge, so that `59s` and `1min 3s` look alike.
fn push_mask(masked: &mut Vec<u8>) {
    if masked.ends_with(&[MASK, b' ']) {
        masked.pop();
    } else if masked.last() != Some(&MASK) {
        masked.push(MASK);
    }
}

fn without_spinner(line: &[u8]) -> &[u8] {
    match line {
        [glyph, b' ', rest @ ..] | [rest @ .., b' ', glyph] if ASCII_SPINNER.contains(glyph) => rest,
        _ => line,
    }
}

/// Braille patterns, and the circles from `◐` to `◓` and from `◴` to `◷`.
fn is_spinner_glyph(text: &[u8]) -> bool {
    matches!(text, [0xE2, 0xA0..=0xA3, _, ..] | [0xE2, 0x97, 0x90..=0x93 | 0xB4..=0xB7, ..])
}
