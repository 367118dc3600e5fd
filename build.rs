/// `abi_stable` stamps each type with the package's version, and 0.1 refuses to load 0.2. So the compiler
/// is told the version in which the layout was fixed, and the real one is `WAIT_GUARD_VERSION`.
const LAYOUT_VERSION: &str = "0.1.0";

fn main() {
    println!("cargo::rustc-env=WAIT_GUARD_VERSION={}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-env=CARGO_PKG_VERSION={LAYOUT_VERSION}");
    #[cfg(feature = "node")]
    napi_build::setup();
}
