//! Finds the words of a result that may be newly issued ids, so that two results can be compared without them.
//!
//! A mask cannot do this, because `#411` may be a newly issued ticket number in one result, and a sign of progress in
//! another. Only a comparison of two results shows that nothing else changed, and that the number rose by a little.

use std::cell::LazyCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::classify::text::{hash, is_among};
use crate::text::{Pattern, pattern};

/// Further ids are left out of the shape, but are not compared.
const MAX_IDS: usize = 512;
/// Ids that are issued in order lie closer than this. A cursor through a table jumps further.
const MAX_SERIAL_STEP: u64 = 50;
/// A service whose ids are this large has many other users, so its ids may jump by any amount.
const BUSY_SERIAL: u64 = 100_000_000;

/// The value after one of these words is different each time, in no order.
const ARBITRARY_KEYS: &str = "ref uid seed pid tid goroutine";
const SERIAL_KEYS: &str = "id job ticket receipt issue entry comment note";
/// A number after one of these says how far some work has got.
const POSITION_KEYS: &str = "batch step page epoch chunk part shard round iteration";
/// The number after such a word counts the calls that have been made, and says nothing about the work.
static COUNTER_KEY: Pattern = pattern!(
    "(?i)^(num|total)?[_-]?(poll(s|ed)?|attempts?|(re)?tr(y|ies))[_-]?(count|number|num|no)?$|^checked$|^check[_-]?count$"
);
/// In such a line an id marks a position in some work, or names a thing that was there before.
static PROGRESS: Pattern = pattern!(
    "(?i)(^|[^a-z])(last|max|next|cursor|offset|through|up to)[^a-z]|[0-9] of [0-9]",
    "processed|migrated|imported|applied|deleted|removed|dropped|requeued|archived|moved|closed|merged|resolved|reverted",
);

/// A hash, an address or a part of a UUID.
static HEXADECIMAL: Pattern = pattern!("^[0-9a-f]{7,}$|^0x[0-9a-f]{6,}$|[_-][0-9a-f]{12,}$");
static RANDOM_TOKEN: Pattern = pattern!("[0-9][A-Za-z]+[0-9]+[A-Za-z][0-9A-Za-z]{3}|([a-z][A-Z][0-9A-Za-z]*){4}");
/// The key of an issue, or an id that begins with the name of its kind.
static PREFIXED: Pattern = pattern!("^[A-Z]{2,}-[0-9]+$|^(id|msg|req|evt|txn)[_-][0-9]+$");

#[derive(Clone, Copy, Debug)]
pub(crate) struct Id {
    pub hash: u64,
    /// The hash of the id that stood in its place in the first result of this shape.
    pub original: u64,
    order: Order,
}

/// How one id of its kind follows another.
#[derive(Clone, Copy, Debug)]
enum Order {
    Random,
    Serial(u64),
    /// It is no id but a count of attempts, which is noise if it rises by one with each call.
    Counter(u64),
}

/// A masked result, split into its ids and a hash of everything else.
#[derive(Debug, Default)]
pub(crate) struct Shape {
    rest: u64,
    pub ids: Vec<Id>,
    /// Set by [`Shape::differs_only_in_ids`] if one of them has replaced another.
    pub has_new_ids: bool,
}

impl Id {
    fn new(word: &str, order: Order) -> Self {
        Self { hash: hash(word), original: hash(word), order }
    }

    fn may_follow(self, earlier: Self) -> bool {
        match (self.order, earlier.order) {
            (Order::Serial(now), Order::Serial(then)) => {
                now >= then && (now - then < MAX_SERIAL_STEP || then >= BUSY_SERIAL)
            }
            (Order::Counter(now), Order::Counter(then)) => matches!(now.checked_sub(then), Some(0 | 1)),
            _ => true,
        }
    }
}

impl Shape {
    /// The shape of a result that says nothing but this id.
    pub fn of_id(id: &str) -> Self {
        Self { ids: vec![Id::new(id, Order::Random)], ..Self::default() }
    }

    pub(super) fn of(masked: &str) -> Self {
        let (mut rest, mut ids) = (DefaultHasher::new(), Vec::new());
        // A result that is one bare value is what was asked for.
        let is_one_value = !masked.trim_end().contains([' ', '{', '\n', '(']) && !masked.starts_with("http");
        for line in masked.lines().filter(|_| !is_one_value) {
            let shows_progress = LazyCell::new(|| PROGRESS.is_match(line));
            let mut kept_from = 0;
            for word in words_with_digits(line) {
                if let Some(id) = id(line, word.clone(), || *shows_progress) {
                    line[kept_from..word.start].hash(&mut rest);
                    kept_from = word.end;
                    ids.extend((ids.len() < MAX_IDS).then_some(id));
                }
            }
            line[kept_from..].hash(&mut rest);
        }
        Self { rest: rest.finish(), ids, has_new_ids: false }
    }

    /// Whether it is `earlier` with newly issued ids. If so, each id takes over the original of the one it replaces.
    pub fn differs_only_in_ids(&mut self, earlier: &Self) -> bool {
        let is_same = self.rest == earlier.rest
            && !self.ids.is_empty()
            && self.ids.iter().zip(&earlier.ids).all(|(id, earlier)| id.may_follow(*earlier));
        for (id, earlier) in self.ids.iter_mut().zip(&earlier.ids).filter(|_| is_same) {
            id.original = earlier.original;
            self.has_new_ids |= id.hash != earlier.hash && !matches!(id.order, Order::Counter(_));
        }
        is_same
    }
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Where the word begins that goes on at `end`. A word begins with a letter or a digit.
fn word_start(line: &[u8], end: usize) -> usize {
    let start = line[..end].iter().rposition(|byte| !is_in_word(byte)).map_or(0, |before| before + 1);
    line[start..end].iter().position(u8::is_ascii_alphanumeric).map_or(end, |signs| start + signs)
}

/// Every id has a digit and most words have none, so this searches for the digits.
fn words_with_digits(line: &str) -> impl Iterator<Item = Range<usize>> {
    let (line, mut end) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        let digit = end + line[end..].iter().position(u8::is_ascii_digit)?;
        end = digit + line[digit..].iter().take_while(|byte| is_in_word(byte)).count();
        Some(word_start(line, digit)..end)
    })
}

fn word_before(line: &[u8], at: usize) -> &[u8] {
    let Some(last_letter) = line[..at].iter().rposition(u8::is_ascii_alphanumeric) else { return &[] };
    let length = line[last_letter..at].iter().take_while(|byte| is_in_word(byte)).count();
    &line[word_start(line, last_letter)..last_letter + length]
}

fn id(line: &str, word: Range<usize>, shows_progress: impl Fn() -> bool) -> Option<Id> {
    // A value that opens its line is the answer itself, as from `uuidgen` or `sha256sum`.
    let sign = *line.as_bytes()[..word.start].last()?;
    let (whole_key, text) = (word_before(line.as_bytes(), word.start), &line[word]);
    let key = super::keys::last_word(whole_key);
    let is_serial = || is_among(key, SERIAL_KEYS) || sign == b'#' || sign == b'/' && line.starts_with("http");
    let number = || text[text.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse();
    let order = if let Some(count) =
        text.parse().ok().filter(|_| COUNTER_KEY.is_match(&String::from_utf8_lossy(whole_key)))
    {
        Order::Counter(count)
    } else if is_among(key, ARBITRARY_KEYS) {
        Order::Random
    } else if HEXADECIMAL.is_match(text) && text.contains(char::is_alphabetic) || RANDOM_TOKEN.is_match(text) {
        (text.starts_with("0x") || !shows_progress()).then_some(Order::Random)?
    } else {
        let is_issued = (is_serial() || PREFIXED.is_match(text)) && !shows_progress() && !is_among(key, POSITION_KEYS);
        is_issued.then(|| number().map_or(Order::Random, Order::Serial))?
    };
    Some(Id::new(text, order))
}
