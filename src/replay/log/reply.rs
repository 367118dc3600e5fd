//! A model's reply, of which only the time and the tokens matter. With its stream, it is most of a log.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::content::Block;
use crate::text::TAG;

/// Quotes inside a string are escaped, so these can only be keys.
static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""usage":{"#));
static REWRITE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""surfaceOp":{"#));

#[derive(Deserialize)]
pub(super) struct Reply<'a> {
    usage: Option<Usage>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

/// The counts are disjoint. Reasoning is part of the output.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl Reply<'_> {
    /// `None` if the live plugin wrote it, so that no request was made.
    pub(super) fn tokens(self) -> Option<u64> {
        let is_the_guards = |block: &Block| block.text.as_ref().is_some_and(|text| text.starts_with(TAG));
        let tokens = self.usage.unwrap_or_default().total();
        let unmetered = self.message.filter(|_| tokens == 0);
        match unmetered.and_then(|message| serde_json::from_str::<Block>(message.get()).ok()) {
            Some(message) if message.content.iter().all(is_the_guards) => None,
            _ => Some(tokens),
        }
    }
}

impl Usage {
    fn total(self) -> u64 {
        let counts = [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens];
        counts.into_iter().flatten().fold(0, u64::saturating_add)
    }
}

/// The time and the tokens of a line just as the host writes it, without parsing the rest. Its stream may
/// report usage too, so a line whose reports differ, or give no tokens, is left to the parser.
pub(super) fn skim(line: &[u8]) -> Option<(u64, u64)> {
    let (_, rest) = number(line.strip_prefix(br#"{"type":"assistant/message","seq":"#)?)?;
    let (time, rest) = number(rest.strip_prefix(br#","time":"#)?)?;
    if !rest.starts_with(br#","data":"#) || REWRITE.find(rest).is_some() {
        return None;
    }
    let usage_at = |at: usize| {
        let object = &rest[at + USAGE.needle().len() - 1..];
        Usage::deserialize(&mut serde_json::Deserializer::from_slice(object)).ok().map(Usage::total)
    };
    let mut reports = USAGE.find_iter(rest).map(usage_at);
    let tokens = reports.next()?.filter(|tokens| *tokens > 0)?;
    reports.all(|other| other == Some(tokens)).then_some((time, tokens))
}

fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().position(|byte| !byte.is_ascii_digit())?);
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}
