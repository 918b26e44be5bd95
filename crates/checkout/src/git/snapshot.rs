//! The working tree as a git tree.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use greenproof_api::{Error, Result};
use greenproof_core::git::TreeId;

use super::{Git, Repository, fields};
use crate::{credentials, file_error};

impl Repository {
    /// The tree that a commit of everything would have, without nested repositories and credentials.
    pub(crate) fn snapshot(&self) -> Result<TreeId> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let index = folder.path().join("index");
        copy_index(&self.index, &index).map_err(file_error(&self.index))?;

        let changes = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let listed = self.on_index(&index).args(changes).run()?;
        // Only a nested repository or worktree is listed as a folder.
        let wanted =
            |path: &&[u8]| !path.ends_with(b"/") && !path.ends_with(credentials::FILE.as_bytes());
        let paths: Vec<u8> =
            fields(&listed).filter(wanted).flat_map(|path| [path, b"\0"].concat()).collect();
        if !paths.is_empty() {
            let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            self.on_index(&index).args(update).input(paths).run()?;
        }
        Ok(self.on_index(&index).args(["write-tree"]).line()?.parse()?)
    }

    /// The tree of what is staged, in the user's index or in the one that git gives a hook.
    pub(crate) fn staged(&self, other_index: Option<PathBuf>) -> Result<TreeId> {
        let source = other_index.map_or_else(|| self.index.clone(), |file| self.root.join(file));
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let index = folder.path().join("index");
        copy_index(&source, &index).map_err(file_error(&source))?;
        Ok(self.on_index(&index).args(["write-tree"]).line()?.parse()?)
    }

    /// The paths of the working tree's files that git does not ignore.
    pub(crate) fn working_files(&self) -> Result<Vec<String>> {
        let listed =
            self.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).run()?;
        let paths = fields(&listed).map(|path| String::from_utf8_lossy(path).into_owned());
        let mut paths: Vec<_> = paths.filter(|path| self.root.join(path).is_file()).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub(super) fn on_index(&self, index: &Path) -> Git {
        // A split index would leave shared files behind in the user's repository.
        self.git(["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"])
            .env("GIT_INDEX_FILE", index)
    }
}

/// The copy keeps the original's time, by which git knows which files to read again although their
/// size and time are as it remembers them.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    match fs::metadata(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        metadata => {
            fs::copy(from, to)?;
            File::options().write(true).open(to)?.set_modified(metadata?.modified()?)
        }
    }
}
