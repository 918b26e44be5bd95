//! Which files are a runner's tests, and which steer them.

use globset::GlobBuilder;

use super::{
    EXTENSIONS,
    invocation::{Invocation, Runner},
    is_source,
};
use crate::detect::{
    Suite,
    harness::support_files,
    repository::{Project, ancestors, escape, file_name, resolve},
    shell::unquote,
};

/// In a folder whose every file counts as a test, the files and folders that only serve tests.
const HELPERS: &[&str] = &["common", "fixtures", "helper", "helpers", "setup", "support", "utils"];

/// The suite without its commands.
pub fn suite(project: &Project, invocation: &Invocation) -> Suite {
    let (name, configuration): (_, &[_]) = match invocation.runner {
        Runner::Vitest => ("vitest", &["**/vitest.*", "**/vite.config.*"]),
        Runner::Jest | Runner::ReactScripts => ("jest", &["**/jest.*"]),
        Runner::Mocha => ("mocha", &[".mocharc.*"]),
        Runner::Node => ("node", &["**/*.snapshot"]),
        Runner::Playwright => ("playwright", &["playwright*.config.*"]),
        Runner::Ava => ("ava", &["ava.config.*"]),
        Runner::Tap => ("tap", &[".taprc", "tap-snapshots/**"]),
        Runner::Tape => ("tape", &[]),
        Runner::QUnit => ("qunit", &[]),
    };
    // If no file is named as the runner expects, its configuration finds them in the test folder.
    let has_usual_names = project.own_files().any(|file| is_test(file, invocation.runner));
    let has_test_folder = project.own_files().any(|file| is_test(file, Runner::Mocha));
    let style = if !has_usual_names && has_test_folder { Runner::Mocha } else { invocation.runner };
    let stems: &[_] = match style {
        Runner::Vitest | Runner::Playwright => &["**/*.{test,spec}"],
        Runner::Jest | Runner::ReactScripts => &["**/*.{test,spec}", "**/__tests__/**/*"],
        _ => &["**/*[._-]{test,spec}", "**/{test,tests}/**/*"],
    };
    let stems = stems.iter().chain(&["**/{test,spec}"]);
    let mut globs: Vec<_> = stems.map(|stem| with_extensions(stem)).collect();
    if invocation.options.iter().any(|option| option.starts_with("--typecheck")) {
        globs.push(with_extensions("**/*.{test,spec}-d"));
    }

    let mut named = Vec::new();
    for glob in named_globs(project, invocation) {
        let Ok(built) = GlobBuilder::new(&glob).literal_separator(true).build() else { continue };
        let matcher = built.compile_matcher();
        let files = project.files.iter().copied().filter(|file| matcher.is_match(file));
        let unusual: Vec<_> =
            files.filter(|file| is_source(file) && !is_test(file, style)).collect();
        if unusual.iter().any(|file| !is_helper(file)) {
            globs.push(glob);
            named.extend(unusual);
        }
    }
    let holds_tests = |file: &str| is_test(file, style) || named.contains(&file);

    let shared = ["**/package.json", "**/*.snap", "**/__mocks__/**", "**/setupTests.*"];
    let mut harness = project.globs(&[configuration, &shared].concat());
    harness.extend(support_files(project, holds_tests, is_source));
    Suite {
        tests: project.globs(&globs),
        harness,
        has_tests: !named.is_empty() || project.own_files().any(holds_tests),
        ..Suite::new(name, project)
    }
}

/// Globs for the files that the command names, where a runner takes each of them for a test.
fn named_globs(project: &Project, invocation: &Invocation) -> Vec<String> {
    let runner = invocation.runner;
    // To these a path is only a filter, and `src` would take in the product.
    if matches!(runner, Runner::Vitest | Runner::Jest | Runner::ReactScripts | Runner::Playwright) {
        return Vec::new();
    }
    let mut globs = Vec::new();
    if matches!(runner, Runner::Node | Runner::Ava) {
        globs.push(with_extensions("test-*"));
    }
    for path in invocation.paths.iter().filter_map(|path| resolve("", &unquote(path))) {
        if !project.files.iter().any(|file| ancestors(file).any(|dir| dir == path)) {
            globs.push(path);
        } else if runner == Runner::Mocha && !path.is_empty() {
            globs.push(with_extensions(&format!("{}/*", escape(&path))));
        }
    }
    globs
}

/// Globs for what a check reads as its tests or settings. A change to them is tried with the old ones.
pub fn harness_of_check(project: &Project, command: &str, is_only_runner: bool) -> Vec<String> {
    let mut globs = vec!["**/package.json".to_owned()];
    if ["tsc", "tsd", "tstyche"].iter().any(|program| command.contains(program)) {
        globs.extend(["**/*.{test-d,tst}.{ts,tsx,mts,cts}", "test-d/**"].map(String::from));
        globs.push("**/tsconfig*.json".to_owned());
    }
    // No report names these tests, so they can be held to their old texts only as a whole.
    if is_only_runner {
        globs.extend(["**/*[._-]{test,spec}", "**/{test,spec}"].map(with_extensions));
        globs.push("**/{test,tests,spec,__tests__}/**".to_owned());
    }
    project.globs(&globs)
}

/// What the `tests` globs of [`suite`] usually match, without helpers.
pub fn is_test(file: &str, runner: Runner) -> bool {
    let stem = file_name(file).rsplit_once('.').map_or("", |(stem, _)| stem);
    let (separators, folders): (&[char], &[&str]) = match runner {
        Runner::Vitest | Runner::Playwright => (&['.'], &[]),
        Runner::Jest | Runner::ReactScripts => (&['.'], &["__tests__"]),
        _ => (&['.', '_', '-'], &["test", "tests"]),
    };
    let is_named = matches!(stem.rsplit(separators).next(), Some("test" | "spec"));
    let is_placed = ancestors(file).any(|dir| folders.contains(&file_name(dir)))
        && !file
            .split(['/', '.'])
            .skip_while(|p| !folders.contains(p))
            .any(|p| HELPERS.contains(&p));
    is_source(file) && (is_named || is_placed)
}

fn is_helper(file: &str) -> bool {
    file.split(['/', '.']).any(|part| HELPERS.contains(&part))
}

fn with_extensions(stem: &str) -> String {
    format!("{stem}.{{{}}}", EXTENSIONS.join(","))
}
