//! .NET: one suite a test project, so that one that does not compile hides no other's results.

use super::repository::{Repository, file_name, parent, quote};
use super::{Found, Suite};

const TRX: &str = r#" --logger trx --results-directory "$GREENPROOF_REPORTS""#;
pub const REPORTING: &[&str] = &[TRX];

/// What a project file holds if `dotnet test` runs it.
const MARKS: [&str; 3] = ["Microsoft.NET.Test.Sdk", "<IsTestProject>true", "MSTest.Sdk"];

pub fn detect(repository: &Repository, found: &mut Found) {
    let files = repository.own_files_ending(&[".csproj", ".fsproj", ".vbproj"]);
    let holds_tests = |file: &&str| {
        let text = repository.read("", file);
        // The packages may be named once for all, in Directory.Build.props.
        MARKS.iter().any(|mark| text.contains(mark))
            || file_name(file).to_lowercase().contains("tests.")
    };
    for file in files.filter(holds_tests) {
        let Some(project) = repository.projects([parent(file)]).pop() else { continue };
        // A build server would outlive the run.
        let command =
            format!("dotnet test {} --disable-build-servers{TRX}", quote(file_name(file)));
        let mut harness =
            project.globs(&["*.{cs,fs,vb}proj", "**/*.verified.*", "xunit.runner.json"]);
        harness.extend(["**/*.runsettings", "**/Directory.Build.*"].map(String::from));
        found.suites.push(Suite {
            // The whole project is built in any case, and filters differ between frameworks.
            select: command.clone(),
            command,
            tests: project.globs(&["**/*.{cs,fs,vb}"]),
            harness,
            has_tests: project
                .own_files()
                .any(|file| [".cs", ".fs", ".vb"].iter().any(|end| file.ends_with(end))),
            ..Suite::new("dotnet", &project)
        });
    }
}
