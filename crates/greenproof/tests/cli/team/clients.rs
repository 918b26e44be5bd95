//! Agents reach the server through the stdio proxy, or over HTTP.

use serde_json::{Value, json};

use crate::{
    support::{Project, Server, eventually},
    surfaces::client::Client,
};

#[test]
fn the_proxy_outlasts_the_server_and_follows_a_new_token() {
    let mut server = Server::start();
    let project = Project::new();
    project.use_token(&server, &server.token(&server.workspace("Shop"), "agent"));
    let mut client = Client::start(&project, &[]);
    assert_eq!(client.call("project_whoami", json!({}))["workspace"], "Shop");

    server.stop();
    let refusal = client.refusal("project_whoami", json!({}));
    assert_eq!((&refusal["error"], &refusal["retryable"]), (&json!("unavailable"), &json!(true)));
    assert!(!Client::start(&project, &[]).tools().is_empty());

    server.resume();
    project.use_token(&server, &server.token(&server.workspace("Bank"), "agent"));
    assert_eq!(client.call("project_whoami", json!({}))["workspace"], "Bank");
}

#[test]
fn every_call_is_logged_with_its_agent_process_branch_and_commit() {
    let server = Server::start();
    let (project, workspace) = (Project::new(), server.workspace("Shop"));
    let token = server.token(&workspace, "agent");
    project.git(&["switch", "--quiet", "--create", "größe"]);
    let commit = project.commit("Begin");
    project.use_token(&server, &token);
    let mut client = Client::start(&project, &[]);
    client.call("feature_create", json!({ "title": "Cart" }));
    client.call("feature_list", json!({}));
    client.refusal("case_get", json!({ "id": "TC-1" }));

    for operation in ["feature.create", "feature.list", "case.get"] {
        let entry = eventually(|| {
            let log = server.bearer(&token).call("activity.list", json!({ "reads": true }));
            log["items"].as_array()?.iter().find(|entry| entry["operation"] == operation).cloned()
        });
        assert_eq!(
            [&entry["agent"], &entry["branch"], &entry["commit"]],
            ["tester", "größe", &commit],
            "{entry}"
        );
        assert!(entry["process"].as_str().unwrap().starts_with("run_"), "{entry}");
    }
}

#[test]
fn mcp_over_http_speaks_each_revision_and_lists_the_chosen_toolsets() {
    let server = Server::start();
    let token = server.token(&server.workspace("Shop"), "agent");
    let accept = "application/json, text/event-stream";
    let agent = server.bearer(&token).with("accept", accept);
    let message = |method: &str, params: Value| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });

    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": { "name": "tester", "version": "1" } });
        let (_, welcome) = agent.post("/api/v1/mcp", &message("initialize", hello));
        assert_eq!(welcome["result"]["protocolVersion"], revision, "{welcome}");
        let call = message("tools/call", json!({ "name": "project_whoami" }));
        let (_, answer) = agent.with("mcp-protocol-version", revision).post("/api/v1/mcp", &call);
        assert_eq!(answer["result"]["structuredContent"]["workspace"], "Shop", "{answer}");
    }

    let list = message("tools/list", json!({}));
    let lists_shipping =
        |route| agent.post(route, &list).1.to_string().contains(r#""name":"release_ship""#);
    assert!(!lists_shipping("/api/v1/mcp") && lists_shipping("/api/v1/mcp?toolsets=core,manage"));
    assert_eq!(agent.post("/api/v1/mcp?toolsets=everything", &list).0, 400);
    assert_eq!(server.anonymous().with("accept", accept).post("/api/v1/mcp", &list).0, 401);
    let exchanged = agent.post("/api/v1/mcp/tokens/exchange", &json!({})).1;
    assert_eq!(exchanged, agent.call("project.whoami", json!({})));
}
