//! A worktree and its branch, read from git's files. The edit hook has no time to start git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use greenproof_api::Result;
use greenproof_core::run::CONFIG_FILE;
use greenproof_platform::paths;

use super::Git;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Worktree {
    pub root: PathBuf,
    /// Where git keeps what is this worktree's alone.
    pub(crate) git_dir: PathBuf,
}

impl Worktree {
    /// The one that holds `path`. A submodule that is not set up itself is part of the one around it.
    pub fn around(path: &Path) -> Option<Self> {
        let mut outwards = path.ancestors().filter_map(Self::at).peekable();
        let nearest = outwards.peek()?.clone();
        let stands_alone = |worktree: &Self| {
            worktree.git_dir.ends_with(".git")
                || worktree.git_dir.join("commondir").exists()
                || worktree.root.join(CONFIG_FILE).exists()
        };
        Some(outwards.find(stands_alone).unwrap_or(nearest))
    }

    pub(crate) fn at(root: &Path) -> Option<Self> {
        let mut git_dir = root.join(".git");
        if !fs::metadata(&git_dir).ok()?.is_dir() {
            git_dir = root.join(line(&git_dir)?.strip_prefix("gitdir: ")?);
        }
        Some(Self { root: root.to_owned(), git_dir })
    }

    /// Whether both are of one repository.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        let common = |Self { git_dir, .. }: &Self| {
            paths::real(git_dir.join(line(&git_dir.join("commondir")).unwrap_or_default())).ok()
        };
        self == other || common(self) == common(other)
    }

    /// During a rebase, the branch that is being rebased. Otherwise `HEAD` if that is detached.
    pub fn branch(&self) -> Result<String> {
        let file = |name: &str| line(&self.git_dir.join(name));
        let name = match file("HEAD").as_deref().and_then(|head| head.strip_prefix("ref: ")) {
            // The refs are in a reftable, which only git can read.
            Some("refs/heads/.invalid") => {
                Git::at(&self.root).args(["symbolic-ref", "--quiet", "HEAD"]).line_if_any()?
            }
            name => name.map(String::from),
        };
        let name = name
            .or_else(|| file("rebase-merge/head-name"))
            .or_else(|| file("rebase-apply/head-name"));
        Ok(name
            .as_deref()
            .and_then(|name| name.strip_prefix("refs/heads/"))
            .unwrap_or("HEAD")
            .into())
    }
}

fn line(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).trim_end().to_owned())
}
