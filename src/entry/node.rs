//! The Node-API entry, which `host/mount.js` wraps.

use std::cell::RefCell;

use napi::bindgen_prelude::Function;
use napi_derive::napi;
use serde_json::json;

use super::json_guard::JsonGuard;
use super::setup::Setup;
use crate::config::card;
use crate::locale::Locale;

#[napi]
pub struct Guard {
    core: RefCell<JsonGuard>,
    problems: Vec<String>,
}

#[napi]
impl Guard {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: String) -> napi::Result<Self> {
        let (core, problems) = JsonGuard::load(&config).map_err(napi::Error::from_reason)?;
        Ok(Self { core: RefCell::new(core), problems })
    }

    /// What the adapter needs to set itself up, as JSON.
    #[napi(catch_unwind)]
    pub fn setup(&self) -> String {
        json!(Setup::new(self.core.borrow().guard.config(), self.problems.clone())).to_string()
    }

    /// The settings card as JSON, for a page in this language.
    #[napi(catch_unwind)]
    pub fn card(&self, language: String) -> String {
        json!(card::draw(self.core.borrow().guard.layers(), Locale::of_tag(&language))).to_string()
    }

    /// Checks what was typed in the card. Gives JSON with either `saved`, the values to store, or `refusal`.
    #[napi(catch_unwind)]
    pub fn edit_card(&self, edits: String, language: String) -> napi::Result<String> {
        let edits = serde_json::from_str(&edits).map_err(|error| napi::Error::from_reason(error.to_string()))?;
        let outcome = card::edited(self.core.borrow().guard.layers(), &edits, Locale::of_tag(&language));
        Ok(outcome.map_or_else(|refusal| json!({"refusal": refusal}), |saved| json!({"saved": saved})).to_string())
    }

    /// Takes an event as JSON, and gives a list of actions as JSON. `ask` answers the core's questions.
    #[napi(catch_unwind)]
    pub fn handle(
        &self,
        now: f64,
        agent: String,
        event: String,
        ask: Function<String, String>,
    ) -> napi::Result<String> {
        let mut core = self.core.try_borrow_mut().map_err(|_| napi::Error::from_reason("an answer raised an event"))?;
        Ok(core.handle(now as u64, &agent, &event, &|question| ask.call(question.to_owned()).unwrap_or_default()))
    }
}

/// Runs the `wait-guard` command to its end, and gives its exit code.
#[cfg(feature = "cli")]
#[napi(catch_unwind)]
#[cfg_attr(test, allow(dead_code, reason = "napi registers no exports in a test build"))]
pub fn run_cli(args: Vec<String>) -> u8 {
    crate::cli::run(args.into_iter().map(Into::into))
}
