//! JavaScript and TypeScript: one suite a package that has a test runner.

mod command;
mod install;
mod playwright;
mod script;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::harness::support_files;
use super::repository::{Project, Repository, ancestors, file_name};
use super::{Found, Suite};
pub use command::REPORTING;
use install::Manager;
use script::{Invocation, Runner};

const EXTENSIONS: &[&str] = &["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];

/// In a folder whose every file counts as a test, the files and folders that only serve tests.
const HELPERS: &[&str] = &["common", "fixtures", "helper", "helpers", "setup", "support", "utils"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    scripts: BTreeMap<String, String>,
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
    workspaces: Option<IgnoredAny>,
}

pub fn detect(repository: &Repository, found: &mut Found) {
    let mut dirs = repository.folders_with(&["package.json"]);
    // node:test needs no manifest.
    dirs.insert("");
    let read = |dir| serde_json::from_str(&repository.read(dir, "package.json"));
    let packages: BTreeMap<&str, Package> =
        dirs.into_iter().map(|dir| (dir, read(dir).unwrap_or_default())).collect();
    let workspaces: BTreeMap<&str, &Package> = (packages.iter())
        .filter(|(dir, p)| p.workspaces.is_some() || repository.has(dir, "pnpm-workspace.yaml"))
        .map(|(dir, package)| (*dir, package))
        .collect();
    let workspace_of = |dir: &'_ str| {
        let above = ancestors(dir).find_map(|dir| workspaces.get_key_value(dir));
        above.filter(|_| Manager::locking(repository, dir).is_none())
    };

    // A runner that starts at the workspace's root finds the tests of its members too.
    let runs_members =
        |root: &Package| root.scripts.get("test").and_then(|s| Invocation::find(s)).is_some();
    let roots = packages.keys().filter(|dir| !workspace_of(dir).is_some_and(|w| runs_members(w.1)));
    for mut project in repository.projects(roots.copied()) {
        let Some(package) = packages.get(project.dir) else { continue };
        let own = workspaces.get_key_value(project.dir);
        let workspace = own.or_else(|| workspace_of(project.dir)).map(|(dir, _)| *dir);

        if let Some(dir) = playwright::test_dir(repository, &project) {
            let mut suite = playwright::suite(&project, &dir);
            let launcher = install::provide_packages(repository, package, workspace, &mut suite);
            (suite.command, suite.select) = playwright::commands(launcher);
            found.suites.push(suite);
            // Without a folder of their own, its tests cannot be told from the others.
            if !dir.is_empty() || invocation(repository, &project, package).is_none() {
                project.files.retain(|file| !playwright::is_test(file, &dir));
            }
        }
        let Some(invocation) = invocation(repository, &project, package) else {
            if project.own_files().any(|file| is_test(file, Runner::Jest)) {
                found.notes.push(format!(
                    "No known runner was found for the JavaScript tests in {}. Add a [[suite]] \
                     whose `command` writes JUnit XML into $GREENPROOF_REPORTS or prints TAP.",
                    if project.dir.is_empty() { "this repository" } else { project.dir }
                ));
            }
            continue;
        };
        let mut suite = suite(&project, invocation.runner);
        if invocation.runner != Runner::Node
            && let Some(file) = node_test(repository, &project)
        {
            found.notes.push(format!(
                "{file} uses node:test, which suite `{}` does not run. Add a [[suite]] whose \
                 `command` is `node --test --test-reporter=tap` with such files.",
                suite.name
            ));
        }
        let launcher = install::provide_packages(repository, package, workspace, &mut suite);
        (suite.command, suite.select) = command::commands(&invocation, launcher);
        found.suites.push(suite);
    }
}

/// Trusts the scripts most, then the dependencies, then what the tests import.
fn invocation<'a>(
    repository: &Repository,
    project: &Project,
    package: &'a Package,
) -> Option<Invocation<'a>> {
    let test = package.scripts.get("test").map(String::as_str);
    let called = test.into_iter().flat_map(str::split_whitespace).filter(|name| *name != "test");
    let names: BTreeSet<_> = called.chain(["test:unit"]).collect();
    let others = names.into_iter().filter_map(|name| package.scripts.get(name));
    let scripted = test.into_iter().chain(others.map(String::as_str)).find_map(Invocation::find);

    let depended_on = || {
        [("vitest", Runner::Vitest), ("jest", Runner::Jest), ("mocha", Runner::Mocha)]
            .into_iter()
            .find_map(|(name, runner)| {
                package.dev_dependencies.contains_key(name).then_some(runner)
            })
    };
    let imported = || node_test(repository, project).map(|_| Runner::Node);
    scripted.or_else(|| depended_on().or_else(imported).map(Invocation::plain))
}

/// The first file of tests that imports `node:test`.
fn node_test(repository: &Repository, project: &Project) -> Option<String> {
    let mut tests = project.own_files().filter(|file| is_test(file, Runner::Node));
    tests.find(|file| repository.read(project.dir, file).contains("node:test")).map(String::from)
}

/// The suite without its commands.
fn suite(project: &Project, runner: Runner) -> Suite {
    let (name, configuration): (_, &[_]) = match runner {
        Runner::Vitest => ("vitest", &["**/vitest.*", "**/vite.config.*"]),
        Runner::Jest | Runner::ReactScripts => ("jest", &["**/jest.*"]),
        Runner::Mocha => ("mocha", &[".mocharc.*"]),
        Runner::Node => ("node", &["**/*.snapshot"]),
    };
    let shared = ["**/package.json", "**/*.snap", "**/__mocks__/**", "**/setupTests.*"];
    let mut harness = project.globs(&[configuration, &shared].concat());
    harness.extend(support_files(project, |file| is_test(file, runner), is_source));

    let stems: &[_] = match runner {
        Runner::Vitest => &["**/*.{test,spec}"],
        Runner::Jest | Runner::ReactScripts => &["**/*.{test,spec}", "**/__tests__/**/*"],
        Runner::Mocha | Runner::Node => &["**/*[._-]{test,spec}", "**/{test,tests}/**/*"],
    };
    let globs = stems.iter().chain(&["**/{test,spec}"]);
    let globs: Vec<_> = globs.map(|stem| format!("{stem}.{{{}}}", EXTENSIONS.join(","))).collect();
    Suite {
        tests: project.globs(&globs),
        harness,
        has_tests: project.own_files().any(|file| is_test(file, runner)),
        ..Suite::new(name, project)
    }
}

/// What the `tests` globs of [`suite`] match, without helpers.
fn is_test(file: &str, runner: Runner) -> bool {
    let stem = file_name(file).rsplit_once('.').map_or("", |(stem, _)| stem);
    let (separators, folders): (&[char], &[&str]) = match runner {
        Runner::Vitest => (&['.'], &[]),
        Runner::Jest | Runner::ReactScripts => (&['.'], &["__tests__"]),
        Runner::Mocha | Runner::Node => (&['.', '_', '-'], &["test", "tests"]),
    };
    let is_named = matches!(stem.rsplit(separators).next(), Some("test" | "spec"));
    let is_placed = ancestors(file).any(|dir| folders.contains(&file_name(dir)))
        && !file
            .split(['/', '.'])
            .skip_while(|p| !folders.contains(p))
            .any(|p| HELPERS.contains(&p));
    is_source(file) && (is_named || is_placed)
}

fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}
