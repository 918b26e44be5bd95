//! Windows, with Git for Windows.

pub mod files;
pub mod process;
pub mod signals;

use std::path::PathBuf;

/// A path that git printed, which here is always UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
