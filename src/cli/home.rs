//! Finds the host's home folder and the settings in it, and the folder in which the person typed the command.
//!
//! Settings come from the config block in a patch file, `cordis.patch.yml`, and from the card, which is the plugin's
//! settings form in the web client.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value};

use crate::config::Source;
use crate::config::file::{ConfigFile, ID, Remark, load_document};

const PATCH_FILE: &str = "cordis.patch.yml";
/// Where the plugin keeps the card's values, by the name of the profile.
const CARD_FILE: &str = "storages/wait_guard_settings.json";
/// Where the card of release 0.3.0 saved its values on host 0.1, for all profiles.
const EARLIER_CARD_FILE: &str = "settings.yaml";

pub(super) struct Home(pub PathBuf);

impl Home {
    /// The host takes a blank `DSH_HOME` as unset, and expands a `~`.
    pub(super) fn find() -> Option<Self> {
        let set = env::var_os("DSH_HOME").filter(|home| !home.to_string_lossy().trim().is_empty());
        let home = PathBuf::from(set.unwrap_or_else(|| "~/.dsh".into()));
        let Ok(rest) = home.strip_prefix("~") else { return Some(Self(as_typed(home))) };
        env::home_dir().map(|user| Self(user.join(rest)))
    }

    /// The patch file that the host applies over that of every profile.
    pub(super) fn shared_file(&self) -> PathBuf {
        self.0.join(PATCH_FILE)
    }

    /// Each profile's patch file, and then the shared one.
    pub(super) fn patch_files(&self) -> Vec<PathBuf> {
        let folders = fs::read_dir(self.0.join("profiles")).into_iter().flatten().flatten();
        let mut paths: Vec<_> = folders.map(|folder| folder.path().join(PATCH_FILE)).collect();
        paths.sort();
        paths.into_iter().chain([self.shared_file()]).filter(|path| path.exists()).collect()
    }

    /// The patch file of the profile that the command is about. Outside a profile that is known only when no
    /// other profile has settings of its own.
    pub(super) fn chosen_profile(&self) -> Option<PathBuf> {
        let has_card_values = |path: &Path| self.card_values(path).is_ok_and(|values| !values.is_empty());
        let mut with_settings = self.patch_files();
        with_settings.retain(|path| *path != self.shared_file() && (sets_config(path) || has_card_values(path)));
        let only = with_settings.pop().filter(|_| with_settings.is_empty());
        current_profile().map(|folder| folder.join(PATCH_FILE)).or(only)
    }

    /// The patch file whose config block is in effect in this profile, if any has one.
    pub(super) fn block_file(&self, profile: Option<&Path>) -> Option<PathBuf> {
        [Some(self.shared_file()), profile.map(Path::to_owned)].into_iter().flatten().find(|path| sets_config(path))
    }

    /// Overrides the settings in `file` with the card's values, as the plugin does. `profile` is the path of the
    /// profile's patch file. Returns the files that some value was taken from.
    pub(super) fn add_card_values(&self, file: &mut ConfigFile, profile: Option<&Path>) -> Vec<PathBuf> {
        let mut or_remark = |values: Result<_, _>| values.map_err(|cause| file.remarks.problems.push(cause));
        file.layers.earlier_card = or_remark(self.values_in(EARLIER_CARD_FILE, &[ID])).unwrap_or_default();
        file.layers.card = profile.and_then(|path| or_remark(self.card_values(path)).ok()).unwrap_or_default();
        file.resolve();
        let files = [(Source::EarlierCard, EARLIER_CARD_FILE), (Source::Card, CARD_FILE)].into_iter();
        files.filter(|(source, _)| file.layers.uses(*source)).map(|(_, name)| self.0.join(name)).collect()
    }

    fn card_values(&self, patch_file: &Path) -> Result<Map<String, Value>, Remark> {
        let profile = patch_file.parent().and_then(Path::file_name).unwrap_or_default();
        self.values_in(CARD_FILE, &["global", &profile.to_string_lossy()])
    }

    /// The block under these keys in one of the home folder's files. It is empty if there is no such file.
    fn values_in(&self, name: &str, keys: &[&str]) -> Result<Map<String, Value>, Remark> {
        let path = self.0.join(name);
        let document = if path.exists() { load_document(&path) } else { Ok(Value::Null) };
        let document = document.map_err(|cause| Remark::InFile(path, cause.into()))?;
        Ok(keys.iter().fold(&document, |block, key| &block[key]).as_object().cloned().unwrap_or_default())
    }
}

/// A file that cannot be read counts too, so that replay reports the fault and does not skip the file silently.
fn sets_config(path: &Path) -> bool {
    ConfigFile::load(path).map_or(path.exists(), |file| file.sets_config())
}

/// `dsh plugin … exec` runs the command in the folder of the profile that it names.
fn current_profile() -> Option<PathBuf> {
    let is_profile = |folder: &PathBuf| folder.parent().is_some_and(|parent| parent.ends_with("profiles"));
    env::current_dir().ok().filter(|folder| is_profile(folder) && folder.join(PATCH_FILE).exists())
}

/// Resolves a relative path against the folder in which the person typed the command.
///
/// `dsh plugin … exec` moves to the profile's folder first, and then only the shell's `PWD` still names the original
/// one. Without that, the path is resolved against the profile's folder, so that a message shows where it looked.
pub(super) fn as_typed(path: PathBuf) -> PathBuf {
    let Some(profile) = current_profile() else { return path };
    let through_pnpm = env::var_os("npm_command").is_some_and(|command| command == "exec");
    let typed_in =
        env::var_os("PWD").map(PathBuf::from).filter(|pwd| through_pnpm && pwd.is_absolute() && pwd.is_dir());
    typed_in.unwrap_or(profile).join(path)
}
