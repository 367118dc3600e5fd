//! Counts one failure that comes again and again while the model changes the arguments.
//!
//! ```text
//! edit {file_path: "views.py", old_string: "def save(self):"}      old_string was not found
//! edit {file_path: "views.py", old_string: "def save (self):"}     old_string was not found, and 198 more
//! ```
//!
//! Each of these calls is new, so the history takes it for progress, and no count over the ledger would ever rise.

use crate::agent::OpenCall;
use crate::classify::text::hash;
use crate::classify::{self, FailureCause};
use crate::dialect::results;
use crate::memory::BoundedMap;
use crate::protocol::CallResult;

const MAX_MEMBERS: usize = 8;

/// What the failing calls have in common. A further call is refused only if it shares that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Scope {
    /// The tool and what it acts on, such as a file.
    #[default]
    Target,
    /// The host rejected the calls before they reached any target, so they share only the form of their arguments.
    Form,
    /// A service turned the calls away before they reached any target, so they share only their credentials.
    Credentials,
}

/// The latest failures in a row that were alike.
#[derive(Debug, Default)]
pub(super) struct FailureStreak {
    pub scope: Scope,
    /// What each of the calls had in that scope. Only a denial may be met by several tools in one streak.
    /// The value is the lowest offset that failed, because going back from past the end of a file is the remedy.
    members: BoundedMap<u64, MAX_MEMBERS, u64>,
    /// A hash of their error.
    error: u64,
    /// How many model requests have met the failure, and the last of them.
    requests: u32,
    last_step: u64,
}

impl Scope {
    fn of(self, open: &OpenCall) -> Option<u64> {
        let identity = open.call.identity.as_ref()?;
        match self {
            Self::Target => open.call.target_and_wording().map(|(target, _)| target),
            Self::Form => Some(identity.form),
            Self::Credentials => open.call.command().map_or(Some(identity.credentials), classify::credentials),
        }
    }
}

impl FailureStreak {
    /// Takes note of the result of a call that is neither a sleep nor a to-do list.
    pub(super) fn note(&mut self, open: &OpenCall, result: &CallResult, cause: Option<FailureCause>) {
        let Some((scope, shared, error)) = failure(open, result, cause) else { return *self = Self::default() };
        let is_same_scope = scope == self.scope && (scope == Scope::Credentials || self.members.contains_key(&shared));
        if !is_same_scope || error != self.error {
            *self = Self { scope, error, requests: 1, last_step: open.step, ..Self::default() };
        } else if open.outcome.is_new && open.step != self.last_step {
            // An exact repeat is left to the limit on repeats, which knows when to allow one.
            (self.requests, self.last_step) = (self.requests.saturating_add(1), open.step);
        }
        let lowest = self.members.get_or_put(shared, || u64::MAX);
        *lowest = offset(open).min(*lowest);
    }

    /// How many requests before `step` have met the failure, if this call would be one too many.
    pub(super) fn reached_by(&self, open: &OpenCall, step: u64, limit: u32) -> Option<u32> {
        let earlier = self.requests.saturating_sub(u32::from(step == self.last_step));
        let shared = (earlier.saturating_add(1) >= limit).then(|| self.scope.of(open))??;
        let lowest = self.members.get(&shared)?;
        (self.scope != Scope::Target || offset(open) >= *lowest).then_some(earlier)
    }
}

fn offset(open: &OpenCall) -> u64 {
    open.call.identity.as_ref().map_or(0, |identity| identity.offset)
}

/// The scope of a failure, what the call has in that scope, and a hash of the error. `None` if it is no failure.
fn failure(open: &OpenCall, result: &CallResult, cause: Option<FailureCause>) -> Option<(Scope, u64, u64)> {
    let scope = match cause {
        _ if result.is_error && results::is_rejection(&result.text) => Scope::Form,
        Some(FailureCause::Unauthorised) => Scope::Credentials,
        _ if open.call.has_failed(result) && !open.call.answers_no(&result.text) => Scope::Target,
        _ => return None,
    };
    let (_, mut wording) = open.call.target_and_wording()?;
    // An error often quotes an argument. The longest go first, since a short one may be part of a longer one.
    wording.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let error = wording.iter().fold(result.text.clone(), |text, word| without_word(&text, word));
    // Changing a number that the error does not quote is a search for one that works, as in halving a limit.
    let is_number = |word: &&String| word.parse::<f64>().is_ok();
    let tuned: Vec<_> =
        wording.iter().filter(is_number).filter(|_| scope == Scope::Target && error == result.text).collect();
    Some((scope, scope.of(open)?, hash((classify::fingerprint(&error), tuned))))
}

/// The text without `word`, wherever that is not part of a longer word or number.
fn without_word(text: &str, word: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        if !text[..at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric) {
            kept.push_str(&text[from..at]);
            from = at + word.len();
        }
    }
    kept + &text[from..]
}
