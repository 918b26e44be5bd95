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
pub mod detect;
mod examine;
mod facts;
mod git;
mod history;
pub mod hooks;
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
pub mod verify;

use std::path::Path;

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
fn file_error(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| ErrorCode::Internal.because(format!("{} cannot be used: {error}.", path.display()))
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
