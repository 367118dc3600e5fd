//! The stable-ABI entry, for hosts written in Rust.
//!
//! [`load`] the library, then [`apply`](WaitGuardRef::apply) it to a [`Context`]. Payloads,
//! questions and actions are JSON, as `docs/embedding.md` describes, so they can grow without a
//! change of layout.

// All three come from the code that `abi_stable`'s macros generate.
#![allow(non_local_definitions, non_camel_case_types, missing_docs)]

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use abi_stable::library::{LibraryError, RootModule, lib_header_from_path};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, RResult, RStr, RString};
use abi_stable::{RMut, RRef, StableAbi, export_root_module, sabi_extern_fn, sabi_trait};
use serde_json::Value;

use super::json_guard::JsonGuard;
use crate::protocol::{Action, Event};
use crate::text::one_line;

/// The hook for every event that has no hook of its own. Its payload is `{"NAME": {…}}`.
pub const OTHER_EVENTS: &str = "wait-guard/event";

/// The clock and the facts of a host. Neither method may call a hook.
#[sabi_trait]
pub trait Host {
    /// Milliseconds on a clock that never goes back.
    fn now_ms(&self) -> u64;

    /// Answers a JSON question, or gives `null`.
    #[sabi(last_prefix_field)]
    fn ask(&self, question: RStr<'_>) -> RString;
}

/// One of the plugin's listeners.
#[sabi_trait]
pub trait Listener: Send + Sync {
    /// Takes a JSON payload about one agent, and gives a JSON list of actions.
    #[sabi(last_prefix_field)]
    fn call(&self, agent: RStr<'_>, payload: RStr<'_>, host: Host_TO<'_, RRef<'_, ()>>) -> RString;
}

/// A registered listener. The plugin is unloaded when its last hook is dropped.
#[repr(transparent)]
#[derive(StableAbi)]
pub struct Hook(Listener_TO<'static, RBox<()>>);

impl Hook {
    /// Takes a JSON payload about one agent, and gives a JSON list of actions.
    pub fn call(&self, agent: &str, payload: &str, host: &impl Host) -> String {
        self.0.call(agent.into(), payload.into(), Host_TO::from_ptr(host, TD_Opaque)).into()
    }

    /// The same with types, for the hook of [`OTHER_EVENTS`], which takes every event.
    pub fn send(&self, agent: &str, event: &Event, host: &impl Host) -> Vec<Action> {
        let event = serde_json::to_string(event).expect("events are plain data");
        let actions: Vec<Value> = serde_json::from_str(&self.call(agent, &event, host)).unwrap_or_default();
        // Each action is read by itself, so that one which cannot be read does not lose the others.
        actions.into_iter().map(|action| serde_json::from_value(action).unwrap_or(Action::Unknown)).collect()
    }
}

/// What the plugin is applied to.
#[sabi_trait]
pub trait Context {
    /// Registers a hook for `tools/pre-execute`, `tools/post-execute`, `agent/turn-stopping` or
    /// [`OTHER_EVENTS`].
    fn on(&mut self, event: RStr<'_>, hook: Hook);

    /// Prints a line about the config.
    #[sabi(last_prefix_field)]
    fn warn(&mut self, line: RStr<'_>);
}

/// The library's root module.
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
    /// The version of this interface, which a new release of the crate does not change.
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

/// Why the plugin is not running.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, is no library, or has another layout.
    #[error("{path} is not a dsh-wait-guard library that this host can use: {cause}")]
    Library {
        /// The file.
        path: String,
        /// What the loader found.
        cause: String,
    },
    /// The config is not JSON, or its `maxConsecutiveWakes` is bad.
    #[error("{0}")]
    Config(String),
}

impl WaitGuardRef {
    /// Registers the hooks of a new guard. `config` is the config block as JSON.
    pub fn apply(self, context: &mut impl Context, config: &str) -> Result<(), Error> {
        let applied = self.register()(Context_TO::from_ptr(context, TD_Opaque), config.into());
        applied.into_result().map_err(|message| Error::Config(message.into()))
    }
}

/// Loads a built library, and checks its layout against the one compiled in here.
pub fn load(path: &Path) -> Result<WaitGuardRef, Error> {
    let module = lib_header_from_path(path).and_then(|header| header.init_root_module());
    module.map_err(|error| {
        let cause = match error {
            // Its own text is a dump of both layouts, pages long.
            LibraryError::AbiInstability(_) => "its interface has another layout".to_owned(),
            other => one_line(&other.to_string(), 400),
        };
        Error::Library { path: path.display().to_string(), cause }
    })
}

/// The root module of the copy that is linked in.
#[export_root_module]
pub fn root_module() -> WaitGuardRef {
    WaitGuard { register }.leak_into_prefix()
}

/// Passes a hook's payload to the guard. With an `event`, the payload has only the fields of the event of that name.
struct Forward {
    core: Arc<Mutex<JsonGuard>>,
    event: Option<&'static str>,
}

impl Listener for Forward {
    fn call(&self, agent: RStr<'_>, payload: RStr<'_>, host: Host_TO<'_, RRef<'_, ()>>) -> RString {
        let event = self.event.map_or_else(|| payload.to_string(), |name| format!("{{\"{name}\":{payload}}}"));
        let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
        core.handle(host.now_ms(), &agent, &event, &|question| host.ask(question.into()).into()).into()
    }
}

#[sabi_extern_fn]
fn register(mut context: Context_TO<'_, RMut<'_, ()>>, config: RStr<'_>) -> RResult<(), RString> {
    let (core, problems) = match JsonGuard::load(&config) {
        Ok(loaded) => loaded,
        Err(error) => return RResult::RErr(error.into()),
    };
    for line in &problems {
        context.warn(line.as_str().into());
    }
    let core = Arc::new(Mutex::new(core));
    let hooks = [
        ("tools/pre-execute", Some("call")),
        ("tools/post-execute", Some("result")),
        ("agent/turn-stopping", Some("stopping")),
        (OTHER_EVENTS, None),
    ];
    for (name, event) in hooks {
        context.on(name.into(), Hook(Listener_TO::from_value(Forward { core: core.clone(), event }, TD_Opaque)));
    }
    RResult::ROk(())
}
