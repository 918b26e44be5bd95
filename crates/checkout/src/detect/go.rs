//! Go: one suite a module, since `./...` stops at the next `go.mod`.

use super::repository::Repository;
use super::shell::is_listed;
use super::task::Task;
use super::{Found, Suite};

/// `-count=1` keeps Go from answering out of its cache of results.
const OPTIONS: &str = " -json -count=1";
pub const REPORTING: &[&str] = &[OPTIONS];

const CHECKERS: &[&str] = &["go vet", "go build", "golangci-lint", "staticcheck"];

pub fn detect(repository: &Repository, found: &mut Found) {
    for project in repository.projects(repository.folders_with(&["go.mod"])) {
        let mut task = Task::read(repository, project.dir);
        let mut runs = task.take(|variables, words| {
            let options = own_options(words.strip_prefix(&["go", "test"])?);
            Some(format!("{}{options}", [variables, &["go", "test"]].concat().join(" ")))
        });
        runs.dedup();
        if runs.is_empty() {
            runs.push("go test".to_owned());
        }
        for start in runs {
            found.suites.push(Suite {
                command: format!("{start}{OPTIONS} ./..."),
                select: format!("{start}{OPTIONS} -run '^('{{tests|}}')$' ./..."),
                tests: project.globs(&["**/*_test.go"]),
                harness: project.globs(&["**/testdata/**"]),
                has_tests: project.own_files().any(|file| file.ends_with("_test.go")),
                ..Suite::new("go", &project)
            });
        }
        task.add_checks(repository, &project, CHECKERS, found);
        task.note_the_rest(&project, found);
    }
}

/// The options that decide which tests there are, or what makes one fail.
fn own_options(words: &[&str]) -> String {
    let (mut words, mut options) = (words.iter(), String::new());
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default().trim_start_matches('-');
        if word.starts_with('-') && is_listed("race short tags timeout", name) {
            options += &format!(" {word}");
            if !word.contains('=') && is_listed("tags timeout", name) {
                options.extend(words.next().map(|value| format!(" {value}")));
            }
        }
    }
    options
}
