//! Gives each tree the Python packages that it declares, without touching the user's environment.
//!
//! Where trees declare different packages, a folder goes before the installed ones. It holds the
//! tree's own versions, and makes the packages that the change drops fail to import.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::PathBuf,
};

use greenproof_api::Result;
use greenproof_core::text::Fingerprint;
use serde::Serialize;

use super::{Sandbox, borrow::PythonEnvironment};
use crate::{
    config::Suite,
    dependencies::python::{Requirement, Requirements, requirements, serves_tests},
    detect::PYTHON,
    git::Listing,
    remove_path,
};

const SCRIPT: &str = include_str!("python_packages.py");

/// What the script is asked for.
#[derive(Debug, Default, Serialize)]
struct Request {
    /// To be installed.
    needed: BTreeSet<String>,
    /// To be brought to this version, if installed.
    optional: BTreeSet<String>,
    /// Each package that has left a list, with the other members of each list that it is in now. It
    /// counts as dropped unless one of those lists is installed.
    dropped: BTreeMap<String, Vec<Vec<String>>>,
    /// The packages that are asked for with extras.
    with_extras: BTreeSet<String>,
}

pub(super) struct Overlay {
    pub folder: PathBuf,
    /// The command that fills it. None if that has run already.
    pub command: Option<String>,
}

impl Sandbox {
    /// None if the installed packages serve, or if the suite's own tool provides for them.
    pub(super) fn python_overlay(
        &self,
        suite: &Suite,
        tree: &Listing,
        python: &PythonEnvironment,
    ) -> Result<Option<Overlay>> {
        let interpreter = match &python.copy {
            Some(home) => home.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }),
            None if starts_python_from_path(suite) => PathBuf::from(PYTHON),
            None => return Ok(None),
        };
        let request = self.request_for(suite, tree)?;
        if request.needed.is_empty() && request.optional.is_empty() && request.dropped.is_empty() {
            return Ok(None);
        }
        let json = serde_json::to_string(&request).unwrap_or_default();
        let id = Fingerprint::of([json.as_bytes(), interpreter.as_os_str().as_encoded_bytes()]);
        let home = self.beside("python-packages");
        let folder = home.join(hex::encode(id));
        if self.python_overlays.contains(&folder) {
            return Ok(Some(Overlay { folder, command: None }));
        }
        let (script, request_file) = (home.join("install.py"), home.join("request.json"));
        let write = || -> io::Result<()> {
            // Those of an earlier command were made for what was installed then.
            remove_path(if self.python_overlays.is_empty() { &home } else { &folder })?;
            fs::create_dir_all(&folder)?;
            fs::write(&script, SCRIPT)?;
            fs::write(&request_file, json)
        };
        write().map_err(crate::file_error(&home))?;
        let words = [&interpreter, &script, &request_file, &folder]
            .map(|path| greenproof_platform::paths::slashed(path));
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        Ok(Some(Overlay { folder, command: Some(format!("PYTHONPATH= {command}")) }))
    }

    fn request_for(&self, suite: &Suite, tree: &Listing) -> Result<Request> {
        let mut request = Request::default();
        let may_differ = |other: &&Listing| {
            let is_list =
                |path: &str| greenproof_syntax::is_manifest(path) || path.contains("requirements");
            !other.files.is_empty() && tree.paths_changed_since(other).any(is_list)
        };
        let others: Vec<&Listing> =
            self.bases.iter().chain([&self.working_tree]).filter(may_differ).collect();
        if others.is_empty() {
            return Ok(request);
        }
        let own = requirements(&self.repository, tree, &suite.dir.0)?;
        for other in others {
            let theirs = requirements(&self.repository, other, &suite.dir.0)?;
            for (_, requirement) in own.iter().filter(|(name, own)| theirs.get(*name) != Some(own))
            {
                let list = if requirement.is_needed_to_run {
                    &mut request.needed
                } else {
                    &mut request.optional
                };
                list.extend(requirement.specifiers.iter().cloned());
                request.optional.extend(requirement.pins.iter().cloned());
            }
            // What the change is the first to declare may have served the base's tests too.
            if other.tree != self.working_tree.tree {
                for (name, old) in theirs {
                    if let Some(lists) = self.lists_after_leaving(&name, &old, &own, tree)? {
                        request.dropped.insert(name, lists);
                    }
                }
            }
        }
        for (name, requirement) in own {
            if requirement.specifiers.iter().any(|specifier| specifier.contains('[')) {
                request.with_extras.insert(name);
            }
        }
        Ok(request)
    }

    /// The other members of each list that names the package now. None if it has left no list, or is
    /// still in one that the tests are sure to get.
    fn lists_after_leaving(
        &self,
        name: &str,
        old: &Requirement,
        own: &Requirements,
        tree: &Listing,
    ) -> Result<Option<Vec<Vec<String>>>> {
        let Some(new) = own.get(name) else { return Ok(Some(Vec::new())) };
        if old.lists.is_subset(&new.lists) || new.lists.iter().any(|list| serves_tests(list)) {
            return Ok(None);
        }
        let mut lists = Vec::new();
        for list in &new.lists {
            // A pipeline or another list may ask for an extra, as in `shop[http]` or `--extra http`.
            let asks = [
                "--all-extras".to_owned(),
                format!("--extra {list}"),
                format!("[{list}]"),
                format!("[{list},"),
                format!(",{list}]"),
            ];
            let search = self.repository.git(["grep", "--quiet", "--fixed-strings"]);
            let search = search.args(asks.iter().flat_map(|text| ["-e", text]));
            if search
                .args([
                    tree.tree.as_str(),
                    "--",
                    "*.toml",
                    "*.yml",
                    "*.yaml",
                    "*.ini",
                    "*.txt",
                    "Makefile",
                ])
                .line_if_any()?
                .is_some()
            {
                return Ok(None);
            }
            let members =
                own.iter().filter(|(other, its)| *other != name && its.lists.contains(list));
            // One with a marker may be for another system.
            let members =
                members.filter(|(_, its)| !its.specifiers.iter().any(|text| text.contains(';')));
            lists.push(members.map(|(other, _)| other.clone()).collect());
        }
        Ok(Some(lists))
    }
}

/// Whether the suite's command runs the Python that the shell finds, and not one that a tool manages.
pub(super) fn starts_python_from_path(suite: &Suite) -> bool {
    has_word(suite, "python python3 pytest py.test django-admin coverage") && !has_own_python(suite)
}

/// The same, or it may do so by way of a makefile or a script.
pub(super) fn may_start_python_from_path(suite: &Suite, tree: &Listing) -> bool {
    let has_python = || tree.files.keys().any(|path| path.ends_with(".py"));
    let starts_a_task =
        has_word(suite, "make just task sh bash") || suite.command.starts_with("./");
    starts_python_from_path(suite) || (starts_a_task && !has_own_python(suite) && has_python())
}

fn has_own_python(suite: &Suite) -> bool {
    has_word(suite, "uv poetry pdm hatch pipenv pixi conda tox nox")
        || suite.command.contains("activate")
}

fn has_word(suite: &Suite, words: &str) -> bool {
    let mut command = suite.command.split(|c: char| c.is_whitespace() || ";&|()".contains(c));
    command.any(|word| crate::is_listed(words, word))
}
