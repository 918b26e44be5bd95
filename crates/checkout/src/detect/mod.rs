//! Works out a `.greenproof.toml` from what a repository holds.
//!
//! One module a language finds its projects and describes a suite for each. Nothing is run, and a
//! manifest that cannot be read counts as empty.

mod dotnet;
mod go;
mod harness;
mod javascript;
mod jvm;
mod python;
mod render;
mod repository;
mod rust;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

pub(crate) use python::PYTHON;
pub(crate) use repository::is_foreign;
use repository::{Project, Repository};

use crate::git::{self, Listing};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suggestion {
    /// The text of `.greenproof.toml`.
    pub toml: String,
    /// The names of its suites, without those that are commented out.
    pub suites: Vec<String>,
    /// Sentences for the user.
    pub notes: Vec<String>,
}

/// `files` are the paths that git does not ignore, relative to `root` and with forward slashes.
pub fn suggest(root: &Path, files: &[String]) -> Suggestion {
    to_suggestion(detect(&Repository::new(root, files, &|_| None)))
}

/// What `init` would write for a tree. `working_tree` is what the clone holds on disk.
pub(crate) fn suggest_for_tree(
    clone: &git::Repository,
    tree: &Listing,
    working_tree: &Listing,
) -> Suggestion {
    to_suggestion(detect_in_tree(clone, tree, working_tree))
}

/// The base's suites, so that a change cannot choose its own command, and any others that only the
/// head has tests for.
pub(crate) fn suggest_for_change(
    clone: &git::Repository,
    base: &Listing,
    head: &Listing,
    working_tree: &Listing,
) -> Suggestion {
    let mut found = detect_in_tree(clone, base, working_tree);
    found.suites.retain(|suite| suite.has_tests);
    for suite in detect_in_tree(clone, head, working_tree).suites {
        // Another runner's suite in the same folder would run the same tests twice.
        let is_known = |old: &Suite| old.name == suite.name || old.tests == suite.tests;
        if !found.suites.iter().any(is_known) {
            found.suites.push(suite);
        }
    }
    to_suggestion(found)
}

fn detect_in_tree(clone: &git::Repository, tree: &Listing, working_tree: &Listing) -> Found {
    let stored = |path: &str| {
        if tree.files.get(path) == working_tree.files.get(path) {
            return None;
        }
        Some(clone.read_file(tree, path).ok().flatten().unwrap_or_default())
    };
    detect(&Repository::new(&clone.root, tree.files.keys(), &stored))
}

fn detect(repository: &Repository) -> Found {
    let mut found = Found::default();
    for detect in
        [python::detect, rust::detect, javascript::detect, go::detect, jvm::detect, dotnet::detect]
    {
        detect(repository, &mut found);
    }
    make_names_unique(&mut found.suites);
    found
}

fn to_suggestion(Found { suites, mut notes }: Found) -> Suggestion {
    // An empty report leaves every run incomplete, so a suite without tests waits as a comment.
    // In a repository that has no tests at all, the first story is about to add them.
    let any_tests = suites.iter().any(|suite| suite.has_tests);
    let (active, waiting): (Vec<_>, Vec<_>) =
        suites.into_iter().partition(|suite| suite.has_tests || !any_tests);
    notes.extend(waiting.iter().map(|Suite { name, .. }| {
        format!("Suite `{name}` has no tests yet. Uncomment it in .greenproof.toml when it does.")
    }));
    if active.is_empty() {
        notes.push(
            "No test runner was recognised. Fill in the example [[suite]] in .greenproof.toml: \
             its `command` must write JUnit XML into $GREENPROOF_REPORTS or print TAP, and its \
             `tests` must match the files that hold tests."
                .into(),
        );
    }

    Suggestion {
        toml: render::configuration(&active, &waiting),
        suites: active.into_iter().map(|suite| suite.name).collect(),
        notes,
    }
}

/// A command that `suggest` wrote, without the parts that only serve the report. With them some
/// runners print nothing that a person can read, and Maven ends in success after a failure.
pub(crate) fn without_reporting(command: &str) -> String {
    let known =
        [python::REPORTING, rust::REPORTING, go::REPORTING, jvm::REPORTING, dotnet::REPORTING];
    let mut command = command.to_owned();
    for parts in known.into_iter().chain(javascript::REPORTING) {
        // Of a command that was edited since, taking only some might leave a broken one.
        if parts.iter().all(|part| command.contains(part)) {
            command = parts.iter().fold(command, |command, part| command.replace(part, ""));
        }
    }
    command
}

#[derive(Default)]
struct Found {
    suites: Vec<Suite>,
    notes: Vec<String>,
}

/// A `[[suite]]` table. Commands run in `dir`; every other path starts at the repository's root.
#[derive(Default)]
struct Suite {
    name: String,
    /// Empty for the root.
    dir: String,
    setup: Option<String>,
    command: String,
    select: String,
    tests: Vec<String>,
    reports: Vec<String>,
    link: Vec<String>,
    env: BTreeMap<String, String>,
    /// What this suite adds to the top-level list.
    harness: Vec<String>,
    has_tests: bool,
}

impl Suite {
    /// A suite named after its folder, or after its runner at the root.
    fn new(runner: &str, project: &Project) -> Self {
        let name = match project.dir {
            "" => runner.to_owned(),
            dir => format!("{}-{runner}", dir.replace(|c: char| !c.is_alphanumeric(), "-")),
        };
        Self { name, dir: project.dir.to_owned(), ..Self::default() }
    }
}

/// Numbers the suites of folders such as `a/b` and `a-b`. No other name ends in a number.
fn make_names_unique(suites: &mut [Suite]) {
    let mut uses = HashMap::<String, usize>::new();
    for suite in suites {
        let count = uses.entry(suite.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            suite.name = format!("{}-{count}", suite.name);
        }
    }
}
