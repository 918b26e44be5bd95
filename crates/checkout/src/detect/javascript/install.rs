//! How a checkout gets its `node_modules`.

use super::Package;
use crate::detect::Suite;
use crate::detect::repository::{Repository, ancestors, join};

/// Gives the suite its packages, by `link` or by `setup`, and returns what goes before the name
/// of a package's program.
pub fn provide_packages(
    repository: &Repository,
    package: &Package,
    workspace: Option<&str>,
    suite: &mut Suite,
) -> &'static str {
    let versions = || package.dependencies.values().chain(package.dev_dependencies.values());
    // Such packages are links into the user's clone, whose code the checkout must not test.
    let is_local = |version: &String| {
        ["file:", "link:", "portal:", ".", "/"].iter().any(|start| version.starts_with(start))
    };
    let leads_back = workspace.is_some() || versions().any(is_local);
    if !leads_back && repository.has_ignored(&suite.dir, "node_modules/.bin") {
        suite.link.push(join(&suite.dir, "node_modules"));
        return "node_modules/.bin/";
    }
    if workspace.is_none() && versions().next().is_none() {
        return "";
    }

    let home = workspace.unwrap_or(&suite.dir);
    let unlocked = match repository.has(home, "pnpm-workspace.yaml") {
        true => Manager::Pnpm,
        false => Manager::NpmUnlocked,
    };
    let manager = Manager::locking(repository, home).unwrap_or(unlocked);
    let up = "../".repeat(ancestors(&suite.dir).count() - ancestors(home).count());
    let install = manager.install();
    suite.setup =
        Some(if up.is_empty() { install.into() } else { format!("cd {up} && {install}") });
    manager.launcher()
}

#[derive(Clone, Copy)]
pub enum Manager {
    Npm,
    NpmUnlocked,
    Pnpm,
    Yarn,
    YarnClassic,
}

impl Manager {
    /// The one whose lock file is in `dir`.
    pub fn locking(repository: &Repository, dir: &str) -> Option<Self> {
        let has = |name| repository.has(dir, name);
        if has("pnpm-lock.yaml") {
            Some(Self::Pnpm)
        } else if has("yarn.lock") {
            let is_classic = repository.read(dir, "yarn.lock").contains("yarn lockfile v1");
            Some(if is_classic { Self::YarnClassic } else { Self::Yarn })
        } else {
            (has("package-lock.json") || has("npm-shrinkwrap.json")).then_some(Self::Npm)
        }
    }

    fn install(self) -> &'static str {
        match self {
            Self::Npm => "npm ci",
            Self::NpmUnlocked => "npm install --no-package-lock",
            // With CI set, it holds to the lock file if there is one.
            Self::Pnpm => "pnpm install",
            Self::Yarn => "yarn install --immutable",
            Self::YarnClassic => "yarn install --frozen-lockfile",
        }
    }

    pub fn launcher(self) -> &'static str {
        match self {
            Self::Npm | Self::NpmUnlocked => "npx --no-install ",
            Self::Pnpm => "pnpm exec ",
            Self::Yarn | Self::YarnClassic => "yarn ",
        }
    }
}
