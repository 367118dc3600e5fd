//! The ways into the core. Each converts, calls and converts back; none holds a threshold or a text.

pub mod abi;
pub mod driver;
#[cfg(feature = "node")]
mod node;
mod wire;
