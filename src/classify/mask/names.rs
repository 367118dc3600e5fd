//! Names that the machine makes up anew for each run: addresses, process ids and temporary files.

use super::times::digits;
use crate::classify::text::is_among;

/// Directories that hold temporary files. `folders` is macOS's `/var/folders`.
const TEMPORARY_ROOTS: &str = "tmp temp folders";
/// What surrounds the process id in a warning of Node's, a sanitiser's report and a Rust panic.
const PROCESS_IDS: [(&str, &str); 3] = [("(node:", ")"), ("==", "=="), ("' (", ") panicked")];
/// What follows the process id when a shell reports a crash.
const CRASHES: [&str; 6] =
    [" Segmentation fault", " Aborted", " Killed", " Bus error", " Illegal instruction", " Floating point exception"];
/// Those that a system picks for a client's end of a connection.
const EPHEMERAL_PORTS: std::ops::RangeInclusive<&[u8]> = b"32768"..=b"65535";
/// A timestamp as a file name spells it; `0` is any digit and `_` any separator.
const FILE_STAMP: &[u8] = b"0000-00-00T00_00_00";
const SHORTEST_RANDOM_PART: usize = 6;

/// The length of the address, process id or file stamp that `rest` starts with.
pub(super) fn made_up_number(before: &[u8], rest: &[u8]) -> Option<usize> {
    if let [b'0', b'x', hex @ ..] = rest {
        let length = hex.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        // Fewer digits are flags or a checksum, and more are a hash. A debugger opens its line with where it is.
        let shortest = if before.ends_with(b"at ") || before.ends_with(b"address ") { 6 } else { 9 };
        return ((shortest..=16).contains(&length) && !before.is_empty()).then_some("0x".len() + length);
    }
    let length = digits(rest);
    let fits = |(shape, byte): (&u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b'_' => b"_-".contains(byte),
        _ => shape == byte,
    };
    if length == 4 && rest.len() > FILE_STAMP.len() && FILE_STAMP.iter().zip(rest).all(fits) {
        return Some(FILE_STAMP.len() + 1 + digits(&rest[FILE_STAMP.len() + 1..]).min(3))
            .filter(|_| rest[FILE_STAMP.len()].is_ascii());
    }
    let surrounds = |(open, close): &(&str, &str)| {
        before.ends_with(open.as_bytes()) && rest[length..].starts_with(close.as_bytes())
    };
    let (number, after) = rest.split_at(length);
    let has_crashed =
        || CRASHES.iter().any(|crash| after.starts_with(crash.as_bytes())) && before.trim_ascii_end().ends_with(b":");
    let is_client_port =
        || length == 5 && before.ends_with(b":") && after.starts_with(b"->") && EPHEMERAL_PORTS.contains(&number);
    (PROCESS_IDS.iter().any(surrounds) || has_crashed() || is_client_port()).then_some(length)
}

/// The length of the `@1b6d3586` after a Java class's name.
pub(super) fn object_hash(before: &[u8], rest: &[u8]) -> Option<usize> {
    let class = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).last()?;
    let hash = &rest[1..][..rest[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
    let is_hash = matches!(hash.len(), 6..=8) && hash.iter().all(u8::is_ascii_hexdigit);
    (class.is_ascii_uppercase() && is_hash).then_some(1 + hash.len())
}

/// The temporary path or name that `rest` starts with.
pub(super) fn temporary_path<'t>(before: &[u8], rest: &'t [u8]) -> Option<&'t [u8]> {
    let first = &rest[..rest.iter().take(8).take_while(|byte| byte.is_ascii_alphabetic()).count()];
    let is_root = is_among(first, TEMPORARY_ROOTS)
        && before.last().is_some_and(is_separator)
        && rest.get(first.len()).is_some_and(is_separator);
    if !is_root && !rest.starts_with(b"tmp") {
        return None;
    }
    let in_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte) || is_separator(byte);
    let mut length = rest.iter().take_while(in_path).count();
    if rest.get(length) == Some(&b':') {
        // Those may be the hours of a clock.
        length -= rest[..length].iter().rev().take(2).take_while(|byte| byte.is_ascii_digit()).count();
    }
    Some(&rest[..length])
}

pub(super) fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

/// Whether one step of a temporary path was made up. `part-0012.csv` counts something, and was not.
pub(super) fn is_made_up(name: &[u8]) -> bool {
    let is_random = |part: &[u8]| {
        let number = &part[part.len() - part.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()..];
        let is_jumbled = |pair: &[u8]| {
            pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()
                || !pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase()
        };
        number.len() >= 5 && number[0] != b'0' && !number.ends_with(b"00")
            || part.len() >= SHORTEST_RANDOM_PART && part.windows(2).any(is_jumbled)
    };
    let name = name.strip_prefix(b".").unwrap_or(name);
    let stem = name.split(|byte| *byte == b'.').next().unwrap_or(name);
    // Python adds eight characters to `tmp`, and `mktemp` ten to `tmp.`.
    name.starts_with(b"tmp") && (stem.len() == 11 || stem.len() == 3 && name.len() == 14)
        || name.strip_prefix(b"pytest-").is_some_and(|run| digits(run) > 0)
        || name.split(|byte| b"-_.".contains(byte)).any(is_random)
}
