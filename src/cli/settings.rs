//! Loads a settings file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::config::file::{ConfigFile, MAX_BYTES, Remark, read_file};

pub(super) fn load(path: &Path) -> Result<ConfigFile, Remark> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    read_file(&bytes)
}
