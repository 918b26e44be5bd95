//! Works out a `.greenproof.toml` from what a repository holds.
//!
//! One module a language finds its projects and describes a suite for each. Nothing is run, and a
//! manifest that cannot be read counts as empty.

pub(crate) mod adapters;
mod dotnet;
mod go;
mod harness;
mod ini;
mod javascript;
mod jvm;
mod makefile;
mod python;
mod render;
mod repository;
mod rust;
mod shell;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

pub(crate) use python::PYTHON;
use repository::{Project, Repository};
pub(crate) use repository::{ancestors, file_name, is_foreign, join, parent, resolve};
pub(crate) use shell::is_listed;

use crate::git::{self, Listing};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suggestion {
    /// The text of `.greenproof.toml`.
    pub toml: String,
    /// The names of its suites, without those that are commented out.
    pub suites: Vec<String>,
    /// Those of `suites` that check something which the base did not, and are judged by their exit code.
    pub new_checks: Vec<String>,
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
    let [base, head] = [base, head].map(|tree| detect_in_tree(clone, tree, working_tree));
    to_suggestion(with_new_suites(base, head))
}

fn with_new_suites(mut base: Found, head: Found) -> Found {
    base.suites.retain(|suite| suite.has_tests);
    // Each of the base's suites stands for one of the head's at most.
    let mut unpaired: Vec<&Suite> = base.suites.iter().collect();
    let (mut added, mut stricter) = (head.suites, Vec::new());
    let pairings: [fn(&Suite, &Suite) -> bool; 3] = [
        |old, new| old.dir == new.dir && old.command == new.command,
        // A check that has changed runs in both forms, since the new one may check more.
        |old, new| old.dir == new.dir && old.part == new.part && !new.exit_code,
        // Another runner has taken over these tests, and both would run them twice.
        |old, new| !new.tests.is_empty() && old.tests == new.tests,
    ];
    for is_pair in pairings {
        added.retain(|new| {
            let old = unpaired.iter().position(|old| is_pair(old, new));
            let Some(old) = old.map(|at| unpaired.remove(at)) else { return true };
            // The new command may demand more, such as a coverage threshold. It has to succeed too.
            if old.command != new.command && new.has_tests {
                stricter.push(Suite {
                    name: format!("new-{}", new.name),
                    exit_code: true,
                    select: String::new(),
                    tests: Vec::new(),
                    reports: Vec::new(),
                    ..new.clone()
                });
            }
            false
        });
    }
    for suite in added.into_iter().chain(stricter) {
        base.suites.push(Suite { is_new: true, ..suite });
    }
    make_names_unique(&mut base.suites);
    base.notes = head.notes;
    base.left_out = head.left_out;
    base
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

fn to_suggestion(Found { suites, mut notes, left_out }: Found) -> Suggestion {
    let mut noted = HashSet::new();
    for (file, command) in left_out {
        // In a project of two languages, each leaves the other's commands.
        let starts_runner = |suite: &Suite| {
            let runner = suite.part.split(' ').next().unwrap_or_default();
            command.split([' ', '/']).any(|word| word == runner) && command.contains("test")
        };
        let is_taken = |suite: &Suite| {
            suite.command == command || (starts_runner(suite) && !command.contains(['(', '{']))
        };
        if !suites.iter().any(is_taken) && noted.insert(command.clone()) {
            notes.push(format!(
                "`{command}` of the tests in {file} is not run. To run it, add a [[suite]] with \
                 that `command` and `exit_code = true`, or put it in front of a suite's `command`."
            ));
        }
    }
    // An empty report leaves every run incomplete, so a suite without tests waits as a comment.
    // In a repository that has no tests at all, the first story is about to add them.
    let any_tests = suites.iter().any(|suite| suite.has_tests && !suite.exit_code);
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

    let new_checks = active.iter().filter(|suite| suite.is_new && suite.exit_code);
    Suggestion {
        new_checks: new_checks.map(|suite| suite.name.clone()).collect(),
        toml: render::configuration(&active, &waiting),
        suites: active.into_iter().map(|suite| suite.name).collect(),
        notes,
    }
}

/// A command that `suggest` wrote, without the parts that only serve the report. With them some
/// runners print nothing that a person can read, and Maven ends in success after a failure.
pub(crate) fn without_reporting(command: &str) -> String {
    let known = [rust::REPORTING, go::REPORTING, jvm::REPORTING];
    let known = known.into_iter().chain(python::REPORTING).chain(dotnet::REPORTING);
    let command = command.split(python::ONLY).next().unwrap_or_default();
    let mut command = command.replace(adapters::ONCE, "sh -c ");
    for parts in known.chain(javascript::REPORTING) {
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
    /// The commands of a test task that no suite has taken over, each after its file.
    left_out: Vec<(String, String)>,
}

/// A `[[suite]]` table. Commands run in `dir`; every other path starts at the repository's root.
#[derive(Clone, Default)]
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
    exit_code: bool,
    /// Only the head has it in this form.
    is_new: bool,
    /// Which part of the project's tests it is. Unlike its name, that does not depend on the others.
    part: String,
}

impl Suite {
    /// A suite named after its folder, or after its runner at the root.
    fn new(runner: &str, project: &Project) -> Self {
        let name = match project.dir {
            "" => runner.to_owned(),
            dir => format!("{}-{runner}", dir.replace(|c: char| !c.is_alphanumeric(), "-")),
        };
        Self { name, dir: project.dir.to_owned(), part: runner.to_owned(), ..Self::default() }
    }

    /// A suite of one test, for a command that writes no report.
    fn by_exit_code(name: &str, project: &Project, command: String) -> Self {
        Self { command, exit_code: true, has_tests: true, ..Self::new(name, project) }
    }
}

/// Numbers the suites of folders such as `a/b` and `a-b`, and a runner's second suite in one folder.
fn make_names_unique(suites: &mut [Suite]) {
    let mut taken = HashSet::new();
    for suite in suites {
        let (stem, mut count) = (suite.name.clone(), 1);
        while !taken.insert(suite.name.clone()) {
            count += 1;
            suite.name = format!("{stem}-{count}");
        }
    }
}
