//! What the source of a `run_code` program says, beyond the calls it was seen to make.

mod literal;
mod no_op;
mod traits;

pub(crate) use no_op::{no_op, opening_sleep, sets_timer, without_timer};
pub(crate) use traits::{Traits, traits};
