//! Gives each tree the `node_modules` that it declares.
//!
//! While no tree declares other packages than the user's working tree, they all share a copy of the
//! clone's. Otherwise each has an install of its own, which is set aside while another tree runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::PathBuf,
};

use greenproof_api::Result;
use greenproof_core::text::Fingerprint;
use greenproof_platform::paths;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Sandbox, mirror::NODE_CACHES};
use crate::{
    config::{Config, Suite},
    dependencies::node::{NodeManifests, install_command},
    file_error, file_name,
    git::Listing,
    join, remove_path, write_json,
};

/// Holds the [`Packages`] of each install folder.
pub(super) const FILE: &str = "node-packages.json";
/// In `node_modules`, once our install has ended well.
const INSTALLED: &str = ".greenproof-installed";
const MOST_SET_ASIDE: usize = 4;

/// Where the `node_modules` folders of one package or workspace come from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Packages {
    /// The user's clone.
    Copied,
    /// Our install of these dependencies, in place of these links.
    Installed(Fingerprint, Vec<String>),
    /// The suite's own commands, for these dependencies.
    OfSuite(Fingerprint),
}

/// An install that a suite has to wait for.
pub(super) struct Install {
    pub folder: PathBuf,
    pub command: &'static str,
}

impl Install {
    pub fn mark_as_done(&self) -> io::Result<()> {
        fs::create_dir_all(self.folder.join("node_modules"))?;
        fs::write(self.folder.join("node_modules").join(INSTALLED), "")
    }
}

impl Sandbox {
    /// Swaps the checkout's `installed` folders for those of `tree`, and returns their paths.
    pub(super) fn switch_node_modules(
        &mut self,
        installed: &BTreeSet<String>,
        tree: &Listing,
        config: &Config,
    ) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        let manifests = NodeManifests::read(&self.repository, tree, &mut self.node_manifests)?;
        let (last, wanted) =
            (self.last_packages(), self.wanted_packages(&manifests, tree, config)?);
        for path in installed {
            let folder = manifests.install_folder(path);
            let Some(old) = last.get(folder) else { continue };
            if wanted.get(folder) == Some(old) {
                kept.push(path.clone());
            } else {
                let aside = self.aside(folder, old).join(path);
                remove_path(&aside)
                    .and_then(|()| fs::create_dir_all(aside.with_file_name("")))
                    .and_then(|()| fs::rename(self.root.join(path), &aside))
                    .map_err(file_error(&aside))?;
            }
        }
        if last != wanted {
            write_json(&self.beside(FILE), &wanted)?;
            for (folder, packages) in wanted.iter().filter(|(at, new)| last.get(*at) != Some(new)) {
                let aside = self.aside(folder, packages);
                kept.extend(self.bring_back(&aside).map_err(file_error(&aside))?);
            }
            self.drop_oldest_set_aside();
        }
        for path in kept.iter().filter(|path| !self.root.join(path).is_symlink()) {
            for cache in NODE_CACHES.split(' ') {
                let cache = self.root.join(path).join(cache);
                remove_path(&cache).map_err(file_error(&cache))?;
            }
        }
        Ok(kept)
    }

    /// Whether an install of the tree's own takes the place of this link.
    pub(super) fn installs_node_modules(&self, link: &str) -> bool {
        let replaces = |packages: &Packages| matches!(packages, Packages::Installed(_, links) if links.iter().any(|own| own == link));
        self.last_packages().values().any(replaces)
    }

    pub(super) fn due_installs(&self, suite: &Suite, tree: &Listing) -> Vec<Install> {
        let mut installs = Vec::new();
        for (folder, packages) in self.last_packages() {
            let Packages::Installed(_, links) = packages else { continue };
            if suite.link.iter().any(|link| links.contains(&link.0))
                && tree.has(&join(&folder, "package.json"))
                && !self.holds(&join(&folder, &format!("node_modules/{INSTALLED}")))
            {
                installs.push(Install {
                    command: install_command(tree, &folder),
                    folder: self.root.join(folder),
                });
            }
        }
        installs
    }

    fn wanted_packages(
        &mut self,
        manifests: &NodeManifests,
        tree: &Listing,
        config: &Config,
    ) -> Result<BTreeMap<String, Packages>> {
        let mut links = BTreeMap::<&str, Vec<String>>::new();
        let mut wanted = BTreeMap::new();
        for suite in config.suites() {
            for link in suite.link.iter().filter(|link| file_name(&link.0) == "node_modules") {
                links.entry(manifests.install_folder(&link.0)).or_default().push(link.0.clone());
            }
            let package = join(&suite.dir.0, "package.json");
            if tree.has(&package) {
                let folder = manifests.install_folder(&package);
                wanted.insert(folder.to_owned(), Packages::OfSuite(manifests.fingerprint(folder)));
            }
        }
        for (folder, links) in links {
            let (own, mut differs) = (manifests.fingerprint(folder), false);
            // A base from before the package has no dependencies that the change could alter.
            for other in self.bases.iter().chain([&self.working_tree]) {
                if other.has(&join(folder, "package.json")) {
                    let others =
                        NodeManifests::read(&self.repository, other, &mut self.node_manifests)?;
                    differs |= others.fingerprint(folder) != own;
                }
            }
            let is_own = differs && tree.has(&join(folder, "package.json"));
            wanted.insert(
                folder.to_owned(),
                if is_own { Packages::Installed(own, links) } else { Packages::Copied },
            );
        }
        Ok(wanted)
    }

    fn last_packages(&self) -> BTreeMap<String, Packages> {
        serde_json::from_slice(&fs::read(self.beside(FILE)).unwrap_or_default()).unwrap_or_default()
    }

    fn aside(&self, folder: &str, packages: &Packages) -> PathBuf {
        let id =
            Fingerprint::of([folder.as_bytes(), &serde_json::to_vec(packages).unwrap_or_default()]);
        self.beside("set-aside").join(hex::encode(id))
    }

    /// Moves the `node_modules` folders below `aside` to their places, and returns their paths.
    fn bring_back(&self, aside: &std::path::Path) -> io::Result<Vec<String>> {
        let (mut walk, mut found) = (WalkDir::new(aside).into_iter(), Vec::new());
        while let Some(Ok(entry)) = walk.next() {
            if entry.file_name() == "node_modules" {
                found.extend(entry.path().strip_prefix(aside).map(paths::slashed));
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            }
        }
        found.retain(|path| {
            self.is_within_checkout(path) && self.root.join(path).with_file_name("").is_dir()
        });
        for path in &found {
            remove_path(&self.root.join(path))?;
            fs::rename(aside.join(path), self.root.join(path))?;
        }
        remove_path(aside)?;
        Ok(found)
    }

    fn drop_oldest_set_aside(&self) {
        let mut all: Vec<_> =
            fs::read_dir(self.beside("set-aside")).into_iter().flatten().flatten().collect();
        all.sort_by_cached_key(|entry| entry.metadata().and_then(|about| about.modified()).ok());
        for old in all.iter().rev().skip(MOST_SET_ASIDE) {
            let _ = remove_path(&old.path());
        }
    }
}
