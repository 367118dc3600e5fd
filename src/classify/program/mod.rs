//! What the source of a `run_code` program says, beyond the calls it was seen to make.

mod literal;
mod no_op;
mod screen;
mod traits;

pub(crate) use no_op::{no_op, opening_sleep};
pub(crate) use traits::traits;

/// What tells one program from another when their nested calls and results are alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits {
    /// It can act or learn other than through `tools`, or could not be read.
    pub opaque: bool,
    /// A hash for each way it searches or slices what it reads.
    pub searches: Vec<u64>,
    /// A hash for each tool call that is not evidently a probe or a no-op.
    pub actions: Vec<u64>,
}
