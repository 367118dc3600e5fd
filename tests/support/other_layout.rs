//! A library that has the plugin's name and another layout.

#![allow(non_camel_case_types)]

use abi_stable::library::RootModule;
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::{StableAbi, export_root_module};

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = WaitGuardRef)))]
pub struct WaitGuard {
    #[sabi(last_prefix_field)]
    pub register: u64,
}

impl RootModule for WaitGuardRef {
    abi_stable::declare_root_module_statics! {WaitGuardRef}
    const BASE_NAME: &'static str = "dsh_wait_guard";
    const NAME: &'static str = "dsh-wait-guard";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

#[export_root_module]
pub fn root_module() -> WaitGuardRef {
    WaitGuard { register: 0 }.leak_into_prefix()
}
