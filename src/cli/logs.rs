//! Finds the logs to replay.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const EXTENSIONS: [&str; 3] = [".jsonl", ".jsonl.zst", ".jsonl.zstd"];

pub(super) struct Skipped {
    pub path: PathBuf,
    pub reason: String,
}

/// Where the host keeps its sessions. It takes a blank `DSH_HOME` as unset, and expands a `~`.
pub(super) fn default_folder() -> Option<PathBuf> {
    let set = env::var_os("DSH_HOME").filter(|home| !home.to_string_lossy().trim().is_empty());
    let home = PathBuf::from(set.unwrap_or_else(|| "~/.dsh".into()));
    let expanded = match home.strip_prefix("~") {
        Ok(rest) => env::home_dir()?.join(rest),
        Err(_) => home,
    };
    Some(expanded.join("sessions"))
}

/// Each log once, in the order of `paths`.
pub(super) fn find(paths: &[PathBuf], skipped: &mut Vec<Skipped>) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    for path in paths {
        if path.is_dir() {
            logs.extend(search(path, skipped));
        } else {
            logs.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    logs.retain(|log| seen.insert(log.canonicalize().unwrap_or_else(|_| log.clone())));
    logs
}

/// The host leaves a session's older formats beside the newest, which alone is wanted.
fn search(folder: &Path, skipped: &mut Vec<Skipped>) -> impl Iterator<Item = PathBuf> + use<> {
    let mut newest: BTreeMap<PathBuf, (u64, PathBuf)> = BTreeMap::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let name = entry.file_name().to_string_lossy();
                let Some((stem, format)) = stem_and_format(&name) else { continue };
                let candidate = (format, entry.path().to_owned());
                let best = newest.entry(entry.path().with_file_name(stem)).or_default();
                *best = candidate.max(std::mem::take(best));
            }
            Ok(_) => {}
            Err(error) => {
                // A link that leads back up holds nothing that is not searched anyway.
                let Some(cause) = error.io_error() else { continue };
                skipped.push(Skipped { path: error.path().unwrap_or(folder).to_owned(), reason: cause.to_string() });
            }
        }
    }
    newest.into_values().map(|(_, path)| path)
}

/// `session.v4.jsonl.zstd` is `session` in format 4.
fn stem_and_format(name: &str) -> Option<(&str, u64)> {
    let stem = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension))?;
    let versioned = stem.rsplit_once(".v").and_then(|(stem, format)| Some((stem, format.parse().ok()?)));
    Some(versioned.unwrap_or((stem, 0)))
}
