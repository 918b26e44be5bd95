//! The environment in which a suite's commands run.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use greenproof_core::run::Shard;
use greenproof_platform::{paths, process};
use tokio::process::Command;

use super::Sandbox;
use crate::{config::Suite, git::Git};

/// Variables that list folders from which code is loaded.
const SEARCH_PATHS: [&str; 2] = ["PYTHONPATH", "NODE_PATH"];

impl Sandbox {
    pub(super) fn shell(&self, suite: &Suite, script: &str, shard: Shard) -> Command {
        let mut command = process::shell();
        command.arg("-c").arg(script).current_dir(self.root.join(&suite.dir.0));

        for (name, value) in env::vars_os() {
            if is_withheld(&name, &value) {
                command.env_remove(name);
            }
        }
        // So that one file that cannot load does not hide the others, whoever wrote the command.
        command.env("PYTEST_ADDOPTS", "--continue-on-collection-errors");
        command.env("CI", "1").envs(&suite.env);
        for name in SEARCH_PATHS {
            let folders = self.search_path(suite, name);
            if let Some(joined) = env::join_paths(&folders).ok().filter(|_| !folders.is_empty()) {
                command.env(name, joined);
            }
        }
        // A package's runner finds its other programs, such as `tsc`, as it does under `npm test`.
        if script.contains("node_modules") {
            let folder = self.root.join(&suite.dir.0);
            let packages = folder.ancestors().take_while(|folder| folder.starts_with(&self.root));
            let mut folders: Vec<_> = packages.map(|top| top.join("node_modules/.bin")).collect();
            let usual = suite.env.get("PATH").map(Into::into).or_else(|| env::var_os("PATH"));
            folders.extend(usual.iter().flat_map(env::split_paths));
            command.envs(env::join_paths(folders).map(|path| ("PATH", path)));
        }
        command
            .env("GREENPROOF_REPORTS", paths::slashed(&self.beside("reports")))
            .env("GREENPROOF_CHECKOUT", paths::slashed(&self.root));
        if shard != Shard::WHOLE {
            command.env("GREENPROOF_SHARD", shard.to_string());
        }
        command
    }

    /// The suite's folders, else the user's, with all that lie in the repository moved to the checkout.
    pub(super) fn search_path(&self, suite: &Suite, name: &str) -> Vec<PathBuf> {
        let folders: Vec<_> = match suite.env.get(name) {
            // The file is shared, so its separator is the same on every system.
            Some(list) => list.split(':').map(PathBuf::from).collect(),
            None => env::var_os(name).iter().flat_map(env::split_paths).collect(),
        };
        let moved = |folder: PathBuf| {
            let relative: &Path = folder.strip_prefix(&self.repository.root).unwrap_or(&folder);
            self.root.join(relative).components().collect()
        };
        folders.into_iter().map(moved).collect()
    }
}

/// Greenproof's own settings and secrets, and what would lead a tool back to the user's clone.
fn is_withheld(name: &OsStr, value: &OsStr) -> bool {
    const OWN: [&str; 5] = ["TOKEN", "URL", "DATABASE_URL", "BLOB_URL", "SHARD"];
    let name = name.to_string_lossy();
    name.strip_prefix("GREENPROOF_").is_some_and(|rest| OWN.contains(&rest))
        || value.as_encoded_bytes().starts_with(b"grn_")
        || Git::REDIRECTIONS.contains(&&*name)
        // Cargo would take the user's build of the same package for the checkout's.
        || name == "CARGO_TARGET_DIR"
}
