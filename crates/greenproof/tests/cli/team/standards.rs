//! Checks that others wrote: the MCP conformance suite, schemathesis and actionlint.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use super::{Running, tool};
use crate::support::{Outcome, Project, Server};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// These call tools that only the suite's own example server has.
const DO_NOT_APPLY: &str = "server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
";

fn conforms(package: &str, options: &[&str], scenarios: &str) {
    let server = Server::start();
    let token = server.token(&server.workspace("Shop"), "agent");
    let mut python = server.host.command("python3");
    python.args(["-c", include_str!("shim.py"), server.address(), &token]);
    let mut shim = Running(python.stdout(Stdio::piped()).spawn().unwrap());
    let port = BufReader::new(shim.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("http://127.0.0.1:{port}/api/v1/mcp?toolsets=all");

    server.host.write("baseline.yml", DO_NOT_APPLY);
    for scenario in scenarios.split_whitespace() {
        let mut node = server.host.command(tool("conda/bin/node").to_str().unwrap());
        node.arg(tool(&format!("node_modules/{package}/dist/index.js")));
        node.args(["server", "--url", &url, "--scenario", scenario]).args(options);
        let outcome = Outcome::of(&mut node).succeeds().says("Passed: ");
        assert!(!outcome.stdout.contains("Passed: 0/"), "{outcome}");
    }
}

#[test]
fn mcp_conforms_in_the_era_of_sessions() {
    let scenarios =
        "server-initialize ping tools-list resources-list prompts-list dns-rebinding-protection";
    conforms("conformance-2025", &[], scenarios);
}

#[test]
fn mcp_conforms_in_the_stateless_era() {
    let scenarios = "tools-list resources-list prompts-list sep-2164-resource-not-found \
        dns-rebinding-protection caching \
        http-header-validation server-sse-multiple-streams server-stateless";
    let options = ["--spec-version", "2026-07-28", "--expected-failures", "baseline.yml"];
    conforms("conformance-2026", &options, scenarios);
}

#[test]
fn no_request_made_from_the_openapi_document_breaks_the_server() {
    let server = Server::start();
    let project = Project::shop_on(&server);
    project.finish_discount();
    project.verify(&[]);
    project.call("feature.create", json!({ "title": "Cart" }));
    project.call("defect.create", json!({ "title": "Slow", "severity": "low" }));
    project.call("release.create", json!({ "name": "1.0" }));
    let cookie = server.sign_in_cookie(&project.space_id(), "owner@example.com", "owner");
    let mut command = server.host.command(tool("python/bin/schemathesis").to_str().unwrap());
    command.args([
        "run",
        &format!("{}/api/v1/openapi.json", server.url),
        "--header",
        &format!("Cookie: {cookie}"),
    ]);
    command.args([
        "--checks",
        "not_a_server_error,response_schema_conformance,status_code_conformance",
    ]);
    command.args(["--phases", "fuzzing", "--max-examples", "12", "--seed", "1", "--no-color"]);
    command.args(["--generation-with-security-parameters", "false"]);
    command.args(["--header", &format!("x-greenproof-space: {}", project.space_id())]);
    command.env(
        "SCHEMATHESIS_HOOKS",
        format!("{REPOSITORY}/crates/greenproof/tests/cli/team/real_ids.py"),
    );
    // Signing out would turn every later answer into a 401.
    command.args(["--exclude-path", "/api/v1/session"]);
    // These would call addresses that were made up, or wait for a runner.
    command.args(["--exclude-path-regex", r"flow\.(save|try|run)|wait"]);

    Outcome::of(&mut command).succeeds();
    let (_, metrics) = server.anonymous().get("/metrics");
    let reached = metrics.matches("outcome=\"ok\"").count();
    assert!(reached > 20, "only {reached} operations ever succeeded");
}

#[test]
fn the_github_workflow_is_valid() {
    let mut actionlint =
        Project::without_git().command(tool("conda/bin/actionlint").to_str().unwrap());
    Outcome::of(actionlint.current_dir(REPOSITORY).arg("deploy/ci/github.yml")).succeeds();
}
