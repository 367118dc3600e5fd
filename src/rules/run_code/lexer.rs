//! Finds the strings, templates and brackets of a program that does not parse.
//!
//! A parser that recovers from errors would hide the very mistake, so this reads from start to end as the engine does.

/// Byte offsets into the program.
#[derive(Debug, Default)]
pub(super) struct Positions {
    pub template_ends: Vec<usize>,
    pub substitutions: Vec<usize>,
    pub broken_strings: Vec<usize>,
    /// What was still open at the end, innermost last: a bracket, a backtick or a `$`.
    pub unclosed: Vec<usize>,
    pub first_stray_closer: Option<usize>,
}

pub(super) fn scan(code: &str) -> Positions {
    let bytes = code.as_bytes();
    let mut positions = Positions::default();
    let mut last_token = b';';
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let innermost = positions.unclosed.last().map(|&open| bytes[open]);
        let next = bytes.get(at + 1).copied();
        match (innermost == Some(b'`'), byte, next) {
            (true, b'\\', _) => at += 1,
            (true, b'`', _) => {
                positions.unclosed.pop();
                positions.template_ends.push(at);
            }
            (true, b'$', Some(b'{')) => {
                positions.unclosed.push(at);
                positions.substitutions.push(at);
                at += 1;
            }
            (true, ..) => {}
            (_, b'/', Some(b'/')) => at = end_of(code, at, "\n"),
            (_, b'/', Some(b'*')) => at = end_of(code, at + 2, "*/"),
            (_, b'/', _) if b"=(,:[!&|?{};>".contains(&last_token) => at = closing(bytes, at).unwrap_or_else(|end| end),
            (_, b'"' | b'\'', _) => {
                at = closing(bytes, at).unwrap_or_else(|end| {
                    positions.broken_strings.push(at);
                    end
                });
            }
            (_, b'`' | b'(' | b'[' | b'{', _) => positions.unclosed.push(at),
            (_, b')' | b']' | b'}', _) => match (innermost, byte) {
                (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{' | b'$'), b'}') => drop(positions.unclosed.pop()),
                _ => positions.first_stray_closer = positions.first_stray_closer.or(Some(at)),
            },
            _ => {}
        }
        let is_comment = byte == b'/' && matches!(next, Some(b'/' | b'*'));
        if !byte.is_ascii_whitespace() && !is_comment {
            last_token = byte;
        }
        at += 1;
    }
    positions
}

/// The last byte of the next `end`.
fn end_of(code: &str, from: usize, end: &str) -> usize {
    code[from..].find(end).map_or(code.len(), |found| from + found + end.len() - 1)
}

/// Where the string or regular expression that opens at `open` closes, or else where its line ends.
fn closing(bytes: &[u8], open: usize) -> Result<usize, usize> {
    let mut in_class = false;
    let mut at = open + 1;
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n') {
        match byte {
            b'\\' => at += if bytes[at..].starts_with(b"\\\r\n") { 2 } else { 1 },
            b'[' | b']' if bytes[open] == b'/' => in_class = byte == b'[',
            _ if byte == bytes[open] && !in_class => return Ok(at),
            _ => {}
        }
        at += 1;
    }
    Err(at)
}
