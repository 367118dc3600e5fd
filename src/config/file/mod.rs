//! Reads the settings from a `cordis.patch.yml`, or from a bare config block.

mod remarks;
mod rows;
mod texts;
mod typos;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::layers::Layers;
use super::read::ProblemKind;
use super::settings::{Config, Setting};
pub(crate) use remarks::{Remark, Remarks};
use rows::Rows;
pub(crate) use rows::{ID, PACKAGE};
pub(crate) use texts::{DISABLED, NO_CONFIG};
use yaml::MAX_BYTES;

#[derive(Debug, Default)]
pub(crate) struct ConfigFile {
    /// The settings in effect, which follow from `layers`.
    pub config: Config,
    pub layers: Layers,
    /// It is a list of rows, which is the only form that the host takes.
    pub is_patch: bool,
    pub remarks: Remarks,
}

impl ConfigFile {
    pub(crate) fn load(path: &Path) -> Result<Self, Remark> {
        read_file(&read_bytes(path)?)
    }

    /// Works out the settings in effect, and adds the problems that have not been remarked on yet.
    pub(crate) fn resolve(&mut self) {
        let (config, problems) = self.layers.in_effect();
        self.config = config;
        for problem in problems {
            let may_be_intended = problem.kind == ProblemKind::LikelyTypo;
            let list = if may_be_intended { &mut self.remarks.notes } else { &mut self.remarks.problems };
            list.extend(Some(Remark::Setting(problem)).filter(|remark| !list.contains(remark)));
        }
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

/// Reads any other file of the host's that is YAML or JSON.
pub(crate) fn load_document(path: &Path) -> Result<Value, Remark> {
    yaml::parse(as_text(&read_bytes(path)?)?)
}

/// This reads one byte past the limit, which is enough to tell that a file is too large.
fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn as_text(bytes: &[u8]) -> Result<&str, Remark> {
    if bytes.len() > MAX_BYTES {
        return Err(Remark::new(texts::TOO_LARGE).with("mib", MAX_BYTES >> 20));
    }
    let text = str::from_utf8(bytes).map_err(|_| Remark::new(texts::NOT_UTF8))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// The error says why the host would refuse the file, or which limit it is past.
pub(crate) fn read_file(bytes: &[u8]) -> Result<ConfigFile, Remark> {
    let text = as_text(bytes)?;
    let document = yaml::parse(text)?;
    let (is_patch, mut remarks) = (document.is_array(), Remarks::default());
    let mut block = match document {
        Value::Array(patches) => Rows::config_after(&patches, &mut remarks),
        Value::Object(row) if row.contains_key("id") || row.contains_key("insert") => {
            return Err(Remark::new(texts::LONE_ROW));
        }
        Value::Object(mut block) if block.len() == 1 && block.contains_key("config") => block["config"].take(),
        block @ (Value::Object(_) | Value::Null) => block,
        _ => return Err(typos::look_alike(text).unwrap_or(Remark::new(texts::SHAPE))),
    };
    remove_unknowable(&mut block, &mut remarks);
    let mut file =
        ConfigFile { layers: Layers { block, ..Layers::default() }, is_patch, remarks, ..ConfigFile::default() };
    file.resolve();
    // A character that only looks like a space or a colon can leave a file valid, and yet turn a setting into an unknown
    // key or hide the whole block.
    let is_bad_value = |remark: &Remark| matches!(remark, Remark::Setting(problem) if problem.is_about_a_value());
    if file.layers.block.is_null() || !file.remarks.problems.iter().all(is_bad_value) {
        file.remarks.problems.extend(typos::look_alike(text));
    }
    Ok(file)
}

/// Takes out of `block` the expressions and merge keys, whose values cannot be known here, and remarks on each.
fn remove_unknowable(block: &mut Value, remarks: &mut Remarks) {
    if yaml::is_expression(block) {
        remarks.notes.push(Remark::new(texts::EXPRESSION).with("key", "config"));
        *block = Value::Null;
    }
    let Some(entries) = block.as_object_mut() else { return };
    if entries.remove(yaml::MERGE_KEY).is_some() {
        remarks.problems.push(Remark::new(texts::MERGE_KEY_IN_CONFIG));
    }
    entries.retain(|key, value| {
        let is_unknowable = Setting::named(key).is_some() && yaml::has_expression(value);
        if is_unknowable {
            remarks.notes.push(Remark::new(texts::EXPRESSION).with("key", key));
        }
        !is_unknowable
    });
}
