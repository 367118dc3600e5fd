//! The host's home folder.

use std::env;
use std::path::PathBuf;

use super::exit::complain;
use super::words::Words;

/// The host takes a blank `DSH_HOME` as unset, and expands a `~`. Complains if there is none.
pub(super) fn find(words: Words) -> Option<PathBuf> {
    let set = env::var_os("DSH_HOME").filter(|home| !home.to_string_lossy().trim().is_empty());
    let home = PathBuf::from(set.unwrap_or_else(|| "~/.dsh".into()));
    let Ok(rest) = home.strip_prefix("~") else { return Some(home) };
    let expanded = env::home_dir().map(|user| user.join(rest));
    if expanded.is_none() {
        complain(words.text("error.noHome"));
    }
    expanded
}
