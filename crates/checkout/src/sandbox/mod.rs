//! The private checkout in which suites run: one a worktree, reused so that builds stay warm.

mod environment;
mod leaks;
mod reports;
mod setup;
mod suite;

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use greenproof_api::{Error, Result};
use greenproof_core::{git::CommitId, text::Fingerprint};
use greenproof_platform::{files, paths};

pub(crate) use self::suite::{Job, SuiteEnd, SuiteOutcome};
use crate::{
    config::Config,
    file_error,
    git::{Git, Listing, Repository, fields},
};

#[derive(Debug)]
pub(crate) struct Sandbox {
    repository: Repository,
    /// Holds the checkout and what is remembered about it.
    folder: PathBuf,
    /// A git repository of its own that borrows the user's objects, since tests and builds run git too.
    pub root: PathBuf,
    _lock: File,
}

/// The place in the data folder for all that is kept about one worktree.
#[derive(Debug, Clone)]
pub(crate) struct WorktreeData {
    pub folder: PathBuf,
    /// The user's repository, with new objects written to `folder`.
    pub repository: Repository,
}

impl WorktreeData {
    /// `home` is the data folder.
    pub fn open(repository: &Repository, home: &Path) -> Result<Self> {
        let id = hex::encode(
            &Fingerprint::of([repository.root.as_os_str().as_encoded_bytes()]).as_ref()[..8],
        );
        let folder = home.join("checkouts").join(id);
        let real = files::create_private_folder(&folder).and_then(|()| paths::real(&folder));
        let folder = real.map_err(file_error(&folder))?;
        if folder.starts_with(&repository.root) && !is_ignored(repository, &folder)? {
            let message = format!(
                "The data folder {} is inside the repository, and git does not ignore it.",
                home.display()
            );
            return Err(Error::invalid(message).hint("Set GREENPROOF_HOME to a folder outside it."));
        }
        Ok(Self { repository: repository.with_own_objects(folder.join("objects"))?, folder })
    }
}

impl Sandbox {
    /// Waits until no other run in this worktree is using it, and calls `waiting` if it must.
    pub async fn acquire(data: &WorktreeData, waiting: impl FnOnce()) -> Result<Self> {
        let WorktreeData { folder, repository } = data.clone();
        let lock = File::create(folder.join("lock")).map_err(file_error(&folder))?;
        let mut waiting = Some(waiting);
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(file_error(&folder)(error));
            }
            waiting.take().into_iter().for_each(|tell| tell());
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        // Some builds name things after the folder that they run in.
        let name = repository.root.file_name().unwrap_or("root".as_ref());
        let root = folder.join("tree").join(name);
        Ok(Self { repository, folder, root, _lock: lock })
    }

    /// A place for a file about the checkout, outside it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Makes the checkout hold exactly this tree. What the tree ignores, such as build output, stays.
    pub fn check_out(
        &self,
        listing: &Listing,
        head: Option<&CommitId>,
        config: &Config,
    ) -> Result<()> {
        let mut settings =
            vec!["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.longpaths=true"];
        // Git for Windows converts line endings in every repository that does not say otherwise.
        let converts = self.repository.git(["config", "--type=bool-or-str", "core.autocrlf"]);
        if converts.line_if_any()?.is_some_and(|converts| converts != "true") {
            settings.push("core.autocrlf=input");
        }
        let git = || Git::at(&self.root).args(settings.iter().flat_map(|each| ["-c", each]));
        if !self.root.join(".git/objects").is_dir() {
            self.forget()
                .and_then(|()| fs::create_dir_all(&self.root))
                .map_err(file_error(&self.root))?;
            git()
                .args([
                    "init",
                    "--quiet",
                    "--template=",
                    "--object-format",
                    &self.repository.object_format,
                ])
                .run()?;
        }
        self.write_git_files(head, config).map_err(file_error(&self.root))?;

        let tree = listing.tree.as_str();
        if fs::read_to_string(self.beside("last-tree")).is_ok_and(|last| last != tree) {
            // If the user's clone has dropped the last tree's objects, this fails and no list is needed.
            let changed = git()
                .args(["diff-index", "--cached", "--name-only", "-z", tree])
                .run()
                .unwrap_or_default();
            fields(&changed)
                .for_each(|path| drop_bytecode(&self.root.join(paths::from_bytes(path))));
        }
        git().args(["read-tree", "--reset", "-u", tree]).run()?;
        git().args(["clean", "-ffdq"]).run()?;
        fs::write(self.beside("last-tree"), tree).map_err(file_error(&self.folder))?;

        for (path, entry) in listing.files.iter().filter(|(_, entry)| entry.is_submodule()) {
            self.check_out_submodule(path, &entry.object)?;
        }
        Ok(())
    }

    /// Drops the checkout and all that was remembered about it.
    fn forget(&self) -> io::Result<()> {
        for folder in ["tree", "setup", "submodules"].map(|name| self.beside(name)) {
            if folder.exists() {
                fs::remove_dir_all(folder)?;
            }
        }
        Ok(())
    }

    fn write_git_files(&self, head: Option<&CommitId>, config: &Config) -> io::Result<()> {
        let (own, users) = (self.root.join(".git"), &self.repository.common_dir);
        fs::create_dir_all(own.join("info"))?;
        fs::write(
            own.join("objects/info/alternates"),
            self.repository.objects.as_os_str().as_encoded_bytes(),
        )?;
        fs::write(
            own.join("HEAD"),
            head.map_or("ref: refs/heads/none\n".to_owned(), |head| format!("{head}\n")),
        )?;
        // We hold the lock, so this is left from a run that was killed.
        let _ = fs::remove_file(own.join("index.lock"));
        if fs::copy(users.join("shallow"), own.join("shallow")).is_err() {
            let _ = fs::remove_file(own.join("shallow"));
        }

        // A rule for a folder does not match a link to one.
        let mut ignored = fs::read(users.join("info/exclude")).unwrap_or_default();
        config
            .suites()
            .flat_map(|suite| &suite.link)
            .for_each(|link| ignored.extend(format!("\n/{}", link.0).bytes()));
        fs::write(own.join("info/exclude"), ignored)
    }

    /// Takes the commit that the tree names from the user's copy of the submodule, if there is one.
    fn check_out_submodule(&self, path: &str, commit: &str) -> Result<()> {
        let (theirs, ours) = (self.repository.root.join(path), self.root.join(path));
        if theirs.join(".git").exists() {
            let indexes = self.beside("submodules");
            fs::create_dir_all(&indexes)
                .and_then(|()| fs::create_dir_all(&ours))
                .map_err(file_error(&ours))?;
            let git = Git::at(&theirs).env("GIT_WORK_TREE", &ours);
            let git = git.env("GIT_INDEX_FILE", indexes.join(hex::encode(Fingerprint::of([path]))));
            git.args(["read-tree", "--reset", "-u", commit]).run()?;
        }
        Ok(())
    }
}

fn is_ignored(repository: &Repository, path: &Path) -> Result<bool> {
    Ok(repository.git(["check-ignore", "--quiet"]).args([path]).line_if_any()?.is_some())
}

/// Python trusts bytecode whose source has the same size and the same time in whole seconds, which
/// two trees that are checked out in quick succession can have.
fn drop_bytecode(source: &Path) {
    let Some(stem) = source.file_stem().filter(|_| source.extension().is_some_and(|e| e == "py"))
    else {
        return;
    };
    let cached = fs::read_dir(source.with_file_name("__pycache__")).into_iter().flatten().flatten();
    for file in cached
        .filter(|file| file.file_name().as_encoded_bytes().starts_with(stem.as_encoded_bytes()))
    {
        let _ = fs::remove_file(file.path());
    }
}
