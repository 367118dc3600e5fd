//! The ways into the core. Each converts, calls and converts back; none makes a decision.

pub mod abi;
pub mod driver;
mod json_guard;
#[cfg(feature = "node")]
mod node;
#[cfg(any(test, feature = "node"))]
pub(crate) mod setup;
