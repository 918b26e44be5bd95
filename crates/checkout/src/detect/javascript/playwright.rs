//! Playwright Test: a suite of its own, beside the package's unit tests.

use super::{EXTENSIONS, files, invocation::Runner, is_source};
use crate::detect::{
    Suite,
    harness::support_files,
    repository::{Project, Repository, escape, join},
};

/// The folder of its tests, from the project's, if the project has a configuration.
pub fn test_dir(repository: &Repository, project: &Project) -> Option<String> {
    let mut names = EXTENSIONS.iter().map(|extension| format!("playwright.config.{extension}"));
    let text = repository.read(project.dir, &names.find(|name| repository.has(project.dir, name))?);
    let setting =
        text.lines().filter_map(|line| line.split("//").next()?.split_once("testDir:")).next();
    let dir =
        setting.and_then(|(_, value)| value.split(['"', '\'', '`']).nth(1)).unwrap_or_default();
    Some(dir.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/"))
}

pub fn is_test(file: &str, dir: &str) -> bool {
    file.starts_with(&join(dir, "")) && files::is_test(file, Runner::Vitest)
}

/// The suite without its commands.
pub fn suite(project: &Project, dir: &str) -> Suite {
    let mut harness =
        project.globs(&["playwright.config.*", "**/package.json", "**/*-snapshots/**"]);
    let own = project.files.iter().copied().filter(|file| file.starts_with(&join(dir, "")));
    let own = Project { dir: project.dir, files: own.collect() };
    harness.extend(support_files(&own, |file| is_test(file, dir), is_source));
    let tests = join(&escape(dir), &format!("**/*.{{test,spec}}.{{{}}}", EXTENSIONS.join(",")));
    Suite {
        tests: project.globs(&[tests]),
        harness,
        has_tests: project.own_files().any(|file| is_test(file, dir)),
        ..Suite::new("playwright", project)
    }
}
