/// `abi_stable` stamps each type with the package's version, and a host built against 0.3 would refuse a library
/// of 0.4 although the layout is the same. So the compiler is told the version in which the layout last changed,
/// and the real one is `WAIT_GUARD_VERSION`.
const LAYOUT_VERSION: &str = "0.1.0";

fn main() {
    println!("cargo::rustc-env=WAIT_GUARD_VERSION={}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-env=CARGO_PKG_VERSION={LAYOUT_VERSION}");
    #[cfg(feature = "node")]
    napi_build::setup();
}
