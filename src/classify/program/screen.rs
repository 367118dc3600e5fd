//! Rules out most programs as no-ops without parsing them.

/// Code outside strings, comments and whitespace. A sleep helper with a log line takes about 130.
const MAX_CODE_BYTES: usize = 400;
/// The only members that a no-op uses.
const MEMBERS: &str = "log info warn error debug resolve stringify setTimeout now toISOString toString \
    toTimeString toLocaleString toLocaleTimeString";
const KEYWORDS_OF_WORK: &str = "for while if import require class";

/// How many bytes of code the program has, or `None` if it cannot be a no-op.
pub(super) fn code_bytes(source: &str) -> Option<usize> {
    let source = source.as_bytes();
    let (mut at, mut code) = (0, 0);
    while at < source.len() {
        let rest = &source[at..];
        at += match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/")? + "/**/".len(),
            [b'/' | b'%' | b'^' | b'&', ..] => return None,
            [b'"' | b'\'' | b'`', ..] => {
                code += 2;
                string_length(rest)?
            }
            [byte, ..] if byte.is_ascii_whitespace() => 1,
            [byte, ..] if byte.is_ascii_alphabetic() => {
                let word = &rest[..rest.iter().take_while(|b| b.is_ascii_alphanumeric()).count()];
                let among = |words: &str| words.split(' ').any(|entry| entry.as_bytes() == word);
                if among(KEYWORDS_OF_WORK) || source[..at].ends_with(b".") && !among(MEMBERS) {
                    return None;
                }
                code += word.len();
                word.len()
            }
            _ => {
                code += 1;
                1
            }
        };
        if code > MAX_CODE_BYTES {
            return None;
        }
    }
    Some(code)
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(text[0], b'\\', text.get(at..)?)?;
        if text[at] != b'\\' {
            return Some(at + 1);
        }
        at += 2;
    }
}
