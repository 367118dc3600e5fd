//! Finds the logs to replay.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive::{self, Entry};
use super::home::Home;
use crate::config::file::Remark;
use crate::replay::{Source, TOO_LARGE, UnpackBudget};
use crate::sentence::{Sentence, sentence};

pub(super) const DATABASE: Sentence = sentence(
    "this is a database, and replay reads only JSONL logs; export a session with \"Session log\" in the web client, and replay the ZIP",
    "这是数据库，而回放只能读取 JSONL 日志；请在网页客户端用“Session log”导出会话，再回放该 ZIP",
);
const CUSTOM_STORE: Sentence = sentence(
    "this file changes how the host stores sessions; name the folder that holds their JSONL logs, or export a session from the web client and replay the ZIP",
    "该文件更改了宿主保存会话的方式；请指定存放 JSONL 日志的文件夹，或从网页客户端导出会话后回放该 ZIP",
);

/// The store that later hosts can use in place of logs. They keep it in `.segments`, under the sessions folder.
const DATABASE_FILE: &str = "sessions.sqlite";
const EXTENSIONS: [&str; 3] = [".jsonl", ".jsonl.zst", ".jsonl.zstd"];
/// How the web client begins the name of an export.
const EXPORT_PREFIX: &str = "dsh-session-";

#[derive(Clone)]
pub(super) struct LogFile {
    /// For a log in an archive, the archive's path continued by the entry's name.
    pub path: PathBuf,
    pub entry: Option<Entry>,
}

impl Source for LogFile {
    fn read_from_start(&mut self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &mut self.entry {
            Some(entry) => Box::new(entry.open()?),
            None => Box::new(File::open(&self.path)?),
        })
    }

    fn budget(&self) -> Option<UnpackBudget> {
        self.entry.as_ref().map(|entry| entry.budget.clone())
    }
}

/// Each log once, in the order of `paths`.
pub(super) fn find(paths: &[PathBuf], skipped: &mut Vec<(PathBuf, Remark)>) -> Vec<LogFile> {
    let (mut logs, mut seen) = (Vec::new(), HashSet::new());
    for named in paths {
        for path in if named.is_dir() { search(named, skipped) } else { vec![named.clone()] } {
            if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                continue;
            }
            let is_from_a_search = path != *named;
            if path.ends_with(DATABASE_FILE) {
                skipped.push((path, Remark::new(DATABASE)));
            } else if is_from_a_search && is_named_zip(&path) || archive::is_archive(&path) {
                // A folder of downloads holds other archives too, and those need no mention.
                let may_be_unrelated = is_from_a_search && !is_named_export(&path);
                match unpack(&path) {
                    Ok(entries) => logs.extend(entries),
                    Err(cause) if may_be_unrelated && !cause.is(TOO_LARGE) => {}
                    Err(cause) => skipped.push((path, cause)),
                }
            } else {
                logs.push(LogFile { path, entry: None });
            }
        }
    }
    logs
}

/// The patch files that configure where the host keeps sessions, which may explain why it seems to have none.
pub(super) fn custom_stores(home: &Home) -> impl Iterator<Item = (PathBuf, Remark)> {
    let moves_sessions = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|it| it.contains("session-persistence"));
    home.patch_files().into_iter().filter(moves_sessions).map(|path| (path, Remark::new(CUSTOM_STORE)))
}

fn search(folder: &Path, skipped: &mut Vec<(PathBuf, Remark)>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                // A link to a folder above it is not an I/O error, and is ignored: that folder is searched anyway.
                skipped.extend(error.into_io_error().map(|cause| (path, cause.into())));
            }
        }
    }
    let holds_many_sessions = |path: &PathBuf| is_named_zip(path) || path.ends_with(DATABASE_FILE);
    let (stores, others): (Vec<_>, Vec<_>) = files.into_iter().partition(holds_many_sessions);
    newest_formats(others, |path| path).chain(stores).collect()
}

fn unpack(path: &Path) -> Result<impl Iterator<Item = LogFile> + use<>, Remark> {
    let entries = archive::logs(path, |name| stem_and_format(name).is_some())?;
    let in_archive = |entry: Entry| LogFile { path: path.join(entry.name.trim_start_matches('/')), entry: Some(entry) };
    Ok(newest_formats(entries.into_iter().map(in_archive).collect(), |log| &log.path))
}

/// The host leaves a session's older formats beside the newest, which alone is wanted.
fn newest_formats<T>(mut files: Vec<T>, path_of: fn(&T) -> &PathBuf) -> impl Iterator<Item = T> {
    let session_and_format = |file: &T| {
        let name = path_of(file).file_name()?.to_string_lossy();
        stem_and_format(&name).map(|(stem, format)| (path_of(file).with_file_name(stem), format))
    };
    files.sort_by_cached_key(|file| (session_and_format(file), path_of(file).clone()));
    let by_session = files.into_iter().filter_map(|file| Some((session_and_format(&file)?.0, file)));
    let mut newest = BTreeMap::new();
    newest.extend(by_session);
    newest.into_values()
}

/// `session.v4.jsonl.zstd` is `session` in format 4.
fn stem_and_format(name: &str) -> Option<(&str, u64)> {
    let stem = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension))?;
    let versioned = stem.rsplit_once(".v").and_then(|(stem, format)| Some((stem, format.parse().ok()?)));
    Some(versioned.unwrap_or((stem, 0)))
}

pub(super) fn is_named_log(path: &Path) -> bool {
    is_named_zip(path) || stem_and_format(&path.to_string_lossy()).is_some()
}

fn is_named_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

fn is_named_export(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(EXPORT_PREFIX))
}
