//! Reads the settings from a `cordis.patch.yml`, or from a bare config block.

mod rows;
mod yaml;

use serde_json::Value;

use super::read::QUOTED_CHARS;
use super::{Config, Problem, SETTINGS, read};
use crate::text::one_line;
use rows::{ID, PACKAGE, Rows};

/// The host's YAML has anchors but no merging, so this reaches a plugin as a key like any other.
const MERGE_KEY: &str = "<<";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("not valid YAML: {0}{1}")]
    Yaml(serde_yaml::Error, String),
    #[error("neither a list of patch rows nor a block of settings")]
    Shape,
    #[error("a patch file is a list, and this row does not start with \"- \"")]
    LoneRow,
}

/// Something that keeps the file from having the effect that its author meant.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum FileProblem {
    #[error(transparent)]
    Setting(Problem),
    #[error("the host does not merge \"{MERGE_KEY}\" keys, so the one in {0} has no effect; write the keys out")]
    MergeKey(&'static str),
    #[error("entry {0} is not a row, so the host refuses the file")]
    NotARow(usize),
    #[error("the host ignores entry {0}: a row is patched by its id, which is {ID}")]
    WrongId(usize),
    #[error("the host ignores entry {0}: its name is not that of the row, {PACKAGE}")]
    WrongName(usize),
    #[error("{0} is set beside config, where it has no effect; indent it under config")]
    Misplaced(&'static str),
}

/// Something worth knowing of a file that is in order.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Note {
    #[error("no row sets a config for {ID}, so the defaults apply")]
    NoConfig,
    #[error("the row is disabled, so the host does not load the plugin")]
    Disabled,
    #[error("{0} is a !!js expression, which only the host can evaluate; its default is used here")]
    Expression(String),
}

#[derive(Debug, Default)]
pub(crate) struct ConfigFile {
    pub config: Config,
    pub problems: Vec<FileProblem>,
    pub notes: Vec<Note>,
}

impl ConfigFile {
    /// Each key with its value, and its default where that differs.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&'static str, Value, Option<Value>)> {
        let [mut values, mut defaults] = [&self.config, &Config::default()].map(|config| serde_json::json!(config));
        SETTINGS.iter().map(move |setting| {
            let (value, default) = (values[setting.key].take(), defaults[setting.key].take());
            let default = (default != value).then_some(default);
            (setting.key, value, default)
        })
    }

    /// Leaves out of `block` what cannot be judged here, and says so.
    fn set_aside(&mut self, block: &mut Value) {
        if yaml::is_expression(block) {
            self.notes.push(Note::Expression("config".to_owned()));
            *block = Value::Null;
        }
        let Some(entries) = block.as_object_mut() else { return };
        if entries.remove(MERGE_KEY).is_some() {
            self.problems.push(FileProblem::MergeKey("config"));
        }
        entries.retain(|key, value| {
            let is_unknowable = SETTINGS.iter().any(|setting| setting.key == key) && yaml::has_expression(value);
            if is_unknowable {
                self.notes.push(Note::Expression(one_line(key, QUOTED_CHARS)));
            }
            !is_unknowable
        });
    }
}

pub(crate) fn read_file(text: &str) -> Result<ConfigFile, Unusable> {
    let mut file = ConfigFile::default();
    let mut block = match yaml::parse(text)
        .map_err(|error| Unusable::Yaml(error, yaml::unseen_cause(text).unwrap_or_default()))?
    {
        Value::Array(patches) => Rows::config_after(&patches, &mut file),
        Value::Object(row) if row.contains_key("id") || row.contains_key("insert") => return Err(Unusable::LoneRow),
        Value::Object(mut block) if block.len() == 1 && block.contains_key("config") => block["config"].take(),
        block @ (Value::Object(_) | Value::Null) => block,
        _ => return Err(Unusable::Shape),
    };
    file.set_aside(&mut block);
    let (config, problems) = read(&block);
    file.config = config;
    file.problems.extend(problems.into_iter().map(FileProblem::Setting));
    Ok(file)
}
