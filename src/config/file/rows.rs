//! Applies a list of patches as the host does, to find the config of the plugin's row.
//!
//! The host applies other patch files before this one. So if a patch names an id that this file never inserted, that
//! row is assumed to exist already.

use std::collections::HashMap;

use serde_json::Value;

use super::remarks::{Remark, Remarks};
use super::texts;
use super::yaml::{self, MERGE_KEY};
use crate::config::settings::SETTINGS;

pub(crate) const ID: &str = "wait-guard";
pub(crate) const PACKAGE: &str = "dsh-wait-guard";

static UNSET: Value = Value::Null;

/// One plugin, or one group of plugins, in the host's list.
struct Row<'a> {
    id: Option<&'a str>,
    name: Option<&'a str>,
    /// The index of the group that it is in.
    group: Option<usize>,
    /// For a group, the indices of the rows in it.
    members: Vec<usize>,
    /// A later patch replaced its group's list of members, so the host no longer has it.
    is_dropped: bool,
    disabled: &'a Value,
    /// Its config block, after a number that rises with each patch, so that the latest block can be found.
    config: Option<(usize, &'a Value)>,
}

impl Row<'_> {
    fn is_ours(&self) -> bool {
        self.id == Some(ID) || self.name == Some(PACKAGE)
    }
}

#[derive(Default)]
pub(super) struct Rows<'a> {
    rows: Vec<Row<'a>>,
    /// The latest row with each id.
    by_id: HashMap<&'a str, usize>,
    patches_applied: usize,
    problems: Vec<Remark>,
}

impl<'a> Rows<'a> {
    /// The config block that the plugin gets after `patches`. Problems and notes are added to `remarks`.
    pub(super) fn config_after(patches: &'a [Value], remarks: &mut Remarks) -> Value {
        let mut rows = Self::default();
        rows.add(Some(ID), Some(PACKAGE), None);
        for (index, patch) in patches.iter().enumerate() {
            rows.apply(patch, index + 1);
        }
        remarks.problems.append(&mut rows.problems);

        let is_disabled = |row: &Row| rows.with_groups(row).any(|row| is_truthy(row.disabled));
        let ours = rows.rows.iter().filter(|row| row.is_ours() && !rows.with_groups(row).any(|row| row.is_dropped));
        // If the plugin has several rows, prefer one with a config, then one that is enabled, then the latest.
        let in_effect = ours.max_by_key(|row| (row.config.is_some(), !is_disabled(row), row.config.map(|(n, _)| n)));
        let Some(row) = in_effect else { return Value::Null };
        if is_disabled(row) {
            remarks.notes.push(Remark::new(texts::DISABLED));
        } else if yaml::is_expression(row.disabled) {
            remarks.notes.push(Remark::new(texts::EXPRESSION).with("key", "disabled"));
        }
        remarks.notes.extend(row.config.is_none().then(|| Remark::new(texts::NO_CONFIG).with("id", ID)));
        row.config.map_or(Value::Null, |(_, config)| config.clone())
    }

    fn apply(&mut self, patch: &'a Value, number: usize) {
        let (id, name) = (patch["id"].as_str(), patch["name"].as_str());
        let known = id.and_then(|id| self.by_id.get(id).copied());
        let problem = |sentence| Remark::new(sentence).with("entry", number);
        if !patch.is_object() {
            self.problems.push(problem(texts::NOT_A_ROW));
        } else if let Some(entries) = patch["insert"].as_array() {
            let group = known.or_else(|| id.map(|id| self.add(Some(id), None, None)));
            self.insert(entries, group);
        } else if let Some(index) = known {
            let row = &self.rows[index];
            let has_right_name = name.zip(row.name).is_none_or(|(given, own)| given == own);
            if has_right_name {
                self.set(index, patch);
            } else if row.is_ours() {
                self.problems.push(problem(texts::WRONG_NAME).with("name", PACKAGE));
            }
        } else if matches!((id, name), (Some(PACKAGE), None) | (None, Some(PACKAGE))) {
            self.problems.push(problem(texts::WRONG_ID).with("id", ID));
        } else {
            let index = self.add(id, name, None);
            self.set(index, patch);
        }
    }

    fn insert(&mut self, entries: &'a [Value], group: Option<usize>) {
        for entry in entries {
            let index = self.add(entry["id"].as_str(), entry["name"].as_str(), group);
            self.set(index, entry);
        }
    }

    fn add(&mut self, id: Option<&'a str>, name: Option<&'a str>, group: Option<usize>) -> usize {
        let index = self.rows.len();
        self.rows.push(Row { id, name, group, members: Vec::new(), is_dropped: false, disabled: &UNSET, config: None });
        self.by_id.extend(id.map(|id| (id, index)));
        if let Some(group) = group {
            self.rows[group].members.push(index);
        }
        index
    }

    /// Applies a patch's keys to a row. Each replaces the row's value whole, so configs are never merged.
    fn set(&mut self, index: usize, keys: &'a Value) {
        let row = &mut self.rows[index];
        row.disabled = keys.get("disabled").unwrap_or(row.disabled);
        if row.is_ours() {
            if let Some(((_, earlier), later)) = row.config.zip(keys.get("config")) {
                let dropped =
                    SETTINGS.iter().map(|setting| setting.key).filter(|key| drops(&earlier[key], &later[key]));
                self.problems.extend(dropped.map(|key| Remark::new(texts::DROPPED).with("key", key)));
            }
            row.config = keys.get("config").map(|config| (self.patches_applied, config)).or(row.config);
            self.patches_applied += 1;
            let misplaced = SETTINGS.iter().filter(|setting| keys.get(setting.key).is_some());
            self.problems.extend(misplaced.map(|setting| Remark::new(texts::MISPLACED).with("key", setting.key)));
            self.problems.extend(keys.get(MERGE_KEY).map(|_| Remark::new(texts::MERGE_KEY_IN_ROW)));
        } else if let Some(members) = keys["config"].as_array() {
            std::mem::take(&mut row.members).into_iter().for_each(|member| self.rows[member].is_dropped = true);
            self.insert(members, Some(index));
        }
    }

    /// The row, and then each group around it.
    fn with_groups<'s>(&'s self, row: &'s Row<'a>) -> impl Iterator<Item = &'s Row<'a>> {
        std::iter::successors(Some(row), |row| self.rows.get(row.group?)).take(yaml::MAX_DEPTH)
    }
}

/// Whether a later row leaves out a setting, or an item of a list, that an earlier row had. A changed value does not
/// count, since the author probably meant that.
fn drops(earlier: &Value, later: &Value) -> bool {
    match (earlier, later) {
        (Value::Array(earlier), Value::Array(later)) => earlier.iter().any(|item| !later.contains(item)),
        _ => !earlier.is_null() && later.is_null(),
    }
}

/// The host tests `disabled` as JavaScript does, so the text in `disabled: no` disables the row. An expression cannot be
/// evaluated here, and counts as false.
fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || value == false || value == 0 || value == "" || yaml::is_expression(value))
}
