//! The private checkout gives the result that the user's clone would, and nothing private leaves it.

mod builds;
mod fidelity;
mod ignored;
mod packages;
mod privacy;

use crate::support::{Outcome, Project};

/// Runs a shell script in the project, which must succeed, and returns what it printed.
#[track_caller]
fn shell(project: &Project, script: &str) -> String {
    Outcome::of(project.command("sh").args(["-ec", script])).succeeds().stdout
}

/// Adds a test to the shop, that a command prints this.
fn expect_output(project: &Project, command: &str, output: &str) {
    project.write("tests/output_test.sh", format!("check output \"$({command})\" '{output}'\n"));
}

/// A package with this test script, which has Playwright installed.
fn playwright_package(script: &str) -> Project {
    let project = Project::new();
    project.write(".gitignore", "node_modules\ndist\ntest-results\n");
    project.write("package.json", serde_json::json!({ "scripts": { "test": script } }).to_string());
    let packages = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/node_modules");
    std::os::unix::fs::symlink(packages, project.root.join("node_modules")).unwrap();
    project
}
