//! Go: one suite a module, since `./...` stops at the next `go.mod`.

use super::repository::Repository;
use super::{Found, Suite};

/// `-count=1` keeps Go from answering out of its cache of results.
const GO_TEST: &str = "go test -json -count=1";

pub fn detect(repository: &Repository, found: &mut Found) {
    for project in repository.projects(repository.folders_with(&["go.mod"])) {
        found.suites.push(Suite {
            command: format!("{GO_TEST} ./..."),
            select: format!("{GO_TEST} -run '^('{{tests|}}')$' ./..."),
            tests: project.globs(&["**/*_test.go"]),
            harness: project.globs(&["**/testdata/**"]),
            has_tests: project.own_files().any(|file| file.ends_with("_test.go")),
            ..Suite::new("go", &project)
        });
    }
}
