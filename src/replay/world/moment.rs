//! A place in a log.

/// Records are counted because times may be equal, or missing.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::replay) struct Moment {
    pub ms: u64,
    pub record: u64,
}
