//! What Greenproof does in a user's clone: it reads git, runs the tests, and reports the facts.
//! It decides nothing, and reaches the workspace only through [`greenproof_api::Client`].
//!
//! `lab` runs one suite on one tree. `examine` makes the runs that the rules need for a `change`.
//! [`check`] keeps those runs in the data folder, and [`verify`] sends them to a workspace.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

mod attachments;
mod call;
mod change;
pub mod check;
mod config;
pub mod credentials;
pub mod data_folder;
mod dependencies;
pub mod detect;
mod examine;
mod facts;
pub mod first_run;
mod git;
mod history;
pub mod hooks;
mod ignored;
pub mod init;
mod inventory;
mod lab;
mod link;
pub mod manifest;
mod observed;
pub mod pin;
mod sandbox;
mod snapshot;
mod trace;
mod used_ids;
pub mod verify;

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use greenproof_api::{Error, ErrorCode};

pub use self::{
    call::{call_from_clone, import_report},
    git::{Repository, Worktree},
    history::check_range,
    lab::{Event, Stage},
    link::Link,
    observed::record_observed,
};

/// Turns a failure on a file into an error that names the file.
fn file_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| ErrorCode::Internal.because(format!("{} cannot be used: {error}.", path.display()))
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Replaces a file in one step, so that a reader or a kill never leaves half of it.
fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_vec(value).map_err(Error::internal)?;
    replace_file(path, &json).map_err(file_error(path))
}

/// Removes a file, a link or a whole folder, if it is there.
fn remove_path(path: &Path) -> io::Result<()> {
    let Ok(about) = path.symlink_metadata() else { return Ok(()) };
    if about.is_dir() {
        return fs::remove_dir_all(path);
    }
    // On Windows a link to a folder is removed as a folder.
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}

/// The last name of a path from git.
fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders above a path from git, from the nearest to the root, which is empty.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

/// `name` within `folder`, which is empty for the root.
fn path_in(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Whether `word` is one of the words of `list`.
fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
