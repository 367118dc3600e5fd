//! The lines of a plain or zstd-compressed file.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::content::lossy_string;
use crate::sentence::{Sentence, sentence};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// The size of a zstd block, which can then be decoded in one step.
const BUFFER_BYTES: usize = 128 * 1024;
const MAX_LINE_BYTES: u64 = 32 << 20;
const TOO_LONG: Sentence = sentence(
    "line {line} is longer than 32 MiB and was left out ({count} in all)",
    "第 {line} 行超过 32 MiB，已略过（共 {count} 行）",
);
/// The least that a line takes from the budget. Every real record is longer, and a flood of empty lines would
/// otherwise take time out of all proportion to its size.
const MIN_CHARGED_BYTES: usize = 64;

/// How many more bytes may be unpacked from an archive. All of its logs share it.
pub(crate) type UnpackBudget = Arc<AtomicU64>;

/// The bytes of a log, plain or compressed.
pub(crate) trait Source {
    /// This may be called more than once, because a fork has to be read twice.
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>>;

    /// A log in an archive has a limit on its unpacked size.
    fn budget(&self) -> Option<UnpackBudget>;
}

pub(super) struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    budget: Option<UnpackBudget>,
    /// The number of the line that was read last, counting from 1.
    pub number: u64,
    /// Each kind of fault that has been found, with the first line that has it and the number of such lines.
    pub faults: Vec<(Sentence, u64, u64)>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: &'a mut dyn Source) -> io::Result<Self> {
        let (budget, mut source, mut start) = (source.budget(), source.read_from_start()?, Vec::new());
        source.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_compressed = start == ZSTD_MAGIC;
        let whole = Cursor::new(start).chain(source);
        let text: Box<dyn Read> = if is_compressed { Box::new(zstd::Decoder::new(whole)?) } else { Box::new(whole) };
        Ok(Self { source: BufReader::with_capacity(BUFFER_BYTES, text), budget, number: 0, faults: Vec::new() })
    }

    /// The next line that is neither blank nor too long, with its line end if it has one. If the last zstd frame is
    /// incomplete, the file ends where that frame does.
    pub(super) fn next(&mut self) -> io::Result<Option<String>> {
        loop {
            self.number += 1;
            let mut line = self.read_piece()?;
            let Some(&last) = line.last() else { return Ok(None) };
            if last != b'\n' && line.len() as u64 == MAX_LINE_BYTES {
                while self.read_piece()?.last().is_some_and(|last| *last != b'\n') {}
                self.note_fault(TOO_LONG);
                continue;
            }
            if line.starts_with(BYTE_ORDER_MARK) {
                line.drain(..BYTE_ORDER_MARK.len());
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(lossy_string(line)));
            }
        }
    }

    /// Notes a fault in the line that was read last. Its sentence has the placeholders `{line}` and `{count}`.
    pub(super) fn note_fault(&mut self, fault: Sentence) {
        match self.faults.iter_mut().find(|(known, ..)| *known == fault) {
            Some((.., count)) => *count += 1,
            None => self.faults.push((fault, self.number, 1)),
        }
    }

    /// Reads to the end of the line, or as much as a line may hold.
    fn read_piece(&mut self) -> io::Result<Vec<u8>> {
        let mut piece = Vec::new();
        match self.source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut piece) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            _ => {}
        }
        let charge = piece.len().max(MIN_CHARGED_BYTES) as u64;
        let spend = |left: &UnpackBudget| left.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(charge)));
        let was_used_up = self.budget.as_ref().is_some_and(|left| spend(left) == Ok(0));
        if was_used_up { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(piece) }
    }
}
