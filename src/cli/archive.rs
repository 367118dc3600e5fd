//! The ZIP that the web client exports: a session's log, those of its subagents, and attachments.
//!
//! Nothing is unpacked to disk, so an entry's name is only ever shown.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::config::file::Remark;
use crate::replay::{TOO_LARGE, UnpackBudget};
use crate::sentence::said;

/// The most that all the logs in one archive may unpack to. The sentence `TOO_LARGE` names it.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const MAGIC: &[u8; 2] = b"PK";
/// The host's folders for attachments, and the one that macOS adds.
const OTHER_FOLDERS: [&str; 3] = ["media", "files", "__MACOSX"];

/// One log in an archive.
#[derive(Clone)]
pub(super) struct Entry {
    archive: ZipArchive<LazyFile>,
    index: usize,
    pub name: String,
    /// A log may itself be compressed, so the sizes that the archive declares are not enough.
    pub budget: UnpackBudget,
}

impl Entry {
    pub(super) fn open(&mut self) -> io::Result<impl Read + '_> {
        Ok(self.archive.by_index(self.index)?)
    }
}

/// A pipe is never taken for an archive, because looking at its first bytes would use them up.
pub(super) fn is_archive(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}

/// The entries whose file name passes `is_log`.
pub(super) fn logs(path: &Path, is_log: impl Fn(&str) -> bool) -> Result<Vec<Entry>, Remark> {
    let damaged = |cause| {
        Remark::new(said!(
            "not a readable ZIP; if the download was cut short, export it again ({cause})",
            "无法读取此 ZIP；如果下载曾中断，请重新导出（{cause}）"
        ))
        .with("cause", cause)
    };
    let archive = ZipArchive::new(LazyFile { path: path.to_owned(), file: None }).map_err(damaged)?;
    let (mut entries, mut unpacked) = (Vec::new(), 0_u64);
    let budget = UnpackBudget::new(MAX_UNPACKED_BYTES.into());
    for index in 0..archive.len() {
        let listed = archive.by_index_data(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(listed.name_raw()).replace('\\', "/");
        let mut parts = name.rsplit('/');
        if parts.next().is_some_and(&is_log) && !parts.any(|folder| OTHER_FOLDERS.contains(&folder)) {
            unpacked = unpacked.saturating_add(listed.size());
            entries.push(Entry { archive: archive.clone(), index, name, budget: budget.clone() });
        }
    }
    match entries.len() {
        0 => Err(Remark::new(said!("this ZIP holds no session log", "此 ZIP 中没有会话日志"))),
        _ if unpacked > MAX_UNPACKED_BYTES => Err(Remark::new(TOO_LARGE)),
        _ => Ok(entries),
    }
}

/// A file that opens when it is first used. Each clone has its own position, so several threads can read one archive
/// while its directory is parsed only once.
struct LazyFile {
    path: PathBuf,
    file: Option<File>,
}

impl LazyFile {
    fn file(&mut self) -> io::Result<&mut File> {
        match &mut self.file {
            Some(file) => Ok(file),
            unopened => Ok(unopened.insert(File::open(&self.path)?)),
        }
    }
}

impl Clone for LazyFile {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), file: None }
    }
}

impl Read for LazyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for LazyFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }
}
