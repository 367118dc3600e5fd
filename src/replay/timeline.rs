//! A summary of a turn's calls, whose size is bounded however many there were.

use std::ops::Range;

/// A long turn lists this many groups in each of three places: at its start, leading up to its first marked call, and
/// at its end. The groups between those places are merged into one.
const KEPT_AT_EACH_PLACE: usize = 3;
/// More spans could not be told apart in a picture, so later calls of a group are merged into the last one.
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

/// What the log shows the guard doing to a call or, for the variants named `Would…`, what the forecast says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Refused,
    /// It was denied because its turn had already been stopped.
    AfterStop,
    Moved,
    /// It is a wait that paused its turn.
    Paused,
    Held,
    WouldRefuse,
    WouldPause,
    /// The model would not have made it.
    WouldSkip,
}

/// When one call ran. It has its own activity and mark, so it keeps its colour in a group of mixed calls.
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

    fn merge(&mut self, other: &Self) {
        self.time.end = self.time.end.max(other.time.end);
        self.mark = self.mark.filter(|_| self.mark == other.mark);
        if self.activity != other.activity {
            self.activity = Activity::Other;
        }
    }
}

/// Consecutive calls with the same label and mark. A group without a label stands for calls that are not listed.
#[derive(Debug)]
pub(crate) struct CallGroup {
    pub label: String,
    pub activity: Activity,
    pub calls: u64,
    pub waited_ms: u64,
    pub mark: Option<Mark>,
    pub spans: Vec<Span>,
    /// The start of the command or the arguments of its longest call.
    pub input: String,
    /// The end of that call's result, if the call was refused or would be.
    pub output: String,
}

impl CallGroup {
    pub(super) fn new(label: String, span: Span) -> Self {
        let (input, output, Span { activity, mark, .. }) = (String::new(), String::new(), &span);
        Self { label, activity: *activity, calls: 1, waited_ms: 0, mark: *mark, spans: vec![span], input, output }
    }

    fn merge(&mut self, other: Self) {
        self.calls += other.calls;
        self.waited_ms = self.waited_ms.saturating_add(other.waited_ms);
        if other.longest_ms() > self.longest_ms() {
            (self.input, self.output, self.activity) = (other.input, other.output, other.activity);
        }
        for span in other.spans {
            match self.spans.get_mut(MAX_SPANS - 1) {
                Some(last) => last.merge(&span),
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
    pub groups: Vec<CallGroup>,
    /// How many groups at the start will never be merged. The group after them collects the unlisted calls.
    kept: usize,
    has_mark: bool,
}

impl Timeline {
    pub(super) fn push(&mut self, call: CallGroup) {
        if let Some(last) = self.groups.last_mut().filter(|last| last.label == call.label && last.mark == call.mark) {
            return last.merge(call);
        }
        let is_first_mark = call.mark.is_some() && !self.has_mark;
        self.has_mark |= is_first_mark;
        self.groups.push(call);
        if is_first_mark || self.groups.len() <= KEPT_AT_EACH_PLACE {
            self.kept = self.groups.len();
        } else if self.groups.len() > self.kept + KEPT_AT_EACH_PLACE {
            let oldest = self.groups.remove(self.kept + 1);
            let unlisted = &mut self.groups[self.kept];
            unlisted.merge(oldest);
            unlisted.label.clear();
            (unlisted.mark, unlisted.activity) = (None, Activity::Other);
        }
    }
}
