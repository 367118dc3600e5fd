//! A turn's calls in a few words, however many there were.

use std::ops::Range;

/// Of a long turn, this many stretches are kept from its start, its first mark and its end.
const KEPT_AT_EACH_PLACE: usize = 3;
/// More could not be told apart in a picture. Later calls lengthen the last.
const MAX_SPANS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activity {
    Wait,
    /// A command in the foreground.
    Command,
    /// The live plugin kept the turn open.
    Held,
    Other,
}

/// What the guard has to do with a call. The first three are shown in the log, and the others are forecast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Refused,
    Moved,
    Held,
    WouldRefuse,
    /// The model would not have made it.
    WouldSkip,
}

/// When one call ran. It keeps its own colour among calls that are left out.
#[derive(Debug)]
pub(crate) struct Span {
    /// In milliseconds from the start of the turn.
    pub time: Range<u64>,
    pub activity: Activity,
    pub mark: Option<Mark>,
}

impl Span {
    pub(crate) fn length_ms(&self) -> u64 {
        self.time.end - self.time.start
    }

    fn absorb(&mut self, other: &Self) {
        self.time.end = self.time.end.max(other.time.end);
        self.mark = self.mark.filter(|_| self.mark == other.mark);
        if self.activity != other.activity {
            self.activity = Activity::Other;
        }
    }
}

/// Calls in a row that were alike. Without a label, calls that are left out.
#[derive(Debug)]
pub(crate) struct Stretch {
    pub label: String,
    pub activity: Activity,
    pub calls: u64,
    pub waited_ms: u64,
    pub mark: Option<Mark>,
    pub spans: Vec<Span>,
    /// The start of its longest call's command or arguments and, if that would be refused, the end of its result.
    pub input: String,
    pub output: String,
}

impl Stretch {
    pub(super) fn new(label: String, span: Span) -> Self {
        let (input, output, Span { activity, mark, .. }) = (String::new(), String::new(), &span);
        Self { label, activity: *activity, calls: 1, waited_ms: 0, mark: *mark, spans: vec![span], input, output }
    }

    fn absorb(&mut self, other: Self) {
        self.calls += other.calls;
        self.waited_ms = self.waited_ms.saturating_add(other.waited_ms);
        if other.longest_ms() > self.longest_ms() {
            (self.input, self.output, self.activity) = (other.input, other.output, other.activity);
        }
        for span in other.spans {
            match self.spans.get_mut(MAX_SPANS - 1) {
                Some(last) => last.absorb(&span),
                None => self.spans.push(span),
            }
        }
    }

    fn longest_ms(&self) -> Option<u64> {
        self.spans.iter().map(Span::length_ms).max()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub stretches: Vec<Stretch>,
    /// How many of the first stretches are there to stay.
    fixed: usize,
    has_mark: bool,
}

impl Timeline {
    pub(super) fn push(&mut self, call: Stretch) {
        if let Some(last) = self.stretches.last_mut().filter(|s| s.label == call.label && s.mark == call.mark) {
            return last.absorb(call);
        }
        let is_first_mark = call.mark.is_some() && !self.has_mark;
        self.has_mark |= is_first_mark;
        self.stretches.push(call);
        if is_first_mark || self.stretches.len() <= KEPT_AT_EACH_PLACE {
            self.fixed = self.stretches.len();
        } else if self.stretches.len() > self.fixed + KEPT_AT_EACH_PLACE {
            let oldest = self.stretches.remove(self.fixed + 1);
            let gap = &mut self.stretches[self.fixed];
            gap.absorb(oldest);
            gap.label.clear();
            (gap.mark, gap.activity) = (None, Activity::Other);
        }
    }
}
