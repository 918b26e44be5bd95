//! Rust: one suite a workspace or lone package, run by cargo or by nextest.

use std::collections::BTreeSet;

use super::repository::{Project, Repository, ancestors};
use super::{Found, Suite};

/// In a target folder shared with the user's clone, cargo could take its binaries for fresh.
const OPTIONS: &str = "--workspace --no-fail-fast --target-dir target";

const HARNESS: &[&str] = &[
    "**/Cargo.toml",
    "**/*.snap",
    "**/tests/{common,fixtures,support}/**",
    ".cargo/config*",
    ".config/nextest.toml",
];

pub fn detect(repository: &Repository, found: &mut Found) {
    let packages = repository.folders_with(&["Cargo.toml"]);
    let is_workspace = |dir: &&str| {
        let manifest = repository.read(dir, "Cargo.toml").parse::<toml::Table>();
        manifest.is_ok_and(|manifest| manifest.contains_key("workspace"))
    };
    let workspaces: BTreeSet<_> = packages.iter().copied().filter(is_workspace).collect();
    let roots = packages.into_iter().filter(|dir| {
        workspaces.contains(dir) || !ancestors(dir).any(|dir| workspaces.contains(dir))
    });
    found.suites.extend(repository.projects(roots).iter().map(|p| suite(repository, p)));
}

fn suite(repository: &Repository, project: &Project) -> Suite {
    let mut suite = if repository.has(project.dir, ".config/nextest.toml") {
        nextest(project)
    } else {
        Suite {
            command: format!("cargo test {OPTIONS}"),
            select: format!("cargo test {OPTIONS} -- --exact {{tests}}"),
            ..Suite::new("cargo", project)
        }
    };
    // A manifest can put a target anywhere, and any source file can hold tests.
    suite.tests = project.globs(&["**/*.rs"]);
    suite.harness = project.globs(HARNESS);
    suite.has_tests = project.own_files().filter(|file| file.ends_with(".rs")).any(|file| {
        let source = repository.read(project.dir, file);
        ["test]", "test(", "#[cfg(test)]", "/// ```"].iter().any(|mark| source.contains(mark))
    });
    if repository.read(project.dir, "Cargo.lock").contains("name = \"insta\"") {
        suite.env.insert("INSTA_UPDATE".into(), "no".into());
    }
    suite
}

/// Only a configuration file can ask nextest for JUnit. Ours adds a profile, which inherits the
/// repository's default one, so that a report path set there does not win.
const WRITE_PROFILE: &str = r#"echo "profile.greenproof.junit.path = \"$GREENPROOF_REPORTS/nextest.xml\"" >"$GREENPROOF_REPORTS/.nextest.toml" && "#;
const USE_PROFILE: &str =
    r#" --profile greenproof --tool-config-file greenproof:"$GREENPROOF_REPORTS/.nextest.toml""#;
pub const REPORTING: &[&str] = &[WRITE_PROFILE, USE_PROFILE];

fn nextest(project: &Project) -> Suite {
    let run = format!("{WRITE_PROFILE}cargo nextest run {OPTIONS}{USE_PROFILE}");
    Suite {
        command: format!("{run} ${{GREENPROOF_SHARD:+--partition=count:$GREENPROOF_SHARD}}"),
        select: format!("{run} -- --exact {{tests}}"),
        ..Suite::new("nextest", project)
    }
}
