//! The declarations that a binary built against 0.1.0 carries. Frozen.

// Both come from the code that `abi_stable`'s macros generate.
#![allow(non_local_definitions, non_camel_case_types)]

use std::path::Path;

use abi_stable::library::{LibraryError, RootModule, lib_header_from_path};
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, RResult, RStr, RString};
use abi_stable::{RMut, RRef, StableAbi, sabi_trait};

pub const OTHER_EVENTS: &str = "wait-guard/event";

#[sabi_trait]
pub trait Host {
    fn now_ms(&self) -> u64;

    #[sabi(last_prefix_field)]
    fn ask(&self, question: RStr<'_>) -> RString;
}

#[sabi_trait]
pub trait Listener: Send + Sync {
    #[sabi(last_prefix_field)]
    fn call(&self, agent: RStr<'_>, payload: RStr<'_>, host: Host_TO<'_, RRef<'_, ()>>) -> RString;
}

#[repr(transparent)]
#[derive(StableAbi)]
pub struct Hook(Listener_TO<'static, RBox<()>>);

impl Hook {
    pub fn call(&self, agent: &str, payload: &str, host: &impl Host) -> String {
        self.0.call(agent.into(), payload.into(), Host_TO::from_ptr(host, TD_Opaque)).into()
    }
}

#[sabi_trait]
pub trait Context {
    fn on(&mut self, event: RStr<'_>, hook: Hook);

    #[sabi(last_prefix_field)]
    fn warn(&mut self, line: RStr<'_>);
}

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = WaitGuardRef)), missing_field(panic))]
pub struct WaitGuard {
    #[sabi(last_prefix_field)]
    register: extern "C" fn(Context_TO<'_, RMut<'_, ()>>, RStr<'_>) -> RResult<(), RString>,
}

impl RootModule for WaitGuardRef {
    abi_stable::declare_root_module_statics! {WaitGuardRef}
    const BASE_NAME: &'static str = "dsh_wait_guard";
    const NAME: &'static str = "dsh-wait-guard";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

impl WaitGuardRef {
    pub fn apply(self, context: &mut impl Context, config: &str) -> Result<(), String> {
        self.register()(Context_TO::from_ptr(context, TD_Opaque), config.into()).into_result().map_err(Into::into)
    }
}

pub fn load(path: &Path) -> Result<WaitGuardRef, LibraryError> {
    lib_header_from_path(path)?.init_root_module()
}
