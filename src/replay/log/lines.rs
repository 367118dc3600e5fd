//! The lines of a plain or zstd-compressed file.

use std::io::{self, BufRead, BufReader, Cursor, Read};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
pub(super) const MAX_LINE_MIB: u64 = 32;
const MAX_LINE_BYTES: u64 = MAX_LINE_MIB << 20;

pub(super) enum Line {
    Ended(String),
    /// The last line has no line end: it is still being written, or an editor saved it so.
    Unended(String),
    TooLong,
}

pub(super) struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    /// The number of the line that was read last, counting from 1.
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub(super) fn new(mut source: impl Read + 'a) -> io::Result<Self> {
        let mut start = Vec::new();
        source.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_compressed = start == ZSTD_MAGIC;
        let whole = Cursor::new(start).chain(source);
        let text: Box<dyn Read> = if is_compressed { Box::new(zstd::Decoder::new(whole)?) } else { Box::new(whole) };
        Ok(Self { source: BufReader::new(text), number: 0 })
    }

    /// The next line, trimmed. A torn last frame ends the file where it tears.
    pub(super) fn next(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        self.number += 1;
        up_to_a_tear(self.source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line))?;
        let text = || String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_ascii().to_owned();
        Ok(match line.last() {
            None => None,
            Some(b'\n') => Some(Line::Ended(text())),
            Some(_) if (line.len() as u64) < MAX_LINE_BYTES => Some(Line::Unended(text())),
            Some(_) => {
                up_to_a_tear(self.source.skip_until(b'\n'))?;
                Some(Line::TooLong)
            }
        })
    }
}

fn up_to_a_tear(read: io::Result<usize>) -> io::Result<()> {
    match read {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
        _ => Ok(()),
    }
}
