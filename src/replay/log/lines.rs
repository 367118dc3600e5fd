//! The lines of a plain or zstd-compressed file.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::atomic::Ordering::Relaxed;

use crate::replay::{Allowance, Source};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
pub(super) const MAX_LINE_MIB: u64 = 32;
const MAX_LINE_BYTES: u64 = MAX_LINE_MIB << 20;
/// Every real record is longer. A flood of empty lines takes time out of all proportion to its size.
const LEAST_CHARGED_BYTES: usize = 64;

pub(super) enum Line {
    Ended(String),
    /// The last line has no line end: it is still being written, or an editor saved it so.
    Unended(String),
    TooLong,
}

pub(super) struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    allowance: Option<Allowance>,
    /// The number of the line that was read last, counting from 1.
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: &'a mut dyn Source) -> io::Result<Self> {
        let (allowance, mut source, mut start) = (source.allowance(), source.read_from_start()?, Vec::new());
        source.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_compressed = start == ZSTD_MAGIC;
        let whole = Cursor::new(start).chain(source);
        let text: Box<dyn Read> = if is_compressed { Box::new(zstd::Decoder::new(whole)?) } else { Box::new(whole) };
        Ok(Self { source: BufReader::new(text), allowance, number: 0 })
    }

    /// The next line, trimmed. A torn last frame ends the file where it tears.
    pub(super) fn next(&mut self) -> io::Result<Option<Line>> {
        self.number += 1;
        let line = self.read_piece()?;
        let text = || String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_ascii().to_owned();
        Ok(match line.last() {
            None => None,
            Some(b'\n') => Some(Line::Ended(text())),
            Some(_) if (line.len() as u64) < MAX_LINE_BYTES => Some(Line::Unended(text())),
            Some(_) => {
                while self.read_piece()?.last().is_some_and(|last| *last != b'\n') {}
                Some(Line::TooLong)
            }
        })
    }

    /// Reads to the end of the line, or as much as a line may hold.
    fn read_piece(&mut self) -> io::Result<Vec<u8>> {
        let mut piece = Vec::new();
        match self.source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut piece) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            _ => {}
        }
        let charge = piece.len().max(LEAST_CHARGED_BYTES) as u64;
        let spend = |left: &Allowance| left.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(charge)));
        let is_spent = self.allowance.as_ref().is_some_and(|left| spend(left) == Ok(0));
        if is_spent { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(piece) }
    }
}
