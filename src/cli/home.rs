//! The host's home folder with its profiles, and the folder in which the person typed the command.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::config::file::ConfigFile;

const PATCH_FILE: &str = "cordis.patch.yml";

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

    /// The file whose settings are in effect, if one sets any. Outside a profile that is known only when
    /// no other profile has settings of its own.
    pub(super) fn settings_file(&self) -> Option<PathBuf> {
        let profiles = current_profile().map_or_else(|| self.patch_files(), |folder| vec![folder.join(PATCH_FILE)]);
        let chosen: Vec<_> = profiles.into_iter().filter(|path| sets_config(path)).collect();
        let only = chosen.first().filter(|_| chosen.len() == 1).cloned();
        Some(self.shared_file()).filter(|shared| sets_config(shared)).or(only)
    }
}

/// A file that cannot be read counts too, so that replay names its fault and does not pass over it in silence.
fn sets_config(path: &Path) -> bool {
    ConfigFile::load(path).map_or(path.exists(), |file| file.sets_config())
}

/// `dsh plugin … exec` runs the command in the folder of the profile that it names.
fn current_profile() -> Option<PathBuf> {
    let is_profile = |folder: &PathBuf| folder.parent().is_some_and(|parent| parent.ends_with("profiles"));
    env::current_dir().ok().filter(|folder| is_profile(folder) && folder.join(PATCH_FILE).exists())
}

/// What the person meant by this path. In a profile's folder, only the shell's `PWD` still tells where
/// they typed it. The path is made whole there in any case, so that every message names the folder in use.
pub(super) fn as_typed(path: PathBuf) -> PathBuf {
    let Some(profile) = current_profile() else { return path };
    let through_pnpm = env::var_os("npm_command").is_some_and(|command| command == "exec");
    let typed_in =
        env::var_os("PWD").map(PathBuf::from).filter(|pwd| through_pnpm && pwd.is_absolute() && pwd.is_dir());
    typed_in.unwrap_or(profile).join(path)
}
