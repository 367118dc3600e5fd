//! Decides whether the result of a repeated call has changed.
//!
//! The history takes every clock and duration for noise. That is right for noticing a loop, but a time stamp may be
//! the very thing that the model is waiting to see move. So here only what differed between its own two looks is
//! noise, and only once it has seen both and has looked again.

/// The last two results that the model was given of a call. If it has had only one, both are that one.
#[derive(Debug)]
pub(super) struct Baseline {
    pub first: String,
    pub second: String,
}

impl Baseline {
    /// Whether this result differs from the second only in words in which the second differed from the first.
    pub(super) fn covers(&self, result: &str) -> bool {
        let [first, second, third] = [&self.first, &self.second, result].map(|text| text.lines().collect::<Vec<_>>());
        let line_is_covered = |at: usize| {
            let [first, second, third] = [&first, &second, &third].map(|lines| words(lines[at]));
            second == third
                || all_alike(&first, &second, &third, |at| second[at] == third[at] || first[at] != second[at])
        };
        second == third || all_alike(&first, &second, &third, line_is_covered)
    }
}

/// Whether the three lists are equally long, and `holds` at each place in them.
fn all_alike(first: &[&str], second: &[&str], third: &[&str], holds: impl Fn(usize) -> bool) -> bool {
    first.len() == second.len() && second.len() == third.len() && (0..third.len()).all(holds)
}

fn words(line: &str) -> Vec<&str> {
    line.split(|c: char| c.is_whitespace() || "\",;|".contains(c)).filter(|word| !word.is_empty()).collect()
}
