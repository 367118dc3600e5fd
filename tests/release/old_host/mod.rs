//! A binary built against 0.1.0: it uses nothing of today's crate but the built library.
//! A binary built against 0.2.0 carries the same declarations.

pub mod abi;
mod driver;
#[path = "../0.1.0/embed.rs"]
mod embed;

use abi_stable::StableAbi;

pub fn load() -> abi::WaitGuardRef {
    abi::load(&crate::built::library()).unwrap()
}

/// The loader compares the package version of every type, so a copy under another would prove nothing.
#[test]
fn the_frozen_types_carry_the_version_of_the_release() {
    let (package, version) = abi::Hook::LAYOUT.package_and_version();
    assert_eq!((package.as_str(), version.version.as_str()), ("dsh-wait-guard", "0.1.0"));
}

#[test]
fn the_old_example_runs_on_the_new_library() {
    crate::assert_example_ran(&embed::run(load()).unwrap());
}
