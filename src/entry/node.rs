//! The Node-API entry, which `host/mount.js` wraps.

use std::cell::RefCell;

use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::setup::Setup;
use super::wire::Wire;
use crate::config::{Config, card};

#[napi]
pub struct Guard {
    wire: RefCell<Wire>,
    problems: Vec<String>,
}

#[napi]
impl Guard {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: String) -> napi::Result<Self> {
        let (wire, problems) = Wire::load(&config).map_err(napi::Error::from_reason)?;
        Ok(Self { wire: RefCell::new(wire), problems })
    }

    /// What the adapter needs to set itself up, as JSON.
    #[napi(catch_unwind)]
    pub fn setup(&self) -> String {
        serde_json::json!(Setup::new(self.wire.borrow().config(), self.problems.clone())).to_string()
    }

    /// Why a browser may not save these changed settings, if there is a reason.
    #[napi(catch_unwind)]
    pub fn check_edit(&self, edit: String) -> napi::Result<Option<String>> {
        let edit = serde_json::from_str(&edit).map_err(|error| napi::Error::from_reason(error.to_string()))?;
        Ok(card::refusal(&edit, self.wire.borrow().config()))
    }

    #[napi(catch_unwind)]
    pub fn handle(
        &self,
        now: f64,
        agent: String,
        event: String,
        ask: Function<String, String>,
    ) -> napi::Result<String> {
        let mut wire = self.wire.try_borrow_mut().map_err(|_| napi::Error::from_reason("an answer raised an event"))?;
        Ok(wire.handle(now as u64, &agent, &event, &|question| ask.call(question.to_owned()).unwrap_or_default()))
    }
}

/// The settings that a browser may change.
#[napi(catch_unwind)]
#[cfg_attr(test, allow(dead_code, reason = "napi registers no exports in a test build"))]
pub fn card_keys() -> Vec<&'static str> {
    card::fields(&Config::default()).iter().map(|field| field.key).collect()
}

/// Runs the `wait-guard` command to its end, and gives its exit code.
#[cfg(feature = "cli")]
#[napi(catch_unwind)]
#[cfg_attr(test, allow(dead_code, reason = "napi registers no exports in a test build"))]
pub fn run_cli(args: Vec<String>) -> u8 {
    crate::cli::run(args.into_iter().map(Into::into))
}
