//! The set-up and the hooks, with the workspace on a server.

use std::{net::TcpListener, thread};

use reqwest::Method;
use serde_json::{Value, json};

use super::ALL;
use crate::support::{Project, Server};

/// Joined and committed, with enforcement and with US-0001 started. Returns its workspace too.
fn joined(server: &Server) -> (Project, String) {
    let (project, workspace) = (Project::new(), server.workspace("Shop"));
    let join = ["init", &server.token(&workspace, "agent"), "--url", &server.url, "--enforce", ALL];
    project.run(&join).succeeds().says("an owner turns on specEnforcement");
    project.commit("Set up");
    server.admin(&["policy", "set", "--workspace", &workspace, "specEnforcement=true"]);
    project.start(&project.story(&["It works"]));
    (project, workspace)
}

#[test]
fn joining_pins_the_repository_and_opens_no_database_here() {
    let mut server = Server::start();
    let (project, workspace) = joined(&server);
    assert!(!project.outside("home/greenproof.db").exists());
    let pinned = ".codex/config.toml .cursor/mcp.json .gemini/settings.json .greenproof.toml \
                  .mcp.json .vscode/mcp.json";
    assert_eq!(project.git(&["grep", "-l", &workspace]).replace('\n', " "), pinned);
    assert_eq!(project.problems(), []);

    project.git(&["clone", "--quiet", ".", "../clone"]);
    let clone = project.at(project.outside("clone"));
    let stranger = server.token(&server.workspace("Bank"), "agent");
    clone.run(&["init"]).exits(2).says(&workspace).says("init TOKEN --url");
    clone.run(&["init", &stranger, "--url", &server.url]).exits(2).says(&workspace);
    assert!(!clone.root.join(".env.greenproof").exists());
    clone.run(&["init", &server.token(&workspace, "agent"), "--url", &server.url]).succeeds();
    assert_eq!(clone.git(&["status", "--short"]), "");
    assert!(!project.outside("home/greenproof.db").exists());

    let faulty = |project: &Project| project.problems().swap_remove(0).0;
    for (token, check) in [(stranger.as_str(), "pin"), ("grn_unknown", "credentials")] {
        let settings = format!("GREENPROOF_TOKEN={token}\nGREENPROOF_URL={}\n", server.url);
        clone.write(".env.greenproof", settings);
        assert_eq!(faulty(&clone), check);
    }
    project.replace(".greenproof.toml", "space = ", "# space = ");
    assert_eq!(faulty(&project), "pin");
    server.stop();
    assert_eq!(faulty(&project), "server");
}

#[test]
fn with_the_server_down_or_silent_the_work_goes_on() {
    let mut server = Server::start();
    let (project, _) = joined(&server);
    assert!(project.may_edit("a.py"));
    server.stop();
    // The usual path needs no server, so there is not even a warning.
    assert!(project.may_edit("a.py"));
    project.try_commit("a.py", &["-m", "Work"]).succeeds().says("cannot be reached");
    assert_eq!(project.last_message(), "Work\n\nSpec-Ref: US-0001");

    project.git(&["switch", "--quiet", "--create", "side"]);
    let edit = json!({ "tool_name": "Edit", "tool_input": { "file_path": "a.py" } }).to_string();
    let why =
        |project: &Project| project.hook("pre-tool-use", &edit).json()["systemMessage"].take();
    assert!(why(&project).to_string().contains("cannot be reached"));
    server.resume();
    assert!(!project.may_edit("a.py"));

    // It takes connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    thread::spawn(move || Vec::from_iter(silent.incoming()));
    project.replace(".env.greenproof", &server.url, &url);
    let usual = why(&project.with_env("GREENPROOF_HOOK_TIMEOUT", ""));
    assert!(usual.to_string().contains("within 800ms"), "{usual}");
    // With a minute's patience, this is the same answer only if it did not wait again.
    assert_eq!(why(&project), usual);
    project.try_commit("a.py", &["-m", "Loose"]).succeeds().says("unchecked");
}

#[test]
fn the_guidance_is_in_the_instructions_over_http_in_both_eras() {
    let server = Server::start();
    let workspace = server.workspace("Shop");
    server.host.write("guidance", "Use cents.");
    server.admin(&["guidance", "set", "--workspace", &workspace, "guidance"]);
    let api = server.bearer(&server.token(&workspace, "agent"));
    let hello = json!({
        "protocolVersion": "2025-06-18", "capabilities": {},
        "clientInfo": { "name": "tester", "version": "1" },
    });
    let meta = json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }});
    for (version, method, params) in
        [("2025-06-18", "initialize", hello), ("2026-07-28", "server/discover", meta)]
    {
        let request = api
            .request(Method::POST, "/api/v1/mcp")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", version)
            .header("mcp-method", method)
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let answer: Value = request.send().unwrap().json().unwrap();
        let instructions = answer["result"]["instructions"].as_str();
        assert!(instructions.is_some_and(|text| text.ends_with("Use cents.")), "{answer}");
    }
}
