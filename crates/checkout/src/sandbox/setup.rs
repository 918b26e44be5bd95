//! Remembers what a suite's `setup` was run for and what it made, so that it runs only when needed.

use std::{collections::BTreeSet, fs, path::PathBuf};

use greenproof_api::Result;
use greenproof_core::text::Fingerprint;
use greenproof_platform::paths;
use greenproof_syntax::is_manifest;

use super::Sandbox;
use crate::{
    config::Suite,
    file_error,
    git::{Git, Listing, fields},
};

pub(super) struct Setup<'a> {
    pub script: &'a str,
    /// Stands for the script, the manifests and the lock files.
    state: String,
    /// Will hold the state and then the paths that must stay, separated by NUL.
    stamp: PathBuf,
    /// What earlier commands left and the next cleaning takes. It is not the script's work.
    litter: BTreeSet<Vec<u8>>,
}

impl Sandbox {
    /// None if the suite has no setup, or if the checkout is still as its setup would leave it.
    pub(super) fn begin_setup<'a>(
        &self,
        suite: &'a Suite,
        listing: &Listing,
    ) -> Result<Option<Setup<'a>>> {
        let Some(script) = suite.setup.as_deref() else { return Ok(None) };
        let manifests = listing.files.iter().filter(|(path, _)| is_manifest(path));
        let pieces = manifests.flat_map(|(path, entry)| [path.as_str(), &entry.object]);
        let state = Fingerprint::of(pieces.chain([script])).to_string();

        let stamp = self.beside("setup").join(hex::encode(Fingerprint::of([&suite.name])));
        let remembered = fs::read(&stamp).unwrap_or_default();
        let mut remembered = fields(&remembered);
        // Checking out a tree removes whatever that tree does not ignore.
        let stays = |path| self.root.join(paths::from_bytes(path)).symlink_metadata().is_ok();
        if remembered.next() == Some(state.as_bytes()) && remembered.all(stays) {
            return Ok(None);
        }

        // Should it fail halfway, the checkout is fit for no tree.
        fs::create_dir_all(self.beside("setup"))
            .and_then(|()| fs::write(&stamp, ""))
            .map_err(file_error(&stamp))?;
        let litter = self.untracked(&["--exclude-standard"])?;
        Ok(Some(Setup { script, state, stamp, litter }))
    }

    pub(super) fn finish_setup(&self, Setup { state, stamp, litter, .. }: Setup) -> Result<()> {
        let mut entries = vec![state.into_bytes()];
        entries.extend(self.untracked(&[])?.difference(&litter).cloned());
        fs::write(&stamp, entries.join(&0)).map_err(file_error(&stamp))
    }

    /// A folder without tracked files is one path.
    fn untracked(&self, options: &[&str]) -> Result<BTreeSet<Vec<u8>>> {
        let list = ["ls-files", "-z", "--others", "--directory", "--no-empty-directory"];
        let listed = Git::at(&self.root).args(list).args(options).run()?;
        Ok(fields(&listed).map(<[u8]>::to_vec).collect())
    }
}
