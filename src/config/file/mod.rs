//! Reads the settings from a `cordis.patch.yml`, or from a bare config block.

mod remarks;
mod rows;
mod texts;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::read::{Problem, read};
use super::settings::{Config, SETTINGS};
use crate::locale::Locale;
pub(crate) use remarks::{Remark, Remarks};
use rows::Rows;
pub(crate) use rows::{ID, PACKAGE};
pub(crate) use texts::{DISABLED, NO_CONFIG};
use yaml::MAX_BYTES;

#[derive(Debug, Default)]
pub(crate) struct ConfigFile {
    pub config: Config,
    /// It is a list of rows, which is the only form that the host takes.
    pub is_patch: bool,
    /// The language, if the file chooses one.
    pub locale: Option<Locale>,
    pub remarks: Remarks,
}

impl ConfigFile {
    pub(crate) fn load(path: &Path) -> Result<Self, Remark> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        read_file(&bytes)
    }

    /// Whether it is a patch file in which some row has a config for the plugin.
    pub(crate) fn sets_config(&self) -> bool {
        self.is_patch && !self.remarks.notes.iter().any(|note| note.is(NO_CONFIG))
    }

    pub(crate) fn fails_the_load(&self) -> bool {
        let fails = |problem: &Remark| matches!(problem, Remark::Setting(problem) if problem.fails_the_load());
        self.remarks.problems.iter().any(fails)
    }
}

/// The error says why the host would refuse the file, or which limit it is past.
pub(crate) fn read_file(bytes: &[u8]) -> Result<ConfigFile, Remark> {
    if bytes.len() > MAX_BYTES {
        return Err(Remark::new(texts::TOO_LARGE).with("mib", MAX_BYTES >> 20));
    }
    let text = str::from_utf8(bytes).map_err(|_| Remark::new(texts::NOT_UTF8))?;
    let document = yaml::parse(text)?;
    let (is_patch, mut remarks) = (document.is_array(), Remarks::default());
    let mut block = match document {
        Value::Array(patches) => Rows::config_after(&patches, &mut remarks),
        Value::Object(row) if row.contains_key("id") || row.contains_key("insert") => {
            return Err(Remark::new(texts::LONE_ROW));
        }
        Value::Object(mut block) if block.len() == 1 && block.contains_key("config") => block["config"].take(),
        block @ (Value::Object(_) | Value::Null) => block,
        _ => return Err(yaml::look_alike(text).unwrap_or(Remark::new(texts::SHAPE))),
    };
    set_aside(&mut block, &mut remarks);
    let (config, problems) = read(&block);
    for problem in problems {
        match problem {
            Problem::DoubtfulName { .. } => remarks.notes.push(Remark::Setting(problem)),
            _ => remarks.problems.push(Remark::Setting(problem)),
        }
    }
    // A look-alike character can leave a file valid, and turn a setting into something else.
    let is_amiss = |problem: &Remark| !matches!(problem, Remark::Setting(Problem::BadValue { .. }));
    if remarks.problems.iter().any(is_amiss) || block.is_null() {
        remarks.problems.extend(yaml::look_alike(text));
    }
    let locale = serde_json::from_value(block["locale"].clone()).ok().filter(|locale| *locale != Locale::Auto);
    Ok(ConfigFile { config, is_patch, locale, remarks })
}

/// Leaves out of `block` what cannot be judged here, and says so.
fn set_aside(block: &mut Value, remarks: &mut Remarks) {
    if yaml::is_expression(block) {
        remarks.notes.push(Remark::new(texts::EXPRESSION).with("key", "config"));
        *block = Value::Null;
    }
    let Some(entries) = block.as_object_mut() else { return };
    if entries.remove(yaml::MERGE_KEY).is_some() {
        remarks.problems.push(Remark::new(texts::MERGE_KEY_IN_CONFIG));
    }
    entries.retain(|key, value| {
        let is_unknowable = SETTINGS.iter().any(|setting| setting.key == key) && yaml::has_expression(value);
        if is_unknowable {
            remarks.notes.push(Remark::new(texts::EXPRESSION).with("key", key));
        }
        !is_unknowable
    });
}
