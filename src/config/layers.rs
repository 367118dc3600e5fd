//! Works out the settings in effect from the places where a person can set them. The plugin and the command line
//! both use this, so they cannot disagree.

use serde_json::{Map, Value};

use super::card_fields;
use super::read::{Problem, entries, read};
use super::settings::Config;

/// Each layer replaces the values of those before it, key by key.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    /// The `config` of the plugin's row in a patch file.
    pub block: Value,
    /// What the card of release 0.3.0 saved in the `settings.yaml` of host 0.1.
    pub earlier_card: Map<String, Value>,
    /// What the card has saved in the plugin's storage. A null here resets a value of `earlier_card`, so that the
    /// plugin never has to edit a file that the person may also edit.
    pub card: Map<String, Value>,
}

/// The layer that a setting takes its value from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The config block, or the default if that does not set it.
    Block,
    EarlierCard,
    Card,
}

impl Layers {
    /// The settings that result from all the layers, and the problems with them.
    pub(crate) fn in_effect(&self) -> (Config, Vec<Problem>) {
        let block = entries(&self.block);
        let mut merged = block.clone().unwrap_or_default();
        for (layer, source) in [(&self.earlier_card, Source::EarlierCard), (&self.card, Source::Card)] {
            let values = layer.iter().filter(|(key, _)| self.source(key) == source);
            merged.extend(values.map(|(key, value)| (key.clone(), value.clone())));
        }
        let (config, problems) = read(merged);
        (config, block.err().into_iter().chain(problems).collect())
    }

    /// Whether some setting takes its value from `source`, which is one of the card's two layers.
    #[cfg(feature = "cli")]
    pub(crate) fn uses(&self, source: Source) -> bool {
        self.card.keys().chain(self.earlier_card.keys()).any(|key| self.source(key) == source)
    }

    /// A browser can write to both of the card's layers, so they count only for the settings that the card offers.
    pub(crate) fn source(&self, key: &str) -> Source {
        match (self.card.get(key), self.earlier_card.get(key)) {
            _ if !card_fields::offers(key) => Source::Block,
            (Some(Value::Null), _) | (None, None | Some(Value::Null)) => Source::Block,
            (Some(_), _) => Source::Card,
            (None, Some(_)) => Source::EarlierCard,
        }
    }
}
