//! Go: one suite a module, since `./...` stops at the next `go.mod`.

use super::repository::Repository;
use super::{Found, Suite};

/// `-count=1` keeps Go from answering out of its cache of results.
const OPTIONS: &str = " -json -count=1";
pub const REPORTING: &[&str] = &[OPTIONS];

pub fn detect(repository: &Repository, found: &mut Found) {
    for project in repository.projects(repository.folders_with(&["go.mod"])) {
        found.suites.push(Suite {
            command: format!("go test{OPTIONS} ./..."),
            select: format!("go test{OPTIONS} -run '^('{{tests|}}')$' ./..."),
            tests: project.globs(&["**/*_test.go"]),
            harness: project.globs(&["**/testdata/**"]),
            has_tests: project.own_files().any(|file| file.ends_with("_test.go")),
            ..Suite::new("go", &project)
        });
    }
}
