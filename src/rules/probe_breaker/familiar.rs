//! Whether a program whose calls have all been seen before makes something new of them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::trace::{MAX_KEPT_SOURCE_BYTES, Trace};
use crate::classify::text::hash;
use crate::classify::{self, program};
use crate::dialect::program_traits;
use crate::memory::push_bounded;
use crate::protocol::CallResult;

const MAX_MARKS: usize = 512;
/// A program that returns more than this, and is progress anyway, is not worth masking.
const MAX_EAGER_BYTES: usize = 2048;

/// Marks of the sources that have run, of what they search for and do, and of what they returned.
#[derive(Debug, Default)]
pub(super) struct Familiar {
    marks: VecDeque<u64>,
    /// The last source. It is parsed only when a verdict depends on it.
    unparsed: Option<Arc<str>>,
}

impl Familiar {
    /// Before one of its calls is refused: whether the program may be after something new.
    pub(super) fn may_go_further(&mut self, trace: &mut Trace) -> bool {
        self.is_unlike_earlier(trace, |traits| traits.actions.iter().chain(&traits.searches).copied().collect())
    }

    /// Notes a program that made calls, and says whether it found out something that they do not show.
    pub(super) fn is_news(&mut self, trace: &mut Trace, result: &CallResult) -> bool {
        let Some(calls) = &trace.calls else { return false };
        let is_relay = !calls.last_line.is_empty() && result.text.contains(&calls.last_line);
        let is_compared = !is_relay && (!calls.has_new || result.text.len() <= MAX_EAGER_BYTES);
        let returns_news =
            result.clipped || is_compared && self.learn(hash((calls.first, classify::fingerprint(&result.text))));
        let is_news =
            !calls.has_new && (returns_news || self.is_unlike_earlier(trace, |traits| traits.searches.clone()));
        if self.learn(hash(&trace.code)) {
            self.unparsed = (trace.code.len() <= MAX_KEPT_SOURCE_BYTES).then(|| trace.code.clone());
        }
        is_news
    }

    fn is_unlike_earlier(&mut self, trace: &mut Trace, marks: fn(&program::Traits) -> Vec<u64>) -> bool {
        if self.marks.contains(&hash(&trace.code)) {
            return false;
        }
        if let Some(earlier) = self.unparsed.take().map(|code| program_traits(&code)) {
            earlier.searches.into_iter().chain(earlier.actions).for_each(|mark| _ = self.learn(mark));
        }
        trace.traits().opaque || marks(trace.traits()).iter().any(|mark| !self.marks.contains(mark))
    }

    /// Whether the mark is new.
    fn learn(&mut self, mark: u64) -> bool {
        let is_new = !self.marks.contains(&mark);
        if is_new {
            push_bounded(&mut self.marks, mark, MAX_MARKS);
        }
        is_new
    }
}
