//! Borrows ignored files from the user's clone, and refuses all that leads back to the sources
//! there: a suite must test the checkout's code, or a result on the base means nothing.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use greenproof_platform::{files, paths};

use super::Sandbox;
use crate::{config::Suite, credentials, detect::PYTHON, git::Listing};

/// A clause that names the leak and its remedy.
type Leak = String;

impl Sandbox {
    /// `current` is the user's working tree, which says what is source there.
    pub(super) fn link_and_check(
        &self,
        suite: &Suite,
        listing: &Listing,
        current: &Listing,
    ) -> Result<(), Leak> {
        let clone = &self.repository.root;
        let source_at = |path: &Path| {
            let real = paths::real(path).ok()?;
            let inside = paths::slashed(real.strip_prefix(clone).ok()?);
            (inside.is_empty() || current.has(&inside)).then_some(inside)
        };

        for link in suite.link.iter().map(|link| link.0.as_str()) {
            // A linked worktree often has no ignored files of its own yet.
            let Some(target) = [clone, self.repository.main_root()]
                .map(|root| root.join(link))
                .into_iter()
                .find(|p| p.exists())
            else {
                continue;
            };
            if link.is_empty()
                || listing.has(link)
                || source_at(&target).is_some()
                || link.ends_with(credentials::FILE)
            {
                return Err(format!(
                    "`link` names {link}, which is part of the code or holds a token. Link only ignored files"
                ));
            }
            if let Some(package) = packages(&target).find(|package| self.leads_to_sources(package))
            {
                return Err(format!(
                    "{} leads back to the sources in your clone. Drop {link} from `link`, and install \
                     in the checkout instead, as in setup = \"npm ci\"",
                    package.display()
                ));
            }
            place_link(&target, &self.root.join(link))
                .map_err(|error| format!("{link} cannot be linked: {error}"))?;
        }

        let mut symlinks = listing.files.iter().filter(|(_, entry)| entry.is_symlink());
        if let Some((path, _)) =
            symlinks.find(|(path, _)| source_at(&self.root.join(path)).is_some())
        {
            return Err(format!(
                "the symbolic link {path} leads back to the sources in your clone. Make it relative"
            ));
        }
        let scripts = [Some(&suite.command), suite.select.as_ref(), suite.setup.as_ref()]
            .into_iter()
            .flatten();
        let words = scripts
            .chain(suite.env.values())
            .flat_map(|text| text.split([' ', '=', '"', '\'', ';']))
            // A colon parts the folders of a list, or follows the letter of a drive.
            .flat_map(|word| word.split(':').chain([word]));
        if let Some(word) = words
            .filter(|word| Path::new(word).is_absolute())
            .find(|word| source_at(Path::new(word)).is_some())
        {
            return Err(format!(
                "it names {word}, which is in your clone and not in the checkout. Use a relative path"
            ));
        }
        self.check_editable_installs(suite, source_at)
    }

    /// Whether a package is really a folder of this or the main worktree, as a workspace's packages are.
    fn leads_to_sources(&self, package: &Path) -> bool {
        let Ok(real) = paths::real(package) else { return false };
        let inside = real
            .strip_prefix(&self.repository.root)
            .or(real.strip_prefix(self.repository.main_root()));
        inside.is_ok_and(|inside| inside.iter().all(|name| name != "node_modules"))
    }

    /// An editable install is harmless only if `PYTHONPATH` puts the checkout's copy before it.
    fn check_editable_installs(
        &self,
        suite: &Suite,
        source_at: impl Fn(&Path) -> Option<String>,
    ) -> Result<(), Leak> {
        let runs = |tool: &str| suite.command.contains(tool);
        // These make an environment of their own in the checkout.
        if !(runs("python") || runs("pytest")) || runs("uv run") || runs("poetry run") {
            return Ok(());
        }
        let shadowing = self.search_path(suite, "PYTHONPATH");
        let mut homes: Vec<_> = suite.link.iter().map(|link| self.root.join(&link.0)).collect();
        homes.retain(|home| home.join("pyvenv.cfg").exists());
        if homes.is_empty() {
            let python = which::which(PYTHON).unwrap_or_default();
            // It is in the installation's `bin` or `Scripts`, or on Windows at its top.
            homes.extend(python.ancestors().skip(1).take(2).map(PathBuf::from));
            homes.extend(env::home_dir().map(|home| home.join(".local")));
        }
        for (file, path) in homes.iter().flat_map(|home| editable_paths(home)) {
            let Some(inside) = source_at(&path) else { continue };
            let copy: PathBuf = self.root.join(&inside).components().collect();
            // A finder names a package, and a path file the folder that holds it.
            let holder = if file.extension().is_some_and(|e| e == "py") {
                copy.parent().unwrap_or(&copy)
            } else {
                &copy
            };
            if !shadowing.iter().any(|folder| folder == holder) {
                let folder =
                    holder.strip_prefix(&self.root).ok().filter(|p| !p.as_os_str().is_empty());
                return Err(format!(
                    "the editable install {} leads back to the sources in your clone. Add \
                     env = {{ PYTHONPATH = \"{}\" }} to the suite",
                    file.display(),
                    paths::slashed(folder.unwrap_or(Path::new(".")))
                ));
            }
        }
        Ok(())
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The packages in a `node_modules` folder that are symbolic links.
fn packages(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let top = folder.ends_with("node_modules").then(|| children(folder)).into_iter().flatten();
    let all = top.flat_map(|path| {
        if name_of(&path).starts_with('@') { children(&path).collect() } else { vec![path] }
    });
    all.filter(|path| path.is_symlink())
}

/// The absolute paths that a Python installation's editable installs name, each with its file.
fn editable_paths(home: &Path) -> Vec<(PathBuf, PathBuf)> {
    let versions = children(&home.join("lib")).filter(|lib| name_of(lib).starts_with("python"));
    let libraries = versions.chain(cfg!(windows).then(|| home.join("Lib")));
    let mut found = Vec::new();
    for file in libraries.flat_map(|lib| children(&lib.join("site-packages"))) {
        let name = name_of(&file);
        if name.ends_with(".pth") || (name.contains("editable") && name.ends_with(".py")) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            let lines = text.lines().filter(|line| !line.starts_with("NAMESPACES"));
            let paths = lines
                .flat_map(|line| line.split(['\'', '"']))
                .filter(|piece| Path::new(piece).is_absolute());
            found.extend(paths.map(|path| (file.clone(), PathBuf::from(path))));
        }
    }
    found
}

fn place_link(target: &Path, place: &Path) -> std::io::Result<()> {
    match fs::symlink_metadata(place) {
        Ok(_) if fs::read_link(place).is_ok_and(|old| old == target) => return Ok(()),
        Ok(_) => fs::remove_file(place).or_else(|_| fs::remove_dir_all(place))?,
        Err(_) => place.parent().map_or(Ok(()), fs::create_dir_all)?,
    }
    files::link(target, place)
}
