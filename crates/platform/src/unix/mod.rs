//! Linux and macOS.

mod family;
pub mod files;
pub mod process;
pub mod signals;

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

/// A path that git printed.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
