//! The core as both entries see it: JSON in, JSON out.

use tracing::Dispatch;

use crate::config::{Layers, Problem};
use crate::guard::Guard;
use crate::locale::Locale;
use crate::protocol::{Event, JsonFacts};
use crate::text::TAG;

pub(super) struct JsonGuard {
    pub guard: Guard,
    /// Set under `debug`. It belongs to this guard and not to the process, so that a reload can switch it off again.
    tracer: Option<Dispatch>,
}

impl JsonGuard {
    /// Makes a guard from a config block, and gives the block's problems with it, as lines for stderr. The error is such
    /// a line too.
    pub(super) fn load(block: &str) -> Result<(Self, Vec<String>), String> {
        let block =
            serde_json::from_str(block).map_err(|cause| format!("{TAG} the config block is not JSON: {cause}"))?;
        let layers = Layers { block, ..Layers::default() };
        let (config, problems) = layers.in_effect();
        let line = |problem: &Problem| format!("{TAG} {}", problem.say(Locale::En));
        if let Some(fatal) = problems.iter().find(|problem| problem.fails_the_load()) {
            return Err(line(fatal));
        }
        let to_stderr = || tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(std::io::stderr);
        let tracer = config.debug.then(|| to_stderr().finish().into());
        let lines = problems.iter().map(line).collect();
        Ok((Self { guard: Guard::with_layers(layers), tracer }, lines))
    }

    /// Answers an event with a list of actions.
    pub(super) fn handle(&mut self, now: u64, agent: &str, event: &str, ask: &dyn Fn(&str) -> String) -> String {
        let _tracing = self.tracer.as_ref().map(tracing::dispatcher::set_default);
        tracing::debug!(agent, event = &event[..event.floor_char_boundary(300)], "[wait-guard]");
        let facts = JsonFacts::new(ask);
        let mut actions = match serde_json::from_str::<Event>(event) {
            Ok(event) => self.guard.handle(now, agent, event, &facts).actions,
            Err(_) => {
                let name = event.split('"').nth(1).unwrap_or_default();
                let name = &name[..name.floor_char_boundary(40)];
                self.guard.warn_once(format!("going on without an unreadable \"{name}\" event")).into_iter().collect()
            }
        };
        for question in facts.unreadable.take() {
            actions.extend(self.guard.warn_once(format!("going on without part of the host's {question} facts")));
        }
        serde_json::to_string(&actions).expect("actions are plain data")
    }
}
