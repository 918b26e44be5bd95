//! `.env.greenproof`, and keeping it out of git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use greenproof_api::{Error, Result};

use super::{
    changes::{self, Changes},
    part::Part,
};
use crate::{
    Repository,
    credentials::{Credentials, FILE, TOKEN, URL},
    file_error,
    git::Git,
};

#[derive(Debug)]
pub(super) struct TokenFile {
    pub path: PathBuf,
}

impl TokenFile {
    /// All worktrees share the main one's, unless one has its own.
    pub fn of(repository: &Repository) -> Self {
        let own = repository.root.join(FILE);
        Self { path: if own.exists() { own } else { repository.main_root().join(FILE) } }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn git_says(&self, question: &[&str]) -> Result<bool> {
        Ok(Git::at(self.folder()).args(question).args([FILE]).line_if_any()?.is_some())
    }

    pub fn check_untracked(&self) -> Result<()> {
        if !self.git_says(&["ls-files", "--error-unmatch"])? {
            return Ok(());
        }
        let message = format!("{FILE} is tracked by git, so a token in it would be committed.");
        Err(Error::invalid(message).hint(format!("Run `git rm --cached {FILE}`.")))
    }

    pub fn check_ignored(&self) -> Result<()> {
        if self.git_says(&["check-ignore", "--quiet"])? {
            return Ok(());
        }
        let message = format!("git does not ignore {FILE}, so a token in it could be committed.");
        Err(Error::invalid(message).hint(format!("Add the line `{FILE}` to .gitignore.")))
    }

    /// The files that may get the rule, the usual one first.
    pub fn ignore_files(repository: &Repository) -> [PathBuf; 2] {
        [repository.root.join(".gitignore"), repository.common_dir.join("info/exclude")]
    }

    pub fn plan_ignoring(&self, repository: &Repository, changes: &mut Changes) {
        let [shared, local] = Self::ignore_files(repository);
        // Another worktree's files are not ours to change, and git follows no link to its rules.
        let usable = self.folder() == repository.root
            && !shared.is_symlink()
            && changes::read(&shared).is_ok();
        if self.check_ignored().is_err() {
            changes.add(if usable { shared } else { local }, &Part::Line(FILE));
        }
    }

    /// Replaces the token and the URL, or removes them. Other lines stay.
    pub fn save(&self, credentials: Option<&Credentials>) -> Result<()> {
        let old = match self.path.exists() {
            true => crate::decode(&fs::read(&self.path).map_err(file_error(&self.path))?),
            false if credentials.is_none() => return Ok(()),
            false => String::new(),
        };
        let is_ours = |line: &&str| line.contains(TOKEN) || line.contains(URL);
        let mut text: String =
            old.lines().filter(|line| !is_ours(line)).flat_map(|line| [line, "\n"]).collect();
        if let Some(Credentials { token, url, .. }) = credentials {
            text += &format!("{TOKEN}={token}\n{URL}={url}\n");
        }
        match text.as_str() {
            "" => fs::remove_file(&self.path).map_err(file_error(&self.path)),
            text => changes::write(&self.path, text, 0o600),
        }
    }
}
