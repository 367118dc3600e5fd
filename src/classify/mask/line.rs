//! Masks one line, word by word.

use super::noise::Noise;
use super::{keys, phrases, times};

pub(super) const MASK: u8 = phrases::MASK.as_bytes()[0];

/// Appends `line` to `masked`, with single spaces and a mark for each volatile part.
pub(super) fn mask(line: &str, noise: &Noise, masked: &mut Vec<u8>) {
    let line = phrases::mask(line.trim_ascii(), noise);
    let (line, mut at) = (line.as_bytes(), 0);
    while let Some(&byte) = line.get(at) {
        let rest = &line[at..];
        if byte.is_ascii_digit() {
            at += number(line, at, noise, masked);
        } else if byte.is_ascii_alphabetic() {
            at += word(rest, noise, masked);
        } else if rest.starts_with(b"./") && (at == 0 || b" \t'".contains(&line[at - 1])) {
            // Programs print a path as the model spelled it, and `./a` is the same file as `a`.
            at += "./".len();
        } else if byte == MASK {
            push_mask(masked);
            at += 1;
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
fn number(line: &[u8], at: usize, noise: &Noise, masked: &mut Vec<u8>) -> usize {
    let (before, rest) = line.split_at(at);
    let follows_colon = before.ends_with(b":");
    let is_in_name = matches!(before, [.., previous, b'-' | b'_' | b'.'] if previous.is_ascii_alphanumeric());
    let time = match times::clock(rest) {
        // `main.rs:12:34` is a line and a column, and no time.
        Some(length) => Some(length).filter(|length| !follows_colon || *length > "00:00".len()),
        None if is_in_name => None,
        None => times::duration(rest).or_else(|| noise.clock.then(|| times::clock_reading(rest))?),
    };
    if let Some(length) = time {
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
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut length = text.iter().take_while(in_word).count();
    // The hour in `run-14:07:03` belongs to the clock.
    if let [.., b'-' | b'_', _, _] = text[..length]
        && times::clock(&text[length - 2..]).is_some()
    {
        length -= 2;
    }
    let (key, rest) = text.split_at(length);
    let follows_request = || masked.last_chunk::<8>().is_some_and(|last| last.eq_ignore_ascii_case(b"request "));
    let name = if key.eq_ignore_ascii_case(b"id") && follows_request() { b"requestid" } else { key };
    masked.extend_from_slice(key);
    let Some((start, end)) = keys::volatile_value(name, rest, noise) else {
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
